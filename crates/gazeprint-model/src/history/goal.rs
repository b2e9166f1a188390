//! How a search target reaches the network.

use burn::nn::{Dropout, Initializer, Linear, LinearConfig};
use burn::prelude::*;

use crate::layers::{dropout, linear};
use crate::tensor;

/// A named target, as a gain and a shift for each channel of the cells' tokens.
#[derive(Module, Debug)]
pub struct Named {
    dropout: Dropout,
    change: Linear,
}

impl Named {
    pub fn new(task_width: usize, width: usize, drop: f64, device: &Device) -> Self {
        let small = Initializer::Normal { mean: 0.0, std: 0.1 };
        Self {
            dropout: dropout(drop),
            change: LinearConfig::new(task_width, 2 * width).with_initializer(small).init(device),
        }
    }

    /// `[cells, width]`, in and out.
    pub fn forward(&self, tokens: Tensor<2>, task: &[f32]) -> Tensor<2> {
        let (width, device) = (tokens.dims()[1], tokens.device());
        // Unscaled, a wide vector would let one step of training move every gain at once.
        let task = tensor(task.to_vec(), [1, task.len()], &device) / (task.len() as f32).sqrt();
        let change = self.change.forward(self.dropout.forward(task));
        tokens * (change.clone().narrow(1, 0, width) + 1.0) + change.narrow(1, width, width)
    }
}

/// A pictured target, by the maps of where it matches and nothing else. Its own features would name
/// its picture, and the network would learn each training target's place by heart.
#[derive(Module, Debug)]
pub struct Pictured {
    pub into_tokens: Linear,
    /// From the maps under the eye to the step's state.
    pub into_state: Linear,
    /// From the state to each map's weight in the cells' logits.
    pub pull: Linear,
}

impl Pictured {
    pub fn new(maps: usize, width: usize, hidden: usize, device: &Device) -> Self {
        Self {
            into_tokens: linear(maps, width, device),
            into_state: linear(maps, hidden, device),
            pull: linear(hidden, maps, device),
        }
    }
}
