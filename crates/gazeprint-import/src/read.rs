//! Recognising each file by its content, and handing it to the reader of its format.

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::{Problem, Scanpath, text, text_reader};

use crate::builder::StudyBuilder;
use crate::options::Options;
use crate::placement::Placement;
use crate::source::Source;
use crate::study::Study;
use crate::unrecognised::{Unrecognised, WithoutGaze};
use crate::{asc, bids, json, table};

/// The endings of the files in a folder that may hold gaze. The format is recognised from the content.
pub const ENDINGS: [&str; 9] = [".json", ".jsonl", ".csv", ".tsv", ".txt", ".asc", ".xlsx", ".xls", ".gz"];
const REFUSED: [(&[u8], &str); 2] = [
    (b"\xd0\xcf\x11\xe0", "it is an old or a locked Excel workbook; save it as .xlsx or CSV"),
    (b"SR_RESEARCH", "it is an EyeLink .edf; turn it into an .asc with SR Research's edf2asc"),
];

/// Reads scanpaths that name their pictures and are in their pixels, from JSON or a table.
pub fn read_scanpaths(bytes: &[u8]) -> Result<Vec<Scanpath>> {
    let study = read(&[Source::from_bytes("", bytes)], &Options::default())?;
    ensure!(!study.is_empty(), "there are no scanpaths in it");
    ensure!(
        study.is_on_pictures(Placement::default()),
        "it does not name its pictures, or is not in their pixels; convert it first"
    );
    study.place(Placement::default(), None)?.for_a_model()
}

/// With several files, a file's name is its default viewer.
pub fn read(sources: &[Source], options: &Options) -> Result<Study> {
    read_chosen(sources, &Vec::from_iter(sources), options)
}

/// The same, but among several files a bad one stops no other. `Study::unreadable` says why it was left out.
pub fn read_readable(sources: &[Source], options: &Options) -> Result<Study> {
    let error = match read(sources, options) {
        Err(error) if sources.len() > 1 => error,
        whole => return whole,
    };
    let mut readable = Vec::new();
    let mut unreadable = Vec::new();
    let is_bids = sources.iter().any(bids::is_recording);
    for source in sources.iter().filter(|source| !is_bids || bids::is_recording(source)) {
        match read_chosen(sources, &[source], options) {
            Err(error) if !error.is::<WithoutGaze>() => {
                let Problem { cause, remedies } = Problem::of(&error);
                let cause = cause.trim_start_matches(&format!("{}: ", source.name));
                unreadable.push(Problem::new(format!("{} is left out: {cause}", source.name), remedies));
            }
            _ => readable.push(source),
        }
    }
    let rest = (!readable.is_empty()).then(|| read_chosen(sources, &readable, options).ok()).flatten();
    Ok(Study { unreadable, ..rest.ok_or(error)? })
}

/// BIDS explains the `chosen` recordings in the other `sources`.
fn read_chosen<'a>(sources: &[Source<'a>], chosen: &[&Source<'a>], options: &Options) -> Result<Study> {
    let mut builder = StudyBuilder::new(options);
    match sources {
        _ if sources.iter().any(bids::is_recording) => bids::read(sources, chosen, &mut builder)?,
        [source] => try_read(source, &mut builder)?.map_or(Ok(()), |why| Err(Problem::from(why)))?,
        _ => {
            let mut others = Vec::new();
            for source in chosen {
                builder.default_subject = source.name.rsplit_once('.').map(|(stem, _)| stem.into());
                let problem = try_read(source, &mut builder).with_context(|| source.name.clone())?;
                others.extend(problem.map(|problem| (&source.name, problem)));
            }
            ensure!(!sources.is_empty(), "no file in it ends in {}", ENDINGS.join(", "));
            if others.len() == chosen.len() {
                let known = others.iter().position(|(_, why)| matches!(why, Unrecognised::SceneCamera(_)));
                let (name, why) = others.swap_remove(known.unwrap_or(0));
                return Err(Problem::from(why)).context(WithoutGaze(name.clone()));
            }
            for (name, why) in others {
                builder.note(&match why {
                    Unrecognised::Format(_) => format!("no gaze was found in {name}"),
                    Unrecognised::SceneCamera(_) => {
                        format!("{name} is left out, as its places are a scene camera's")
                    }
                });
            }
        }
    }
    builder.finish()
}

/// `Some` says why no gaze was recognised in the file.
fn try_read(source: &Source, builder: &mut StudyBuilder) -> Result<Option<Unrecognised>> {
    builder.begin_file(&source.name);
    let error = read_one(source, builder).err();
    error.map(anyhow::Error::downcast).transpose()
}

fn read_one(source: &Source, builder: &mut StudyBuilder) -> Result<()> {
    let (head, all) = source.unpacked()?;
    if let Some((_, cause)) = REFUSED.iter().find(|(magic, _)| head.starts_with(magic)) {
        bail!(*cause);
    }
    if is_workbook(&head) {
        source.check_is_small()?;
        return table::read_workbook(all, builder);
    }
    let head = text(&head);
    let all = text_reader(all);
    ensure!(!head.trim().is_empty(), Unrecognised::Format(Problem::new("there are no scanpaths in it", [])));
    if json::is_json(&head) {
        source.check_is_small()?;
        json::read(all, builder)
    } else if asc::is_asc(&head) {
        asc::read(all, builder)
    } else {
        table::read_text(&head, all, builder)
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
