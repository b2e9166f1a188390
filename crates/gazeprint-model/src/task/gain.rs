//! A named target, as a gain and a shift for each channel of the cells' tokens.

use burn::nn::{Dropout, Initializer, Linear, LinearConfig};
use burn::prelude::*;

use crate::layers::dropout;
use crate::random::apply_dropout;
use crate::tensors::tensor;

#[derive(Module, Debug)]
pub struct TargetGain {
    dropout: Dropout,
    change: Linear,
}

impl TargetGain {
    pub fn new(task_width: usize, width: usize, drop: f64, device: &Device) -> Self {
        let small = Initializer::Normal { mean: 0.0, std: 0.1 };
        Self {
            dropout: dropout(drop),
            change: LinearConfig::new(task_width, 2 * width).with_initializer(small).init(device),
        }
    }

    /// `[cells, width]`, in and out.
    pub fn forward(&self, tokens: Tensor<2>, task: &[f32]) -> Tensor<2> {
        let width = tokens.dims()[1];
        let device = tokens.device();
        // Unscaled, a wide vector would let one step of training move every gain at once.
        let task = tensor(task.to_vec(), [1, task.len()], &device) / (task.len() as f32).sqrt();
        let change = self.change.forward(apply_dropout(&self.dropout, task));
        tokens * (change.clone().narrow(1, 0, width) + 1.0) + change.narrow(1, width, width)
    }
}
