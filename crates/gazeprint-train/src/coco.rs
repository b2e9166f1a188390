//! COCO-Search18 (Chen et al., 2021) and COCO-FreeView (Chen et al., 2022) as data folders, from
//! their official downloads.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gazeprint::native::{DEEPEST, files_in, picture_size, read_picture_file, warn};
use gazeprint_core::{MAX_SCANPATH_BYTES, Problem, Remedy, Scanpath, Size, Split, sha256, write_scanpaths};
use gazeprint_files::{progress_bar, write_atomically};
use gazeprint_import::{is_picture, read_scanpaths};

use crate::data::{FIXATIONS_FILE, IMAGES_FOLDER};
use crate::outputs::is_in_place;

/// The experiment's screen, which the padded pictures filled.
const SCREEN: Size = Size::new(1680, 1050);
/// Some copies have their fixations, but not their boxes, in the models' frame.
const MODEL_FRAME: Size = Size::new(512, 320);

#[derive(Clone, Copy, PartialEq)]
pub enum Coco {
    Search18,
    FreeView,
}

impl Coco {
    /// The paper uses target-present search in the first of the two official splits.
    fn is_fixations(self, path: &str) -> bool {
        let name = file_name(path).to_lowercase();
        name.ends_with(".json")
            && match self {
                Self::Search18 => name.contains("fixations_tp") && !name.contains("split2"),
                Self::FreeView => name.contains("freeview") && name.contains("fixations"),
            }
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `source` holds the unpacked downloads, in any folders.
pub fn import(data_set: Coco, source: &Path, output: &Path) -> Result<()> {
    ensure!(source.is_dir(), "there is no folder {}; unpack the downloads into one", source.display());
    let files = Vec::from_iter(files_in(source, DEEPEST));
    let recordings =
        Vec::from_iter(files.iter().filter(|file| data_set.is_fixations(file)).map(|file| source.join(file)));
    ensure!(
        !recordings.is_empty(),
        "{} has no file like {}",
        source.display(),
        if data_set == Coco::Search18 {
            "coco_search18_fixations_TP_train_split1.json"
        } else {
            "COCOFreeView_fixations_trainval.json"
        }
    );
    let mut scanpaths = Vec::new();
    let mut frames = Vec::new();
    let mut source_of = HashMap::new();
    for file in &recordings {
        let read = read(data_set, file).with_context(|| file.display().to_string())?;
        for path in &read {
            let first = *source_of
                .entry((path.name.clone(), path.task.clone(), path.subject.clone()))
                .or_insert(file);
            ensure!(
                first == file,
                "{} and {} hold the same trials; keep one",
                first.display(),
                file.display()
            );
        }
        frames.extend(std::iter::repeat_n(frame_of(&read), read.len()));
        scanpaths.extend(read);
    }

    // A picture is in the download once for each of its targets.
    let pictures: HashMap<_, _> = files
        .iter()
        .filter(|file| is_picture(file))
        .map(|file| (file_name(file), source.join(file)))
        .collect();
    let names = BTreeSet::from_iter(scanpaths.iter().map(|path| path.name.clone()));
    let found = Vec::from_iter(names.iter().filter_map(|name| Some((name, pictures.get(&name[..])?))));
    let size = common_size(&found)?;
    scanpaths.iter_mut().zip(frames).for_each(|(path, frame)| rescale(path, frame, size));

    let fixations = write_scanpaths(&scanpaths)?;
    let fixations_file = output.join(FIXATIONS_FILE);
    let has_fixations = is_in_place(&fixations_file, &sha256(fixations.as_bytes()))?;
    let mut to_copy = Vec::new();
    for (name, file) in &found {
        let copy = output.join(IMAGES_FOLDER).join(name);
        if !is_in_place(&copy, &sha256(&read_picture_file(file)?))? {
            to_copy.push((file, copy));
        }
    }
    for (file, copy) in progress_bar("Pictures", to_copy.len()).wrap_iter(to_copy.iter()) {
        write_atomically(copy, &read_picture_file(file)?)?;
    }
    if !has_fixations {
        write_atomically(&fixations_file, fixations.as_bytes())?;
    }
    status!("{} has {} scanpaths on {} pictures of {size}", output.display(), scanpaths.len(), names.len());
    if found.len() < names.len() {
        let missing = names.len() - found.len();
        let cause =
            format!("{missing} of the pictures were not found, and training and evaluation need them");
        warn(Problem::new(cause, [Remedy::SkipMissing]));
    }
    for split in [Split::Train, Split::Validation, Split::Test] {
        if scanpaths.iter().all(|path| path.split != Some(split)) {
            warn(format!("the files have no {split} split"));
        }
    }
    Ok(())
}

fn read(data_set: Coco, file: &Path) -> Result<Vec<Scanpath>> {
    let mut scanpaths = read_scanpaths(&gazeprint_files::read(file, MAX_SCANPATH_BYTES)?)?;
    for path in &mut scanpaths {
        ensure!(path.split.is_some(), "a scanpath on {} has no split", path.name);
        if data_set == Coco::FreeView {
            (path.task, path.search) = Default::default();
        }
        ensure!(
            path.task.is_some() == (data_set == Coco::Search18),
            "a scanpath on {} has no task",
            path.name
        );
    }
    Ok(scanpaths)
}

/// Every trial starts at the centre, which is off the smaller frame if the file is in the larger.
fn frame_of(scanpaths: &[Scanpath]) -> Size {
    let within = scanpaths.iter().filter(|path| MODEL_FRAME.contains(&path.fixations[0])).count();
    if 2 * within > scanpaths.len() { MODEL_FRAME } else { SCREEN }
}

fn common_size(pictures: &[(&String, &PathBuf)]) -> Result<Size> {
    let mut common = None;
    for (_, file) in pictures {
        let size @ Size { width, height } = picture_size(file)?;
        ensure!(
            size == *common.get_or_insert(size) && width * SCREEN.height == height * SCREEN.width,
            "{} is {size}; use the data set's own pictures, which are all padded to {SCREEN}, and not COCO's originals",
            file.display()
        );
    }
    Ok(common.unwrap_or(SCREEN))
}

fn rescale(path: &mut Scanpath, frame: Size, picture: Size) {
    let scaled = |place: f64, from: Size| {
        (100.0 * place * f64::from(picture.width) / f64::from(from.width)).round() / 100.0
    };
    path.fixations.iter_mut().for_each(|at| [at.x, at.y] = [at.x, at.y].map(|place| scaled(place, frame)));
    path.search.bbox = path.search.bbox.map(|bbox| bbox.map(|place| scaled(place, SCREEN)));
}
