//! The transformer over a picture's cells. It is the same for every viewer.

use burn::nn::{Dropout, LayerNorm, Linear};
use burn::prelude::*;

use super::config::GazeformerConfig;
use crate::features::Features;
use crate::layers::{Attention, Mlp, Residual, dropout, linear, norm, positions};
use crate::predictor::tensors::EncodedImage;
use crate::random::drop_channels;
use crate::tensors::tensor;

#[derive(Module, Debug)]
pub struct Encoder {
    feature_dropout: Dropout,
    input: Linear,
    layers: Vec<Layer>,
    norm: LayerNorm,
    output: Linear,
}

#[derive(Module, Debug)]
struct Layer {
    attention: Attention,
    after_attention: Residual,
    feed_forward: Mlp,
    after_feed_forward: Residual,
}

impl Encoder {
    pub fn new(config: &GazeformerConfig, channels: usize, device: &Device) -> Self {
        let width = config.width;
        let drop = config.dropout.encoder;
        let layer = |_| Layer {
            attention: Attention::new(width, config.heads, drop, device),
            after_attention: Residual::new(width, drop, device),
            feed_forward: Mlp::new([width, config.feed_forward, width], drop, device),
            after_feed_forward: Residual::new(width, drop, device),
        };
        Self {
            feature_dropout: dropout(config.dropout.features),
            input: linear(channels, width, device),
            layers: (0..config.encoder_layers).map(layer).collect(),
            norm: norm(width, device),
            output: linear(width, width, device),
        }
    }

    pub fn forward(&self, features: &Features, device: &Device) -> EncodedImage {
        let grid = features.grid;
        let features = tensor(features.values.clone(), [1, grid.cells(), features.channels()], device);
        let mut cells = self.input.forward(drop_channels(&self.feature_dropout, features));
        let positions = positions(grid, cells.dims()[2], device);
        for layer in &self.layers {
            let placed = cells.clone() + positions.clone();
            let change = layer.attention.forward(placed.clone(), placed, cells.clone(), None).output;
            cells = layer.after_attention.forward(cells, change);
            cells = layer.after_feed_forward.forward(cells.clone(), layer.feed_forward.forward(cells));
        }
        EncodedImage { grid, cells: self.output.forward(self.norm.forward(cells)) }
    }
}
