mod areas;
mod exports;
mod placement;
mod round_trips;
mod scanpaths;
mod tables;

use gazeprint_core::{Problem, Remedy};
use gazeprint_import::{Options, Source, Study, read};

fn gaze(bytes: impl AsRef<[u8]>, options: &Options) -> anyhow::Result<Study> {
    read(&[Source::from_bytes("", bytes.as_ref())], options)
}

fn remedies<T: std::fmt::Debug>(result: anyhow::Result<T>) -> Vec<Remedy> {
    Problem::of(&result.unwrap_err()).remedies
}

fn summary(study: &Study) -> String {
    study.summary().into_iter().map(|(label, line)| format!("{label} {line}\n")).collect()
}
