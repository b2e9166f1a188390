//! How well gaze is tracked, measured on dots that the estimator had not yet learnt from.

use gazeprint_core::gaze::Quality;
use serde::Serialize;

use crate::median::median;
use crate::window::distance;
use crate::{Advice, Point, Window};

/// The largest error and jitter, as shares of the window's reference length, and the lowest rate for each quality
/// that is accepted. A poor webcam's profile is no better than the average viewer, and a low rate costs little.
const GRADES: [(Quality, f64, f64, f64); 2] =
    [(Quality::Good, 0.055, 0.03, 22.0), (Quality::Typical, 0.10, 0.055, 10.0)];

/// The gaze on one dot.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Check {
    pub target: Point,
    /// Its median on each axis. `None`, like the rest, if the eyes were not seen.
    pub gaze: Option<Point>,
    /// The median distance of a sample from the target.
    pub error_px: Option<f64>,
    /// The root mean square distance of a sample from `gaze`.
    pub jitter_px: Option<f64>,
    pub hertz: f64,
}

impl Check {
    pub(crate) fn new(target: Point, samples: &[Point], ms: f64) -> Self {
        let [x, y] = [0, 1].map(|axis| median(samples.iter().map(|sample| sample[axis])));
        let gaze = x.zip(y).map(Point::from);
        let count = samples.len() as f64;
        let spread =
            |gaze| (samples.iter().map(|&at| distance(at, gaze).powi(2)).sum::<f64>() / count).sqrt();
        let error_px = median(samples.iter().map(|&at| distance(at, target)));
        Self { target, gaze, error_px, jitter_px: gaze.map(spread), hertz: 1000.0 * count / ms }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Accepted(Quality),
    Inaccurate,
    Unsteady,
    TooSlow,
    EyesNotSeen,
}

/// What turns pixels into degrees.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Geometry {
    pub screen_diagonal_px: f64,
    pub screen_diagonal_inches: f64,
    pub distance_cm: f64,
}

impl Geometry {
    pub fn degrees(self, pixels: f64) -> f64 {
        (pixels / self.screen_diagonal_px * self.screen_diagonal_inches * 2.54)
            .atan2(self.distance_cm)
            .to_degrees()
    }
}

/// Figures are medians over the dots.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Validation {
    pub verdict: Verdict,
    pub window: Window,
    pub error_px: Option<f64>,
    pub jitter_px: Option<f64>,
    pub hertz: f64,
    pub dots: Vec<Check>,
    /// What the positioning guide said last.
    #[serde(skip)]
    positioning: Option<Advice>,
}

impl Validation {
    pub(crate) fn new(window: Window, dots: Vec<Check>, positioning: Option<Advice>) -> Self {
        // A dot without samples counts as the worst.
        let typical = |figure: fn(&Check) -> Option<f64>| {
            median(dots.iter().map(|dot| figure(dot).unwrap_or(f64::INFINITY)))
                .filter(|value| value.is_finite())
        };
        let (error_px, jitter_px) = (typical(|dot| dot.error_px), typical(|dot| dot.jitter_px));
        let hertz = typical(|dot| Some(dot.hertz)).unwrap_or(0.0);
        let verdict = error_px.zip(jitter_px).map_or(Verdict::EyesNotSeen, |(error, jitter)| {
            grade(error / window.reference_length(), jitter / window.reference_length(), hertz)
        });
        Self { verdict, window, error_px, jitter_px, hertz, dots, positioning }
    }

    pub fn quality(&self) -> Option<Quality> {
        match self.verdict {
            Verdict::Accepted(quality) => Some(quality),
            _ => None,
        }
    }

    pub fn error_percent(&self) -> Option<f64> {
        Some(100.0 * self.error_px? / self.window.diagonal())
    }

    /// What to try before calibrating again.
    pub fn advice(&self) -> Vec<String> {
        if self.verdict == Verdict::Accepted(Quality::Good) {
            return Vec::new();
        }
        let is_slow = !self.dots.is_empty() && self.hertz < GRADES[0].3;
        let is_narrow = self.window.reference_length() < 0.8 * self.window.diagonal();
        let tips = [
            is_slow.then_some("Few frames are tracked. Close other programs, plug in a laptop, and add light: cameras slow down in the dark."),
            is_narrow.then_some("This window shows pictures small. Give it the shape of a laptop's screen."),
            Some("Look at the middle of each dot until it moves. Move your eyes, and keep your head still."),
            Some("Light your face evenly from the front. With glasses, choose the dark background, and tilt them until they do not glare."),
        ];
        self.positioning
            .iter()
            .map(Advice::to_string)
            .chain(tips.into_iter().flatten().map(String::from))
            .collect()
    }
}

fn grade(error: f64, jitter: f64, hertz: f64) -> Verdict {
    let mut verdict = Verdict::Inaccurate;
    for (quality, max_error, max_jitter, min_hertz) in GRADES {
        verdict = if error > max_error {
            Verdict::Inaccurate
        } else if hertz < min_hertz {
            Verdict::TooSlow
        } else if jitter > max_jitter {
            Verdict::Unsteady
        } else {
            return Verdict::Accepted(quality);
        };
    }
    verdict
}
