//! The prior as tensors among a model's weights, so that it is part of its identity.

use anyhow::Result;
use burn::module::Param;
use burn::prelude::*;
use nalgebra::{DMatrix, DVector};

use super::prior::Prior;
use super::tilt::TILT_WEIGHTS;
use crate::tensors::{read_now, tensor};

/// It is always on the CPU.
#[derive(Module, Debug)]
pub struct StoredPrior {
    mean: Param<Tensor<2>>,
    precision: Param<Tensor<2>>,
    from_embedding: Param<Tensor<2>>,
    half_shots_and_trust: Param<Tensor<2>>,
}

impl StoredPrior {
    /// For loading into.
    pub fn empty(embedding_width: usize) -> Self {
        let [precision, from_embedding] =
            [TILT_WEIGHTS, embedding_width + 1].map(|columns| DMatrix::zeros(TILT_WEIGHTS, columns));
        Self::new(&Prior {
            mean: DVector::zeros(TILT_WEIGHTS),
            precision,
            from_embedding,
            half_shots: 0.0,
            trust: 0.0,
        })
    }

    pub fn new(prior: &Prior) -> Self {
        Self {
            mean: store(prior.mean.as_slice(), TILT_WEIGHTS),
            precision: store(prior.precision.as_slice(), TILT_WEIGHTS),
            from_embedding: store(prior.from_embedding.as_slice(), TILT_WEIGHTS),
            half_shots_and_trust: store(&[prior.half_shots, prior.trust], 2),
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
