//! The transformer over a scanpath's steps, and each step's priority map.

use burn::module::Param;
use burn::nn::{Dropout, LayerNorm, Linear};
use burn::prelude::*;
use burn::tensor::activation::{log_softmax, softmax};

use super::config::GazeformerConfig;
use super::memory::{CellWeights, Memory, MemoryAttention};
use crate::layers::{
    AdditiveAttention, AttentionLayer, Mlp, Residual, dropout, learned_vectors, linear, norm,
};

#[derive(Clone)]
pub struct Steps {
    /// `[viewers, steps, width]`
    pub states: Tensor<3>,
    /// `[1, steps, width]`: each step's learned position code.
    order: Tensor<3>,
}

impl Steps {
    /// `[viewers, steps, width]`
    fn queries(&self) -> Tensor<3> {
        self.states.clone() + self.order.clone()
    }

    /// Self-attention among the steps, with no causal mask.
    fn attend(self, layer: &AttentionLayer) -> Self {
        let queries = self.queries();
        let attended = layer.forward(self.states, [queries.clone(), queries.clone(), queries], None);
        Self { states: attended.output, ..self }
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
    among_steps: AttentionLayer,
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
            among_steps: AttentionLayer::new(config.width, config.heads, drop, device),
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
            steps = steps.attend(&layer.among_steps);
            let change = layer.to_memory.forward(steps.queries(), memory);
            let states = layer.after_memory.forward(steps.states, change);
            steps.states =
                layer.after_feed_forward.forward(states.clone(), layer.feed_forward.forward(states));
        }
        steps.states = self.dropout.forward(self.norm.forward(steps.states));
        steps
    }
}

/// Adaptive fixation prioritisation: several candidate maps, mixed by weights that depend on the viewer.
#[derive(Module, Debug)]
pub struct Priority {
    candidates: Vec<Candidate>,
    preference: AdditiveAttention,
}

#[derive(Module, Debug)]
struct Candidate {
    among_steps: AttentionLayer,
    map: CellWeights,
    stop: Linear,
}

impl Priority {
    pub fn new(config: &GazeformerConfig, embedding_width: usize, device: &Device) -> Self {
        let candidate = |_| Candidate {
            among_steps: AttentionLayer::new(config.width, config.heads, config.dropout.output, device),
            map: CellWeights::new(config.width, config.heads, config.dropout.output, device),
            stop: linear(config.width, 1, device),
        };
        Self {
            candidates: (0..config.maps).map(candidate).collect(),
            preference: AdditiveAttention::new(config.width, embedding_width, config.hidden, device),
        }
    }

    /// `viewers` is `[viewers, 1, embedding width]`. Returns log-probabilities `[viewers, steps, 1 + cells]`.
    pub fn forward(&self, steps: Steps, memory: &Memory, viewers: Tensor<3>) -> Tensor<3> {
        let mut maps = Vec::new();
        let mut stops = Vec::new();
        let mut preferences = Vec::new();
        for candidate in &self.candidates {
            let weights =
                candidate.map.forward(steps.clone().attend(&candidate.among_steps).queries(), memory);
            let map = (weights.mean_dim(1).squeeze_dim::<3>(1) + 1e-16).log();
            let content = memory.weighted_sum(map.clone()) / map.dims()[2] as f32;
            preferences.push(self.preference.forward(content, viewers.clone()));
            stops.push(candidate.stop.forward(steps.states.clone()));
            maps.push(map);
        }
        let shares = softmax(Tensor::cat(preferences, 2), 2);
        let stop = (Tensor::cat(stops, 2) * shares.clone()).sum_dim(2);
        let weighted =
            maps.into_iter().enumerate().map(|(index, map)| map * shares.clone().narrow(2, index, 1));
        let logits = std::iter::once(stop).chain(weighted.reduce(|sum, map| sum + map));
        log_softmax(Tensor::cat(logits.collect(), 2), 2)
    }
}
