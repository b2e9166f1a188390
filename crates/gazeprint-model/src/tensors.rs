//! Moving numbers to and from a device.

use anyhow::{Result, anyhow};
use burn::prelude::*;
use burn::store::{FloatCastAdapter, ModuleAdapter, ModuleSnapshot, PyTorchToBurnAdapter, SafetensorsStore};
use burn::tensor::DType;
use gazeprint_dinov2::{as_halves, finite};
pub(crate) use gazeprint_dinov2::{read_back, tensor};

pub fn indices(values: impl Iterator<Item = usize>, device: &Device) -> Tensor<1, Int> {
    Tensor::from_ints(values.map(|value| value as i32).collect::<Vec<_>>().as_slice(), device)
}

/// `read_back` from the CPU, without waiting.
pub(crate) fn read_now<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>> {
    finite(tensor.into_data().try_into_vec().expect("the CPU computes in 32 bits"))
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
    gazeprint_core::sha256(&as_halves(samples))
}
