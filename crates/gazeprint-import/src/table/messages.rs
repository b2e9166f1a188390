//! Rows that are messages, among a table's gaze.

use anyhow::Result;

use super::numbers::{is_missing, is_number};
use super::row::Row;
use super::rows::cell;
use crate::log::Log;
use crate::log::messages::{cues, delayed};
use crate::options::{Options, Role, TimeUnit};

fn is_words(cell: &str) -> bool {
    cell.contains(char::is_alphabetic) && !is_missing(cell) && !is_number(cell)
}

/// Whether a row is a message: it has words, and stops short of the gaze. A spreadsheet may have padded it.
pub fn is_message(row: &Row) -> bool {
    let header = &row.format.header;
    if !row.text(Role::Y).is_empty() && row.cells.len() >= header.width {
        return false;
    }
    let is_short = row.cells.len() < header.width;
    let is_one_of = |column, roles: &[Role]| roles.iter().any(|&role| header.column(role) == Some(column));
    let first = cell(row.cells, 0);
    let has_own_shape =
        first.eq_ignore_ascii_case("MSG") || is_short && is_number(first) && !is_number(row.text(Role::Time));
    (0..row.cells.len()).filter(|&column| is_words(cell(row.cells, column))).any(|column| {
        has_own_shape
            || is_one_of(column, &[Role::X, Role::Time, Role::Message])
            || is_one_of(column, &[Role::Event]) && row.text(Role::X).is_empty()
            || is_short && !is_one_of(column, &[Role::Name, Role::Subject, Role::Trial])
    })
}

/// A row that is a message has its time in the usual column, or else as its first number, or else is at `last_ms`.
pub fn read_row(row: &Row, last_ms: f64, options: &Options) -> Result<Log> {
    let header = &row.format.header;
    let clock = if header.has(Role::Time) { Role::Time } else { Role::Onset };
    let has_number = |&column: &usize| is_number(cell(row.cells, column));
    let usual = header.column(clock).filter(has_number);
    let at = usual.or_else(|| (0..row.cells.len()).find(has_number));
    let time = at
        .map(|at| row.format.numbers.read(cell(row.cells, at), row.line, "its time"))
        .transpose()?
        .flatten();
    let unit = row.format.units.time(clock).unwrap_or(TimeUnit::Milliseconds);
    let ms = time.map_or(last_ms, |time| unit.in_ms(time));

    // In a row that follows the header, these say whose the message is.
    let labels = [Role::Name, Role::Subject, Role::Trial, Role::Section]
        .map(|role| header.column(role).filter(|_| usual.is_some()));
    let typed = header.column(Role::Event).filter(|_| header.sample_type.is_some() || clock == Role::Onset);
    let texts = |columns: std::ops::Range<usize>| {
        let own = columns.filter(|&column| !labels.contains(&Some(column)) && typed != Some(column));
        let cells = own.map(|column| cell(row.cells, column)).filter(|text| !text.is_empty());
        Vec::from_iter(cells.skip_while(|text| text.eq_ignore_ascii_case("MSG") || is_number(text))).join(" ")
    };
    let text = match row.given(Role::Message).filter(|_| usual.is_some()) {
        Some(text) => text.into(),
        None => Some(texts(at.map_or(0, |at| at + 1)..row.cells.len()))
            .filter(|text| !text.is_empty() || typed.is_some())
            .unwrap_or_else(|| texts(0..at.unwrap_or(0))),
    };
    read_text(ms, &text, options)
}

/// Data Viewer puts semicolons between the messages of one sample.
pub fn read_text(ms: f64, text: &str, options: &Options) -> Result<Log> {
    let mut log = Log::default();
    for (late, text) in text.split(';').map(str::trim).map(delayed) {
        log.extend(cues(ms - late, text, options))?;
    }
    Ok(log)
}
