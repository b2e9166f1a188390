mod areas;
mod exports;
mod placement;
mod round_trips;
mod scanpaths;
mod tables;

use gazeprint_import::{Options, Source, Study, read};

fn gaze(bytes: impl AsRef<[u8]>, options: &Options) -> anyhow::Result<Study> {
    read(&[Source::from_bytes("", bytes.as_ref())], options)
}

fn told(study: &Study) -> String {
    study.summary().into_iter().map(|(label, line)| format!("{label} {line}\n")).collect()
}
