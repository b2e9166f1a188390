use burn::nn::Linear;
use burn::prelude::*;

use crate::layers::{linear, tanh};

/// Additive attention's score, wᵀ·tanh(A·item + B·query).
#[derive(Module, Debug)]
pub struct AdditiveAttention {
    item: Linear,
    query: Linear,
    output: Linear,
}

impl AdditiveAttention {
    pub fn new(item_width: usize, query_width: usize, hidden: usize, device: &Device) -> Self {
        Self {
            item: linear(item_width, hidden, device),
            query: linear(query_width, hidden, device),
            output: linear(hidden, 1, device),
        }
    }

    /// `[batch or 1, items, _]` and `[batch, 1, _]` to `[batch, items, 1]`.
    pub fn forward(&self, items: Tensor<3>, query: Tensor<3>) -> Tensor<3> {
        self.output.forward(tanh(self.item.forward(items) + self.query.forward(query)))
    }
}
