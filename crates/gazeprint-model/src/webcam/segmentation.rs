//! The scanpaths that could lie behind noisy samples.
//!
//! The eye stays or jumps at each sample, and the noise is autocorrelated. A Kalman filter runs for each time at which
//! the current fixation may have begun. Scanpaths are then drawn backwards from the filters' weights.

use gazeprint_core::Fixation;
use gazeprint_core::gaze::Sample;
use gazeprint_kernels::exp;
use rand::{Rng, RngExt};

use super::trace::Trace;

/// The most samples in one fixation.
const LONGEST: usize = 40;
/// Of the noise, from one sample to the next. The result hardly depends on it.
const CORRELATION: f32 = 0.5;
/// The median time from one saccade to the next, and the delay before the first such time begins.
const USUAL_MS: f32 = 240.0;
const LAG_MS: f32 = 100.0;
/// The chance that a jump goes on in the next sample.
const MID_SACCADE: f32 = 0.4;
/// A single sample that stands for less time than this is in mid-saccade.
const SHORTEST_MS: f64 = 70.0;
/// A mixture of saccade sizes: each one's share and standard deviation.
const SACCADES: [(f32, f32); 3] = [(0.25, 0.023), (0.4, 0.068), (0.35, 0.17)];
/// Saccades vary more across than down.
const AXIS_VARIANCES: [f32; 2] = [1.2, 0.6];

/// The belief that the current fixation began at a given sample.
#[derive(Clone, Copy, Default)]
struct Run {
    weight: f32,
    mean: [f32; 2],
    variance: [f32; 2],
}

pub struct Segmentation<'a> {
    trace: &'a Trace,
    /// `[samples, LONGEST]`: the weight of a fixation of each length that ends at each sample, and its place.
    endings: Vec<(f32, [f32; 2])>,
}

impl<'a> Segmentation<'a> {
    /// `steps` is from `Filter::steps`.
    pub fn of(trace: &'a Trace, steps: [f64; 2], interval_ms: f64) -> Self {
        let samples = &trace.samples;
        let noise = steps.map(|step| (step * step) as f32 / (1.0 - CORRELATION));
        let place = |sample: &Sample| [sample.x as f32, sample.y as f32];
        let mut endings = vec![(0.0, [0.0; 2]); samples.len() * LONGEST];
        // The latest first.
        let mut runs = Vec::from_iter(samples.first().map(|first| Run {
            weight: 1.0,
            mean: place(first),
            variance: noise,
        }));
        for (index, ending) in endings.chunks_mut(LONGEST).enumerate() {
            let (sample, next) = (&samples[index], samples.get(index + 1));
            for (length, (run, ending)) in runs.iter_mut().zip(&mut *ending).enumerate() {
                let began = if length == index {
                    LAG_MS
                } else {
                    (samples[index - length].ms - interval_ms / 2.0) as f32
                };
                let chance = match next {
                    Some(_) if length == 0 && index > 0 => MID_SACCADE,
                    Some(next) if length + 1 < LONGEST => {
                        chance_of_saccade(sample.ms as f32 - began, (next.ms - sample.ms) as f32)
                    }
                    _ => 1.0,
                };
                *ending = (run.weight * chance, run.mean);
                run.weight *= 1.0 - chance;
            }
            let Some(next) = next else { break };
            let kept = CORRELATION.powf(((next.ms - sample.ms) / interval_ms).max(0.5) as f32);
            let step = Step {
                whitened: [0, 1].map(|axis| place(next)[axis] - kept * place(sample)[axis]),
                gain: 1.0 - kept,
                noise: noise.map(|noise| noise * (1.0 - kept * kept)),
            };
            let ended = runs.iter().zip(&*ending).map(|(run, &(weight, _))| Run { weight, ..*run });
            let jumped = step.after_saccade(merged(ended));
            runs.truncate(LONGEST - 1);
            runs.iter_mut().for_each(|run| *run = step.update(*run, 0.0));
            runs.insert(0, jumped);
            let total: f32 = runs.iter().map(|run| run.weight).sum();
            // Arithmetic on tiny numbers is slow.
            runs.iter_mut().for_each(|run| {
                run.weight = if run.weight > 1e-9 * total { run.weight / total } else { 0.0 }
            });
        }
        Self { trace, endings }
    }

