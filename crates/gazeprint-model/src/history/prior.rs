//! How viewers differ, and from that a new viewer's tilt in closed form.

use anyhow::{Context, Result};
use burn::module::Param;
use burn::nn::Initializer;
use burn::prelude::*;
use nalgebra::{DMatrix, DVector};

use super::{Evidence, Replay, TILT_WEIGHTS};
use crate::{read_back, tensor};

/// Which halves of calibration to use. Anything but `Both` is for measuring one alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Halves {
    Both,
    SeNet,
    Tilt,
}

#[derive(Clone)]
pub struct Prior {
    /// `[TILT_WEIGHTS]`: the seen viewers' mean tilt.
    pub mean: DVector<f64>,
    /// `[TILT_WEIGHTS, TILT_WEIGHTS]`: the inverse of their tilts' covariance.
    pub precision: DMatrix<f64>,
    /// `[TILT_WEIGHTS, embedding width + 1]`: from SE-Net's embedding and a 1, to a tilt minus `mean`.
    pub from_embedding: DMatrix<f64>,
    /// With this many scanpaths, SE-Net's guess is taken halfway from the average viewer.
    pub half_shots: f64,
    /// The share of SE-Net's guess that the solution is drawn to. The two read the same scanpaths,
    /// so all of it would count them twice.
    pub trust: f64,
}

impl Prior {
    /// The tilt of a viewer with these scanpaths, whose mean embedding is `embedding`.
    pub fn infer(&self, embedding: &[f32], support: &[&Replay], halves: Halves) -> Result<Vec<f32>> {
        let narrow = |tilt: &DVector<f64>| tilt.iter().map(|&weight| weight as f32).collect::<Vec<_>>();
        let confidence = support.len() as f64 / (support.len() as f64 + self.half_shots);
        let embedding = DVector::from_iterator(
            embedding.len() + 1,
            embedding.iter().map(|&value| value.into()).chain([1.0]),
        );
        let hunch = &self.from_embedding * embedding * f64::from(halves != Halves::Tilt);
        let guess = (&self.mean + &hunch) * confidence;
        if support.is_empty() || halves == Halves::SeNet {
            return Ok(narrow(&guess));
        }

        let centre = (&self.mean + hunch * self.trust) * confidence;
        let mut evidence = Evidence::default();
        support.iter().for_each(|replay| replay.testify(&narrow(&guess), &mut evidence));
        let slope = evidence.surprise - &self.precision * (&guess - &centre);
        let curvature = (evidence.information + &self.precision).cholesky();
        let correction = curvature.context("the model's prior is damaged")?.solve(&slope);

        // The solution is exact for a quadratic likelihood, and overshoots for a viewer far from the guess.
        let posterior = |tilt: &DVector<f64>| {
            let nats =
                support.iter().map(|replay| replay.bits(&narrow(tilt)).total()).sum::<f64>() * 2_f64.ln();
            nats - 0.5 * (tilt - &centre).dot(&(&self.precision * (tilt - &centre)))
        };
        let mut best = (f64::NEG_INFINITY, guess.clone());
        for share in [1.0, 0.7, 0.5, 0.25, 0.1, 0.03, 0.0] {
            let tilt = &guess + &correction * share;
            match posterior(&tilt) {
                value if value > best.0 => best = (value, tilt),
                _ => break,
            }
        }
        Ok(narrow(&best.1))
    }
}

/// A prior among a model's weights, so that it is part of the model's identity.
/// Matrices are stored column by column.
#[derive(Module, Debug)]
pub struct StoredPrior {
    mean: Param<Tensor<2>>,
    precision: Param<Tensor<2>>,
    from_embedding: Param<Tensor<2>>,
    half_shots_and_trust: Param<Tensor<2>>,
}

impl StoredPrior {
    pub fn empty(embedding_width: usize, device: &Device) -> Self {
        let zeros = |shape: [usize; 2]| Initializer::Zeros.init(shape, device);
        Self {
            mean: zeros([1, TILT_WEIGHTS]),
            precision: zeros([TILT_WEIGHTS; 2]),
            from_embedding: zeros([embedding_width + 1, TILT_WEIGHTS]),
            half_shots_and_trust: zeros([1, 2]),
        }
    }

    pub fn new(prior: &Prior, device: &Device) -> Self {
        let store = |values: &[f64], rows: usize| {
            let narrowed = values.iter().map(|&value| value as f32).collect();
            Param::from_tensor(tensor(narrowed, [values.len() / rows, rows], device))
        };
        Self {
            mean: store(prior.mean.as_slice(), TILT_WEIGHTS),
            precision: store(prior.precision.as_slice(), TILT_WEIGHTS),
            from_embedding: store(prior.from_embedding.as_slice(), TILT_WEIGHTS),
            half_shots_and_trust: store(&[prior.half_shots, prior.trust], 2),
        }
    }

    pub async fn read(&self) -> Result<Prior> {
        let matrix = async |stored: &Param<Tensor<2>>| {
            let [columns, rows] = stored.dims();
            anyhow::Ok(DMatrix::from_vec(rows, columns, read_back(stored.val()).await?).cast::<f64>())
        };
        let settings = matrix(&self.half_shots_and_trust).await?;
        Ok(Prior {
            mean: matrix(&self.mean).await?.column(0).into(),
            precision: matrix(&self.precision).await?,
            from_embedding: matrix(&self.from_embedding).await?,
            half_shots: settings[0],
            trust: settings[1],
        })
    }
}
