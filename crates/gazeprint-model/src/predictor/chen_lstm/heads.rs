//! From the LSTM's state to actions and durations.

use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::{Linear, PaddingConfig2d};
use burn::prelude::*;
use burn::tensor::activation::{relu, softmax};

use super::config::ChenLstmConfig;
use crate::layers::{convolution, linear};
use crate::predictor::additive_attention::AdditiveAttention;

const DURATION_STRIDE: usize = 5;

#[derive(Module, Debug)]
pub struct Heads {
    /// The release has a convolution for each of its 18 targets. A gain on each channel serves any target.
    task: Linear,
    context: Conv2d,
    /// Each candidate's map, and then each one's stop.
    candidates: Conv2d,
    preference: AdditiveAttention,
    duration_map: Conv2d,
    duration: Linear,
}

impl Heads {
    pub fn new(config: &ChenLstmConfig, task_width: usize, embedding_width: usize, device: &Device) -> Self {
        let ChenLstmConfig { width, grid, .. } = *config;
        let duration_map = Conv2dConfig::new([width, 1], [7; 2])
            .with_stride([DURATION_STRIDE; 2])
            .with_padding(PaddingConfig2d::Explicit(3, 3, 3, 3));
        let strides = grid.columns.div_ceil(DURATION_STRIDE) * grid.rows.div_ceil(DURATION_STRIDE);
        Self {
            task: linear(1 + task_width, width, device),
            context: convolution(width, width, 5, device),
            candidates: convolution(width, 2 * config.maps, 1, device),
            preference: AdditiveAttention::new(width, embedding_width, config.hidden, device),
            duration_map: duration_map.init(device),
            duration: linear(strides, 2, device),
        }
    }

    /// `[1, 1, 1 + task width]` to gains, `[1, width, 1, 1]`.
    pub fn read_task(&self, task: Tensor<3>) -> Tensor<4> {
        (self.task.forward(task) / 2.0 + 1.0).reshape([1, -1, 1, 1])
    }

    /// `state` is `[viewers, width, rows, columns]` and `cells` is `[1, cells, width]`.
    /// Returns logits, `[viewers, 1, 1 + cells]`.
    pub fn actions(
        &self,
        state: Tensor<4>,
        task: Tensor<4>,
        cells: Tensor<3>,
        viewers: Tensor<3>,
    ) -> Tensor<3> {
        let planes = self.candidates.forward(self.context.forward(state * task)).flatten::<3>(2, 3);
        let [_, outputs, count] = planes.dims();
        let [maps, stops] = [0, 1].map(|half| planes.clone().narrow(1, half * outputs / 2, outputs / 2));
        let maps = relu(maps);
        let content = maps.clone().matmul(cells) / count as f32;
        let shares = softmax(self.preference.forward(content, viewers).swap_dims(1, 2), 2);
        shares.matmul(Tensor::cat(vec![stops.mean_dim(2), maps], 2))
    }

    /// Each step's state to `[viewers, steps, 2]`.
    pub fn durations(&self, states: Vec<Tensor<4>>) -> Tensor<3> {
        let steps = states.len();
        let viewers = states[0].dims()[0];
        let maps = relu(self.duration_map.forward(Tensor::cat(states, 0))).flatten::<2>(1, 3);
        self.duration.forward(maps).reshape([steps, viewers, 2]).swap_dims(0, 1)
    }
}
