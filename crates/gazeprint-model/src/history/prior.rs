//! How viewers differ, and from that a new viewer's tilt in closed form.

use anyhow::{Context, Result};
use gazeprint_kernels::in_parallel;
use nalgebra::{DMatrix, DVector};

use super::{Evidence, Replay};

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
        let evidence = Evidence::of(support, &narrow(&guess));
        let slope = evidence.surprise - &self.precision * (&guess - &centre);
        let curvature = (evidence.information + &self.precision).cholesky();
        let correction = curvature.context("the model's prior is damaged")?.solve(&slope);

        // The solution is exact for a quadratic likelihood, and overshoots for a viewer far from the guess.
        let posterior = |tilt: &DVector<f64>| {
            let nats = in_parallel(support, |replay| replay.bits(&narrow(tilt)).total()).iter().sum::<f64>()
                * 2_f64.ln();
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
