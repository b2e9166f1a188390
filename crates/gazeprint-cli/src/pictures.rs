//! The pictures to predict on, and what results call them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use gazeprint::engine::Encoded;
use gazeprint::native::{expanded, files_in, picture_size};
use gazeprint_core::Screenful;
use gazeprint_import::{Catalogue, is_picture, names_a_picture};

use crate::messages::say;

/// It fails if none opens, which spares loading a model.
pub fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = expanded(paths, "picture", names_a_picture)?;
    // A picture that cannot be read is reported, unless a converted copy is there.
    let is_readable = |file: &PathBuf| is_picture(&file.to_string_lossy());
    let stems = HashSet::<_>::from_iter(
        files.iter().filter(|file| is_readable(file)).map(|file| file.with_extension("")),
    );
    files.retain(|file| {
        is_readable(file) || paths.contains(file) || !stems.contains(&file.with_extension(""))
    });
    files.iter().for_each(|file| gazeprint_files::note_input(file));
    if !files.iter().any(|file| picture_size(file).is_ok()) {
        picture_size(&files[0])?;
    }
    Ok(files)
}

/// Each file's name, after as many of its folders as tell it from the others of that name.
pub fn names(files: &[PathBuf]) -> Vec<String> {
    let parts = |file: &PathBuf| {
        let folder = Path::new(".").join(file).parent().and_then(|folder| folder.canonicalize().ok());
        let path = folder.unwrap_or_default().join(file.file_name().unwrap_or_default());
        Vec::from_iter(path.iter().map(|part| part.to_string_lossy().into_owned()))
    };
    let tail = |path: &[String], depth: usize| path[path.len().saturating_sub(depth)..].join("/");
    let paths = Vec::from_iter(files.iter().map(parts));
    let mut namesakes: HashMap<_, HashSet<_>> = HashMap::new();
    paths.iter().for_each(|path| _ = namesakes.entry(path.last()).or_default().insert(path));
    let depths = HashMap::<_, _>::from_iter(namesakes.into_iter().map(|(name, paths)| {
        let distinct = |depth| HashSet::<_>::from_iter(paths.iter().map(|path| tail(path, depth))).len();
        (name, (1..usize::MAX).find(|&depth| distinct(depth) == paths.len()).unwrap_or(1))
    }));
    paths.iter().map(|path| tail(path, depths[&path.last()])).collect()
}

/// By their paths: `files`, and the pictures beside them.
pub fn with_neighbours(files: &[PathBuf]) -> Catalogue {
    let folders = HashSet::<_>::from_iter(files.iter().filter_map(|file| file.parent()));
    let neighbours = folders.into_iter().flat_map(|folder| {
        Vec::from_iter(
            files_in(&Path::new(".").join(folder), 1)
                .filter(|name| names_a_picture(name))
                .map(|name| folder.join(name)),
        )
    });
    let all = BTreeSet::from_iter(files.iter().cloned().chain(neighbours));
    Catalogue::new(all.iter().map(|file| file.to_string_lossy().into_owned()))
}

#[derive(clap::Args)]
pub struct ViewportFlag {
    /// The window in which a page is seen, a screenful at a time, or `whole` [default: only long pages are split]
    #[arg(long, value_name = "WxH|whole")]
    pub viewport: Option<Screenful>,
}

pub fn note_screenfuls(name: &str, screenfuls: &[Encoded]) {
    if screenfuls.len() > 1 {
        say!("note: {}; --viewport changes that", Encoded::describe(name, screenfuls));
    }
}