    /// The start and then each fixation, lasting until the next.
    pub fn draw(&self, random: &mut impl Rng) -> Vec<Fixation> {
        self.backwards(|endings| {
            let mut left = random.random::<f32>() * endings.iter().map(|ending| ending.0).sum::<f32>();
            let drawn = endings.iter().position(|ending| {
                left -= ending.0;
                left < 0.0
            });
            drawn.unwrap_or(0)
        })
    }

    /// The same with the likeliest length for each fixation.
    pub fn likeliest(&self) -> Vec<Fixation> {
        self.backwards(|endings| {
            (0..endings.len()).max_by(|&a, &b| endings[a].0.total_cmp(&endings[b].0)).unwrap_or(0)
        })
    }

    fn backwards(&self, mut choose: impl FnMut(&[(f32, [f32; 2])]) -> usize) -> Vec<Fixation> {
        let samples = &self.trace.samples;
        let mut fixations = Vec::new();
        let (mut left, mut end) = (samples.len(), self.trace.ms);
        while left > 0 {
            let endings = &self.endings[(left - 1) * LONGEST..][..left.min(LONGEST)];
            let length = choose(endings);
            left -= length + 1;
            let onset = if left == 0 { 0.0 } else { (samples[left - 1].ms + samples[left].ms) / 2.0 };
            if length > 0 || left == 0 || end - onset > SHORTEST_MS {
                let [x, y] = endings[length].1.map(f64::from);
                fixations.push(Fixation { x, y, ms: end - onset });
                end = onset;
            }
        }
        fixations.reverse();
        fixations
    }
}

/// In the next `step_ms`, under a log-logistic distribution of durations.
fn chance_of_saccade(age_ms: f32, step_ms: f32) -> f32 {
    let age = (age_ms + step_ms / 2.0).max(20.0) / USUAL_MS;
    let expected = step_ms / USUAL_MS * 3.0 * age * age / (1.0 + age * age * age);
    (expected / (1.0 + expected / 2.0)).clamp(1e-4, 0.9)
}

/// One Gaussian with the mixture's mean and variance.
fn merged(runs: impl Iterator<Item = Run> + Clone) -> Run {
    let mut all =
        Run { weight: runs.clone().map(|run| run.weight).sum::<f32>().max(1e-30), ..Run::default() };
    for run in runs.clone() {
        all.mean = [0, 1].map(|axis| all.mean[axis] + run.weight / all.weight * run.mean[axis]);
    }
    for run in runs {
        all.variance = [0, 1].map(|axis| {
            let spread = run.variance[axis] + (run.mean[axis] - all.mean[axis]).powi(2);
            all.variance[axis] + run.weight / all.weight * spread
        });
    }
    all
}

/// A sample less the share of the one before that its noise keeps. That is `gain` times the eye's place, plus any
/// saccade, plus white `noise`.
struct Step {
    whitened: [f32; 2],
    gain: f32,
    noise: [f32; 2],
}

impl Step {
    /// `saccade` is the variance of a jump before this sample.
    fn update(&self, mut run: Run, saccade: f32) -> Run {
        let mut misfit = 0.0;
        let mut determinant = 1.0;
        for (axis, share) in AXIS_VARIANCES.into_iter().enumerate() {
            let covariance = self.gain * run.variance[axis] + share * saccade;
            let variance = self.gain * self.gain * run.variance[axis] + share * saccade + self.noise[axis];
            let error = self.whitened[axis] - self.gain * run.mean[axis];
            misfit += error * error / variance;
            determinant *= variance;
            run.mean[axis] += covariance / variance * error;
            run.variance[axis] += share * saccade - covariance * covariance / variance;
        }
        // However wild a sample is, some saccade explains it.
        let most = if saccade > 0.0 { 40.0 } else { 100.0 };
        Run { weight: run.weight * exp(-0.5 * f32::min(misfit, most)) / determinant.sqrt(), ..run }
    }

    fn after_saccade(&self, from: Run) -> Run {
        let each = SACCADES.map(|(share, size)| self.update(Run { weight: share, ..from }, size * size));
        let all = merged(each.into_iter());
        Run { weight: from.weight * all.weight, ..all }
    }
}
