//! Working through many files, of which a bad one stops no other.

use anyhow::{Result, anyhow};
use gazeprint_files::{ProgressBar, progress_bar};

use crate::messages::{warn, worded};

/// Of several things, each of which is told as it fails.
pub struct Failures {
    count: usize,
    things: &'static str,
    errors: Vec<anyhow::Error>,
}

impl Failures {
    pub fn among(count: usize, things: &'static str) -> Self {
        Self { count, things, errors: Vec::new() }
    }

    pub fn add(&mut self, error: anyhow::Error) {
        if self.count > 1 {
            warn(worded(&error));
        }
        self.errors.push(error);
    }

    /// It is an error if all failed. Otherwise the inner result says whether any did, for when the rest have been saved.
    pub fn outcome(self) -> Result<Result<()>> {
        let Self { count, things, errors } = self;
        let failed = errors.len();
        match errors.into_iter().next() {
            None => Ok(Ok(())),
            Some(first) if failed == count => Err(first),
            Some(first) => Ok(Err(anyhow!(
                "{failed} of {count} {things} failed, and the rest are done. The first: {}",
                worded(&first)
            ))),
        }
    }
}

/// Returns `Failures::outcome`.
pub fn each_picture<T>(
    items: impl ExactSizeIterator<Item = T>,
    mut work: impl FnMut(T) -> Result<()>,
) -> Result<Result<()>> {
    let mut failures = Failures::among(items.len(), "pictures");
    let bar = progress_bar("Predicting", items.len());
    for error in bar.wrap_iter(items).filter_map(|item| work(item).err()) {
        bar.suspend(|| failures.add(error));
    }
    failures.outcome()
}

/// A bar for the engine's progress through `count` things.
pub fn progress(doing: &str, count: usize) -> impl AsyncFn(f64) -> Result<()> + use<> {
    progress_on(progress_bar(doing, count))
}

pub fn progress_on(bar: ProgressBar) -> impl AsyncFn(f64) -> Result<()> {
    async move |share| {
        bar.set_position((share * bar.length().unwrap_or(0) as f64) as u64);
        Ok(())
    }
}
