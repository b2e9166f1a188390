//! Pictures in folders.

use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use gazeprint_core::{MAX_PICTURE_BYTES, Picture, Size};
use gazeprint_import::{Catalogue, is_picture, names_a_picture};
use walkdir::WalkDir;

use crate::engine::{PictureFile, Pictures};

/// How far into a folder files are looked for. BIDS's deepest is a subject, a session, a kind of data and a file.
pub const DEEPEST: usize = 5;

pub struct Folder {
    path: PathBuf,
    /// Listed for the first name that is not exactly a file's.
    catalogue: OnceLock<Catalogue>,
}

impl Folder {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), catalogue: OnceLock::new() }
    }

    /// Where the pictures of targets are kept, if these are the pictures that are searched.
    pub fn targets(&self) -> Self {
        Self::new(match self.path.file_name() {
            Some(_) => self.path.with_file_name("targets"),
            None => self.path.join("../targets"),
        })
    }

    /// Every picture in it, by its path from there.
    pub fn names(&self) -> impl Iterator<Item = String> {
        files_in(&self.path, DEEPEST).filter(|name| names_a_picture(name))
    }
}

impl Pictures for Folder {
    type File = PathBuf;

    fn find(&self, name: &str) -> Result<(String, PathBuf)> {
        ensure!(self.path.is_dir(), "there is no folder {}", self.path.display());
        let is_climbing = Path::new(name).components().any(|part| part == Component::ParentDir);
        let is_unreadable = names_a_picture(name) && !is_picture(name);
        let name = match is_climbing || !is_unreadable && picture_path(&self.path, name).is_ok() {
            true => name,
            false => self.catalogue.get_or_init(|| Catalogue::new(self.names())).find(name)?.unwrap_or(name),
        };
        Ok((name.into(), picture_path(&self.path, name)?))
    }
}

impl PictureFile for PathBuf {
    fn label(&self) -> String {
        self.display().to_string()
    }

    async fn read(&self) -> Result<Vec<u8>> {
        read_picture_file(self)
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

/// Each folder stands for the files in it that `is_wanted`, by name.
pub fn expanded(paths: &[PathBuf], what: &str, is_wanted: fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        ensure!(path.exists(), "there is no {what} {}", path.display());
        let before = files.len();
        match path.is_dir() {
            true => {
                files.extend(files_in(path, 1).filter(|name| is_wanted(name)).map(|name| path.join(name)))
            }
            false => files.push(path.clone()),
        }
        ensure!(files.len() > before, "there is no {what} in {}", path.display());
    }
    Ok(files)
}

pub fn read_picture_file(path: &Path) -> Result<Vec<u8>> {
    gazeprint_files::read(path, MAX_PICTURE_BYTES)
}

pub fn read_picture(path: &Path) -> Result<Picture> {
    Picture::decode(&read_picture_file(path)?).with_context(|| path.display().to_string())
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
    ensure!(path.is_file(), "the picture {name:?} is missing from {}", folder.display());
    Ok(path)
}
