//! The site's copy of the backbone, in half precision to halve the download.

use anyhow::{Context, Result};
use gazeprint_files::{pretrained, read, write_atomically};
use half::f16;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::shell::{root, step};

const MODEL: &str = "public/models/gazeprint-1/model.json";
const FOLDER: &str = "public/backbone";

/// Converts the backbone that the site's model names, or the one in `GAZEPRINT_BACKBONE`.
pub fn prepare() -> Result<()> {
    let model: serde_json::Value = serde_json::from_slice(&read(&root().join(MODEL), 1 << 20)?)?;
    let name = model["backbone"]["name"].as_str().with_context(|| format!("{MODEL} names no backbone"))?;
    let source = std::env::var("GAZEPRINT_BACKBONE").unwrap_or_else(|_| name.to_owned());
    step(&format!("Preparing the backbone, {source}"));
    let files = pretrained(&source)?;
    let weights = halve(&files.weights)
        .with_context(|| format!("the weights in {} are damaged", files.folder.display()))?;
    let folder = root().join(FOLDER);
    write_atomically(&folder.join("config.json"), &files.config)?;
    write_atomically(&folder.join("model.safetensors"), &weights)
}

fn halve(weights: &[u8]) -> Result<Vec<u8>> {
    let tensors = SafeTensors::deserialize(weights)?.tensors();
    let convert = |tensor: &TensorView| match tensor.dtype() {
        Dtype::F32 => {
            let values = tensor
                .data()
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| f16::from_f32(f32::from_le_bytes(bytes)).to_le_bytes());
            (Dtype::F16, values.collect::<Vec<_>>().into_flattened())
        }
        other => (other, tensor.data().to_vec()),
    };
    let converted: Vec<_> = tensors.iter().map(|(_, tensor)| convert(tensor)).collect();
    let views = tensors.iter().zip(&converted).map(|((name, tensor), (dtype, bytes))| {
        Ok((name, TensorView::new(*dtype, tensor.shape().to_vec(), bytes)?))
    });
    Ok(safetensors::serialize(views.collect::<Result<Vec<_>>>()?, None)?)
}
