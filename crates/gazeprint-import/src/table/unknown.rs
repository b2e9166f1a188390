//! A table that no layout fits: its likely column titles, and the error that lists them.

use csv::StringRecord;
use gazeprint_core::Problem;

use super::columns::{MAX_COLUMNS, is_called};
use super::header::{HEADER_LINES, Header};
use super::rows::Rows;
use crate::options::{Options, Role};
use crate::unrecognised::Unrecognised;

const UNKNOWN_TABLE: &str =
    "it is no export that Gazeprint knows, and a table needs the columns x, y, and time or duration";

/// Says which column is lacking, and lists those that the table has.
pub fn unknown_table(titles: &[String], options: &Options) -> Unrecognised {
    let is_absent = |wanted: &str| !wanted.is_empty() && !titles.iter().any(|title| is_called(title, wanted));
    let (cause, role) = match options.columns.iter().find(|(_, title)| is_absent(title.trim())) {
        Some((role, title)) => (format!("it has no column {:?}", title.trim()), *role),
        None => (UNKNOWN_TABLE.into(), Role::X),
    };
    let shown = Vec::from_iter(
        titles.iter().take(30).map(|title| format!("{:.40}", title.escape_debug().to_string())),
    );
    Unrecognised::Format(Problem::new(
        format!("{cause}. Its columns seem to be: {}", shown.join(", ")),
        [role.remedy()],
    ))
}

/// The first early row with the most words in it.
pub fn likely_titles(rows: &mut dyn Rows) -> Vec<String> {
    let mut row = StringRecord::new();
    let mut best = Vec::new();
    for _ in 0..HEADER_LINES {
        let Ok(Some(_)) = rows.next(&mut row) else { break };
        let words = row.iter().map(str::trim).filter(|cell| cell.starts_with(char::is_alphabetic));
        let words = Vec::from_iter(words.take(MAX_COLUMNS).map(String::from));
        if Header::is_header(&row, &Options::default()) {
            return words;
        }
        if words.len() > best.len() {
            best = words;
        }
    }
    best
}
