//! The pictures that are finished, and the scanpaths in them.

use std::collections::BTreeMap;

use gazeprint_core::gaze::{Quality, Sample, detect_fixations, estimate_jitter};
use gazeprint_core::{Fixation, Scanpath, Size};
use serde::Serialize;

use crate::{Placement, Validation};

/// A longer interval between samples is a gap.
const GAP_MS: f64 = 150.0;
const MIN_COVERAGE: f64 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Webcam,
    /// It reveals a blurred picture, and stands in for the eye.
    Pointer,
}

impl Source {
    /// The factor by which pictures are shown for longer. Sample times are divided by it.
    pub(crate) fn time_scale(self) -> f64 {
        if self == Self::Pointer { 2.0 } else { 1.0 }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stimulus {
    pub name: String,
    pub size: Size,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    pub stimulus: Stimulus,
    pub placement: Placement,
    /// The times of the frames in which it appeared and disappeared.
    pub shown_ms: [f64; 2],
    /// Its length on the samples' clock.
    pub ms: f64,
    /// In the window's pixels.
    pub samples: Vec<Sample>,
    /// The error on the dot before it.
    pub drift_px: Option<f64>,
    /// Which of the recording's validations it was made under.
    pub validation: Option<usize>,
}

impl Trial {
    /// The share of its time that lies in no gap.
    pub fn coverage(&self) -> f64 {
        let times: Vec<_> =
            [0.0].into_iter().chain(self.samples.iter().map(|sample| sample.ms)).chain([self.ms]).collect();
        times.windows(2).map(|pair| pair[1] - pair[0]).filter(|&ms| ms <= GAP_MS).sum::<f64>() / self.ms
    }

    pub(crate) fn is_usable(&self) -> bool {
        let jitter = estimate_jitter([&self.samples[..]]);
        self.coverage() >= MIN_COVERAGE && jitter.is_some_and(|jitter| self.scanpath(jitter).is_some())
    }

    /// In the picture's pixels. The first fixation is where the eye started. `None` if no other lies on the picture.
    fn scanpath(&self, jitter: f64) -> Option<Scanpath> {
        let found = detect_fixations(&self.samples, jitter);
        let (first, rest) = found.split_first()?;
        let on_picture = |at: Fixation| self.placement.to_picture([at.x, at.y]).map(tenths);
        let fixations = rest.iter().map(|each| {
            let [x, y] = on_picture(each.fixation);
            Fixation { x, y, ..each.fixation }
        });
        let mut scanpath = Scanpath::new(&self.stimulus.name, Recording::SUBJECT.into(), fixations.collect());
        scanpath.seconds = Some(self.ms.round() / 1000.0);
        scanpath.start = Some(on_picture(first.fixation));
        scanpath.onsets = Some(rest.iter().map(|each| each.onset_ms).collect());
        self.stimulus.size.shows(&scanpath).then_some(scanpath)
    }
}

pub(crate) fn tenths(value: f64) -> f64 {
    (10.0 * value).round() / 10.0
}

#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    pub source: Source,
    /// Including those that were refused.
    pub validations: Vec<Validation>,
    /// By the picture's place in its set.
    pub trials: BTreeMap<usize, Trial>,
}

impl Recording {
    /// The viewer's id, unless they are given another.
    pub const SUBJECT: &str = "you";

    /// The worst quality that any picture was recorded at. The pointer counts as `Poor`.
    pub fn quality(&self) -> Quality {
        let each = self.trials.values().filter_map(|trial| self.validations[trial.validation?].quality());
        each.max().unwrap_or(Quality::Poor)
    }

    /// By the picture's place in its set. The jitter is estimated over all of them, as it was in training.
    pub fn scanpaths(&self) -> BTreeMap<usize, Scanpath> {
        let jitter = estimate_jitter(self.trials.values().map(|trial| &trial.samples[..]));
        let graded = |trial: &Trial| {
            let mut scanpath = trial.scanpath(jitter?)?;
            scanpath.webcam = Some(self.quality());
            Some(scanpath)
        };
        self.trials.iter().filter_map(|(&index, trial)| Some((index, graded(trial)?))).collect()
    }
}
