//! Files of gaze on disk.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gazeprint_core::{MAX_SCANPATH_BYTES, Profile, Scanpath, Setup, text};
use gazeprint_files::byte_bar;
use gazeprint_import::{ENDINGS, Options, Placed, Source, Study};
use pollster::block_on;

use super::notices::{Notice, notify};
use super::pictures::{DEEPEST, files_in};
use crate::engine::{Pictures, Reading, Support, Supports};

const BAR_FROM_BYTES: u64 = 50 << 20;

/// A file, or a folder of them.
pub fn open_study(path: &Path, reading: &Reading) -> Result<Study> {
    open(path, reading, gazeprint_import::read)
}

fn open(path: &Path, reading: &Reading, read: fn(&[Source], &Options) -> Result<Study>) -> Result<Study> {
    let study = read(&sources(path)?, &reading.options).with_context(|| path.display().to_string())?;
    notify(Notice::Read(path, &study));
    Ok(study)
}

/// `Reading::place`, with its warnings told.
pub fn place(study: Study, reading: &Reading, images: &impl Pictures) -> Result<Placed> {
    let placed = block_on(reading.place(study, images))?;
    placed.missing.iter().chain(&placed.notes).for_each(|warning| notify(Notice::Warning(warning)));
    Ok(placed)
}

/// Scanpaths as Gazeprint writes them stand as they are, so that a picture that is never used may be absent.
pub fn read_recordings(
    path: &Path,
    reading: &Reading,
    place: impl FnOnce(Study) -> Result<Placed>,
) -> Result<Vec<Scanpath>> {
    let study = open_study(path, reading)?;
    ensure!(!study.is_empty(), "{}: there are no scanpaths in it", path.display());
    let is_ready = study.is_plain_json() && study.is_on_pictures(reading.placement) && !reading.skips_missing;
    let placed = if is_ready { study.place(reading.placement, None) } else { place(study) };
    placed.and_then(Placed::for_a_model).with_context(|| path.display().to_string())
}

/// One viewer's, from files of gaze or from their profile.
pub fn support_in(
    path: &Path,
    subject: Option<&str>,
    reading: &Reading,
    setup: Setup,
    images: &impl Pictures,
) -> Result<Support> {
    let Some(profile) = read_profile(path)? else {
        let study = open_study(path, reading)?;
        let support = block_on(Support::of_viewer(study, subject, reading, setup, images));
        return support.with_context(|| path.display().to_string());
    };
    let own = &profile.subject;
    if let Some(id) = subject {
        ensure!(*own == id.into(), "{}: it has no subject {id}; it is the profile of {own}", path.display());
    }
    Ok(Support::of_profile(profile, setup, reading.skips_missing))
}

/// Every viewer's. What cannot be read is left out.
pub fn supports_in(path: &Path, reading: &Reading, setup: Setup, images: &impl Pictures) -> Result<Supports> {
    if let Some(profile) = read_profile(path)? {
        return Ok(Supports {
            viewers: vec![Support::of_profile(profile, setup, true)],
            ..Supports::default()
        });
    }
    let study = open(path, reading, gazeprint_import::read_readable)?;
    block_on(Supports::of_readable(study, reading, setup, images)).with_context(|| path.display().to_string())
}

/// `None` if there is no such file, or it does not say that it is a profile. It does not count as an input.
pub fn read_profile(path: &Path) -> Result<Option<Profile>> {
    if !path.metadata().is_ok_and(|file| file.is_file() && file.len() <= Profile::LARGEST_BYTES as u64) {
        return Ok(None);
    }
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let text = text(&bytes);
    Profile::is_profile(&text)
        .then(|| Profile::parse(&text))
        .transpose()
        .with_context(|| path.display().to_string())
}

fn sources(path: &Path) -> Result<Vec<Source<'static>>> {
    let may_be_gaze = |name: &String| ENDINGS.iter().any(|ending| name.to_lowercase().ends_with(ending));
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut files: Vec<_> = match path.is_dir() {
        true => files_in(path, DEEPEST).filter(may_be_gaze).map(|name| (path.join(&name), name)).collect(),
        false => vec![(path.to_owned(), name)],
    };
    // BIDS explains a recording in files beside it and above it, up to the data set's own folder.
    if files.iter().any(|(file, name)| file.exists() && name.contains("sub-") && name.contains("_physio.tsv"))
    {
        let path = std::path::absolute(path)?;
        let above = path.ancestors().skip(1).take(DEEPEST);
        let top = above.clone().position(|folder| folder.join("dataset_description.json").is_file());
        for folder in above.take(top.map_or(usize::from(path.is_file()), |top| top + 1)) {
            let others =
                files_in(folder, 1).filter(|name| may_be_gaze(name) && !name.contains("_physio.tsv"));
            files.extend(others.map(|name| (folder.join(&name), name)));
        }
    }
    files.into_iter().map(|(file, name)| source(file, name)).collect()
}

fn source(path: PathBuf, name: String) -> Result<Source<'static>> {
    let metadata = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    let bytes = metadata.len();
    gazeprint_files::note_input(&path);
    let open = move || -> Result<Box<dyn Read>> {
        Ok(match bytes {
            _ if !metadata.is_file() => {
                Box::new(Cursor::new(gazeprint_files::read(&path, MAX_SCANPATH_BYTES)?))
            }
            ..BAR_FROM_BYTES => Box::new(File::open(&path)?),
            _ => Box::new(byte_bar("Reading", bytes).wrap_read(File::open(&path)?)),
        })
    };
    Ok(Source { name, bytes, open: Box::new(open) })
}
