//! Attention over the steps so far, once for places and once for channels.

use burn::nn::Linear;
use burn::nn::conv::Conv2d;
use burn::prelude::*;
use burn::tensor::activation::softmax;

use super::config::ChenLstmConfig;
use crate::grid::Grid;
use crate::layers::{convolution, linear, tanh};
use crate::predictor::additive_attention::AdditiveAttention;

#[derive(Module, Debug)]
pub struct StepAttention {
    /// A map as an item, and as a query.
    place_codes: Conv2d,
    place_score: Linear,
    channel_score: AdditiveAttention,
}

/// `[viewers, 1, _]` for each step so far.
#[derive(Default)]
pub struct PastSteps {
    places: Vec<Tensor<3>>,
    place_items: Vec<Tensor<3>>,
    channels: Vec<Tensor<3>>,
}

impl StepAttention {
    pub fn new(config: &ChenLstmConfig, device: &Device) -> Self {
        Self {
            place_codes: convolution(1, 2, 3, device),
            place_score: linear(config.grid.cells(), 1, device),
            channel_score: AdditiveAttention::new(config.width, config.width, config.width, device),
        }
    }

    /// Adds `places`, `[viewers, 1, cells]`, and `channels`, `[viewers, 1, width]`, to the past, and pools
    /// each with the newest as the query. Returns their outer product, `[viewers, width, rows, columns]`.
    pub fn forward(
        &self,
        places: Tensor<3>,
        channels: Tensor<3>,
        grid: Grid,
        past: &mut PastSteps,
    ) -> Tensor<4> {
        let [viewers, _, width] = channels.dims();
        let codes = self.place_codes.forward(places.clone().reshape([viewers, 1, grid.rows, grid.columns]));
        let [item, query] = [0, 1].map(|role| codes.clone().narrow(1, role, 1).flatten::<3>(2, 3));
        past.places.push(places);
        past.place_items.push(item);
        past.channels.push(channels.clone());

        let [all_places, items, all_channels] =
            [&past.places, &past.place_items, &past.channels].map(|steps| Tensor::cat(steps.clone(), 1));
        let pooled = |scores: Tensor<3>, steps: Tensor<3>| softmax(scores.swap_dims(1, 2), 2).matmul(steps);
        let places = pooled(self.place_score.forward(tanh(items + query)), all_places);
        let channels = pooled(self.channel_score.forward(all_channels.clone(), channels), all_channels);
        channels.swap_dims(1, 2).matmul(places).reshape([viewers, width, grid.rows, grid.columns])
    }
}
