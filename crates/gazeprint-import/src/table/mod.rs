//! The one reader of tables, in text or in a workbook. What differs between makers is data, in `layouts`.

mod gaze;
mod header;
mod layouts;
mod numbers;
mod rows;
mod title;
#[cfg(feature = "xlsx")]
mod workbook;

use std::io::Read;

use anyhow::Result;
use csv::StringRecord;
use gazeprint_core::Problem;

use crate::drafts::Drafts;
use crate::{Options, Role};
pub use header::HEADER_LINES;
use header::Header;
pub use numbers::{Numbers, is_missing};
pub use rows::{Rows, SEPARATORS, TextRows, cell, check_width, is_note};
pub use title::{Title, place_unit, squashed, time_unit};
#[cfg(feature = "xlsx")]
pub use workbook::{read_workbook, workbook_titles};

const UNKNOWN_TABLE: &str =
    "it is no export that Gazeprint knows, and a table needs the columns x, y, and time or duration";

/// The file holds no gaze that can be made out, which among several is no failure.
#[derive(Debug)]
pub struct Unrecognised(pub Problem);

impl std::fmt::Display for Unrecognised {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for Unrecognised {}

impl Unrecognised {
    fn table(titles: &[String], options: &Options) -> Self {
        let is_absent =
            |wanted: &str| !wanted.is_empty() && !titles.iter().any(|title| header::is_called(title, wanted));
        let (cause, role) = match options.columns.iter().find(|(_, title)| is_absent(title.trim())) {
            Some((role, title)) => (format!("it has no column {:?}", title.trim()), *role),
            None => (UNKNOWN_TABLE.into(), Role::X),
        };
        let shown = Vec::from_iter(
            titles.iter().take(30).map(|title| format!("{:.40}", title.escape_debug().to_string())),
        );
        Self(Problem::new(format!("{cause}. Its columns seem to be: {}", shown.join(", ")), [role.remedy()]))
    }
}

/// `head` is the start of `all`.
pub fn read_text(head: &str, all: impl Read, drafts: &mut Drafts) -> Result<()> {
    let options = drafts.options;
    let has_header = |&separator: &u8| Header::is_in(&mut TextRows::new(head.as_bytes(), separator), options);
    let separator = SEPARATORS.into_iter().find(has_header);
    let separator = separator.ok_or_else(|| Unrecognised::table(&text_titles(head), options))?;
    gaze::read(&mut TextRows::new(all, separator), Numbers::between(separator), drafts)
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

/// The first early row with the most words in it.
fn likely_titles(rows: &mut dyn Rows) -> Vec<String> {
    let (mut row, mut best) = (StringRecord::new(), Vec::new());
    for _ in 0..HEADER_LINES {
        let Ok(Some(_)) = rows.next(&mut row) else { break };
        let words = row.iter().map(str::trim).filter(|cell| cell.starts_with(char::is_alphabetic));
        let words = Vec::from_iter(words.take(header::MOST_COLUMNS).map(String::from));
        if Header::is_one(&row, &Options::default()) {
            return words;
        }
        if words.len() > best.len() {
            best = words;
        }
    }
    best
}

#[cfg(not(feature = "xlsx"))]
pub fn read_workbook(all: impl Read, _: &mut Drafts) -> Result<()> {
    workbook_titles(all).map(drop)
}

#[cfg(not(feature = "xlsx"))]
pub fn workbook_titles(_: impl Read) -> Result<Vec<String>> {
    anyhow::bail!("it is a workbook; save it as CSV")
}
