//! Showing the engine's messages, which begin in lower case.

/// Whether its first letter may be raised. That of a file's name or an address may not.
pub fn begins_with_a_word(message: &str) -> bool {
    let first = message.split(' ').next().unwrap_or_default().trim_end_matches([',', ';']);
    first.chars().all(|character| character.is_alphabetic() || character == '\'')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_addresses_keep_their_case() {
        let messages = ["the picture's gone", "it's late", "a.png: no", "https://a/b is gone", "mine: no"];
        assert_eq!(messages.map(begins_with_a_word), [true, true, false, false, false]);
    }
}
