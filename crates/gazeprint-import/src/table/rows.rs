//! Rows of cells, one at a time.

use std::collections::VecDeque;
use std::io::Read;

use anyhow::{Result, ensure};
use csv::{Reader, ReaderBuilder, StringRecord};
use gazeprint_core::unguarded;

use crate::text::{LimitedText, RecordSize};

/// The space is tried last, since titles may contain spaces.
pub const SEPARATORS: [u8; 5] = *b"\t,;| ";

const EARLY_ROWS: usize = 2_000;
const EARLY_BYTES: usize = 1 << 20;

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
            let is_blank = cells.as_slice().trim().is_empty();
            self.record.end(is_blank)?;
            // Every line is ended, so only an open quotation runs into the end of the text.
            ensure!(!self.reader.get_ref().has_ended, "a quotation mark is not closed");
            if !is_blank {
                return Ok(Some(self.reader.position().line() - 1));
            }
        }
        Ok(None)
    }
}

/// Rows whose first few can be looked at before they are read.
pub struct Lookahead<'a> {
    early: VecDeque<(u64, StringRecord)>,
    /// What came after them, if it was the end or an error.
    end: Option<Result<()>>,
    rest: &'a mut dyn Rows,
}

impl<'a> Lookahead<'a> {
    pub fn new(rest: &'a mut dyn Rows) -> Self {
        let mut rows = Self { early: VecDeque::new(), end: None, rest };
        let mut bytes = 0;
        while rows.end.is_none() && rows.early.len() < EARLY_ROWS && bytes < EARLY_BYTES {
            let mut cells = StringRecord::new();
            match rows.rest.next(&mut cells) {
                Ok(Some(line)) => {
                    bytes += cells.as_slice().len() + cells.len();
                    rows.early.push_back((line, cells));
                }
                end => rows.end = Some(end.map(drop)),
            }
        }
        rows
    }

    pub fn early(&self) -> impl Iterator<Item = &StringRecord> + Clone {
        self.early.iter().map(|(_, cells)| cells)
    }

    pub fn skip_one(&mut self) {
        self.early.pop_front();
    }
}

impl Rows for Lookahead<'_> {
    fn next(&mut self, cells: &mut StringRecord) -> Result<Option<u64>> {
        if let Some((line, early)) = self.early.pop_front() {
            *cells = early;
            return Ok(Some(line));
        }
        match &mut self.end {
            Some(end) => std::mem::replace(end, Ok(())).map(|()| None),
            None => self.rest.next(cells),
        }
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
