//! A file to read, which may be gzipped and can be opened more than once.

use std::io::{Cursor, Read};

use anyhow::{Result, ensure};
use flate2::read::MultiGzDecoder;
use gazeprint_core::MAX_SCANPATH_BYTES;

use crate::text::LimitedText;

/// A format is recognised from this many of a file's first bytes.
const HEAD_BYTES: u64 = 1 << 20;

type Opener<'a> = Box<dyn Fn() -> Result<Box<dyn Read + 'a>> + 'a>;

pub struct Source<'a> {
    /// With `/` after any folders.
    pub name: String,
    pub bytes: u64,
    pub open: Opener<'a>,
}

impl<'a> Source<'a> {
    pub fn from_bytes(name: &str, bytes: &'a [u8]) -> Self {
        Self { name: name.into(), bytes: bytes.len() as u64, open: Box::new(move || Ok(Box::new(bytes))) }
    }

    /// Its first bytes and a reader of all of them, both after any gzip is undone.
    pub(crate) fn unpacked(&self) -> Result<(Vec<u8>, Box<dyn Read + 'a>)> {
        let peek = |mut reader: Box<dyn Read + 'a>| -> Result<(Vec<u8>, Box<dyn Read + 'a>)> {
            let mut head = Vec::new();
            reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
            Ok((head.clone(), Box::new(Cursor::new(head).chain(reader))))
        };
        LimitedText::check_size(self.bytes)?;
        let (head, all) = peek((self.open)()?)?;
        if head.starts_with(b"\x1f\x8b") { peek(Box::new(MultiGzDecoder::new(all))) } else { Ok((head, all)) }
    }

    /// For JSON and workbooks, whose memory use grows with the file's size.
    pub(crate) fn check_is_small(&self) -> Result<()> {
        ensure!(
            self.bytes <= MAX_SCANPATH_BYTES as u64,
            "it is over the limit of {} MB for JSON and workbooks; split it, or export it as CSV",
            MAX_SCANPATH_BYTES >> 20
        );
        Ok(())
    }
}
