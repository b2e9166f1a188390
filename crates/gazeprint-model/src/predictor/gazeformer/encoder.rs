//! The transformer over a picture's cells. It is the same for every viewer.

use burn::nn::{Dropout, LayerNorm, Linear};
use burn::prelude::*;

use super::config::GazeformerConfig;
use crate::features::Features;
use crate::layers::{Attention, EncoderLayer, dropout, linear, norm, positions};
use crate::predictor::tensors::EncodedImage;
use crate::random::drop_channels;
use crate::tensors::tensor;

#[derive(Module, Debug)]
pub struct Encoder {
    feature_dropout: Dropout,
    input: Linear,
    layers: Vec<EncoderLayer<Attention>>,
    norm: LayerNorm,
    output: Linear,
}

impl Encoder {
    pub fn new(config: &GazeformerConfig, channels: usize, device: &Device) -> Self {
        let width = config.width;
        let drop = config.dropout.encoder;
        let attention = || Attention::new(width, config.heads, drop, device);
        let layer = |_| EncoderLayer::new(attention(), width, config.feed_forward, drop, device);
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
            let attended = layer.attention.forward([placed.clone(), placed, cells.clone()], None);
            cells = layer.finish(cells, attended.output);
        }
        EncodedImage { grid, cells: self.output.forward(self.norm.forward(cells)) }
    }
}
