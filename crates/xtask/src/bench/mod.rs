//! Benchmarks that time Gazeprint and a peer program on the same work, in one run.

mod native;
mod peers;
mod site;
mod study;

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;

use crate::shell::{command, run, step, target_folder};

/// Shared machines change speed by the minute, so Gazeprint and the peer are timed alternately.
const ROUNDS: usize = 5;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    Predict,
    Calibrate,
    Train,
    Multimatch,
    Scale,
    Size,
    Browser,
    /// Only when named
    Face,
}

pub fn bench(parts: &[Part]) -> Result<()> {
    let all = Part::value_variants().iter().filter(|&&part| part != Part::Face);
    let parts = if parts.is_empty() { all.copied().collect() } else { parts.to_vec() };
    if parts.iter().any(|part| !matches!(part, Part::Size | Part::Browser | Part::Face)) {
        run(command("cargo").args(["build", "--locked", "--release", "--bins", "--examples"]))?;
    }
    if parts.iter().any(|part| matches!(part, Part::Size | Part::Browser | Part::Face)) {
        crate::site::build(None)?;
    }
    println!("| Work | Ours | Peer | Ratio |\n|---|---|---|---|");
    for part in parts {
        step(&format!("Measuring: {}", part.to_possible_value().expect("no part is hidden").get_name()));
        match part {
            Part::Predict => native::predict(),
            Part::Calibrate => native::calibrate(),
            Part::Train => native::train(),
            Part::Multimatch => native::multimatch(),
            Part::Scale => native::scale(),
            Part::Size => site::size(),
            Part::Browser => site::browser(),
            Part::Face => site::face(),
        }?;
    }
    Ok(())
}

/// An empty folder for one part's files.
fn scratch(name: &str) -> Result<PathBuf> {
    let folder = target_folder()?.join("bench").join(name);
    if folder.exists() {
        std::fs::remove_dir_all(&folder)?;
    }
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// Prints a row from two columns of each round's milliseconds: the medians, and the range of the ratios.
fn compare<const N: usize>(work: &str, peer: &str, rounds: &[[f64; N]], [ours, theirs]: [usize; 2]) {
    let rounds = Vec::from_iter(rounds.iter().map(|round| [round[ours], round[theirs]]));
    let min_median_max = |figure: fn(&[f64; 2]) -> f64| {
        let mut figures = Vec::from_iter(rounds.iter().map(figure));
        figures.sort_by(f64::total_cmp);
        [0, figures.len() / 2, figures.len() - 1].map(|index| figures[index])
    };
    let [_, ours, _] = min_median_max(|round| round[0]);
    let [_, theirs, _] = min_median_max(|round| round[1]);
    let [min, ratio, max] = min_median_max(|round| round[0] / round[1])
        .map(|ratio| if ratio < 0.03 { format!("1/{:.0}", ratio.recip()) } else { format!("{ratio:.2}") });
    let range = if rounds.len() > 1 { format!(" ({min} to {max})") } else { String::new() };
    let digits = usize::from(ours < 10.0);
    println!("| {work} | {ours:.digits$} ms | {peer}: {theirs:.0} ms | {ratio}{range} |");
}

fn report_megabytes(work: &str, megabytes: f64) {
    println!("| {work} | {megabytes:.0$} MB | | |", if megabytes < 1.0 { 3 } else { 1 });
}
