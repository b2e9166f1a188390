//! DINOv2 (Oquab et al., 2023), loaded from the `transformers` layout.

use std::iter::repeat;

use anyhow::{Context, Result, ensure};
use burn::prelude::*;
use burn::tensor::module::layer_norm;
use gazeprint_kernels::{add_scaled, in_parallel};
use image::RgbImage;
use serde::Deserialize;

use super::frozen::{Affine, Arithmetic, Dense};
use super::pixels::patches;
use super::weights::Weights;
use crate::grid::Grid;
use crate::tensors::tensor;

#[derive(Deserialize)]
pub struct Architecture {
    pub hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    mlp_ratio: usize,
    image_size: usize,
    pub patch_size: usize,
    layer_norm_eps: f64,
}

pub(super) struct Dinov2 {
    pub sizes: Architecture,
    pub arithmetic: Arithmetic,
    patches: Dense,
    /// `[width]`: added to a zero patch's projection, it gives the class token.
    class: Vec<f32>,
    /// `[side², width]`, for a square picture's patches.
    positions: Vec<f32>,
    blocks: Vec<Block>,
    /// The last norm's scale and shift, `[width]` each.
    last_norm: [Tensor<1>; 2],
    /// For the fingerprint: two small tensors, one from each end of the network.
    pub samples: Vec<f32>,
}

/// Its norms' scales and shifts, and its layer scales, are folded into its layers.
struct Block {
    /// To queries, keys and values.
    project: Dense,
    mix: Dense,
    widen: Dense,
    narrow: Dense,
}

impl Dinov2 {
    /// Loads the first `depth` blocks.
    pub fn load(
        architecture: &[u8],
        weights: &[u8],
        depth: usize,
        arithmetic: Arithmetic,
        device: &Device,
    ) -> Result<Self> {
        let sizes: Architecture = serde_json::from_slice(architecture)
            .context("its config.json does not describe a DINOv2 model")?;
        ensure!(
            depth <= sizes.num_hidden_layers.min(100),
            "it has {} blocks, not {depth}",
            sizes.num_hidden_layers
        );
        let width = sizes.hidden_size;
        let patch = sizes.patch_size;
        ensure!(
            [width, patch, sizes.image_size, sizes.mlp_ratio].iter().all(|size| (1..=8192).contains(size))
                && width.is_multiple_of(sizes.num_attention_heads)
                && patch <= sizes.image_size,
            "its config.json has impossible sizes"
        );
        let weights = Weights::open(weights)?;
        let patches = affine(&weights, "embeddings.patch_embeddings.projection", &[width, 3, patch, patch])?;
        let class_token = weights.get("embeddings.cls_token", &[1, 1, width])?;
        let mut class =
            weights.get("embeddings.position_embeddings", &[1, 1 + sizes.side().pow(2), width])?;
        let positions = class.split_off(width);
        add_scaled(&mut class, 1.0, &class_token);
        add_scaled(&mut class, -1.0, &patches.bias);
        let last_norm = scale_and_shift(&weights, "layernorm", width)?;
        let blocks = in_parallel(0..depth, |index| Block::load(&weights, index, &sizes, &arithmetic));
        Ok(Self {
            patches: arithmetic.dense(patches),
            class,
            positions,
            blocks: blocks.into_iter().collect::<Result<_>>()?,
            samples: [&class_token[..], &last_norm[0]].concat(),
            last_norm: last_norm.map(|values| tensor(values, [width], device)),
            sizes,
            arithmetic,
        })
    }

    pub fn depth(&self) -> usize {
        self.blocks.len()
    }

