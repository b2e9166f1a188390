//! The ways in which a clean recording is spoilt.

use anyhow::Result;
use gazeprint_core::gaze::{Quality, Tracker, timeline};
use gazeprint_core::{Fixation, Scanpath, Size, Viewing, write_scanpaths};
use rand::{Rng, RngExt};

/// A scanpath with its true time, and its starting fixation set apart.
#[derive(Clone)]
pub struct Trial {
    pub path: Scanpath,
    pub picture: Size,
}

type Recorded = fn([f64; 2], Size) -> [f64; 2];

/// Each one's name, words of its right cause, and how it records a place.
pub const GEOMETRIES: [(&str, &str, Recorded); 5] = [
    ("y upwards", "upwards", |[x, y], picture| [x, picture.sides()[1] - y]),
    ("pictures twice the size", "another size", |[x, y], _| [x / 2.0, y / 2.0]),
    ("pictures half the size", "another size", |[x, y], _| [2.0 * x, 2.0 * y]),
    ("a screen's pixels", "screen", |[x, y], picture| {
        [x + 960.0 - picture.centre()[0], y + 540.0 - picture.centre()[1]]
    }),
    ("percentages", "percentages", |[x, y], picture| {
        [100.0 * x / picture.sides()[0], 100.0 * y / picture.sides()[1]]
    }),
];

fn edited(trials: &[Trial], edit: impl Fn(usize, &mut Trial)) -> Vec<Trial> {
    let mut trials = trials.to_vec();
    trials.iter_mut().enumerate().for_each(|(index, trial)| edit(index, trial));
    trials
}

pub fn moved(trials: &[Trial], recorded: impl Fn([f64; 2], Size) -> [f64; 2]) -> Vec<Trial> {
    edited(trials, |_, Trial { path, picture }| {
        path.fixations.iter_mut().for_each(|at| [at.x, at.y] = recorded([at.x, at.y], *picture));
    })
}

/// Each on the next trial's picture, scaled to it.
pub fn on_other_pictures(trials: &[Trial]) -> Vec<Trial> {
    edited(trials, |index, Trial { path, picture }| {
        let next = &trials[(index + 1) % trials.len()];
        let [across, down] = [0, 1].map(|axis| next.picture.sides()[axis] / picture.sides()[axis]);
        path.fixations.iter_mut().for_each(|at| [at.x, at.y] = [across * at.x, down * at.y]);
        path.name.clone_from(&next.path.name);
    })
}

/// As if the pictures had gone after `seconds`, with the fixation that this cuts short.
pub fn cut(trials: &[Trial], seconds: impl Fn(usize) -> f64) -> Vec<Trial> {
    edited(trials, |index, Trial { path, .. }| {
        let end = seconds(index);
        let begun = Viewing::timeline(&path.fixations).filter(|(_, time)| time.start < end - 0.05);
        let kept = begun
            .map(|(at, time)| Fixation { ms: (1000.0 * (time.end.min(end) - time.start)).round(), ..*at });
        path.fixations = kept.collect();
        path.seconds = Some(end);
    })
}

/// JSON with only places and durations. A start that was not recorded is put near the centre.
pub fn bare(trials: &[Trial], keeps_start: bool, random: &mut impl Rng) -> Result<String> {
    let paths = trials.iter().map(|Trial { path, picture }| {
        let near =
            picture.centre().map(|centre| centre + picture.diagonal() * random.random_range(-0.02..0.02));
        let [x, y] = path.start.unwrap_or(near);
        let start = keeps_start.then_some(Fixation { x, y, ms: path.start_ms.unwrap_or(230.0) });
        Scanpath::new(
            &path.name,
            path.subject.clone(),
            start.into_iter().chain(path.fixations.clone()).collect(),
        )
    });
    write_scanpaths(&Vec::from_iter(paths))
}

/// A plain table.
pub fn webcam_samples(trials: &[Trial], quality: Quality, random: &mut impl Rng) -> String {
    let mut tracker = Tracker::draw(quality.conditions(), random);
    let mut table = String::from("name,time,x,y\n");
    for Trial { path, picture } in trials {
        for sample in
            tracker.record(&timeline(&path.fixations, Viewing::of(path), *picture), *picture, random)
        {
            table += &format!("{},{:.1},{:.1},{:.1}\n", path.name, sample.ms, sample.x, sample.y);
        }
    }
    table
}
