//! DINOv2 (Oquab et al., 2023), loaded from the `transformers` layout.

use anyhow::{Context, Result, ensure};
use burn::module::Param;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::{Initializer, LayerNorm, LayerNormConfig, Linear};
use burn::prelude::*;
use burn::tensor::activation::gelu;
use burn::tensor::module::{attention, interpolate};
use burn::tensor::ops::{InterpolateMode, InterpolateOptions};
use serde::Deserialize;

use crate::layers::{join_heads, linear, split_heads};
use crate::tensors::load_pretrained;

/// From the names in the file to the fields below.
const RENAMES: [(&str, &str); 7] = [
    (r"^embeddings\.patch_embeddings\.projection", "patches"),
    (r"^embeddings\.", ""),
    (r"^encoder\.layer\.", "blocks."),
    (r"attention\.attention\.", ""),
    (r"attention\.output\.dense", "output"),
    (r"\.lambda1$", ""),
    (r"mlp\.", ""),
];

#[derive(Deserialize)]
struct Architecture {
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    mlp_ratio: usize,
    image_size: usize,
    patch_size: usize,
    layer_norm_eps: f64,
}

#[derive(Module, Debug)]
pub(super) struct Dinov2 {
    patches: Conv2d,
    /// `[1, 1, width]`
    cls_token: Param<Tensor<3>>,
    /// `[1, 1 + side², width]`: the class token's, then those of a square picture's patches.
    position_embeddings: Param<Tensor<3>>,
    pub blocks: Vec<Block>,
    layernorm: LayerNorm,
}

impl Dinov2 {
    /// Loads the first `depth` blocks.
    pub fn load(architecture: &[u8], weights: Vec<u8>, depth: usize, device: &Device) -> Result<Self> {
        let sizes: Architecture = serde_json::from_slice(architecture)
            .context("its config.json does not describe a DINOv2 model")?;
        ensure!(
            depth <= sizes.num_hidden_layers.min(100),
            "it has {} blocks, not {depth}",
            sizes.num_hidden_layers
        );
        let (width, patch) = (sizes.hidden_size, sizes.patch_size);
        ensure!(
            [width, patch, sizes.image_size, sizes.mlp_ratio].iter().all(|size| (1..=8192).contains(size))
                && width.is_multiple_of(sizes.num_attention_heads),
            "its config.json has impossible sizes"
        );
        let mut network = Self {
            patches: Conv2dConfig::new([3, width], [patch, patch]).with_stride([patch, patch]).init(device),
            cls_token: Initializer::Zeros.init([1, 1, width], device),
            position_embeddings: Initializer::Zeros
                .init([1, 1 + (sizes.image_size / patch).pow(2), width], device),
            blocks: (0..depth).map(|_| Block::new(&sizes, device)).collect(),
            layernorm: sizes.norm(device),
        };
        load_pretrained(&mut network, weights, &RENAMES)?;
        Ok(network)
    }

    pub fn width(&self) -> usize {
        self.cls_token.dims()[2]
    }

    pub fn patch_size(&self) -> usize {
        self.patches.stride[0]
    }

    /// Two small tensors, one from each end of the network.
    pub fn samples(&self) -> Vec<Tensor<1>> {
        vec![self.cls_token.val().flatten(0, 2), self.layernorm.gamma.val()]
    }

    /// `[1, 3, height, width]` normalised pixels to `[1, 1 + cells, width]` tokens.
    pub fn embed(&self, pixels: Tensor<4>) -> Tensor<3> {
        let patches = self.patches.forward(pixels);
        let [_, width, rows, columns] = patches.dims();
        let positions = self.position_embeddings.val();
        let side = (positions.dims()[1] - 1).isqrt();
        let square =
            positions.clone().narrow(1, 1, side * side).swap_dims(1, 2).reshape([1, width, side, side]);
        let bicubic = InterpolateOptions::new(InterpolateMode::Bicubic).with_align_corners(false);
        let patches = patches + interpolate(square, bicubic.with_output_size([rows, columns]));
        let class = self.cls_token.val() + positions.narrow(1, 0, 1);
        Tensor::cat(vec![class, patches.reshape([1, width, rows * columns]).swap_dims(1, 2)], 1)
    }

    /// `[1, 1 + cells, width]` tokens after any block to `[1, cells, width]` features.
    pub fn patch_features(&self, tokens: Tensor<3>) -> Tensor<3> {
        self.layernorm.forward(tokens).slice_dim(1, 1..)
    }
}

impl Architecture {
    fn norm(&self, device: &Device) -> LayerNorm {
        LayerNormConfig::new(self.hidden_size).with_epsilon(self.layer_norm_eps).init(device)
    }
}

#[derive(Module, Debug)]
pub(super) struct Block {
    norm1: LayerNorm,
    query: Linear,
    key: Linear,
    value: Linear,
    output: Linear,
    layer_scale1: Param<Tensor<1>>,
    norm2: LayerNorm,
    fc1: Linear,
    fc2: Linear,
    layer_scale2: Param<Tensor<1>>,
    heads: usize,
}

impl Block {
    fn new(sizes: &Architecture, device: &Device) -> Self {
        let width = sizes.hidden_size;
        Self {
            norm1: sizes.norm(device),
            query: linear(width, width, device),
            key: linear(width, width, device),
            value: linear(width, width, device),
            output: linear(width, width, device),
            layer_scale1: Initializer::Ones.init([width], device),
            norm2: sizes.norm(device),
            fc1: linear(width, width * sizes.mlp_ratio, device),
            fc2: linear(width * sizes.mlp_ratio, width, device),
            layer_scale2: Initializer::Ones.init([width], device),
            heads: sizes.num_attention_heads,
        }
    }

    /// `[1, tokens, width]`, in and out.
    pub fn forward(&self, tokens: Tensor<3>) -> Tensor<3> {
        let normed = self.norm1.forward(tokens.clone());
        let [query, key, value] = [&self.query, &self.key, &self.value]
            .map(|layer| split_heads(layer.forward(normed.clone()), self.heads));
        let mixed =
            self.output.forward(join_heads(attention(query, key, value, None, None, Default::default())));
        let tokens = tokens + mixed * self.layer_scale1.val().unsqueeze();
        let change = self.fc2.forward(gelu(self.fc1.forward(self.norm2.forward(tokens.clone()))));
        tokens + change * self.layer_scale2.val().unsqueeze()
    }
}
