use std::ops::AddAssign;

use gazeprint_kernels::covariance;
use nalgebra::{DMatrix, DVector};

use super::tilt::TILT_WEIGHTS;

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
