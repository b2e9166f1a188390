//! What a webcam tracker would have made of a laboratory scanpath. The picture is taken to fill as
//! much of a 16:9 screen as it can, and errors are shares of that screen's diagonal.

use std::f64::consts::{SQRT_2, TAU};
use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::detection::{Detected, detect_fixations, estimate_jitter};
use super::sample::Sample;
use crate::{Fixation, Scanpath, Size, Viewing};

/// Sizes of the errors for each unit of accuracy, on each axis. Their proportions are the medians
/// of 72 people's WebGazer validations in WebQAmGaze (Ribeiro et al., 2023).
const OFFSET: f64 = 0.34;
const LOST_GAIN: [f64; 2] = [2.0, 3.3];
const WARP: f64 = 0.62;
/// Assumed, since that data cannot measure it. The drift is drawn anew for each picture.
const DRIFT: f64 = 0.15;
const WAVES: usize = 4;
/// The warp's spatial frequency, in cycles across the screen's diagonal.
const WAVE_NUMBER: f64 = 0.8;
const SACCADE_MS: f64 = 40.0;
const GAP_MS: f64 = 150.0;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Quality {
    Good,
    Typical,
    Poor,
}

impl Quality {
    pub const ALL: [Self; 3] = [Self::Good, Self::Typical, Self::Poor];

    /// The median distance from a target to the gaze recorded on it.
    pub fn accuracy(self) -> f64 {
        [0.04, 0.08, 0.15][self as usize]
    }
}

impl FromStr for Quality {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let named =
            Self::ALL.into_iter().find(|quality| quality.to_string().eq_ignore_ascii_case(text.trim()));
        named.context("expected good, typical or poor")
    }
}

impl fmt::Display for Quality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["good", "typical", "poor"][*self as usize])
    }
}

/// One person's camera and calibration. Its bias stays the same from picture to picture.
#[derive(Clone, Debug)]
pub struct Tracker {
    hertz: f64,
    /// The standard deviation on each axis, and its correlation from one sample to the next.
    jitter: f64,
    correlation: f64,
    /// The share of the time that lies in gaps.
    loss: f64,
    lag_ms: f64,
    drift: f64,
    offset: [f64; 2],
    gain: [f64; 2],
    /// For each axis and wave: its amplitude, its phase, and its wave numbers across and down.
    warp: [[[f64; 4]; WAVES]; 2],
}

impl Tracker {
    pub fn draw(quality: Quality, random: &mut impl Rng) -> Self {
        let (hertz, radial_jitter, correlation, loss) =
            [(30.0, 0.02, 0.5, 0.03), (25.0, 0.04, 0.6, 0.1), (15.0, 0.07, 0.8, 0.25)][quality as usize];
        let accuracy = quality.accuracy();
        let amplitude = WARP * accuracy * (2.0 / WAVES as f64).sqrt();
        Self {
            hertz,
            jitter: radial_jitter / SQRT_2 * (0.25 * normal(random)).exp(),
            correlation,
            loss,
            lag_ms: random.random_range(50.0..150.0),
            drift: DRIFT * accuracy,
            offset: [(); 2].map(|()| OFFSET * accuracy * normal(random)),
            gain: LOST_GAIN.map(|lost| (1.0 - lost * accuracy * (1.0 + 0.75 * normal(random))).max(0.1)),
            warp: [(); 2].map(|()| {
                [(); WAVES].map(|()| {
                    let [across, down] = [(); 2].map(|()| WAVE_NUMBER * normal(random));
                    [amplitude, random.random(), across, down]
                })
            }),
        }
    }

    /// A tracker with white noise and no other fault.
    pub fn with_jitter(pixels: f64, hertz: f64, picture: Size) -> Self {
        Self {
            hertz,
            jitter: pixels / screen_diagonal(picture),
            correlation: 0.0,
            loss: 0.0,
            lag_ms: 0.0,
            drift: 0.0,
            offset: [0.0; 2],
            gain: [1.0; 2],
            warp: Default::default(),
        }
    }

