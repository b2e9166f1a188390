//! What a webcam tracker would have made of a laboratory scanpath. docs/method.md gives the figures' sources.

use std::f64::consts::TAU;
use std::ops::Range;

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::detection::Detected;
use super::quality::{Conditions, from_screen, screen_diagonal, to_screen};
use super::sample::Sample;
use crate::{Fixation, Size, Viewing};

/// Standard deviations of the errors for each unit of accuracy, on each axis.
const OFFSET: f64 = 0.27;
const SHEAR: f64 = 0.7;
const WARP: f64 = 0.45;
const LOST_GAIN: [f64; 2] = [1.6, 3.1];
/// The same for what changes from one block of pictures to the next.
const BLOCK_OFFSET: f64 = 0.2;
const BLOCK_GAIN: f64 = 1.0;
const BLOCK_PICTURES: usize = 20;
/// The same for the slow and the quick drift.
const DRIFTS: [f64; 2] = [0.27, 0.28];
/// Their time constants, and the wander's.
const DRIFT_MS: [f64; 3] = [45_000.0, 4_000.0, 500.0];
const BETWEEN_PICTURES_MS: f64 = 1800.0;
const WAVES: usize = 4;
/// The warp's spatial frequency, in cycles across the screen's diagonal.
const WAVE_NUMBER: f64 = 0.8;
const SACCADE_MS: f64 = 40.0;
const GAP_MS: f64 = 200.0;
/// A stray sample's jitter, over that of the others.
const STRAY_JITTER: f64 = 4.0;

/// One person's camera and calibration, through a run of pictures.
#[derive(Clone, Debug, Default)]
pub struct Tracker {
    hertz: f64,
    accuracy: f64,
    jitter: f64,
    correlation: f64,
    /// The shares of the time in which the tracker loses the eyes, and in which they are shut.
    loss: f64,
    blinking: f64,
    dropped: f64,
    smoothing: f64,
    stray_share: f64,
    /// With the viewer's own delay before their first saccade, which no tracker can tell from it.
    lag_ms: f64,
    lag_spread_ms: f64,
    offset: [f64; 2],
    gain: [f64; 2],
    shear: [f64; 2],
    /// For each axis and wave: its phase, and its wave numbers across and down.
    warp: [[[f64; 3]; WAVES]; 2],
    drift_sizes: [f64; 3],
    pictures: usize,
    /// Standard normal, for each axis: this block's offset and gain, and each drift.
    block: [[f64; 2]; 2],
    drifts: [[f64; 2]; 3],
}

impl Tracker {
    pub fn draw(conditions: Conditions, random: &mut impl Rng) -> Self {
        let Conditions { accuracy, jitter, correlation, wander, hertz, loss, dropped, smoothing } =
            conditions;
        let blinking = loss * random.random::<f64>();
        Self {
            hertz,
            accuracy,
            drift_sizes: [DRIFTS[0] * accuracy, DRIFTS[1] * accuracy, wander],
            jitter: jitter * (0.25 * normal(random)).exp(),
            correlation,
            loss: loss - blinking,
            blinking,
            dropped,
            smoothing,
            stray_share: random.random_range(0.0..0.02),
            lag_ms: random.random_range(20.0..200.0),
            lag_spread_ms: 40.0,
            offset: normals(random).map(|offset| OFFSET * accuracy * offset),
            gain: LOST_GAIN.map(|lost| 1.0 - lost * accuracy * (1.0 + 0.5 * normal(random))),
            shear: normals(random).map(|shear| SHEAR * accuracy * shear),
            warp: [(); 2].map(|()| {
                [(); WAVES].map(|()| {
                    let [across, down] = normals(random).map(|number| WAVE_NUMBER * number);
                    [random.random(), across, down]
                })
            }),
            drifts: [(); 3].map(|()| normals(random)),
            ..Self::default()
        }
    }

    /// A tracker with white noise and no other fault.
    pub fn with_jitter(pixels: f64, hertz: f64, picture: Size) -> Self {
        Self { hertz, jitter: pixels / screen_diagonal(picture), gain: [1.0; 2], ..Self::default() }
    }

