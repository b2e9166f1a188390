//! The weights in the layout of the `transformers` library.

use std::iter::repeat;

use anyhow::Result;

use crate::architecture::Architecture;
use crate::layers::{Affine, Block, Ends, Layer};
use crate::weights::Weights;

pub const PATCHES: &str = "embeddings.patch_embeddings.projection";
pub const CLASS_TOKEN: &str = "embeddings.cls_token";
pub const LAST_NORM: &str = "layernorm";

/// The rounded copy has all but the positions under the same names.
pub fn ends(weights: &Weights, sizes: &Architecture, positions: Layer) -> Result<Ends> {
    let Architecture { width, patch_size, .. } = *sizes;
    let patches = affine(weights, PATCHES, &[width, 3, patch_size, patch_size])?;
    Ok(Ends {
        patch_weight: patches.weight,
        patch_bias: patches.bias,
        class_token: weights.get(CLASS_TOKEN, &[1, 1, width])?,
        positions,
        last_norm: scale_and_shift(weights, LAST_NORM, width)?,
    })
}

/// As a layer, so that they can be rounded like one.
pub fn positions(weights: &Weights, sizes: &Architecture) -> Result<Affine> {
    let count = 1 + sizes.side().pow(2);
    let weight = weights.get("embeddings.position_embeddings", &[1, count, sizes.width])?;
    Ok(Affine { weight, bias: vec![0.0; count] })
}

pub fn block(weights: &Weights, sizes: &Architecture, index: usize) -> Result<Block<Affine>> {
    let (width, hidden) = (sizes.width, sizes.width * sizes.mlp_ratio);
    let name = |part: &str| format!("encoder.layer.{index}.{part}");
    let layer = |part: &str, outputs, inputs| affine(weights, &name(part), &[outputs, inputs]);
    let norm = |part: &str| scale_and_shift(weights, &name(part), width);
    let scale = |part: &str| weights.get(&name(&format!("{part}.lambda1")), &[width]);
    let [queries, keys, values] =
        ["query", "key", "value"].map(|part| layer(&format!("attention.attention.{part}"), width, width));
    let queries = queries?.scaled(repeat(((width / sizes.heads) as f32).sqrt().recip()));
    Ok(Block {
        project: queries.join(keys?).join(values?).after(&norm("norm1")?),
        mix: layer("attention.output.dense", width, width)?.scaled(scale("layer_scale1")?),
        widen: layer("mlp.fc1", hidden, width)?.after(&norm("norm2")?),
        narrow: layer("mlp.fc2", width, hidden)?.scaled(scale("layer_scale2")?),
    })
}

fn affine(weights: &Weights, name: &str, shape: &[usize]) -> Result<Affine> {
    Ok(Affine {
        weight: weights.get(&format!("{name}.weight"), shape)?,
        bias: weights.get(&format!("{name}.bias"), &shape[..1])?,
    })
}

fn scale_and_shift(weights: &Weights, name: &str, width: usize) -> Result<[Vec<f32>; 2]> {
    affine(weights, name, &[width]).map(|Affine { weight, bias }| [weight, bias])
}
