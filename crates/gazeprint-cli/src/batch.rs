//! Working through many files, of which a bad one stops no other.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use gazeprint::native::files_in;
use gazeprint_files::progress_bar;

use crate::messages::{warn, worded};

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

/// It is an error if all fail. Otherwise the inner result says whether any did, for when the rest have been saved.
pub fn each<T>(
    doing: &str,
    things: &str,
    items: impl ExactSizeIterator<Item = T>,
    mut work: impl FnMut(T) -> Result<()>,
) -> Result<Result<()>> {
    let count = items.len();
    let mut failures = Vec::new();
    let bar = progress_bar(doing, count);
    for error in bar.wrap_iter(items).filter_map(|item| work(item).err()) {
        if count > 1 {
            bar.suspend(|| warn(worded(&error)));
        }
        failures.push(error);
    }
    let failed = failures.len();
    match failures.into_iter().next() {
        None => Ok(Ok(())),
        Some(first) if failed == count => Err(first),
        Some(first) => Ok(Err(anyhow!(
            "{failed} of {count} {things} failed, and the rest are done. The first: {}",
            worded(&first)
        ))),
    }
}

/// A bar for the engine's progress through `count` things.
pub fn progress(doing: &str, count: usize) -> impl AsyncFn(f64) -> Result<()> + use<> {
    let bar = progress_bar(doing, count);
    async move |share| {
        bar.set_position((share * count as f64) as u64);
        Ok(())
    }
}
