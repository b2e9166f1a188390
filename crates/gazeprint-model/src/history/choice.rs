//! A choice among finitely many outcomes, which a viewer's tilt leans on.

use std::ops::{AddAssign, Range};

use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::TILT_WEIGHTS;

/// Wherever a whole tilt is taken, it is `[TILT_WEIGHTS]`.
pub trait Choice {
    /// This choice's part of a tilt.
    const PART: Range<usize>;

    /// The average viewer's logits.
    fn average(&self) -> Vec<f32>;

    /// Adds what `weights`, this choice's part, do to the logits. It must be linear in them.
    fn lean(&self, logits: &mut [f32], weights: &[f32]);

    fn logits(&self, tilt: &[f32]) -> Vec<f32> {
        let mut logits = self.average();
        self.lean(&mut logits, &tilt[Self::PART]);
        logits
    }

    /// The natural logarithm of the probability of `outcome`.
    fn log_chance(&self, tilt: &[f32], outcome: usize) -> f64 {
        let logits = self.logits(tilt);
        let (most, odds) = odds(&logits, 1.0);
        f64::from(logits[outcome] - most) - f64::from(odds.iter().sum::<f32>()).ln()
    }

    fn chances(&self, tilt: &[f32]) -> Vec<f32> {
        let (_, odds) = odds(&self.logits(tilt), 1.0);
        let total: f32 = odds.iter().sum();
        odds.into_iter().map(|odds| odds / total).collect()
    }

    /// A temperature below 1 favours the likelier outcomes.
    fn draw(&self, tilt: &[f32], temperature: f32, random: &mut ChaCha8Rng) -> usize {
        let (_, odds) = odds(&self.logits(tilt), temperature);
        let mut left = random.random::<f32>() * odds.iter().sum::<f32>();
        let last_possible = || odds.iter().rposition(|&odds| odds > 0.0).unwrap_or(0);
        let reached = odds.iter().position(|odds| {
            left -= odds;
            left < 0.0
        });
        reached.unwrap_or_else(last_possible)
    }

    /// The chances under `tilt`, and `[outcomes, weights]`: each outcome's features φ, minus E[φ].
    fn centred_features(&self, tilt: &[f32]) -> (DVector<f32>, DMatrix<f32>) {
        let (chances, count) = (DVector::from_vec(self.chances(tilt)), Self::PART.len());
        let mut features = DMatrix::zeros(chances.len(), count);
        for (index, mut column) in features.column_iter_mut().enumerate() {
            self.lean(column.as_mut_slice(), &unit(index, count));
            column.add_scalar_mut(-column.dot(&chances));
        }
        (chances, features)
    }

    /// Adds φ(outcome) − E[φ] under the average viewer.
    fn surprise(&self, outcome: usize, sum: &mut DVector<f64>) {
        let (_, features) = self.centred_features(&[0.0; TILT_WEIGHTS]);
        sum.rows_range_mut(Self::PART).add_assign(features.row(outcome).transpose().cast());
    }

    /// Adds φ(outcome) − E[φ] and Cov[φ] under `tilt`.
    fn testify(&self, tilt: &[f32], outcome: usize, evidence: &mut Evidence) {
        let (chances, mut features) = self.centred_features(tilt);
        evidence.surprise.rows_range_mut(Self::PART).add_assign(features.row(outcome).transpose().cast());
        let roots = chances.map(f32::sqrt);
        features.column_iter_mut().for_each(|mut column| column.component_mul_assign(&roots));
        let covariance = (features.transpose() * features).cast::<f64>();
        evidence.information.view_range_mut(Self::PART, Self::PART).add_assign(covariance);
    }
}

/// The weights that pick out one feature.
pub fn unit(index: usize, count: usize) -> Vec<f32> {
    (0..count).map(|other| f32::from(other == index)).collect()
}

/// The largest logit, and each outcome's probability over that one's.
fn odds(logits: &[f32], temperature: f32) -> (f32, Vec<f32>) {
    // Odds below this change no 32-bit sum, and cost time.
    const NEGLIGIBLE: f32 = -20.0;
    let most = logits.iter().fold(f32::MIN, |most, &logit| if logit > most { logit } else { most });
    let scaled = logits.iter().map(|logit| (logit - most) / temperature);
    (most, scaled.map(|logit| if logit > NEGLIGIBLE { logit.exp() } else { 0.0 }).collect())
}

/// What real choices say about a viewer's tilt: the gradient of their log-likelihood, and minus its Hessian.
#[derive(Clone)]
pub struct Evidence {
    /// `[TILT_WEIGHTS]`
    pub surprise: DVector<f64>,
    /// `[TILT_WEIGHTS, TILT_WEIGHTS]`
    pub information: DMatrix<f64>,
}

impl Default for Evidence {
    fn default() -> Self {
        Self {
            surprise: DVector::zeros(TILT_WEIGHTS),
            information: DMatrix::zeros(TILT_WEIGHTS, TILT_WEIGHTS),
        }
    }
}
