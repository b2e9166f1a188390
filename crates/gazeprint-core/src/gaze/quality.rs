//! How good a webcam's gaze is: as a grade, and in figures.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::Size;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Quality {
    Good,
    Typical,
    Poor,
}

/// Lengths are shares of the `screen_diagonal`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conditions {
    /// The median distance from a target to the gaze recorded on it.
    pub accuracy: f64,
    /// The standard deviation on each axis, and its correlation from one sample to the next.
    pub jitter: f64,
    pub correlation: f64,
    /// The standard deviation of a slower noise, which can pass for small saccades.
    pub wander: f64,
    pub hertz: f64,
    /// The share of the time that lies in gaps, and the share of the other frames that are dropped one at a time.
    pub loss: f64,
    pub dropped: f64,
    /// The share of each sample that a filter takes from the one before.
    pub smoothing: f64,
}

impl Quality {
    pub const ALL: [Self; 3] = [Self::Good, Self::Typical, Self::Poor];

    pub fn conditions(self) -> Conditions {
        let (accuracy, radial_jitter, correlation, hertz, loss) = match self {
            Self::Good => (0.04, 0.02, 0.5, 30.0, 0.03),
            Self::Typical => (0.08, 0.04, 0.6, 25.0, 0.1),
            Self::Poor => (0.15, 0.07, 0.8, 15.0, 0.25),
        };
        let jitter = radial_jitter / std::f64::consts::SQRT_2;
        Conditions { accuracy, jitter, correlation, wander: 0.0, hertz, loss, dropped: 0.0, smoothing: 0.0 }
    }
}

impl FromStr for Quality {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let named =
            Self::ALL.into_iter().find(|quality| quality.to_string().eq_ignore_ascii_case(text.trim()));
        named.with_context(|| {
            format!("the webcam's quality is {:.40}: expected good, typical or poor", format!("{text:?}"))
        })
    }
}

impl fmt::Display for Quality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["good", "typical", "poor"][*self as usize])
    }
}

/// The diagonal of the smallest 16:9 screen that holds the picture, in the picture's pixels.
pub fn screen_diagonal(picture: Size) -> f64 {
    (f64::from(picture.width) / 16.0).max(f64::from(picture.height) / 9.0) * 16_f64.hypot(9.0)
}

/// From a picture's pixels to shares of that diagonal, from the screen's centre.
pub fn to_screen(place: [f64; 2], picture: Size) -> [f64; 2] {
    let diagonal = screen_diagonal(picture);
    [0, 1].map(|axis| (place[axis] - picture.centre()[axis]) / diagonal)
}

pub fn from_screen(place: [f64; 2], picture: Size) -> [f64; 2] {
    let diagonal = screen_diagonal(picture);
    [0, 1].map(|axis| picture.centre()[axis] + place[axis] * diagonal)
}
