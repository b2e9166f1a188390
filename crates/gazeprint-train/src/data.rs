//! Scanpath files, and the folders of pictures that they name.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Scanpath, Split, Subject};
use gazeprint_formats::{MAX_PICTURE_BYTES, MAX_SCANPATH_BYTES, read_scanpaths};

pub const FIXATIONS_FILE: &str = "fixations.json";
pub const IMAGES_FOLDER: &str = "images";

pub fn read_scanpath_file(path: &Path) -> Result<Vec<Scanpath>> {
    read_scanpaths(&gazeprint_files::read(path, MAX_SCANPATH_BYTES)?)
        .with_context(|| path.display().to_string())
}

pub fn read_picture_file(path: &Path) -> Result<Vec<u8>> {
    gazeprint_files::read(path, MAX_PICTURE_BYTES)
}

/// The file that a scanpath's `name` stands for. It must exist, inside `folder`.
pub fn picture_path(folder: &Path, name: &str) -> Result<PathBuf> {
    let inside =
        Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    ensure!(inside, "the picture name {name:?} leads out of {}; give its file name alone", folder.display());
    let path = folder.join(name);
    ensure!(
        path.is_file(),
        "the picture {name:?} is missing from {}; add it, or remove its scanpaths",
        folder.display()
    );
    Ok(path)
}

/// `fixations.json` beside `images/`, with every picture in one split.
pub struct DataFolder {
    folder: PathBuf,
    pub scanpaths: Vec<Scanpath>,
}

impl DataFolder {
    pub fn open(folder: &Path) -> Result<Self> {
        let file = folder.join(FIXATIONS_FILE);
        ensure!(
            file.is_file(),
            "{} has no {FIXATIONS_FILE}; `gazeprint data fetch osie` makes a data folder",
            folder.display()
        );
        let scanpaths = read_scanpath_file(&file)?;
        check_splits(&scanpaths).with_context(|| file.display().to_string())?;
        Ok(Self { folder: folder.to_owned(), scanpaths })
    }

    /// The folder's own name, without its path.
    pub fn name(&self) -> String {
        let folder = self.folder.canonicalize().unwrap_or_else(|_| self.folder.clone());
        folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Tells data sets apart by the names of their training pictures.
    pub fn training_pictures_sha256(&self) -> String {
        let names: BTreeSet<_> = self.in_split(Split::Train).map(|path| &path.name[..]).collect();
        gazeprint_formats::sha256(Vec::from_iter(names).join("\n").as_bytes())
    }

    pub fn in_split(&self, split: Split) -> impl Iterator<Item = &Scanpath> {
        self.scanpaths.iter().filter(move |path| path.split == Some(split))
    }

    /// The viewers' scanpaths in a split, grouped by picture and task.
    pub(crate) fn by_stimulus(&self, split: Split, viewers: &[Subject]) -> Vec<Vec<&Scanpath>> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for path in self.in_split(split).filter(|path| viewers.contains(&path.subject)) {
            groups.entry((&path.name, &path.task)).or_default().push(path);
        }
        groups.into_values().collect()
    }

    /// `[stimuli][viewers]`: a scanpath of each viewer, on the training pictures that all of them saw.
    pub(crate) fn seen_by_all(&self, viewers: &[Subject]) -> Vec<Vec<&Scanpath>> {
        let groups = self.by_stimulus(Split::Train, viewers);
        let one_each = groups.iter().filter_map(|paths| {
            viewers.iter().map(|viewer| paths.iter().copied().find(|path| path.subject == *viewer)).collect()
        });
        one_each.collect()
    }

    pub fn picture(&self, name: &str) -> Result<PathBuf> {
        picture_path(&self.folder.join(IMAGES_FOLDER), name)
    }
}

fn check_splits(scanpaths: &[Scanpath]) -> Result<()> {
    let mut split_of = HashMap::new();
    for (index, Scanpath { name, split, .. }) in scanpaths.iter().enumerate() {
        let split = split.with_context(|| {
            format!("record {} ({name}) has no split; give train, validation or test", index + 1)
        })?;
        let first = *split_of.entry(name).or_insert(split);
        ensure!(
            first == split,
            "{name} is in both the {first} and the {split} split; a picture belongs to one"
        );
    }
    Ok(())
}
