//! The prior and the webcam noise as tensors among a model's weights, so that they are part of its identity.

use anyhow::Result;
use burn::module::Param;
use burn::prelude::*;
use gazeprint_core::gaze::Quality;
use nalgebra::{DMatrix, DVector};

use super::prior::Prior;
use super::tilt::TILT_WEIGHTS;
use super::webcam::WebcamNoise;
use crate::tensors::{read_now, tensor};

/// It is always on the CPU.
#[derive(Module, Debug)]
pub struct StoredPrior {
    mean: Param<Tensor<2>>,
    precision: Param<Tensor<2>>,
    from_embedding: Param<Tensor<2>>,
    half_shots_and_trust: Param<Tensor<2>>,
    /// One for each `Quality`, or none in a model of search.
    webcams: Vec<StoredWebcamNoise>,
}

impl StoredPrior {
    /// For loading into.
    pub fn empty(embedding_width: usize, has_webcams: bool) -> Self {
        let zeros = |columns| DMatrix::zeros(TILT_WEIGHTS, columns);
        let [precision, response, bias, residual] = [TILT_WEIGHTS; 4].map(zeros);
        let mean = DVector::zeros(TILT_WEIGHTS);
        let from_embedding = zeros(embedding_width + 1);
        let webcams = if has_webcams { Quality::ALL.len() } else { 0 };
        let prior = Prior { mean, precision, from_embedding, half_shots: 0.0, trust: 0.0 };
        Self::new(&prior, &vec![WebcamNoise { response, bias, residual }; webcams])
    }

    pub fn new(prior: &Prior, webcams: &[WebcamNoise]) -> Self {
        let webcam = |noise: &WebcamNoise| StoredWebcamNoise {
            response: store(noise.response.as_slice(), TILT_WEIGHTS),
            bias: store(noise.bias.as_slice(), TILT_WEIGHTS),
            chance: store(noise.residual.as_slice(), TILT_WEIGHTS),
        };
        Self {
            mean: store(prior.mean.as_slice(), TILT_WEIGHTS),
            precision: store(prior.precision.as_slice(), TILT_WEIGHTS),
            from_embedding: store(prior.from_embedding.as_slice(), TILT_WEIGHTS),
            half_shots_and_trust: store(&[prior.half_shots, prior.trust], 2),
            webcams: webcams.iter().map(webcam).collect(),
        }
    }

    pub fn read(&self) -> Result<Prior> {
        let settings = fetch(&self.half_shots_and_trust)?;
        Ok(Prior {
            mean: fetch(&self.mean)?.column(0).into(),
            precision: fetch(&self.precision)?,
            from_embedding: fetch(&self.from_embedding)?,
            half_shots: settings[0],
            trust: settings[1],
        })
    }

    pub fn read_webcam(&self, quality: Quality) -> Result<WebcamNoise> {
        let StoredWebcamNoise { response, bias, chance } = &self.webcams[quality as usize];
        Ok(WebcamNoise { response: fetch(response)?, bias: fetch(bias)?, residual: fetch(chance)? })
    }
}

#[derive(Module, Debug)]
struct StoredWebcamNoise {
    response: Param<Tensor<2>>,
    bias: Param<Tensor<2>>,
    /// The stored name of `WebcamNoise::residual`.
    chance: Param<Tensor<2>>,
}

/// `[columns, rows]`, since nalgebra keeps a matrix column by column.
fn store(values: &[f64], rows: usize) -> Param<Tensor<2>> {
    let narrowed = values.iter().map(|&value| value as f32).collect();
    Param::from_tensor(tensor(narrowed, [values.len() / rows, rows], &Device::flex()))
}

fn fetch(stored: &Param<Tensor<2>>) -> Result<DMatrix<f64>> {
    let [columns, rows] = stored.dims();
    Ok(DMatrix::from_vec(rows, columns, read_now(stored.val())?).cast())
}
