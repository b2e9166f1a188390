//! Rows of cells, one at a time.

use std::io::Read;

use anyhow::{Result, ensure};
use csv::{Reader, ReaderBuilder, StringRecord};
use gazeprint_core::unguarded;

use crate::text::{LimitedText, RecordSize};

/// The space is tried last, since titles may contain spaces.
pub const SEPARATORS: [u8; 5] = *b"\t,;| ";

pub trait Rows {
    /// Fills `cells` with the next row that is not empty, and gives its line's number.
    fn next(&mut self, cells: &mut StringRecord) -> Result<Option<u64>>;
}

pub struct TextRows<'a> {
    reader: Reader<LimitedText<'a>>,
    record: RecordSize,
}

impl<'a> TextRows<'a> {
    pub fn new(bytes: impl Read + 'a, separator: u8) -> Self {
        let (text, record) = LimitedText::new(bytes);
        let reader =
            ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text);
        Self { reader, record }
    }
}

impl Rows for TextRows<'_> {
    fn next(&mut self, cells: &mut StringRecord) -> Result<Option<u64>> {
        while self.reader.read_record(cells)? {
            self.record.reset();
            // Every line is ended, so only an open quotation runs into the end of the text.
            ensure!(!self.reader.get_ref().has_ended, "a quotation mark is not closed");
            if !cells.as_slice().trim().is_empty() {
                return Ok(Some(self.reader.position().line() - 1));
            }
        }
        Ok(None)
    }
}

/// A cell's text, without the guards that keep a spreadsheet from running it or from dropping its zeros.
pub fn cell(cells: &StringRecord, column: usize) -> &str {
    let text = cells.get(column).unwrap_or_default().trim();
    text.strip_prefix("=\"").and_then(|text| text.strip_suffix('"')).unwrap_or_else(|| unguarded(text))
}

/// A remark among the rows or under them.
pub fn is_comment(cells: &StringRecord) -> bool {
    cells.as_slice().starts_with('#') && cell(cells, 0).starts_with("# ")
        || cells.iter().skip(1).all(|cell| cell.trim().is_empty())
}

/// `needed` is the number of cells up to the last that is read.
pub fn check_width(cells: &StringRecord, needed: usize, header: &StringRecord) -> Result<()> {
    ensure!(
        cells.len() >= needed && (header.len()..cells.len()).all(|column| cell(cells, column).is_empty()),
        "it has {} cells and the header has {}; complete or remove it",
        cells.len(),
        header.len()
    );
    Ok(())
}
