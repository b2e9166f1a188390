//! The transformer over a scanpath's steps.

use burn::module::Param;
use burn::nn::{Dropout, LayerNorm};
use burn::prelude::*;

use super::config::GazeformerConfig;
use super::memory::{Memory, MemoryAttention};
use crate::layers::{Attention, Mlp, Residual, dropout, learned_vectors, norm};

#[derive(Clone)]
pub struct Steps {
    /// `[viewers, steps, width]`
    pub states: Tensor<3>,
    /// `[1, steps, width]`: each step's learned position code.
    order: Tensor<3>,
}

impl Steps {
    /// `[viewers, steps, width]`
    pub fn queries(&self) -> Tensor<3> {
        self.states.clone() + self.order.clone()
    }
}

/// Self-attention among the steps, with no causal mask.
#[derive(Module, Debug)]
pub struct StepAttention {
    attention: Attention,
    residual: Residual,
}

impl StepAttention {
    pub fn new(config: &GazeformerConfig, drop: f64, device: &Device) -> Self {
        Self {
            attention: Attention::new(config.width, config.heads, drop, device),
            residual: Residual::new(config.width, drop, device),
        }
    }

    pub fn forward(&self, steps: Steps) -> Steps {
        let queries = steps.queries();
        let change = self.attention.forward(queries.clone(), queries.clone(), queries, None).output;
        Steps { states: self.residual.forward(steps.states, change), ..steps }
    }
}

#[derive(Module, Debug)]
pub struct Decoder {
    order: Param<Tensor<3>>,
    layers: Vec<Layer>,
    norm: LayerNorm,
    dropout: Dropout,
}

#[derive(Module, Debug)]
struct Layer {
    among_steps: StepAttention,
    to_memory: MemoryAttention,
    after_memory: Residual,
    feed_forward: Mlp,
    after_feed_forward: Residual,
}

impl Decoder {
    pub fn new(config: &GazeformerConfig, device: &Device) -> Self {
        let width = config.width;
        let drop = config.dropout.decoder;
        let layer = |_| Layer {
            among_steps: StepAttention::new(config, drop, device),
            to_memory: MemoryAttention::new(width, config.heads, drop, device),
            after_memory: Residual::new(width, drop, device),
            feed_forward: Mlp::new([width, config.feed_forward, width], drop, device),
            after_feed_forward: Residual::new(width, drop, device),
        };
        Self {
            order: learned_vectors(config.max_fixations, width, device),
            layers: (0..config.decoder_layers).map(layer).collect(),
            norm: norm(width, device),
            dropout: dropout(config.dropout.output),
        }
    }

    pub fn forward(&self, memory: &Memory) -> Steps {
        let order = self.order.val();
        let [_, count, width] = order.dims();
        let viewers = memory.gains.dims()[0];
        let mut steps =
            Steps { states: Tensor::zeros([viewers, count, width], &memory.gains.device()), order };
        for layer in &self.layers {
            steps = layer.among_steps.forward(steps);
            let change = layer.to_memory.forward(steps.queries(), memory);
            let states = layer.after_memory.forward(steps.states, change);
            steps.states =
                layer.after_feed_forward.forward(states.clone(), layer.feed_forward.forward(states));
        }
        steps.states = self.dropout.forward(self.norm.forward(steps.states));
        steps
    }
}
