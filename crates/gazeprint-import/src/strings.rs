//! Text from files, made fit to compare or to print.

/// Only letters and digits, in lower case.
pub fn normalised(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Control characters from a file must not reach a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn listed(parts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(parts).join("; ")
}
