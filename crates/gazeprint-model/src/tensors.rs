//! Moving numbers to and from a device.

use anyhow::{Result, anyhow, ensure};
use burn::prelude::*;
use burn::store::{FloatCastAdapter, ModuleAdapter, ModuleSnapshot, PyTorchToBurnAdapter, SafetensorsStore};
use burn::tensor::DType;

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

pub fn indices(values: impl Iterator<Item = usize>, device: &Device) -> Tensor<1, Int> {
    Tensor::from_ints(values.map(|value| value as i32).collect::<Vec<_>>().as_slice(), device)
}

/// A CPU tensor's values, read synchronously.
fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("the CPU computes in 32 bits")
}

/// Runs a kernel that keeps the number of rows on a CPU tensor.
pub(crate) fn on_cpu(input: Tensor<2>, kernel: impl FnOnce(Vec<f32>) -> Vec<f32>) -> Tensor<2> {
    let [rows, _] = input.dims();
    let device = input.device();
    let output = kernel(values(input));
    let columns = output.len() / rows;
    tensor(output, [rows, columns], &device)
}

/// A tensor's values in row-major order, all finite.
pub async fn read_back<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>> {
    let data = tensor.into_data_async().await.map_err(|error| DeviceFailure(error.to_string()))?;
    finite(data.try_into_vec_as::<f32>().map_err(|error| DeviceFailure(error.to_string()))?)
}

/// The same from the CPU.
pub(crate) fn read_now<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>> {
    finite(values(tensor))
}

fn finite(values: Vec<f32>) -> Result<Vec<f32>> {
    // Unlike `all`, this is vectorised.
    let is_finite = values.iter().fold(true, |so_far, value| so_far & value.is_finite());
    ensure!(is_finite, DeviceFailure("some values are not finite".into()));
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

/// The same from a file of PyTorch's. Each of `renames` is a pattern and its replacement, applied in turn.
pub(crate) fn load_pretrained(
    module: &mut impl Module,
    weights: Vec<u8>,
    renames: &[(&str, &str)],
) -> Result<()> {
    // Weights may be stored in half precision, but not every GPU can compute in it.
    let store = SafetensorsStore::from_bytes(Some(weights))
        .with_from_adapter(PyTorchToBurnAdapter.chain(FloatCastAdapter::to(DType::F32)));
    let store = renames.iter().fold(store, |store, &(from, to)| store.with_key_remapping(from, to));
    load_weights(module, store).map(drop)
}

/// A hash of some of a network's weights, rounded to half precision.
pub(crate) fn fingerprint(samples: &[f32]) -> String {
    let bytes: Vec<u8> = samples.iter().flat_map(|&value| half::f16::from_f32(value).to_le_bytes()).collect();
    gazeprint_core::sha256(&bytes)
}
