//! What a model reads of a picture's features: the outputs of its networks' first layers, in 8 bits. That is a
//! twentieth of the features' size, so the site can ship it for its own pictures.

use anyhow::{Result, ensure};
use gazeprint_kernels::{Packed, rounded_levels};

use crate::weights::Weights;

/// The predictor's and SE-Net's, `[channels, width]` each.
const FIRST_LAYERS: [&str; 2] = ["history.features.weight", "senet.features.weight"];

pub struct Projection {
    /// The SHA-256 of the model's weights.
    pub model: String,
    /// Each with its width.
    layers: Vec<(Packed, usize)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Projected {
    /// `Projection::model`
    pub model: String,
    /// For each cell and layer, the value of one level as a little-endian `f32`, and then the levels.
    pub bytes: Vec<u8>,
}

impl Projection {
    /// From the weights of a history-aware model of free viewing.
    pub fn new(weights: &[u8], model: String, channels: usize) -> Result<Self> {
        let weights = Weights::open(weights)?;
        let layer = |name: &&str| {
            let width = weights.view(name)?.shape().last().copied().unwrap_or(1);
            let weight = weights.get(name, &[channels, width])?;
            let columns =
                Vec::from_iter((0..width).flat_map(|column| weight[column..].iter().step_by(width).copied()));
            Ok((Packed::new(columns.chunks(channels), channels), width))
        };
        Ok(Self { model, layers: FIRST_LAYERS.iter().map(layer).collect::<Result<_>>()? })
    }

    /// `features` are `[cells, channels]`. The layers' biases are left out.
    pub fn apply(&self, features: &[f32]) -> Projected {
        let outputs = self
            .layers
            .iter()
            .map(|(layer, width)| (layer.apply(features, &vec![0.0; *width], |_| {}), *width));
        let outputs = Vec::from_iter(outputs);
        let mut bytes = Vec::new();
        for cell in 0..outputs[0].0.len() / outputs[0].1 {
            for (output, width) in &outputs {
                let values = &output[cell * width..][..*width];
                let scale =
                    values.iter().fold(1e-20, |largest, value| value.abs().max(largest)) / f32::from(i8::MAX);
                let mut levels = vec![0; *width];
                rounded_levels(values, scale, &mut levels);
                bytes
                    .extend(scale.to_le_bytes().into_iter().chain(levels.into_iter().map(i8::cast_unsigned)));
            }
        }
        Projected { model: self.model.clone(), bytes }
    }

    /// `[cells, widths]`: in each cell the predictor's channels, and then SE-Net's.
    pub fn values(&self, projected: &Projected, cells: usize) -> Result<Vec<f32>> {
        let lengths = Vec::from_iter(self.layers.iter().map(|(_, width)| size_of::<f32>() + width));
        ensure!(
            projected.bytes.len() == cells * lengths.iter().sum::<usize>(),
            "the picture's features are of another grid"
        );
        let mut rest = &projected.bytes[..];
        let parts = lengths.iter().cycle().map_while(|&length| rest.split_off(..length)?.split_first_chunk());
        let values = parts.flat_map(|(&scale, levels)| {
            levels.iter().map(move |level| f32::from_le_bytes(scale) * f32::from(level.cast_signed()))
        });
        Ok(values.collect())
    }
}
