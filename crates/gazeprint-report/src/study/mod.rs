//! What a study found, and its tables and report.

mod page;
mod panel;
mod tables;
mod traits;

use gazeprint_core::{Fixation, Interval, Size, Subject};

pub use traits::{TRAITS, Trait};

/// In the order of `TRAITS`. `None` is one that could not be measured.
pub type ByTrait<T> = [Option<T>; TRAITS.len()];

#[derive(Default)]
pub struct Findings {
    /// `None` if no profile was made.
    pub model: Option<String>,
    /// What was understood of the files, each as a label and a line.
    pub read: Vec<(&'static str, String)>,
    /// The files and the pictures that were left out, and why.
    pub left_out: Vec<String>,
    pub pictures: usize,
    /// In the order of their ids.
    pub viewers: Vec<Viewer>,
    pub reliabilities: ByTrait<Reliability>,
    /// Of what draws each viewer.
    pub preferences: Option<Reliability>,
    pub identification: Option<Identification>,
    /// The mean personal gain: under the viewer's own profile, and under another's.
    pub gains: Option<[Interval; 2]>,
}

pub struct Viewer {
    pub subject: Subject,
    /// Why the recording needs a look.
    pub concerns: Vec<String>,
    /// `None` if it gave no profile.
    pub recording: Option<Recording>,
    /// Against the other viewers.
    pub traits: ByTrait<Interval>,
    /// The same on each picture, by its name.
    pub trials: Vec<(String, ByTrait<f64>)>,
    /// In bits per fixation, on pictures that were left out.
    pub gain: Option<Interval>,
    pub gaze: Option<Gaze>,
    /// The URLs of square patches that they favour, and of those that they avoid. The clearest come first.
    pub patches: [Vec<String>; 2],
}

impl Viewer {
    /// Of each kind.
    pub const PATCHES: usize = 6;

    pub fn new(subject: Subject) -> Self {
        Self {
            subject,
            concerns: Vec::new(),
            recording: None,
            traits: Default::default(),
            trials: Vec::new(),
            gain: None,
            gaze: None,
            patches: Default::default(),
        }
    }
}

#[derive(Clone)]
pub struct Recording {
    pub pictures: usize,
    pub fixations: usize,
    /// The share of its fixations that lie off their pictures.
    pub off_picture: f64,
    /// The share of the viewing time that its fixations fill. Lost gaze lowers it.
    pub in_fixations: f64,
    pub seconds: f64,
    /// `FoundSetup::summary`
    pub setup: Vec<(&'static str, String)>,
    pub warnings: Vec<String>,
}

/// On one picture.
pub struct Gaze {
    pub name: String,
    pub size: Size,
    /// The picture's URL.
    pub picture: String,
    /// The real scanpath, the typical one under the viewer's profile, and the average viewer's.
    pub scanpaths: [Vec<Fixation>; 3],
    /// That profile was made without this picture.
    pub is_held_out: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Reliability {
    /// Split-half, stepped up to all the pictures.
    pub value: Interval,
    /// Of a usual viewer.
    pub pictures: f64,
}

impl Reliability {
    /// Enough to compare people by.
    const GOOD: f64 = 0.8;
    /// Enough to compare groups by.
    const FAIR: f64 = 0.6;
    /// Below this, no number of pictures can be worked out.
    const FAINT: f64 = 0.1;

    /// Spearman and Brown's formula, for `times` as many pictures.
    pub fn stepped(value: f64, times: f64) -> f64 {
        let value = value.max(0.0);
        times * value / (1.0 + (times - 1.0) * value)
    }

    fn at_ten_pictures(self) -> Self {
        Self { value: self.value.map(|value| Self::stepped(value, 10.0 / self.pictures)), pictures: 10.0 }
    }

    /// A few viewers often correlate well by chance, so the interval must bear a verdict out.
    fn verdict(self) -> Verdict {
        match (self.value.mean, self.value.low) {
            (Self::GOOD.., Self::FAIR..) => Verdict::Good,
            (Self::FAIR.., Self::FAINT..) => Verdict::Fair,
            (Self::FAIR.., _) => Verdict::Unknown,
            _ => Verdict::Poor,
        }
    }

    pub fn pictures_needed(self) -> Option<usize> {
        let odds = |value: f64| value / (1.0 - value);
        let needed = self.pictures * odds(Self::GOOD) / odds(self.value.mean);
        (self.value.mean >= Self::FAINT).then(|| needed.ceil().max(1.0) as usize)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Good,
    Fair,
    Unknown,
    Poor,
}

/// Telling whose gaze it is, among so many `viewers`.
#[derive(Debug)]
pub struct Identification {
    pub viewers: usize,
    /// How many pictures a usual viewer's profile is made from.
    pub known: usize,
    /// For each number of other pictures, the share of guesses that are right.
    pub accuracy: Vec<(usize, Interval)>,
}

impl Findings {
    /// Those that need a look first.
    fn by_concern(&self) -> Vec<(usize, &Viewer)> {
        let mut viewers = Vec::from_iter(self.viewers.iter().enumerate());
        viewers.sort_by_key(|(_, viewer)| (viewer.recording.is_some(), viewer.concerns.is_empty()));
        viewers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_pictures_are_needed_the_less_reliable_a_trait_is() {
        let of = |mean| Reliability { value: Interval { mean, low: 0.0, high: 1.0 }, pictures: 30.0 };
        assert_eq!(
            [0.9, 0.55, 0.05, 1.0].map(|mean| of(mean).pictures_needed()),
            [Some(14), Some(99), None, Some(1)]
        );
        assert!((of(0.75).at_ten_pictures().value.mean - 0.5).abs() < 1e-12);
    }

    #[test]
    fn a_high_reliability_with_a_wide_interval_is_not_called_good() {
        let of = |(mean, low)| Reliability { value: Interval { mean, low, high: 1.0 }, pictures: 30.0 };
        assert_eq!(
            [(0.85, 0.7), (0.85, 0.4), (0.85, 0.0), (0.7, 0.65), (0.5, 0.0)].map(|each| of(each).verdict()),
            [Verdict::Good, Verdict::Fair, Verdict::Unknown, Verdict::Fair, Verdict::Poor]
        );
    }
}
