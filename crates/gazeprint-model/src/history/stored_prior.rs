//! The prior and the webcam noise as tensors among a model's weights, so that they are part of its identity.

use anyhow::Result;
use burn::module::Param;
use burn::nn::Initializer;
use burn::prelude::*;
use gazeprint_core::gaze::Quality;
use nalgebra::DMatrix;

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
    pub fn empty(embedding_width: usize, has_webcams: bool) -> Self {
        Self {
            mean: blank(TILT_WEIGHTS, 1),
            precision: blank(TILT_WEIGHTS, TILT_WEIGHTS),
            from_embedding: blank(TILT_WEIGHTS, embedding_width + 1),
            half_shots_and_trust: blank(2, 1),
            webcams: Quality::ALL
                .iter()
                .filter(|_| has_webcams)
                .map(|_| StoredWebcamNoise::empty())
                .collect(),
        }
    }

    pub fn new(prior: &Prior, webcams: &[WebcamNoise]) -> Self {
        Self {
            mean: store(prior.mean.as_slice(), TILT_WEIGHTS),
            precision: store(prior.precision.as_slice(), TILT_WEIGHTS),
            from_embedding: store(prior.from_embedding.as_slice(), TILT_WEIGHTS),
            half_shots_and_trust: store(&[prior.half_shots, prior.trust], 2),
            webcams: webcams.iter().map(StoredWebcamNoise::new).collect(),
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
        self.webcams[quality as usize].read()
    }
}

#[derive(Module, Debug)]
struct StoredWebcamNoise {
    response: Param<Tensor<2>>,
    bias: Param<Tensor<2>>,
    /// The stored name of `WebcamNoise::residual`.
    chance: Param<Tensor<2>>,
}

impl StoredWebcamNoise {
    fn empty() -> Self {
        let [response, bias, residual] = [(); 3].map(|()| blank(TILT_WEIGHTS, TILT_WEIGHTS));
        Self { response, bias, chance: residual }
    }

    fn new(WebcamNoise { response, bias, residual }: &WebcamNoise) -> Self {
        let [response, bias, residual] =
            [response, bias, residual].map(|matrix| store(matrix.as_slice(), TILT_WEIGHTS));
        Self { response, bias, chance: residual }
    }

    fn read(&self) -> Result<WebcamNoise> {
        Ok(WebcamNoise {
            response: fetch(&self.response)?,
            bias: fetch(&self.bias)?,
            residual: fetch(&self.chance)?,
        })
    }
}

fn blank(rows: usize, columns: usize) -> Param<Tensor<2>> {
    Initializer::Zeros.init([columns, rows], &Device::flex())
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
