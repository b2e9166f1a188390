//! The site's copy of the backbone, at a quarter of the size: 8 bits for the blocks' matrices, and 16 for the rest.

use anyhow::{Context, Result, anyhow};
use gazeprint_files::{Pretrained, Unavailable, pretrained, read, write_atomically};
use half::f16;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::shell::{root, step};

const MODEL: &str = "public/models/gazeprint-1/model.json";
const FOLDER: &str = "public/backbone";

/// The backbone that the site's model names, or the one in `GAZEPRINT_BACKBONE`.
pub fn source() -> Result<String> {
    let model: serde_json::Value = serde_json::from_slice(&read(&root().join(MODEL), 1 << 20)?)?;
    let name = model["backbone"]["name"].as_str().with_context(|| format!("{MODEL} names no backbone"))?;
    Ok(std::env::var("GAZEPRINT_BACKBONE").unwrap_or_else(|_| name.to_owned()))
}

pub fn load(source: &str) -> Result<Pretrained> {
    const REMEDY: &str =
        "Connect to the network, or name a folder with its config.json and model.safetensors";
    pretrained(source).map_err(|error| match error.is::<Unavailable>() {
        true => anyhow!("{error:#}\n{REMEDY} in GAZEPRINT_BACKBONE."),
        false => error,
    })
}

pub fn prepare() -> Result<()> {
    let source = source()?;
    step(&format!("Preparing the backbone, {source}"));
    let files = load(&source)?;
    let weights = compress(&files.weights)
        .with_context(|| format!("the weights in {} are damaged", files.folder.display()))?;
    let folder = root().join(FOLDER);
    write_atomically(&folder.join("config.json"), &files.config)?;
    write_atomically(&folder.join("model.safetensors"), &weights)
}

/// A tensor's name, type, shape and bytes.
type StoredTensor = (String, Dtype, Vec<usize>, Vec<u8>);

fn compress(weights: &[u8]) -> Result<Vec<u8>> {
    let mut stored: Vec<StoredTensor> = Vec::new();
    for (name, tensor) in SafeTensors::deserialize(weights)?.tensors() {
        let shape = tensor.shape().to_vec();
        let values = || tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        match (tensor.dtype(), &shape[..]) {
            (Dtype::F32, &[rows, columns]) if columns > 0 && name.starts_with("encoder.") => {
                let (levels, scales) = quantise(&Vec::from_iter(values()), columns);
                stored.push((format!("{name}.scale"), Dtype::F32, vec![rows], scales));
                stored.push((name, Dtype::I8, shape, levels));
            }
            (Dtype::F32, _) => {
                let halves = values().flat_map(|value| f16::from_f32(value).to_le_bytes());
                stored.push((name, Dtype::F16, shape, halves.collect()));
            }
            (other, _) => stored.push((name, other, shape, tensor.data().to_vec())),
        }
    }
    let views = stored
        .iter()
        .map(|(name, dtype, shape, bytes)| Ok((name, TensorView::new(*dtype, shape.clone(), bytes)?)));
    Ok(safetensors::serialize(views.collect::<Result<Vec<_>>>()?, None)?)
}

/// The bytes of each value's level from −127 to 127, and of each row's scale.
fn quantise(matrix: &[f32], columns: usize) -> (Vec<u8>, Vec<u8>) {
    let mut levels = Vec::new();
    let mut scales = Vec::new();
    for row in matrix.chunks(columns) {
        let scale = row.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs())) / 127.0;
        levels.extend(row.iter().map(|value| ((value / scale).round() as i8).cast_unsigned()));
        scales.extend(scale.to_le_bytes());
    }
    (levels, scales)
}
