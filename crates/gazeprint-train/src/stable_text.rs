//! Values as text that seeds random numbers or is hashed into checkpoints, and so must never change.

pub fn optional(value: Option<impl AsRef<str>>) -> String {
    value.map_or("None".into(), |value| format!("Some({})", value.as_ref()))
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(", "))
}

pub fn quoted(text: &str) -> String {
    let escape =
        |letter: char| if letter == '\'' { letter.into() } else { letter.escape_debug().to_string() };
    format!("\"{}\"", String::from_iter(text.chars().map(escape)))
}

pub fn float(value: f64) -> String {
    if value != 0.0 && !(1e-4..1e16).contains(&value.abs()) {
        format!("{value:e}")
    } else if value.fract() == 0.0 {
        format!("{value:.1}")
    } else {
        value.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_is_the_released_one() {
        assert_eq!(optional(None::<&str>), "None");
        assert_eq!(optional(Some(quoted("Zoë's \"mug\"\ne\u{301}"))), r#"Some("Zoë's \"mug\"\ne\u{301}")"#);
        assert_eq!(
            list([0.0, -0.0, 3.0, 0.1 + 0.2, 1e-4, -2.5e-5, 1e15, 1e16].map(float)),
            "[0.0, -0.0, 3.0, 0.30000000000000004, 0.0001, -2.5e-5, 1000000000000000.0, 1e16]"
        );
    }
}
