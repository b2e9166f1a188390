//! Finding fixations in trials of samples, with few samples in memory at a time.

use std::collections::HashMap;

use gazeprint_core::gaze::{Detected, Quality, Sample, detect_fixations, estimate_jitter, webcam_quality};
use gazeprint_core::{Fixation, Subject};

use crate::builder::Tracker;
use crate::options::Units;
use crate::recording::Recording;
use crate::space::rounded;
use crate::study::Trial;
use crate::timeline::Cut;

/// Fixations are detected once a recording, or all waiting trials together, have this many samples.
const HELD_SAMPLES: usize = 1 << 19;
/// A viewer's jitter is estimated from about this many of their first samples.
const JITTER_SAMPLES: usize = 50_000;
/// Detection works in pixels, so other units are scaled to this screen for it.
const NOMINAL_SCREEN: [f64; 2] = [1920.0, 1080.0];

/// A sample in the pixels that detection works in.
pub fn sample(ms: f64, [x, y]: [f64; 2], units: Units) -> Sample {
    let [across, down] = units.in_pixels(NOMINAL_SCREEN);
    Sample { ms, x: x * across, y: y * down }
}

pub fn is_full(recording: &Recording) -> bool {
    recording.samples.len() >= HELD_SAMPLES
}

#[derive(Default)]
pub struct Detector {
    pub tracker: Tracker,
    given_jitter: Option<f64>,
    jitters: HashMap<Subject, f64>,
    webcams: HashMap<Subject, Quality>,
    waiting: Vec<Cut>,
    waiting_samples: usize,
}

impl Detector {
    pub fn new(given_jitter: Option<f64>) -> Self {
        Self { given_jitter, ..Self::default() }
    }

    /// The least and the most of the viewers'.
    pub fn jitters(&self) -> Option<(f64, f64)> {
        let [least, most] = [f64::min, f64::max].map(|pick| self.jitters.values().copied().reduce(pick));
        least.zip(most)
    }

    /// Trials wait so that a viewer's jitter is estimated from several. This gives any that are done.
    pub fn add(&mut self, cut: Cut) -> Vec<Cut> {
        self.waiting_samples += cut.samples.len();
        self.waiting.push(cut);
        if self.waiting_samples < HELD_SAMPLES {
            return Vec::new();
        }
        // The latest viewer may not yet have all the samples that their jitter is estimated from.
        let latest =
            self.waiting.chunk_by(|a, b| a.trial.subject == b.trial.subject).next_back().unwrap_or_default();
        let samples = latest.iter().map(|cut| cut.samples.len()).sum();
        if samples >= JITTER_SAMPLES {
            return self.finish();
        }
        let latest = self.waiting.split_off(self.waiting.len() - latest.len());
        let done = self.finish();
        (self.waiting, self.waiting_samples) = (latest, samples);
        done
    }

    pub fn finish(&mut self) -> Vec<Cut> {
        let mut batch = std::mem::take(&mut self.waiting);
        self.waiting_samples = 0;
        self.estimate_jitters(batch.iter().map(|cut| (&cut.trial.subject, &cut.samples[..])));
        for Cut { trial, samples, .. } in &mut batch {
            let samples = std::mem::take(samples);
            let graded = self.webcams.get(&trial.subject).filter(|_| self.tracker != Tracker::Laboratory);
            trial.webcam = trial.webcam.or(graded.copied());
            // Of a very long trial, only the last samples are left.
            if (trial.webcam.is_some() || self.tracker == Tracker::Webcam) && trial.fixations.is_empty() {
                let [across, down] = trial.space.units.in_pixels(NOMINAL_SCREEN);
                let in_units =
                    |&Sample { ms, x, y }: &Sample| Sample { ms: rounded(ms), x: x / across, y: y / down };
                trial.samples = samples.iter().map(in_units).collect();
            }
            let found = self.detect(&trial.subject, &samples);
            add_to(trial, found, 0.0, f64::INFINITY);
        }
        batch
    }

    /// Turns a long recording's samples into fixations before it is cut. None spans one of `changes`, the times at
    /// which the display may change. The last may not be over, and its samples stay.
    pub fn make_room(&mut self, recording: &mut Recording, mut changes: Vec<f64>) {
        changes.push(recording.start_ms());
        changes.sort_by(f64::total_cmp);
        let samples = std::mem::take(&mut recording.samples);
        self.estimate_jitters([(&recording.trial.subject, &samples[..])]);
        let mut rest = &samples[..];
        while let Some(first) = rest.first() {
            let next = changes.partition_point(|&ms| ms <= first.ms);
            let from = changes[..next].last().copied().unwrap_or(first.ms);
            let to = changes.get(next).copied().unwrap_or(f64::INFINITY);
            let (part, later) = rest.split_at(rest.partition_point(|sample| sample.ms < to));
            rest = later;
            if rest.is_empty() && part.len() < HELD_SAMPLES / 2 {
                recording.samples = part.to_vec();
                break;
            }
            let shifted =
                Vec::from_iter(part.iter().map(|sample| Sample { ms: sample.ms - from, ..*sample }));
            let mut found = self.detect(&recording.trial.subject, &shifted);
            let start_of = |last: &Detected| shifted.partition_point(|sample| sample.ms < last.onset_ms);
            if let Some(last) =
                found.pop_if(|last| rest.is_empty() && part.len() - start_of(last) < HELD_SAMPLES / 2)
            {
                recording.samples = part[start_of(&last)..].to_vec();
            }
            add_to(&mut recording.trial, found, from, to);
        }
    }

    fn estimate_jitters<'a>(&mut self, batch: impl IntoIterator<Item = (&'a Subject, &'a [Sample])>) {
        let mut by_viewer = HashMap::<_, (usize, Vec<_>)>::new();
        for (viewer, samples) in batch.into_iter().filter(|(viewer, _)| !self.jitters.contains_key(viewer)) {
            let (count, trials) = by_viewer.entry(viewer).or_default();
            let taken = samples.len().min(JITTER_SAMPLES - *count);
            trials.extend((taken > 0).then(|| &samples[..taken]));
            *count += taken;
        }
        for (viewer, (_, trials)) in by_viewer {
            let Some(jitter) = self.given_jitter.or_else(|| estimate_jitter(trials.clone())) else {
                continue;
            };
            self.jitters.insert(viewer.clone(), jitter);
            self.webcams.extend(webcam_quality(&trials, jitter).map(|quality| (viewer.clone(), quality)));
        }
    }

    fn detect(&self, viewer: &Subject, samples: &[Sample]) -> Vec<Detected> {
        self.jitters.get(viewer).map_or(Vec::new(), |&jitter| detect_fixations(samples, jitter))
    }
}

/// `found` has times from `from_ms`, and must end by `to_ms`.
fn add_to(trial: &mut Trial, found: Vec<Detected>, from_ms: f64, to_ms: f64) {
    let [across, down] = trial.space.units.in_pixels(NOMINAL_SCREEN);
    // A study has very many trials, and an allocator need not take back spare room.
    trial.fixations.reserve_exact(found.len());
    trial.onsets.reserve_exact(found.len());
    for Detected { onset_ms, fixation: Fixation { x, y, ms } } in found {
        let onset_ms = from_ms + onset_ms;
        trial.fixations.push(Fixation { x: x / across, y: y / down, ms: ms.min(to_ms - onset_ms).max(0.0) });
        trial.onsets.push(onset_ms);
    }
}
