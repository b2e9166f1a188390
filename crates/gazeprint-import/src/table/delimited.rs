//! A table in text, whose separator is found from its header.

use std::io::Read;

use anyhow::Result;

use super::gaze;
use super::header::Header;
use super::numbers::Numbers;
use super::rows::{SEPARATORS, TextRows};
use super::unknown::{likely_titles, unknown_table};
use crate::builder::StudyBuilder;

/// `head` is the start of `all`.
pub fn read_text(head: &str, all: impl Read, builder: &mut StudyBuilder) -> Result<()> {
    let options = builder.options;
    let has_header = |&separator: &u8| Header::is_in(&mut TextRows::new(head.as_bytes(), separator), options);
    let separator = SEPARATORS.into_iter().find(has_header);
    let separator = separator.ok_or_else(|| unknown_table(&text_titles(head), options))?;
    gaze::read(&mut TextRows::new(all, separator), Numbers::for_separator(separator), builder)
}

pub fn text_titles(head: &str) -> Vec<String> {
    let (spaced, marked) = (&SEPARATORS[SEPARATORS.len() - 1..], &SEPARATORS[..SEPARATORS.len() - 1]);
    let widest = |separators: &[u8]| {
        let each =
            separators.iter().map(|&separator| likely_titles(&mut TextRows::new(head.as_bytes(), separator)));
        each.max_by_key(Vec::len).unwrap_or_default()
    };
    Some(widest(marked)).filter(|titles| titles.len() > 1).unwrap_or_else(|| widest(spaced))
}
