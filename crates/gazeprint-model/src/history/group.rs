//! The mean tilt of a group of viewers, such as a study's. Each viewer departs from it as the prior has them depart
//! from the average viewer.

use anyhow::{Context, Result};
use nalgebra::{DMatrix, DVector};

use super::choice::Derivatives;
use super::prior::{DAMAGED, Prior};
use super::replay::Replay;
use super::tilt::TILT_WEIGHTS;

/// The variance between groups' means, over that between viewers.
const GROUP_VARIANCE: f64 = 4.0;
const NEWTON_STEPS: usize = 3;

/// The log-likelihood of a group's mean, as a quadratic about zero. Viewers' evidence adds up.
#[derive(Clone, Default)]
pub struct GroupEvidence(Derivatives);

impl GroupEvidence {
    pub fn add(&mut self, other: &Self) {
        self.0.score += &other.0.score;
        self.0.information += &other.0.information;
    }

    pub fn without(&self, other: &Self) -> Self {
        let (all, own) = (&self.0, &other.0);
        Self(Derivatives { score: &all.score - &own.score, information: &all.information - &own.information })
    }
}

impl Prior {
    /// One viewer's, by Laplace's approximation, with their own departure integrated out.
    pub fn group_evidence(&self, support: &[&Replay]) -> Result<GroupEvidence> {
        // The mode is that of a viewer from any group, who may be too far off for one step.
        let wide = Self { precision: &self.precision / (1.0 + GROUP_VARIANCE), ..self.clone() };
        let as_vector = |tilt: &[f32]| DVector::from_column_slice(tilt).cast::<f64>();
        let mut mode = vec![0.0; TILT_WEIGHTS];
        for _ in 0..NEWTON_STEPS {
            mode = wide.newton_step(&as_vector(&mode), &DVector::zeros(TILT_WEIGHTS), support)?;
        }
        let Derivatives { score, information } = Derivatives::of(support, &mode);
        let score_at_zero = score + &information * as_vector(&mode);
        let posterior = (&information + &self.precision).cholesky().context(DAMAGED)?;
        let passed_on: DMatrix<f64> = posterior.solve(&self.precision).transpose();
        Ok(GroupEvidence(Derivatives {
            score: &passed_on * score_at_zero,
            information: passed_on * information,
        }))
    }

    pub fn group_mean(&self, GroupEvidence(evidence): &GroupEvidence) -> Result<Vec<f32>> {
        let precision =
            (&evidence.information + &self.precision / GROUP_VARIANCE).cholesky().context(DAMAGED)?;
        Ok(precision.solve(&evidence.score).cast().data.into())
    }

    /// The tilt of a viewer with these scanpaths, in a group of this `mean`.
    pub fn infer_in_group(&self, mean: &[f32], support: &[&Replay]) -> Result<Vec<f32>> {
        anyhow::ensure!(mean.len() == TILT_WEIGHTS, "the study's tilt is damaged");
        let mean = DVector::from_column_slice(mean).cast::<f64>();
        self.newton_step(&mean, &mean, support)
    }
}
