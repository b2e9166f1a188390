//! Files of gaze on disk, and the folders of pictures that they name.

use std::cell::LazyCell;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gazeprint_core::{MAX_PICTURE_BYTES, MAX_SCANPATH_BYTES, Picture, Scanpath, Size};
use gazeprint_files::byte_bar;
use gazeprint_import::{Catalogue, ENDINGS, Options, Placed, Placement, Source, Study, is_picture};
use walkdir::WalkDir;

/// How far into a folder files are looked for. BIDS's deepest is a subject, a session, a kind of data and a file.
pub const DEEPEST: usize = 5;
const BAR_FROM_BYTES: u64 = 50 << 20;

/// What the user says about files of gaze.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub options: Options,
    pub placement: Placement,
    /// Trials whose picture is missing or unreadable are left out, and are otherwise an error.
    pub skips_missing: bool,
}

impl Reading {
    /// A file, or a folder of them. It says what it understood, unless that is obvious.
    pub fn open(&self, path: &Path) -> Result<Study> {
        let study = gazeprint_import::read(&sources(path)?, &self.options)
            .with_context(|| path.display().to_string())?;
        if !study.is_plain_json() {
            eprintln!("Read {}", path.display());
            study.summary().iter().for_each(|(label, line)| eprintln!("  {label:11}{line}"));
        }
        Ok(study)
    }

    /// On the pictures in `folder`, whose paths from there become the scanpaths' names.
    pub fn place(&self, study: Study, folder: &Path) -> Result<Placed> {
        ensure!(folder.is_dir(), "there is no folder {}", folder.display());
        let catalogue =
            LazyCell::new(|| Catalogue::new(files_in(folder, DEEPEST).filter(|name| is_picture(name))));
        let find = |name: &str| {
            let is_climbing = Path::new(name).components().any(|part| part == Component::ParentDir);
            let is_exact = is_climbing || picture_path(folder, name).is_ok();
            let name = if is_exact { name } else { catalogue.find(name)?.unwrap_or(name) };
            Ok((name.into(), picture_size(&picture_path(folder, name)?)?))
        };
        let is_renamable = !study.is_plain_json() && study.names().min() == study.names().max();
        let mut find = |name: &str| {
            find(name).map_err(|error: anyhow::Error| match is_renamable {
                true => anyhow::anyhow!("{error:#}, or name it with --stimulus"),
                false => error,
            })
        };
        let placed = study.place(self.placement, Some(&mut find))?;
        if let Some(first) = placed.missing.first().filter(|_| !self.skips_missing) {
            anyhow::bail!("{first}, or give --skip-missing");
        }
        placed.missing.iter().chain(&placed.notes).for_each(|warning| eprintln!("warning: {warning}"));
        Ok(placed)
    }

    /// Scanpaths as Gazeprint writes them stand as they are, so that a picture that is never used may be absent.
    pub fn scanpaths(
        &self,
        path: &Path,
        place: impl FnOnce(Study) -> Result<Placed>,
    ) -> Result<Vec<Scanpath>> {
        let study = self.open(path)?;
        ensure!(!study.is_empty(), "{}: there are no scanpaths in it", path.display());
        let is_ready = study.is_plain_json() && study.is_on_pictures(self.placement) && !self.skips_missing;
        let placed = if is_ready { study.place(self.placement, None) } else { place(study) };
        placed.and_then(Placed::for_a_model).with_context(|| path.display().to_string())
    }
}

/// Paths from `folder`, in order and with `/` in them. Hidden files and Excel's lock files are not among them.
pub fn files_in(folder: &Path, depth: usize) -> impl Iterator<Item = String> {
    let is_hidden = |name: &str| name.starts_with('.') || name.starts_with("~$");
    let entries = WalkDir::new(folder).min_depth(1).max_depth(depth).follow_links(true).sort_by_file_name();
    let entries =
        entries.into_iter().filter_entry(move |entry| !is_hidden(&entry.file_name().to_string_lossy()));
    entries.flatten().filter(|entry| entry.file_type().is_file()).filter_map(move |entry| {
        let parts = entry.path().strip_prefix(folder).ok()?.iter().map(|part| part.to_string_lossy());
        Some(Vec::from_iter(parts).join("/"))
    })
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

pub fn read_picture_file(path: &Path) -> Result<Vec<u8>> {
    gazeprint_files::read(path, MAX_PICTURE_BYTES)
}

pub fn picture_size(path: &Path) -> Result<Size> {
    Picture::size_of(&read_picture_file(path)?).with_context(|| path.display().to_string())
}

/// The file that a scanpath's `name` stands for. It must exist, inside `folder`.
pub fn picture_path(folder: &Path, name: &str) -> Result<PathBuf> {
    let inside =
        Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    ensure!(inside, "the picture name {name:?} leads out of {}; give its file name alone", folder.display());
    let path = folder.join(name);
    ensure!(path.is_file(), "the picture {name:?} is missing from {}; add it", folder.display());
    Ok(path)
}