    /// `truth` is a `timeline`.
    pub fn record(&self, truth: &[Detected], picture: Size, random: &mut impl Rng) -> Vec<Sample> {
        let Some(end) = truth.last().map(|last| last.onset_ms + last.fixation.ms) else { return Vec::new() };
        let diagonal = screen_diagonal(picture);
        let interval = 1000.0 / self.hertz;
        let centre = [picture.width, picture.height].map(|extent| f64::from(extent) / 2.0);
        let drift = [(); 2].map(|()| self.drift * normal(random));
        let mut noise = [(); 2].map(|()| normal(random));
        let mut samples = Vec::new();
        let mut is_lost = false;
        let phase = random.random::<f64>();
        for ms in (0..).map(|index| (f64::from(index) + phase) * interval).take_while(|&ms| ms < end) {
            let fresh = (1.0 - self.correlation.powi(2)).sqrt();
            noise = noise.map(|noise| self.correlation * noise + fresh * normal(random));
            let switch = interval / GAP_MS * if is_lost { 1.0 } else { self.loss / (1.0 - self.loss) };
            is_lost ^= random.random::<f64>() < switch;
            let eye = eye_at(truth, ms - self.lag_ms);
            let seen = self.distort([0, 1].map(|axis| (eye[axis] - centre[axis]) / diagonal));
            let [x, y] = [0, 1]
                .map(|axis| centre[axis] + diagonal * (seen[axis] + drift[axis] + self.jitter * noise[axis]));
            samples.extend((!is_lost).then_some(Sample { ms, x, y }));
        }
        samples
    }

    /// The fixations that would be detected in its recording of `real`, with the first fixation as the start.
    /// `None` if no other lies on the picture.
    pub fn scanpath(&self, real: &Scanpath, picture: Size, random: &mut impl Rng) -> Option<Scanpath> {
        let truth = timeline(&real.fixations, Viewing::of(real), picture);
        // A person's jitter is estimated over several trials.
        let trials = [(); 4].map(|()| self.record(&truth, picture, random));
        let found = detect_fixations(&trials[0], estimate_jitter(trials.iter().map(Vec::as_slice))?);
        let (first, rest) = found.split_first()?;
        let mut recorded =
            Scanpath::new(&real.name, real.subject.clone(), rest.iter().map(|each| each.fixation).collect());
        recorded.seconds = real.seconds;
        recorded.start = Some([first.fixation.x, first.fixation.y]);
        picture.shows(&recorded).then_some(recorded)
    }

    /// Applies the gain, offset and warp. Places are in shares of the diagonal, from the screen's centre.
    fn distort(&self, place: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| {
            let waves = self.warp[axis].iter().map(|[amplitude, phase, across, down]| {
                amplitude * (TAU * (phase + across * place[0] + down * place[1])).sin()
            });
            self.gain[axis] * place[axis] + self.offset[axis] + waves.sum::<f64>()
        })
    }
}

/// A scanpath laid out in time, between the starting fixation and one that the picture's end cuts short.
/// Laboratory recordings leave that last one out, so it is put back where the eye was two fixations before.
pub fn timeline(fixations: &[Fixation], viewing: Viewing, picture: Size) -> Vec<Detected> {
    let [x, y] =
        viewing.start.unwrap_or([picture.width, picture.height].map(|extent| f64::from(extent) / 2.0));
    let start = Fixation { x, y, ms: 1000.0 * Viewing::LATENCY_SECONDS - SACCADE_MS };
    let mut clock = 0.0;
    let mut timeline = Vec::with_capacity(fixations.len() + 2);
    for &fixation in [start].iter().chain(fixations) {
        timeline.push(Detected { onset_ms: clock, fixation });
        clock += fixation.ms + SACCADE_MS;
    }
    let ms = 1000.0 * viewing.seconds - clock;
    let earlier = timeline[timeline.len().saturating_sub(3)].fixation;
    timeline.extend((ms > 0.0).then_some(Detected { onset_ms: clock, fixation: Fixation { ms, ..earlier } }));
    timeline
}

fn eye_at(truth: &[Detected], ms: f64) -> [f64; 2] {
    let index = truth.partition_point(|each| each.onset_ms <= ms).saturating_sub(1);
    let from = truth[index];
    let to = truth.get(index + 1).unwrap_or(&truth[index]).fixation;
    let share = ((ms - from.onset_ms - from.fixation.ms) / SACCADE_MS).clamp(0.0, 1.0);
    [(from.fixation.x, to.x), (from.fixation.y, to.y)].map(|(from, to)| from + share * (to - from))
}

/// The diagonal of the smallest 16:9 screen that holds the picture, in the picture's pixels.
pub fn screen_diagonal(picture: Size) -> f64 {
    (f64::from(picture.width) / 16.0).max(f64::from(picture.height) / 9.0) * 16_f64.hypot(9.0)
}

fn normal(random: &mut impl Rng) -> f64 {
    random.sample(StandardNormal)
}
