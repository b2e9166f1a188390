//! A choice among finitely many outcomes, which a viewer's tilt leans on.

use std::ops::{AddAssign, Range};

use gazeprint_kernels::{covariance, dot, odds, sum};
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::TILT_WEIGHTS;

/// Wherever a whole tilt is taken, it is `[TILT_WEIGHTS]`.
pub trait Choice {
    /// This choice's part of a tilt.
    const PART: Range<usize>;

    fn outcomes(&self) -> usize;

    /// The average viewer's logits.
    fn average(&self) -> Vec<f32>;

    /// Adds what `weights`, this choice's part, do to the logits. It must be linear in them.
    fn lean(&self, logits: &mut [f32], weights: &[f32]);

    /// `[weights, outcomes]`: each outcome's features φ, which are what each weight adds to its logit.
    fn features(&self) -> Vec<f32> {
        let count = Self::PART.len();
        let mut features = vec![0.0; count * self.outcomes()];
        for (index, feature) in features.chunks_mut(self.outcomes()).enumerate() {
            self.lean(feature, &unit(index, count));
        }
        features
    }

    fn logits(&self, tilt: &[f32]) -> Vec<f32> {
        let mut logits = self.average();
        self.lean(&mut logits, &tilt[Self::PART]);
        logits
    }

    /// The natural logarithm of the probability of `outcome`.
    fn log_chance(&self, tilt: &[f32], outcome: usize) -> f64 {
        let mut logits = self.logits(tilt);
        let chosen = logits[outcome];
        let (most, total) = odds(&mut logits, 1.0);
        f64::from(chosen - most) - f64::from(total).ln()
    }

    fn chances(&self, tilt: &[f32]) -> Vec<f32> {
        let mut chances = self.logits(tilt);
        let (_, total) = odds(&mut chances, 1.0);
        chances.iter_mut().for_each(|chance| *chance /= total);
        chances
    }

    fn draw(&self, tilt: &[f32], temperature: f32, random: &mut ChaCha8Rng) -> usize {
        draw(self.logits(tilt), temperature, random)
    }

    /// Adds φ(outcome) − E[φ] under the average viewer.
    fn surprise(&self, outcome: usize, sum: &mut DVector<f64>) {
        let (features, chances) = (self.features(), self.chances(&[0.0; TILT_WEIGHTS]));
        for (index, feature) in Self::PART.zip(features.chunks(chances.len())) {
            sum[index] += f64::from(feature[outcome] - dot(feature, &chances));
        }
    }

    /// Adds φ(outcome) − E[φ] and Cov[φ] under `tilt`.
    fn testify(&self, tilt: &[f32], outcome: usize, evidence: &mut Evidence) {
        evidence.add(Self::PART.start, &mut self.features(), &self.chances(tilt), outcome);
    }
}

/// The weights that pick out one feature.
pub fn unit(index: usize, count: usize) -> Vec<f32> {
    (0..count).map(|other| f32::from(other == index)).collect()
}

/// A temperature below 1 favours the likelier outcomes.
pub fn draw(mut logits: Vec<f32>, temperature: f32, random: &mut ChaCha8Rng) -> usize {
    /// Outcomes are passed over this many at a time, which is quicker than one by one.
    const RUN: usize = 128;
    let (_, total) = odds(&mut logits, temperature.recip());
    let (odds, mut left, mut passed) = (logits, random.random::<f32>() * total, 0);
    while let Some(run) = odds.get(passed..passed + RUN).map(sum).filter(|&run| run <= left) {
        (left, passed) = (left - run, passed + RUN);
    }
    let reached = (passed..odds.len()).find(|&outcome| {
        left -= odds[outcome];
        left < 0.0
    });
    reached.or_else(|| odds.iter().rposition(|&odds| odds > 0.0)).unwrap_or(0)
}

/// What real choices say about a viewer's tilt: the gradient of their log-likelihood, and minus its Hessian.
#[derive(Clone)]
pub struct Evidence {
    /// `[TILT_WEIGHTS]`
    pub surprise: DVector<f64>,
    /// `[TILT_WEIGHTS, TILT_WEIGHTS]`
    pub information: DMatrix<f64>,
}

impl Evidence {
    /// For the weights from `first`. `features`, `[weights, outcomes]`, are left as `covariance` leaves them.
    pub(super) fn add(&mut self, first: usize, features: &mut [f32], chances: &[f32], outcome: usize) {
        let chosen = Vec::from_iter(features.chunks(chances.len()).map(|feature| feature[outcome]));
        let ((means, covariance), count) = (covariance(features, chances), chosen.len());
        for (index, (chosen, mean)) in (first..).zip(chosen.into_iter().zip(means)) {
            self.surprise[index] += f64::from(chosen - mean);
        }
        let covariance = DMatrix::from_vec(count, count, covariance.into_iter().map(f64::from).collect());
        self.information.view_mut((first, first), (count, count)).add_assign(covariance);
    }
}

impl Default for Evidence {
    fn default() -> Self {
        Self {
            surprise: DVector::zeros(TILT_WEIGHTS),
            information: DMatrix::zeros(TILT_WEIGHTS, TILT_WEIGHTS),
        }
    }
}
