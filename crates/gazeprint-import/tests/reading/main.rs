mod areas;
mod duplicates;
mod exports;
mod layouts;
mod placement;
mod round_trips;
mod scanpaths;
mod settings;
mod tables;
mod timelines;
mod validity;

use gazeprint_core::{Problem, Remedy, Scanpath};
use gazeprint_import::{Options, Placement, Source, Study, read};

fn gaze(bytes: impl AsRef<[u8]>, options: &Options) -> anyhow::Result<Study> {
    read(&[Source::from_bytes("", bytes.as_ref())], options)
}

fn remedies<T: std::fmt::Debug>(result: anyhow::Result<T>) -> Vec<Remedy> {
    Problem::of(&result.unwrap_err()).remedies
}

fn summary(study: &Study) -> String {
    study.summary().into_iter().map(|(label, line)| format!("{label} {line}\n")).collect()
}

fn scanpaths(bytes: impl AsRef<[u8]>, options: &Options) -> Vec<Scanpath> {
    let read = gaze(&bytes, options).and_then(|study| study.place(Placement::default(), None));
    read.unwrap_or_else(|error| panic!("{}: {error:#}", String::from_utf8_lossy(bytes.as_ref()))).scanpaths
}

/// Each trial's picture and the x of its fixations, as `a.png 100 200; b.png 300`.
fn outline(paths: &[Scanpath]) -> String {
    let each = |path: &Scanpath| {
        path.name.clone() + &String::from_iter(path.fixations.iter().map(|at| format!(" {}", at.x.round())))
    };
    Vec::from_iter(paths.iter().map(each)).join("; ")
}

fn refusal(bytes: impl AsRef<[u8]>, options: &Options) -> Problem {
    Problem::of(&gaze(bytes, options).unwrap_err())
}

/// Rows at 50 Hz from 0 ms, with 400 ms at each of `places`. `row` has `{t}` and `{place}` in it.
fn rows_at(row: &str, places: &[&str]) -> String {
    let one = |index: usize| {
        row.replace("{t}", &(20 * index).to_string()).replace("{place}", places[index / 20]) + "\n"
    };
    (0..20 * places.len()).map(one).collect()
}
