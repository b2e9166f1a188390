//! Each viewer's version of the picture, and attention to it.
//!
//! A viewer's memory is M = shared + gainsᵀ·direction: the picture plus a rank-one term. Linear
//! maps keep that form, so the cells are projected once for all viewers instead of once for each.

use burn::nn::{Dropout, Linear};
use burn::prelude::*;
use burn::tensor::activation::softmax;
use burn::tensor::module::linear as project;

use crate::layers::{dropout, join_heads, linear, scaled_queries, split_heads};

pub struct Memory {
    /// `[1, cells, width]`
    pub shared: Tensor<3>,
    /// `[1, cells, width]`, added for keys only.
    pub positions: Tensor<3>,
    /// `[viewers, 1, cells]`
    pub gains: Tensor<3>,
    /// `[viewers, 1, width]`
    pub direction: Tensor<3>,
}

impl Memory {
    /// `[viewers, rows, cells]` weights to the weighted sums of M, `[viewers, rows, width]`.
    pub fn weighted_sum(&self, weights: Tensor<3>) -> Tensor<3> {
        let gain = weights.clone().matmul(self.gains.clone().swap_dims(1, 2));
        weights.matmul(self.shared.clone()) + gain * self.direction.clone()
    }

    /// `layer` applied to `cells` and to the direction, in heads: `[1, heads, cells, _]` and `[viewers, heads, 1, _]`.
    fn project(&self, layer: &Linear, cells: Tensor<3>, heads: usize) -> (Tensor<4>, Tensor<4>) {
        let direction = project(self.direction.clone(), layer.weight.val(), None);
        (split_heads(layer.forward(cells), heads), split_heads(direction, heads))
    }
}

/// Attention weights from queries to the memory's cells.
#[derive(Module, Debug)]
pub struct CellWeights {
    query: Linear,
    key: Linear,
    dropout: Dropout,
    heads: usize,
}

impl CellWeights {
    pub fn new(width: usize, heads: usize, drop: f64, device: &Device) -> Self {
        Self {
            query: linear(width, width, device),
            key: linear(width, width, device),
            dropout: dropout(drop),
            heads,
        }
    }

    /// `[viewers, steps, width]` to `[viewers, heads, steps, cells]`.
    pub fn forward(&self, queries: Tensor<3>, memory: &Memory) -> Tensor<4> {
        let queries = scaled_queries(self.query.forward(queries), self.heads);
        let (keys, direction) =
            memory.project(&self.key, memory.shared.clone() + memory.positions.clone(), self.heads);
        let along = (queries.clone() * direction).sum_dim(3);
        let logits =
            shared_matmul(queries, keys.swap_dims(2, 3)) + along * memory.gains.clone().unsqueeze_dim(1);
        self.dropout.forward(softmax(logits, 3))
    }
}

/// Multi-head attention from queries to the memory.
#[derive(Module, Debug)]
pub struct MemoryAttention {
    weights: CellWeights,
    value: Linear,
    output: Linear,
}

impl MemoryAttention {
    pub fn new(width: usize, heads: usize, drop: f64, device: &Device) -> Self {
        Self {
            weights: CellWeights::new(width, heads, drop, device),
            value: linear(width, width, device),
            output: linear(width, width, device),
        }
    }

    /// `[viewers, steps, width]`, in and out.
    pub fn forward(&self, queries: Tensor<3>, memory: &Memory) -> Tensor<3> {
        let weights = self.weights.forward(queries, memory);
        let (values, direction) = memory.project(&self.value, memory.shared.clone(), self.weights.heads);
        let gain = (weights.clone() * memory.gains.clone().unsqueeze_dim(1)).sum_dim(3);
        self.output.forward(join_heads(shared_matmul(weights, values) + gain * direction))
    }
}

/// `[viewers, heads, steps, inner]` by `[1, heads, inner, outer]`, as one product per head.
fn shared_matmul(own: Tensor<4>, shared: Tensor<4>) -> Tensor<4> {
    let [viewers, heads, steps, inner] = own.dims();
    let outer = shared.dims()[3];
    let stacked = own.swap_dims(0, 1).reshape([1, heads, viewers * steps, inner]);
    stacked.matmul(shared).reshape([heads, viewers, steps, outer]).swap_dims(0, 1)
}

#[cfg(test)]
mod tests {
    use burn::tensor::Distribution;

    use super::*;

    #[test]
    fn the_factored_form_equals_attention_to_the_whole_memory() {
        let device = Device::flex();
        device.seed(1);
        let random = |shape: [usize; 3]| Tensor::<3>::random(shape, Distribution::Normal(0.0, 1.0), &device);
        let memory = Memory {
            shared: random([1, 7, 8]),
            positions: random([1, 7, 8]),
            gains: random([3, 1, 7]),
            direction: random([3, 1, 8]),
        };
        let whole = memory.shared.clone() + memory.gains.clone().swap_dims(1, 2) * memory.direction.clone();
        let attention = MemoryAttention::new(8, 2, 0.0, &device);
        let queries = random([3, 5, 8]);

        let keys = split_heads(attention.weights.key.forward(whole.clone() + memory.positions.clone()), 2);
        let logits =
            scaled_queries(attention.weights.query.forward(queries.clone()), 2).matmul(keys.swap_dims(2, 3));
        let mixed = softmax(logits, 3).matmul(split_heads(attention.value.forward(whole.clone()), 2));
        let difference = |a: Tensor<3>, b: Tensor<3>| (a - b).abs().max().into_scalar::<f32>();
        assert!(
            difference(attention.forward(queries, &memory), attention.output.forward(join_heads(mixed)))
                < 1e-4
        );

        let weights = random([3, 4, 7]);
        assert!(difference(memory.weighted_sum(weights.clone()), weights.matmul(whole)) < 1e-4);
    }
}
