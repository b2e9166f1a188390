//! The Gaussian prior over viewers' tilts, and one Newton step towards a new viewer's posterior mode.

use anyhow::{Context, Result};
use gazeprint_kernels::in_parallel;
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::choice::Derivatives;
use super::replay::Replay;
use super::tilt::STOP;

pub(super) const DAMAGED: &str = "the model's prior is damaged";

/// What a tilt is estimated from. Anything but `Combined` is an ablation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Estimator {
    Combined,
    /// The regression on SE-Net's embedding.
    SeNetOnly,
    /// The support's likelihood and the prior.
    LikelihoodOnly,
}

#[derive(Clone)]
pub struct Prior {
    /// `[TILT_WEIGHTS]`: the seen viewers' mean tilt.
    pub mean: DVector<f64>,
    /// `[TILT_WEIGHTS, TILT_WEIGHTS]`: the inverse of their tilts' covariance.
    pub precision: DMatrix<f64>,
    /// `[TILT_WEIGHTS, embedding width + 1]`: from SE-Net's embedding and a 1, to a tilt minus `mean`.
    pub from_embedding: DMatrix<f64>,
    /// With this many scanpaths, the initial estimate is shrunk halfway to the average viewer.
    pub half_shots: f64,
    /// The weight of SE-Net's estimate in the prior's mean. It comes from the same scanpaths as the
    /// likelihood, so a weight of 1 would count them twice.
    pub trust: f64,
}

impl Prior {
    /// The tilt of a viewer with these scanpaths, whose mean embedding is `embedding`.
    pub fn infer(&self, embedding: &[f32], support: &[&Replay], estimator: Estimator) -> Result<Vec<f32>> {
        let shrinkage = support.len() as f64 / (support.len() as f64 + self.half_shots);
        let embedding = DVector::from_iterator(
            embedding.len() + 1,
            embedding.iter().map(|&value| value.into()).chain([1.0]),
        );
        let regressed = &self.from_embedding * embedding * f64::from(estimator != Estimator::LikelihoodOnly);
        let initial = (&self.mean + &regressed) * shrinkage;
        if support.is_empty() || estimator == Estimator::SeNetOnly {
            return Ok(to_f32(&initial));
        }

        let prior_mean = (&self.mean + regressed * self.trust) * shrinkage;
        self.newton_step(&initial, &prior_mean, support)
    }

    /// The tilts of `count` new viewers.
    pub fn draw(&self, count: usize, random: &mut ChaCha8Rng) -> Result<Vec<Vec<f32>>> {
        let root = self.covariance_root()?;
        let mut normal = || DVector::from_fn(self.mean.len(), |_, _| random.sample(StandardNormal));
        Ok((0..count).map(|_| to_f32(&(&self.mean + &root * normal()))).collect())
    }

    /// A matrix whose product with its transpose is the tilts' covariance.
    pub(super) fn covariance_root(&self) -> Result<DMatrix<f64>> {
        let identity = DMatrix::identity(self.mean.len(), self.mean.len());
        let lower = self.precision.clone().cholesky().context(DAMAGED)?.unpack();
        lower.tr_solve_lower_triangular(&identity).context(DAMAGED)
    }

    pub(super) fn newton_step(
        &self,
        initial: &DVector<f64>,
        prior_mean: &DVector<f64>,
        support: &[&Replay],
    ) -> Result<Vec<f32>> {
        if support.is_empty() {
            return Ok(to_f32(initial));
        }
        let derivatives = Derivatives::of(support, &to_f32(initial));
        let gradient = derivatives.score - &self.precision * (initial - prior_mean);
        let posterior_precision = (derivatives.information + &self.precision).cholesky();
        let newton_step = posterior_precision.context(DAMAGED)?.solve(&gradient);

        // The step is exact for a quadratic likelihood, and overshoots for a viewer far from the initial estimate.
        let log_posterior = |tilt: &DVector<f64>| {
            let nats = in_parallel(support, |replay| replay.bits(&to_f32(tilt)).total()).iter().sum::<f64>()
                * 2_f64.ln();
            nats - 0.5 * (tilt - prior_mean).dot(&(&self.precision * (tilt - prior_mean)))
        };
        let mut best = (f64::NEG_INFINITY, initial.clone());
        for step_size in [1.0, 0.7, 0.5, 0.25, 0.1, 0.03, 0.0] {
            let tilt = initial + &newton_step * step_size;
            match log_posterior(&tilt) {
                value if value > best.0 => best = (value, tilt),
                _ => break,
            }
        }
        let mut tilt = to_f32(&best.1);
        if !support.iter().any(|replay| replay.has_stops) {
            tilt[STOP].fill(0.0);
        }
        Ok(tilt)
    }
}

fn to_f32(tilt: &DVector<f64>) -> Vec<f32> {
    tilt.iter().map(|&weight| weight as f32).collect()
}
