//! A `model.safetensors` of any precision, read one tensor at a time.

use anyhow::{Context, Result, bail, ensure};
use half::{bf16, f16};
use safetensors::{Dtype, SafeTensors};

pub struct Weights<'a>(SafeTensors<'a>);

impl<'a> Weights<'a> {
    pub fn open(file: &'a [u8]) -> Result<Self> {
        SafeTensors::deserialize(file).map(Self).context("the weights are cut short or damaged")
    }

    /// In row-major order. An 8-bit tensor is scaled by `NAME.scale`, which has a value for each row.
    pub fn get(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.0.tensor(name).ok().with_context(|| format!("the weights lack {name}"))?;
        ensure!(
            tensor.shape() == shape,
            "the weights do not fit the configuration ({name} is {:?}, not {shape:?})",
            tensor.shape()
        );
        let bytes = tensor.data();
        Ok(match tensor.dtype() {
            Dtype::F32 => bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect(),
            Dtype::F16 => bytes.as_chunks().0.iter().map(|&value| f16::from_le_bytes(value).into()).collect(),
            Dtype::BF16 => {
                bytes.as_chunks().0.iter().map(|&value| bf16::from_le_bytes(value).into()).collect()
            }
            Dtype::I8 if shape.len() > 1 => {
                let scales = self.get(&format!("{name}.scale"), &shape[..1])?;
                let mut values = Vec::with_capacity(bytes.len());
                for (row, scale) in bytes.chunks(bytes.len() / shape[0]).zip(scales) {
                    values.extend(row.iter().map(|&level| scale * f32::from(level.cast_signed())));
                }
                values
            }
            other => bail!("{name} is stored as {other}, which is not supported"),
        })
    }
}