    /// `[1 + cells, width]` tokens, the class token first.
    pub fn embed(&self, picture: &RgbImage, grid: Grid, device: &Device) -> Tensor<2> {
        let tokens = 1 + grid.cells();
        let Architecture { hidden_size: width, patch_size, .. } = self.sizes;
        let values = 3 * patch_size.pow(2);
        let pixels = [vec![0.0; values], patches(picture, grid, patch_size)].concat();
        let side = self.sizes.side();
        let rows = bicubic(&self.positions, side, grid.rows);
        let mut positions = self.class.clone();
        rows.chunks(side * width).for_each(|row| positions.extend(bicubic(row, side, grid.columns)));
        self.patches.forward(tensor(pixels, [tokens, values], device))
            + tensor(positions, [tokens, width], device)
    }

    /// `[1 + cells, width]`, in and out.
    pub fn run_block(&self, index: usize, tokens: Tensor<2>) -> Tensor<2> {
        let Block { project, mix, widen, narrow } = &self.blocks[index];
        let standardised =
            |tokens: &Tensor<2>| self.arithmetic.standardised(tokens.clone(), self.sizes.layer_norm_eps);
        let attended =
            self.arithmetic.attend(project.forward(standardised(&tokens)), self.sizes.num_attention_heads);
        let tokens = mix.forward(attended) + tokens;
        narrow.forward(widen.forward_with_gelu(standardised(&tokens))) + tokens
    }

    /// `[1 + cells, width]` tokens after any block to `[cells, width]` features.
    pub fn patch_features(&self, tokens: Tensor<2>) -> Tensor<2> {
        let [scale, shift] = self.last_norm.clone();
        layer_norm(tokens, scale, Some(shift), self.sizes.layer_norm_eps).slice_dim(0, 1..)
    }
}

impl Architecture {
    fn side(&self) -> usize {
        self.image_size / self.patch_size
    }
}

impl Block {
    fn load(weights: &Weights, index: usize, sizes: &Architecture, arithmetic: &Arithmetic) -> Result<Self> {
        let width = sizes.hidden_size;
        let hidden = sizes.hidden_size * sizes.mlp_ratio;
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        let layer = |part: &str, outputs, inputs| affine(weights, &name(part), &[outputs, inputs]);
        let norm = |part: &str| scale_and_shift(weights, &name(part), width);
        let scale = |part: &str| weights.get(&name(&format!("{part}.lambda1")), &[width]);
        let [queries, keys, values] =
            ["query", "key", "value"].map(|part| layer(&format!("attention.attention.{part}"), width, width));
        let queries = queries?.scaled(repeat(((width / sizes.num_attention_heads) as f32).sqrt().recip()));
        Ok(Self {
            project: arithmetic.dense(queries.join(keys?).join(values?).after(&norm("norm1")?)),
            mix: arithmetic
                .dense(layer("attention.output.dense", width, width)?.scaled(scale("layer_scale1")?)),
            widen: arithmetic.dense(layer("mlp.fc1", hidden, width)?.after(&norm("norm2")?)),
            narrow: arithmetic.dense(layer("mlp.fc2", width, hidden)?.scaled(scale("layer_scale2")?)),
        })
    }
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

/// `[from, _]` to `[to, _]`, as PyTorch's bicubic interpolation does along one axis.
fn bicubic(values: &[f32], from: usize, to: usize) -> Vec<f32> {
    const SLOPE: f32 = -0.75;
    let width = values.len() / from;
    let mut resampled = vec![0.0; to * width];
    for (index, row) in resampled.chunks_mut(width).enumerate() {
        let place = (index as f32 + 0.5) * (from as f32 / to as f32) - 0.5;
        for source in [-1.0, 0.0, 1.0, 2.0].map(|offset| place.floor() + offset) {
            let distance = (place - source).abs();
            let weight = match distance <= 1.0 {
                true => ((SLOPE + 2.0) * distance - SLOPE - 3.0) * distance * distance + 1.0,
                false => SLOPE * (distance - 1.0) * (distance - 2.0).powi(2),
            };
            add_scaled(row, weight, &values[(source as usize).min(from - 1) * width..][..width]);
        }
    }
    resampled
}
