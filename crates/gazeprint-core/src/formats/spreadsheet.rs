//! Keeping users' text from being run as a spreadsheet's formula.

use std::fmt::Display;

fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'').trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r', '\n'])
}

/// A cell, with an apostrophe before what could pass for a formula.
pub fn as_text(text: impl Display) -> String {
    let text = text.to_string();
    if needs_guard(&text) { format!("'{text}") } else { text }
}

/// The text that `as_text` was given.
pub fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}
