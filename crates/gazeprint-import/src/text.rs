//! A stream of UTF-8 with limits on its size, in which every line ends in `\n`.

use std::cell::Cell;
use std::io::{Error, Read, Result};
use std::rc::Rc;

/// Only one row, line or JSON record is in memory at a time.
const MAX_RECORD_BYTES: usize = 16 << 20;
/// More than the empty rows of a whole sheet.
const MAX_BLANK_BYTES: usize = 64 << 20;
const MAX_TEXT_BYTES: u64 = 16 << 30;

pub struct LimitedText<'a> {
    utf8: Box<dyn Read + 'a>,
    last: u8,
    total: u64,
    record: RecordSize,
    pub has_ended: bool,
}

/// Counts the bytes of the record being read.
#[derive(Clone, Default)]
pub struct RecordSize {
    bytes: Rc<Cell<usize>>,
    /// Of the blank lines since the last record.
    blank_bytes: usize,
}

impl RecordSize {
    pub fn end(&mut self, is_blank: bool) -> Result<()> {
        let bytes = self.bytes.take();
        self.blank_bytes = if is_blank { self.blank_bytes + bytes } else { 0 };
        match self.blank_bytes {
            ..=MAX_BLANK_BYTES => Ok(()),
            _ => Err(Error::other(format!("it has over {} MB of blank lines", MAX_BLANK_BYTES >> 20))),
        }
    }
}

impl<'a> LimitedText<'a> {
    pub fn new(utf8: impl Read + 'a) -> (Self, RecordSize) {
        let record = RecordSize::default();
        (
            Self { utf8: Box::new(utf8), last: b'\n', total: 0, record: record.clone(), has_ended: false },
            record,
        )
    }

    pub fn check_size(bytes: u64) -> Result<()> {
        match bytes {
            ..=MAX_TEXT_BYTES => Ok(()),
            _ => Err(Error::other(format!("it is over the limit of {} GB; split it", MAX_TEXT_BYTES >> 30))),
        }
    }

    /// Turns CR and CR LF into LF in place, and returns the new length.
    fn unify_line_ends(&mut self, bytes: &mut [u8]) -> usize {
        if self.last != b'\r' && !bytes.contains(&b'\r') {
            self.last = bytes.last().copied().unwrap_or(self.last);
            return bytes.len();
        }
        let mut kept = 0;
        for index in 0..bytes.len() {
            let byte = bytes[index];
            bytes[kept] = if byte == b'\r' { b'\n' } else { byte };
            kept += usize::from(!(byte == b'\n' && self.last == b'\r'));
            self.last = byte;
        }
        kept
    }
}

impl Read for LimitedText<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        loop {
            let count = self.utf8.read(buffer)?;
            if count == 0 {
                let is_open = !matches!(self.last, b'\n' | b'\r');
                self.has_ended = !is_open;
                let Some(first) = buffer.first_mut().filter(|_| is_open) else { return Ok(0) };
                *first = b'\n';
                self.last = b'\n';
                return Ok(1);
            }
            self.total += count as u64;
            Self::check_size(self.total)?;
            self.record.bytes.update(|bytes| bytes + count);
            if self.record.bytes.get() > MAX_RECORD_BYTES {
                return Err(Error::other(format!(
                    "a row, a record or a run of blank lines is over the limit of {} MB; look for a quotation mark that is not closed",
                    MAX_RECORD_BYTES >> 20
                )));
            }
            match self.unify_line_ends(&mut buffer[..count]) {
                0 => continue,
                kept => return Ok(kept),
            }
        }
    }
}
