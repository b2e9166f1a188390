//! Results for a terminal.

use anyhow::Result;
use gazeprint::native::{Format, Output};

/// To standard output.
pub fn print(text: &str) -> Result<()> {
    Output { file: None, format: Format::Json }.write_bytes(text.as_bytes())
}

/// A table with aligned columns.
pub fn markdown(header: &[impl AsRef<str>], rows: Vec<Vec<String>>) -> String {
    let header: Vec<_> = header.iter().map(|title| title.as_ref().to_owned()).collect();
    let width = |column: usize| {
        rows.iter().chain([&header]).map(|row| row[column].chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..header.len()).map(width).collect();
    let rule = widths.iter().map(|&width| "-".repeat(width)).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    [&header, &rule].into_iter().chain(&rows).map(line).collect()
}
