//! A model's networks in half precision, for one that every visitor downloads.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use gazeprint_dinov2::as_halves;
use gazeprint_files::{sha256, write_atomically};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

/// Its precision matrix must stay positive definite.
const KEPT: &str = "prior.";

pub fn halve(model: &Path, output: &Path) -> Result<()> {
    let read =
        |name| fs::read(model.join(name)).with_context(|| format!("{} has no {name}", model.display()));
    let (config, weights) = (String::from_utf8(read("model.json")?)?, read("weights.safetensors")?);
    let tensors = SafeTensors::deserialize(&weights)?.tensors();
    let halves = Vec::from_iter(tensors.iter().map(|(name, tensor)| {
        let values =
            Vec::from_iter(tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)));
        (tensor.dtype() == Dtype::F32 && !name.starts_with(KEPT)).then(|| as_halves(&values))
    }));
    let views = tensors.iter().zip(&halves).map(|((name, tensor), halves)| match halves {
        Some(halves) => Ok((name, TensorView::new(Dtype::F16, tensor.shape().into(), halves)?)),
        None => Ok((name, tensor.clone())),
    });
    let halved = safetensors::serialize(views.collect::<Result<Vec<_>>>()?, None)?;
    write_atomically(&output.join("weights.safetensors"), &halved)?;
    write_atomically(
        &output.join("model.json"),
        config.replace(&sha256(&weights), &sha256(&halved)).as_bytes(),
    )
}
