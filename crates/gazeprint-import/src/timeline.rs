//! When each picture was on show, and the one place where trials are cut from a recording.

use std::collections::HashMap;

use gazeprint_core::Size;
use gazeprint_core::gaze::Sample;

use crate::recording::{Label, Labelled, Recording};
use crate::space::{PicturePosition, Space, rounded};
use crate::study::Trial;

/// Nobody's first fixation comes this long after a picture appears.
const LATEST_FIRST_ONSET_MS: f64 = 10_000.0;

/// One showing of a picture, on the tracker's clock. What it leaves unsaid is as the recording has it.
#[derive(Clone, Default)]
pub struct Display {
    pub from_ms: Option<f64>,
    pub to_ms: Option<f64>,
    /// The recording broke off at `to_ms`, so the viewing time is unknown.
    pub is_cut_short: bool,
    pub name: Option<String>,
    /// The pictures that it could be, in words, if the file names several.
    pub rivals: Option<Box<str>>,
    pub position: Option<PicturePosition>,
    pub screen: Option<Size>,
    pub trial_id: Option<String>,
}

/// A trial's gaze, with times from its picture's appearance.
pub struct Cut {
    pub trial: Trial,
    pub label: Label,
    /// They follow any fixations that the trial already has.
    pub samples: Vec<Sample>,
}

/// How much gaze fell in no display.
#[derive(Default)]
pub struct Outside {
    pub fixations: usize,
    pub samples: usize,
}

/// A trial for each display, which must be in order of time. It has the samples taken while its picture was on
/// show, and each fixation that overlaps that time, whole. So a starting fixation has an onset of 0 or less.
pub fn cut(mut recording: Recording, displays: &[Display]) -> (Vec<Cut>, Outside) {
    let zero_ms = recording.start_ms();
    let fixations = std::mem::take(&mut recording.trial.fixations);
    let mut onsets = std::mem::take(&mut recording.trial.onsets);
    if onsets.len() != fixations.len() || !onsets.iter().all(|ms| ms.is_finite()) {
        onsets.clear();
    }
    let Recording { trial, label, samples, span, .. } = recording;
    let mut outside = Outside { fixations: fixations.len(), samples: samples.len() };
    let mut used = 0;
    let mut cuts = Vec::with_capacity(displays.len());
    for (index, display) in (0..).zip(displays) {
        let from = display.from_ms.unwrap_or(zero_ms);
        let to = display.to_ms.unwrap_or(f64::INFINITY).max(from);
        let own = match onsets.len() {
            0 => used..fixations.len(),
            _ => {
                let next = onsets.partition_point(|&ms| ms < from);
                let is_under_way =
                    next > 0 && rounded(onsets[next - 1] + fixations[next - 1].ms - from) > 0.0;
                next - usize::from(is_under_way)..onsets.partition_point(|&ms| ms < to).max(next)
            }
        };
        outside.fixations -= own.end.saturating_sub(own.start.max(used));
        used = used.max(own.end);
        let [first, end] = [from, to].map(|ms| samples.partition_point(|sample| sample.ms < ms));
        outside.samples = outside.samples.saturating_sub(end - first);
        let seconds = match display.to_ms {
            Some(_) if !display.is_cut_short => Some(rounded((to - from) / 1000.0)),
            Some(_) => None,
            None => span.and_then(|span| span.seconds_from(from)),
        };
        let trial = Trial {
            name: display.name.clone().unwrap_or_else(|| trial.name.clone()),
            is_numbered: trial.is_numbered && display.name.is_none(),
            rivals: display.rivals.clone().or_else(|| trial.rivals.clone()),
            space: Space {
                position: display.position.or(trial.space.position),
                screen: display.screen.or(trial.space.screen),
                ..trial.space
            },
            onsets: onsets.get(own.clone()).unwrap_or_default().iter().map(|ms| rounded(ms - from)).collect(),
            fixations: fixations[own].to_vec(),
            seconds: trial.seconds.or(seconds),
            ..trial.clone()
        };
        let label = Label {
            trial_id: display.trial_id.clone().unwrap_or_else(|| label.trial_id.clone()),
            order: (label.order.0, index),
            is_zero_assumed: label.is_zero_assumed && display.from_ms.is_none(),
            ..label.clone()
        };
        let samples = samples[first..end].iter().map(|sample| Sample { ms: sample.ms - from, ..*sample });
        cuts.push(Cut { trial, label, samples: samples.collect() });
    }
    (cuts, outside)
}

/// If one file's onsets turn out to run on through its trials, counts them from each trial's first fixation, as
/// for the trackers whose clocks are known to. It says whether it did.
pub fn restart_running_clock(file: &mut [Labelled]) -> bool {
    let is_assumed = |each: &Labelled| each.label.is_zero_assumed && !each.trial.onsets.is_empty();
    let mut ends = HashMap::new();
    let mut count = 0;
    let mut late = 0;
    let mut following = 0;
    let mut running = 0;
    for Labelled { trial, .. } in file.iter().filter(|each| is_assumed(each)) {
        let first = trial.onsets[0];
        let end = trial.onsets.last().zip(trial.fixations.last()).map_or(first, |(ms, at)| ms + at.ms);
        count += 1;
        late += usize::from(first > LATEST_FIRST_ONSET_MS);
        if let Some(previous) = ends.insert(&trial.subject, end) {
            following += 1;
            running += usize::from(first >= previous && first >= 1000.0);
        }
    }
    let is_running = 2 * late > count || 10 * running > 8 * following;
    for Labelled { trial, .. } in file.iter_mut().filter(|each| is_running && is_assumed(each)) {
        let first = trial.onsets[0];
        trial.onsets.iter_mut().for_each(|ms| *ms = rounded(*ms - first));
    }
    is_running
}