    /// The next picture's samples. `truth` is a `timeline`.
    pub fn record(&mut self, truth: &[Detected], picture: Size, random: &mut impl Rng) -> Vec<Sample> {
        let Some(end) = truth.last().map(|last| last.onset_ms + last.fixation.ms) else { return Vec::new() };
        if self.pictures.is_multiple_of(BLOCK_PICTURES) {
            self.block = [(); 2].map(|()| normals(random));
        }
        self.pictures += 1;
        self.drift(DRIFT_MS.map(|ms| (-BETWEEN_PICTURES_MS / ms).exp()), random);
        let (truth, blinks) = self.with_blinks(truth, random);
        let interval = 1000.0 / self.hertz;
        let kept = DRIFT_MS.map(|ms| (-interval / ms).exp());
        let lag_ms = self.lag_ms + self.lag_spread_ms * normal(random);
        let mut noise = normals(random);
        let mut filtered = None;
        // The warp is costly, and the eye mostly still.
        let mut last = ([f64::NAN; 2], [0.0; 2]);
        let mut samples = Vec::new();
        let mut is_lost = false;
        let phase = random.random::<f64>();
        for ms in (0..).map(|index| (f64::from(index) + phase) * interval).take_while(|&ms| ms < end) {
            noise = noise.map(|noise| follow(noise, self.correlation, random));
            self.drift(kept, random);
            let switch = interval / GAP_MS * if is_lost { 1.0 } else { self.loss / (1.0 - self.loss) };
            is_lost ^= random.random::<f64>() < switch;
            let eye = eye_at(&truth, ms - lag_ms);
            if eye != last.0 {
                last = (eye, self.distort(to_screen(eye, picture)));
            }
            let jitter = self.jitter * if random.random_bool(self.stray_share) { STRAY_JITTER } else { 1.0 };
            let seen = [0, 1].map(|axis| {
                let drifts = self.drifts.iter().zip(self.drift_sizes).map(|(drift, size)| size * drift[axis]);
                last.1[axis] + drifts.sum::<f64>() + jitter * noise[axis]
            });
            let earlier = filtered.unwrap_or(seen);
            let smoothed = [0, 1].map(|axis| seen[axis] + self.smoothing * (earlier[axis] - seen[axis]));
            let [x, y] = from_screen(*filtered.insert(smoothed), picture);
            let is_shut = blinks.iter().any(|blink| blink.contains(&(ms - lag_ms)));
            samples.extend((!is_lost && !is_shut && !random.random_bool(self.dropped)).then_some(Sample {
                ms,
                x,
                y,
            }));
        }
        samples
    }

    /// A blink goes with a saccade and delays all that follows, whereas a tracker's loss only hides it.
    fn with_blinks(&self, truth: &[Detected], random: &mut impl Rng) -> (Vec<Detected>, Vec<Range<f64>>) {
        let mut delayed = truth.to_vec();
        let mut blinks = Vec::new();
        let mut delay = 0.0;
        for each in &mut delayed {
            each.onset_ms += delay;
            if random.random::<f64>()
                < self.blinking / (1.0 - self.blinking) * (each.fixation.ms + SACCADE_MS) / GAP_MS
            {
                let (from, ms) = (each.onset_ms + each.fixation.ms, GAP_MS * random.random_range(0.5..1.5));
                blinks.push(from..from + ms);
                delay += ms;
            }
        }
        (delayed, blinks)
    }

    fn drift(&mut self, correlations: [f64; 3], random: &mut impl Rng) {
        for (drift, correlation) in self.drifts.iter_mut().zip(correlations) {
            *drift = drift.map(|value| follow(value, correlation, random));
        }
    }

    fn distort(&self, place: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| {
            let waves = self.warp[axis]
                .iter()
                .map(|[phase, across, down]| (TAU * (phase + across * place[0] + down * place[1])).sin());
            let warp = WARP * (2.0 / WAVES as f64).sqrt() * waves.sum::<f64>();
            let [block_offset, block_gain] = self.block[axis];
            (self.gain[axis] + BLOCK_GAIN * self.accuracy * block_gain).max(0.1) * place[axis]
                + self.shear[axis] * place[1 - axis]
                + self.offset[axis]
                + self.accuracy * (warp + BLOCK_OFFSET * block_offset)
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

/// The next value of a standard normal process.
fn follow(value: f64, correlation: f64, random: &mut impl Rng) -> f64 {
    correlation * value + (1.0 - correlation * correlation).sqrt() * normal(random)
}

fn normals(random: &mut impl Rng) -> [f64; 2] {
    [(); 2].map(|()| normal(random))
}

fn normal(random: &mut impl Rng) -> f64 {
    random.sample(StandardNormal)
}
