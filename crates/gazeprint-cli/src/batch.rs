//! Working through many files, of which a bad one stops no other.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use gazeprint_files::progress_bar;
use gazeprint_import::is_picture;
use gazeprint_train::{files_in, picture_size};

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

/// It fails if none opens, which spares loading a model.
pub fn pictures(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let files = expanded(paths, "picture", is_picture)?;
    if !files.iter().any(|file| picture_size(file).is_ok()) {
        picture_size(&files[0])?;
    }
    Ok(files)
}

/// It is an error if all fail. Otherwise the inner result says whether any did, for when the rest have been saved.
pub fn each<T>(
    doing: &str,
    things: &str,
    items: impl ExactSizeIterator<Item = T>,
    mut work: impl FnMut(T) -> Result<()>,
) -> Result<Result<()>> {
    let (count, mut failures) = (items.len(), Vec::new());
    let bar = progress_bar(doing, count);
    for error in bar.wrap_iter(items).filter_map(|item| work(item).err()) {
        if count > 1 {
            bar.suspend(|| eprintln!("warning: {error:#}"));
        }
        failures.push(error);
    }
    let failed = failures.len();
    match failures.into_iter().next() {
        None => Ok(Ok(())),
        Some(first) if failed == count => Err(first),
        Some(first) => Ok(Err(anyhow!(
            "{failed} of {count} {things} failed, and the rest are done. The first: {first:#}"
        ))),
    }
}
