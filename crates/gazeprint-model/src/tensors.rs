//! Moving numbers to and from a device.

use anyhow::{Result, anyhow, ensure};
use burn::prelude::*;
use burn::store::{ModuleSnapshot, SafetensorsStore};

/// An error in computing rather than in the input, which another device might not have.
#[derive(Debug)]
pub struct DeviceFailure(String);

impl std::fmt::Display for DeviceFailure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the computation failed: {}", self.0)
    }
}

impl std::error::Error for DeviceFailure {}

pub fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// A tensor's values in row-major order, all finite.
pub async fn read_back<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>> {
    let data = tensor.into_data_async().await.map_err(|error| DeviceFailure(error.to_string()))?;
    let values = data.try_into_vec_as::<f32>().map_err(|error| DeviceFailure(error.to_string()))?;
    ensure!(values.iter().all(|value| value.is_finite()), DeviceFailure("some values are not finite".into()));
    Ok(values)
}

/// Fills every parameter of `module`, and returns the names of the tensors left over.
pub(crate) fn load_weights(module: &mut impl Module, store: SafetensorsStore) -> Result<Vec<String>> {
    // The store's own validation reports every tensor, over many lines.
    let mut store = store.validate(false).allow_partial(true);
    let result = module
        .load_from(&mut store)
        .map_err(|error| anyhow!("the weights are cut short or damaged ({error})"))?;
    if let Some(error) = result.errors.first() {
        anyhow::bail!("the weights do not fit the configuration ({error})");
    }
    if let Some((name, _)) = result.missing.first() {
        anyhow::bail!("the weights lack {name}");
    }
    Ok(result.unused)
}
