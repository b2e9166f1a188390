//! A choice among finitely many outcomes, whose logits are linear in the viewer's tilt.
//! The two simplest are here too: the stop and the subcell.

use std::ops::{AddAssign, Range};

use gazeprint_kernels::{covariance, dot, softmax_numerators, sum};
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::fixation_history::FixationHistory;
use super::geometry::SUBCELLS_ACROSS;
use super::tilt::{STOP, STOP_WEIGHTS, SUBCELL, SUBCELL_WEIGHTS, TILT_WEIGHTS};

/// Every `tilt` argument is a whole tilt, `[TILT_WEIGHTS]`.
pub trait Choice {
    /// This choice's part of a tilt.
    const PART: Range<usize>;

    /// The average viewer's logits.
    fn average_logits(&self) -> Vec<f32>;

    /// Adds what `weights`, this choice's part, do to the logits. It must be linear in them.
    fn add_tilt(&self, logits: &mut [f32], weights: &[f32]);

    /// `[weights, outcomes]`: each outcome's features φ, which are what each weight adds to its logit.
    fn features(&self) -> Vec<f32> {
        let count = Self::PART.len();
        let outcomes = self.average_logits().len();
        let mut features = vec![0.0; count * outcomes];
        for (index, feature) in features.chunks_mut(outcomes).enumerate() {
            self.add_tilt(feature, &unit(index, count));
        }
        features
    }

    fn logits(&self, tilt: &[f32]) -> Vec<f32> {
        let mut logits = self.average_logits();
        self.add_tilt(&mut logits, &tilt[Self::PART]);
        logits
    }

    /// The natural logarithm of the probability of `outcome`.
    fn log_probability(&self, tilt: &[f32], outcome: usize) -> f64 {
        let mut logits = self.logits(tilt);
        let chosen = logits[outcome];
        let (largest, total) = softmax_numerators(&mut logits, 1.0);
        f64::from(chosen - largest) - f64::from(total).ln()
    }

    fn probabilities(&self, tilt: &[f32]) -> Vec<f32> {
        let mut probabilities = self.logits(tilt);
        let (_, total) = softmax_numerators(&mut probabilities, 1.0);
        probabilities.iter_mut().for_each(|probability| *probability /= total);
        probabilities
    }

    fn draw(&self, tilt: &[f32], temperature: f32, random: &mut ChaCha8Rng) -> usize {
        draw(self.logits(tilt), temperature, random)
    }

    /// Adds the score, φ(outcome) − E[φ], under the average viewer.
    fn add_score(&self, outcome: usize, sum: &mut DVector<f64>) {
        let features = self.features();
        let probabilities = self.probabilities(&[0.0; TILT_WEIGHTS]);
        for (index, feature) in Self::PART.zip(features.chunks(probabilities.len())) {
            sum[index] += f64::from(feature[outcome] - dot(feature, &probabilities));
        }
    }

    /// Adds the score and the Fisher information, Cov[φ], under `tilt`.
    fn add_derivatives(&self, tilt: &[f32], outcome: usize, derivatives: &mut Derivatives) {
        derivatives.add(Self::PART.start, &mut self.features(), &self.probabilities(tilt), outcome);
    }
}

/// The first two derivatives of a log-likelihood with respect to the tilt.
#[derive(Clone)]
pub struct Derivatives {
    /// `[TILT_WEIGHTS]`: the gradient.
    pub score: DVector<f64>,
    /// `[TILT_WEIGHTS, TILT_WEIGHTS]`: the Fisher information, which here equals minus the Hessian.
    pub information: DMatrix<f64>,
}

impl Derivatives {
    /// Adds one choice's, for the weights from `first`. `covariance` overwrites `features`, `[weights, outcomes]`.
    pub(super) fn add(&mut self, first: usize, features: &mut [f32], probabilities: &[f32], outcome: usize) {
        let chosen = Vec::from_iter(features.chunks(probabilities.len()).map(|feature| feature[outcome]));
        let (means, covariance) = covariance(features, probabilities);
        let count = chosen.len();
        for (index, (chosen, mean)) in (first..).zip(chosen.into_iter().zip(means)) {
            self.score[index] += f64::from(chosen - mean);
        }
        let covariance = DMatrix::from_vec(count, count, covariance.into_iter().map(f64::from).collect());
        self.information.view_mut((first, first), (count, count)).add_assign(covariance);
    }
}

impl Default for Derivatives {
    fn default() -> Self {
        Self { score: DVector::zeros(TILT_WEIGHTS), information: DMatrix::zeros(TILT_WEIGHTS, TILT_WEIGHTS) }
    }
}

/// The weights that pick out one feature.
pub fn unit(index: usize, count: usize) -> Vec<f32> {
    (0..count).map(|other| f32::from(other == index)).collect()
}

/// A temperature below 1 favours the likelier outcomes.
pub fn draw(logits: Vec<f32>, temperature: f32, random: &mut ChaCha8Rng) -> usize {
    /// The cumulative sum skips this many outcomes at a time, which is quicker than one by one.
    const BLOCK: usize = 128;
    let mut masses = logits;
    let (_, total) = softmax_numerators(&mut masses, temperature.recip());
    let mut remaining = random.random::<f32>() * total;
    let mut first = 0;
    while let Some(block) = masses.get(first..first + BLOCK).map(sum).filter(|&block| block <= remaining) {
        remaining -= block;
        first += BLOCK;
    }
    let drawn = (first..masses.len()).find(|&outcome| {
        remaining -= masses[outcome];
        remaining < 0.0
    });
    drawn.or_else(|| masses.iter().rposition(|&mass| mass > 0.0)).unwrap_or(0)
}

pub const CONTINUES: usize = 0;
pub const STOPS: usize = 1;

/// Whether the scanpath ends here.
pub struct StopChoice<'a> {
    pub history: &'a FixationHistory,
    pub logit: f32,
}

impl Choice for StopChoice<'_> {
    const PART: Range<usize> = STOP;

    fn average_logits(&self) -> Vec<f32> {
        vec![0.0, self.logit]
    }

    fn add_tilt(&self, logits: &mut [f32], weights: &[f32]) {
        let features: [f32; STOP_WEIGHTS] = [
            1.0,
            self.logit.clamp(-4.0, 4.0) / 2.0,
            1.0 - self.history.time_ramp(1.0),
            self.history.mean_duration(),
        ];
        logits[STOPS] += features.iter().zip(weights).map(|(feature, weight)| feature * weight).sum::<f32>();
    }
}

/// Which ninth of its cell a fixation is in: `[SUBCELLS]` logits, row by row.
pub struct SubcellChoice<'a>(pub &'a [f32]);

impl Choice for SubcellChoice<'_> {
    const PART: Range<usize> = SUBCELL;

    fn average_logits(&self) -> Vec<f32> {
        self.0.to_vec()
    }

    fn add_tilt(&self, logits: &mut [f32], weights: &[f32]) {
        let [rightward, downward]: [f32; SUBCELL_WEIGHTS] = std::array::from_fn(|index| weights[index]);
        for (subcell, logit) in logits.iter_mut().enumerate() {
            *logit += rightward * (subcell % SUBCELLS_ACROSS) as f32
                + downward * (subcell / SUBCELLS_ACROSS) as f32;
        }
    }
}
