//! Files, each recognised by its content and handed to its reader.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use gazeprint_core::{MAX_SCANPATH_BYTES, Problem, text, text_reader};

use crate::drafts::Drafts;
use crate::table::Unrecognised;
use crate::text::Text;
use crate::{Options, Study, asc, bids, json, table};

/// Of the files in a folder that may hold gaze. What a file is called decides nothing else.
pub const ENDINGS: [&str; 9] = [".json", ".jsonl", ".csv", ".tsv", ".txt", ".asc", ".xlsx", ".xls", ".gz"];
/// Enough to recognise a format by.
const HEAD_BYTES: u64 = 1 << 20;
const REFUSED: [(&[u8], &str); 2] = [
    (b"\xd0\xcf\x11\xe0", "it is an old or a locked Excel workbook; save it as .xlsx or CSV"),
    (b"SR_RESEARCH", "it is an EyeLink .edf; turn it into an .asc with SR Research's edf2asc"),
];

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

    /// Its first bytes, and all of them.
    pub(crate) fn unpacked(&self) -> Result<(Vec<u8>, Box<dyn Read + 'a>)> {
        let peek = |mut reader: Box<dyn Read + 'a>| -> Result<(Vec<u8>, Box<dyn Read + 'a>)> {
            let mut head = Vec::new();
            reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
            Ok((head.clone(), Box::new(Cursor::new(head).chain(reader))))
        };
        Text::check_size(self.bytes)?;
        let (head, all) = peek((self.open)()?)?;
        if head.starts_with(b"\x1f\x8b") { peek(Box::new(MultiGzDecoder::new(all))) } else { Ok((head, all)) }
    }

    /// For what is held whole, or makes a scanpath of every byte.
    fn check_is_small(&self) -> Result<()> {
        ensure!(
            self.bytes <= MAX_SCANPATH_BYTES as u64,
            "it is over the limit of {} MB for JSON and workbooks; split it, or export it as CSV",
            MAX_SCANPATH_BYTES >> 20
        );
        Ok(())
    }
}

/// Of several files, each is the viewer that it is named after unless it says whose it is.
pub fn read(sources: &[Source], options: &Options) -> Result<Study> {
    let mut drafts = Drafts::new(options);
    match sources {
        _ if sources.iter().any(bids::is_recording) => bids::read(sources, &mut drafts)?,
        [source] => try_read(source, &mut drafts)?.map_or(Ok(()), Err)?,
        _ => {
            let mut others = Vec::new();
            for source in sources {
                drafts.usual_subject = source.name.rsplit_once('.').map(|(stem, _)| stem.into());
                let problem = try_read(source, &mut drafts).with_context(|| source.name.clone())?;
                others.extend(problem.map(|problem| (&source.name, problem)));
            }
            ensure!(!sources.is_empty(), "no file in it ends in {}", ENDINGS.join(", "));
            if others.len() == sources.len() {
                let (name, problem) = others.swap_remove(0);
                return Err(problem).context(name.clone());
            }
            others.iter().for_each(|(name, _)| drafts.note(&format!("no gaze was found in {name}")));
        }
    }
    drafts.finish()
}

/// `Some` says why no gaze was recognised in the file.
fn try_read(source: &Source, drafts: &mut Drafts) -> Result<Option<Problem>> {
    let error = read_one(source, drafts).err();
    error.map(|error| error.downcast().map(|Unrecognised(problem)| problem)).transpose()
}

fn read_one(source: &Source, drafts: &mut Drafts) -> Result<()> {
    let (head, all) = source.unpacked()?;
    if let Some((_, cause)) = REFUSED.iter().find(|(magic, _)| head.starts_with(magic)) {
        bail!(*cause);
    }
    if is_workbook(&head) {
        source.check_is_small()?;
        return table::read_workbook(all, drafts);
    }
    let head = text(&head);
    let all = text_reader(all);
    ensure!(!head.trim().is_empty(), Unrecognised(Problem::new("there are no scanpaths in it", [])));
    if json::is_json(&head) {
        source.check_is_small()?;
        json::read(all, drafts)
    } else if asc::is_asc(&head) {
        asc::read(all, drafts)
    } else {
        table::read_text(&head, all, drafts)
    }
}

fn is_workbook(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04")
}

/// A table's likely header, for choosing columns from. It is empty for any other file.
pub fn titles(source: &Source) -> Result<Vec<String>> {
    let (head, all) = source.unpacked()?;
    let text = text(&head);
    if is_workbook(&head) {
        source.check_is_small().and_then(|()| table::workbook_titles(all))
    } else if json::is_json(&text) || asc::is_asc(&text) || bids::is_recording(source) {
        Ok(Vec::new())
    } else {
        Ok(table::text_titles(&text))
    }
}
