//! The pictures that are finished, and the scanpaths in them.

use std::collections::BTreeMap;

use gazeprint_core::gaze::{Quality, Sample, estimate_jitter, tenths};
use gazeprint_core::{Scanpath, Size};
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
        self.coverage() >= MIN_COVERAGE && self.scanpath_alone().is_some()
    }

    fn scanpath_alone(&self) -> Option<Scanpath> {
        self.scanpath(estimate_jitter([&self.on_picture()[..]])?)
    }

    /// The samples in the picture's pixels.
    pub(crate) fn on_picture(&self) -> Vec<Sample> {
        let moved =
            self.samples.iter().map(|sample| sample.moved(|at| self.placement.to_picture(at).map(tenths)));
        moved.map(|sample| Sample { ms: tenths(sample.ms), ..sample }).collect()
    }

    /// `None` if no fixation after the first lies on the picture.
    fn scanpath(&self, jitter: f64) -> Option<Scanpath> {
        let subject = Recording::SUBJECT.into();
        let mut scanpath = Scanpath::from_samples(&self.stimulus.name, subject, self.on_picture(), jitter)?;
        scanpath.seconds = Some(self.ms.round() / 1000.0);
        self.stimulus.size.shows(&scanpath).then_some(scanpath)
    }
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

    /// By the picture's place in its set. The jitter is estimated over all of them. A picture whose small movements
    /// that would hide is read by its own, as it was when it was accepted.
    pub fn scanpaths(&self) -> BTreeMap<usize, Scanpath> {
        let samples = Vec::from_iter(self.trials.values().map(Trial::on_picture));
        let jitter = estimate_jitter(samples.iter().map(Vec::as_slice));
        let graded = |trial: &Trial| {
            let mut scanpath =
                jitter.and_then(|jitter| trial.scanpath(jitter)).or_else(|| trial.scanpath_alone())?;
            scanpath.webcam = Some(self.quality());
            // A pointer's trail is nothing like a webcam's samples.
            scanpath.samples.retain(|_| self.source == Source::Webcam);
            Some(scanpath)
        };
        self.trials.iter().filter_map(|(&index, trial)| Some((index, graded(trial)?))).collect()
    }
}
