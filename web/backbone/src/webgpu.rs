//! `Float` in few dispatches: Burn's matrix products, and one kernel between each two.

use anyhow::Result;
use burn::prelude::*;
use gazeprint_dinov2::{Architecture, Arithmetic, Block, Float, FloatDense, Layer};

use crate::kernels::{activated, added, by_head, softmax_over_keys, standardised};

pub struct WebGpu(Float);

impl WebGpu {
    pub async fn new() -> Result<Self> {
        Ok(Self(Float(Device::wgpu_options().init_async().await?)))
    }
}

impl Arithmetic for WebGpu {
    type Dense = FloatDense;
    type Tokens = Tensor<2>;

    fn dense(&self, layer: Layer) -> Result<FloatDense> {
        self.0.dense(layer)
    }

    fn embed(
        &self,
        layer: &FloatDense,
        patches: Vec<f32>,
        positions: Vec<f32>,
        sizes: &Architecture,
    ) -> Tensor<2> {
        self.0.embed(layer, patches, positions, sizes)
    }

    fn run(&self, block: &Block<FloatDense>, tokens: Tensor<2>, sizes: &Architecture) -> Tensor<2> {
        let Block { project, mix, widen, narrow } = block;
        let after_norm = |tokens: &Tensor<2>, layer: &FloatDense| {
            standardised(tokens.clone(), sizes.epsilon).matmul(layer.weight.clone())
        };
        let [queries, keys, values] =
            by_head(after_norm(&tokens, project), project.bias.clone(), sizes.heads);
        let attended = values.matmul(softmax_over_keys(keys.matmul(queries))).flatten::<2>(0, 1).transpose();
        let tokens = added(attended.matmul(mix.weight.clone()), mix.bias.clone(), tokens);
        let hidden = activated(after_norm(&tokens, widen), widen.bias.clone());
        added(hidden.matmul(narrow.weight.clone()), narrow.bias.clone(), tokens)
    }

    async fn read(&self, outputs: Vec<Tensor<2>>, sizes: &Architecture) -> Result<Vec<f32>> {
        self.0.read(outputs, sizes).await
    }
}
