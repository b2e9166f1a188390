//! Text from files, made fit to compare or to print.

use std::borrow::Cow;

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

/// In Unicode's NFC, since macOS stores accents decomposed and other systems do not.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    // Using the browser's normalisation keeps Unicode's tables out of the page.
    #[cfg(target_family = "wasm")]
    return String::from(js_sys::JsString::from(text).normalize("NFC")).into();
    #[cfg(not(target_family = "wasm"))]
    unicode_normalization::UnicodeNormalization::nfc(text.chars()).collect()
}

pub fn is_same_text(a: &str, b: &str) -> bool {
    a == b || !a.is_ascii() && composed(a) == composed(b)
}

/// What two mentions of one picture share: its file's name, without the ending or letter case.
pub fn picture_key(name: &str) -> String {
    let file = name.rsplit(['/', '\\']).next().unwrap_or(name);
    let is_ending = |ending: &str| ending.len() <= 4 && ending.starts_with(char::is_alphabetic);
    let stem = file.rsplit_once('.').filter(|(_, ending)| is_ending(ending)).map_or(file, |(stem, _)| stem);
    composed(stem).to_lowercase()
}

/// The first two different pictures in words, each with its column or field if it has one.
pub fn rivals<'a>(names: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> Option<Box<str>> {
    let mut names = names.into_iter();
    let first = names.next()?;
    let key = picture_key(first.0);
    let second = names.find(|(name, _)| picture_key(name) != key)?;
    let [first, second] = [first, second].map(|(name, place)| match place {
        Some(place) => format!("{name:.80} (in {place:.40})"),
        None => format!("{name:.80}"),
    });
    Some(printable(&format!("{first} and {second}")).into())
}
