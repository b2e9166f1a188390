//! A safetensors file of any precision, read one tensor at a time.

use anyhow::{Context, Result, bail, ensure};
use half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

pub struct Weights<'a>(SafeTensors<'a>);

impl<'a> Weights<'a> {
    pub fn open(file: &'a [u8]) -> Result<Self> {
        SafeTensors::deserialize(file).map(Self).context("the weights are cut short or damaged")
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.tensor(name).is_ok()
    }

    pub fn view(&self, name: &str) -> Result<TensorView<'a>> {
        self.0.tensor(name).ok().with_context(|| format!("the weights lack {name}"))
    }

    /// In row-major order.
    pub fn get(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.view(name)?;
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
            other => bail!("{name} is stored as {other}, which is not supported"),
        })
    }
}

/// The little-endian bytes of each value in half precision.
pub fn as_halves(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|&value| f16::from_f32(value).to_le_bytes()).collect()
}
