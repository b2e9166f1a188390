//! Where results go.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Screenful, Size};

/// Writes to `file`, or to standard output.
pub fn emit(file: Option<&Path>, text: &str) -> Result<()> {
    stream(file, &|output| output.write_all(text.as_bytes()))
}

pub fn stream(file: Option<&Path>, write: &dyn Fn(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    if let Some(file) = file {
        return gazeprint_files::stream_atomically(file, write);
    }
    match write(&mut std::io::stdout().lock()) {
        // The reader, such as `head`, has all it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Refuses an output that is a folder or one of the command's inputs, or a file within one, before any work is done.
pub fn check_outputs(
    outputs: impl IntoIterator<Item: AsRef<Path>>,
    inputs: impl IntoIterator<Item: AsRef<Path>>,
) -> Result<()> {
    let inputs: std::collections::HashSet<_> =
        inputs.into_iter().filter_map(|input| input.as_ref().canonicalize().ok()).collect();
    for output in outputs {
        let output = output.as_ref();
        ensure!(!output.is_dir(), "{} is a folder; give a file's name", output.display());
        let is_input =
            output.canonicalize().is_ok_and(|output| output.ancestors().any(|part| inputs.contains(part)));
        ensure!(!is_input, "{} is also an input and would be lost; choose another name", output.display());
    }
    Ok(())
}

pub fn warn_of_a_long_page(name: &str, size: Size) {
    let screens = Screenful::usual_for(size).viewports(size).len();
    if screens > 1 {
        eprintln!(
            "warning: {name} is {screens} screenfuls tall and is predicted as one view; if it is a page, crop it to each"
        );
    }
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
