//! What was found out about a recording. A profile keeps it apart from the viewer.

use serde::{Deserialize, Serialize};

use super::timing::{TimeSource, Timing};
use crate::gaze::{Quality, tenths};
use crate::{Scanpath, Size};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FoundSetup {
    /// `None` for a model that does not read the viewing time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub viewing_time: Option<Timing>,
    /// Most scanpaths have a `start`.
    pub starting_fixation: bool,
    /// Most scanpaths end with the fixation that was under way when the picture went.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished_fixation: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<Offset>,
    /// The median distance by which recalibrating moved a webcam's gaze, as a share of the screen's diagonal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recalibration: Option<f64>,
    /// `Setup::trusts_tracker`
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub trusts_tracker: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub study: Option<StudyAverage>,
}

/// How a tracker misplaces the eye: it scales a place about the picture's centre, and then shifts it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offset {
    /// To the right and down, as shares of the picture's diagonal.
    pub shift: [f64; 2],
    pub scale: [f64; 2],
}

/// What the other viewers of a study share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StudyAverage {
    pub viewers: usize,
    /// Against the model's average viewer, in the order and units of `Traits`.
    pub traits: [f64; 4],
    pub tilt: Vec<f32>,
}

impl Offset {
    pub const NONE: Self = Self { shift: [0.0; 2], scale: [1.0; 2] };

    /// Where the eye was when the tracker recorded `place`.
    pub fn undo(self, place: [f64; 2], picture: Size) -> [f64; 2] {
        let centre = picture.centre();
        let diagonal = picture.diagonal();
        [0, 1].map(|axis| {
            centre[axis] + (place[axis] - centre[axis] - self.shift[axis] * diagonal) / self.scale[axis]
        })
    }

    pub fn remove_from(self, scanpath: &mut Scanpath, picture: Size) {
        scanpath.move_gaze(|place| self.undo(place, picture).map(tenths));
    }

    fn describe(self) -> String {
        let [x, y] = self.shift.map(|share| 100.0 * share.abs());
        let across = if self.shift[0] < 0.0 { "left" } else { "right" };
        let down = if self.shift[1] < 0.0 { "up" } else { "down" };
        let [wide, high] = self.scale;
        let scale = match self.scale == Self::NONE.scale {
            true => String::new(),
            false => format!(", and a scale of {wide:.2} across and {high:.2} down"),
        };
        format!(
            "An offset of {x:.1}% of the picture's diagonal {across} and {y:.1}% {down}{scale}, taken out"
        )
    }
}

impl FoundSetup {
    /// A scanpath with its viewing time, and without the tracker's offset or an unfinished fixation.
    pub fn corrected(&self, scanpath: &Scanpath, picture: Size) -> Scanpath {
        let mut scanpath = scanpath.clone();
        self.viewing_time.iter().for_each(|timing| timing.complete(&mut scanpath));
        self.offset.iter().for_each(|offset| offset.remove_from(&mut scanpath, picture));
        if self.unfinished_fixation {
            // The picture's end decided both its duration and that no other followed.
            let finished = scanpath.fixations.len().saturating_sub(1).max(1);
            scanpath.fixations.truncate(finished);
            scanpath.onsets.iter_mut().for_each(|onsets| onsets.truncate(finished));
            scanpath.is_untimed = true;
        }
        scanpath
    }

    /// What was done about the tracker's errors.
    pub fn tracker(&self, webcam: Option<Quality>) -> String {
        match (webcam, self.offset) {
            (Some(quality), _) => {
                let moved = self.recalibration.map(|share| {
                    format!(
                        ". Recalibrating moved its gaze by {:.1}% of the screen's diagonal",
                        100.0 * share
                    )
                });
                format!("A webcam of {quality} quality{}", moved.unwrap_or_default())
            }
            (None, Some(offset)) => offset.describe(),
            (None, None) => "Taken as it stands".into(),
        }
    }

    /// A label and a line for each finding. `webcam` is the recording's quality, if it is a webcam's.
    pub fn summary(&self, webcam: Option<Quality>) -> Vec<(&'static str, String)> {
        let time = self.viewing_time.map(|Timing { seconds, source }| match source {
            TimeSource::Stated => format!("{seconds:.1} s"),
            TimeSource::Estimated => format!("{seconds:.1} s, judging by the scanpaths"),
            TimeSource::Unknown => {
                format!("Unknown, so stopping is left out. Trials last about {seconds:.1} s")
            }
        });
        let first = if self.starting_fixation { "Where the eye started" } else { "Chosen by the viewer" };
        let time = time.map(|time| ("Viewing time", time));
        let last = self.unfinished_fixation.then(|| {
            ("Last fixation", "Cut short by the picture's end, so it and stopping are left out".into())
        });
        [time, Some(("First fixation", first.into())), last, Some(("Tracker", self.tracker(webcam)))]
            .into_iter()
            .flatten()
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_is_undone_and_told_in_its_own_direction() {
        let offset = Offset { shift: [0.045, -0.03], scale: [0.5, 1.0] };
        assert_eq!(offset.undo([495.0, 170.0], Size::new(800, 600)), [500.0, 200.0]);
        assert_eq!(
            offset.describe(),
            "An offset of 4.5% of the picture's diagonal right and 3.0% up, and a scale of 0.50 across and 1.00 down, taken out"
        );
    }
}
