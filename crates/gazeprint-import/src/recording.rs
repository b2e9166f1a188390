//! One eye's gaze on the tracker's clock, as a reader yields it, and the trials that are cut from it.

use gazeprint_core::gaze::Sample;

use crate::options::Eye;
use crate::study::Trial;

/// Where a trial's fixations come from, in order of preference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Provenance {
    Tracker,
    Samples,
    /// A file in a format that Gazeprint writes.
    Converted,
}

/// What tells a trial from the others until the study is complete.
#[derive(Clone)]
pub struct Label {
    /// The file's own id for the trial.
    pub trial_id: String,
    /// Its id for a part of the trial, such as one of several screens.
    pub section: Box<str>,
    pub eye: Option<Eye>,
    /// The recording's place among all, and the trial's in the recording.
    pub order: (u32, u32),
    /// The index of its file or sheet.
    pub file: u32,
    /// Otherwise the viewer is named after the file.
    pub names_viewer: bool,
    /// Its onsets were assumed to count from the picture's appearance.
    pub is_zero_assumed: bool,
    pub provenance: Provenance,
}

#[derive(Clone)]
pub struct Labelled {
    pub trial: Trial,
    pub label: Label,
}

/// The times of a run of rows.
#[derive(Clone, Copy)]
pub struct Span {
    pub first_ms: f64,
    pub last_ms: f64,
    pub rows: usize,
}

impl Span {
    pub fn extend(span: &mut Option<Self>, ms: f64) {
        let span = span.get_or_insert(Self { first_ms: ms, last_ms: ms, rows: 0 });
        span.last_ms = span.last_ms.max(ms);
        span.rows += 1;
    }

    /// From `ms` to the end of the last sample, to a hundredth of a second.
    pub fn seconds_from(self, ms: f64) -> Option<f64> {
        let share = ((self.last_ms - ms) / (self.last_ms - self.first_ms)).min(1.0);
        let intervals = (share * (self.rows - 1) as f64).round();
        (intervals >= 1.0)
            .then(|| ((self.last_ms - ms) * (intervals + 1.0) / intervals / 10.0).round() / 100.0)
    }
}

pub struct Recording {
    /// Its onsets are on the tracker's clock.
    pub trial: Trial,
    pub label: Label,
    /// In the detector's pixels, and without those that were lost.
    pub samples: Vec<Sample>,
    pub lost_samples: usize,
    /// Of its samples, if the file has a row for each.
    pub span: Option<Span>,
    /// When a display whose start is unknown appeared. By default, at the first sample or fixation.
    pub zero_ms: Option<f64>,
}

impl Recording {
    pub fn has_gaze(&self) -> bool {
        !self.samples.is_empty() || !self.trial.fixations.is_empty()
    }

    pub fn start_ms(&self) -> f64 {
        let first = self.span.map(|span| span.first_ms).or(self.trial.onsets.first().copied());
        self.zero_ms.or(first).unwrap_or(0.0)
    }

    /// The starts and ends of the times in which the tracker recorded something.
    pub fn activity(&self) -> Vec<[f64; 2]> {
        let fixations = self.trial.onsets.iter().zip(&self.trial.fixations);
        match self.span {
            Some(span) => vec![[span.first_ms, span.last_ms]],
            None => fixations.map(|(&onset, at)| [onset, onset + at.ms]).collect(),
        }
    }
}
