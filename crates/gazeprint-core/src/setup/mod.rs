//! A recording's set-up: what is true of how it was made, and not of the viewer.

mod found;
mod start;
mod timing;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub use found::{FoundSetup, Offset, StudyAverage};
pub use timing::{TimeSource, Timing, are_self_paced};

use crate::gaze::Quality;
use crate::{Fixation, Scanpath, Size};

/// What a file of scanpaths may not say about itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    /// Every scanpath's viewing time, whatever its record says.
    pub seconds: Option<f64>,
    /// Each scanpath begins with the fixation that was under way when the picture appeared.
    pub starting_fixation: bool,
}

impl Recording {
    /// Turns starting fixations into starts. A scanpath with no other fixation is dropped.
    pub fn apply(self, scanpaths: &mut Vec<Scanpath>) {
        for scanpath in scanpaths.iter_mut() {
            scanpath.seconds = self.seconds.or(scanpath.seconds);
            if self.starting_fixation && scanpath.start.is_none() && !scanpath.fixations.is_empty() {
                let Fixation { x, y, ms } = scanpath.fixations.remove(0);
                (scanpath.start, scanpath.start_ms) = (Some([x, y]), Some(ms));
                scanpath.onsets = scanpath.onsets.take().map(|onsets| onsets.into_iter().skip(1).collect());
            }
        }
        scanpaths.retain(|scanpath| !scanpath.fixations.is_empty());
    }
}

/// What a user says about a recording. What they leave unsaid is worked out from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// How long each picture was shown.
    pub seconds: Option<f64>,
    /// Each scanpath begins with the fixation that was under way when the picture appeared.
    pub starting_fixation: Option<bool>,
    /// The gaze comes from a webcam of this quality.
    pub webcam: Option<Quality>,
    /// A pointer stood in for the eye.
    pub pointer: bool,
    /// The places are right as they stand: no webcam's noise, offset or wrong geometry is looked for.
    pub trusts_tracker: bool,
}

impl Setup {
    pub fn parse_seconds(text: &str) -> Result<f64> {
        let seconds = text.trim().parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= 600.0);
        seconds.context("expected seconds, not milliseconds: a number above 0 and at most 600")
    }

    /// `usual` holds for whatever is unsaid.
    pub fn over(self, usual: Recording) -> Recording {
        Recording {
            seconds: self.seconds.or(usual.seconds),
            starting_fixation: self.starting_fixation.unwrap_or(usual.starting_fixation),
        }
    }

    /// The worst quality that a scanpath is marked with, unless the user says otherwise.
    pub fn webcam_of(self, scanpaths: &[Scanpath]) -> Option<Quality> {
        self.webcam.or(scanpaths.iter().filter_map(|path| path.webcam).max().filter(|_| !self.trusts_tracker))
    }

    /// A webcam records from the picture's appearance, and so always has starting fixations.
    pub fn recording_of(self, scanpaths: &[Scanpath], size_of: &dyn Fn(&str) -> Option<Size>) -> Recording {
        let has_them =
            || self.webcam_of(scanpaths).is_some() || start::have_starting_fixations(scanpaths, size_of);
        Recording {
            seconds: self.seconds,
            starting_fixation: self.starting_fixation.unwrap_or_else(has_them),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Viewing;

    #[test]
    fn starting_fixations_are_known_from_onsets_or_a_webcam_unless_the_user_says() {
        let from = |onset: f64| {
            let mut path = Scanpath::new("a", "v".into(), vec![Fixation { x: 1.0, y: 1.0, ms: 200.0 }]);
            path.onsets = Some(vec![onset]);
            path
        };
        let has_them = |setup: Setup, onsets: [f64; 3]| {
            setup.recording_of(&onsets.map(from), &|_| None).starting_fixation
        };
        let unsaid = Setup::default();
        assert!(has_them(unsaid, [0.0, 8.0, 240.0]));
        assert!(!has_them(unsaid, [0.0, 210.0, 240.0]));
        assert!(has_them(Setup { webcam: Some(Quality::Good), ..unsaid }, [240.0; 3]));
        assert!(!has_them(Setup { starting_fixation: Some(false), ..unsaid }, [0.0; 3]));
    }

    #[test]
    fn a_starting_fixation_becomes_the_start_once() {
        let at = |x| Fixation { x, y: 5.0, ms: 200.0 };
        let mut paths = [vec![at(1.0), at(2.0), at(3.0)], vec![at(1.0)]]
            .map(|fixations| Scanpath::new("a", "v".into(), fixations))
            .to_vec();
        paths[0].onsets = Some(vec![0.0, 240.0, 480.0]);
        for _ in 0..2 {
            Recording { seconds: Some(5.0), starting_fixation: true }.apply(&mut paths);
            assert_eq!(paths.len(), 1);
            assert_eq!(paths[0].fixations, [at(2.0), at(3.0)]);
            assert_eq!(paths[0].onsets, Some(vec![240.0, 480.0]));
            assert_eq!(Viewing::of(&paths[0]), Viewing { start: Some([1.0, 5.0]), ..Viewing::lasting(5.0) });
        }
    }
}
