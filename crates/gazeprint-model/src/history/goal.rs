//! How a search target changes what the network makes of each cell.

use burn::nn::{Dropout, Initializer, Linear, LinearConfig};
use burn::prelude::*;

use crate::layers::{dropout, linear};
use crate::{Inputs, tensor};

#[derive(Module, Debug)]
pub struct Goal {
    dropout: Dropout,
    /// To a gain and a shift for each channel.
    task: Linear,
    /// The maps of a pictured target's matches have a layer to themselves, so that none is ever dropped.
    matches: Option<Linear>,
}

impl Goal {
    pub fn new(inputs: Inputs, width: usize, drop: f64, device: &Device) -> Self {
        let small = Initializer::Normal { mean: 0.0, std: 0.1 };
        Self {
            dropout: dropout(drop),
            task: LinearConfig::new(inputs.task, 2 * width).with_initializer(small).init(device),
            matches: (inputs.maps > 0).then(|| linear(inputs.maps, width, device)),
        }
    }

    /// `tokens` is `[cells, width]`, in and out. `features` is `[cells, channels]`, and ends in the maps.
    pub fn forward(&self, tokens: Tensor<2>, features: Tensor<2>, task: &[f32]) -> Tensor<2> {
        let (width, device) = (tokens.dims()[1], tokens.device());
        // Unscaled, a wide vector would let one step of training move every gain at once.
        let task = tensor(task.to_vec(), [1, task.len()], &device) / (task.len() as f32).sqrt();
        let change = self.task.forward(self.dropout.forward(task));
        let tokens = tokens * (change.clone().narrow(1, 0, width) + 1.0) + change.narrow(1, width, width);
        match &self.matches {
            Some(layer) => {
                let (channels, maps) = (features.dims()[1], layer.weight.dims()[0]);
                tokens + layer.forward(features.narrow(1, channels - maps, maps))
            }
            None => tokens,
        }
    }
}
