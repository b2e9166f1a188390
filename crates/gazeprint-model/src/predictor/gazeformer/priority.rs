//! Adaptive fixation prioritisation: several candidate maps, mixed by weights that depend on the viewer.

use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::{log_softmax, softmax};

use super::config::GazeformerConfig;
use super::decoder::{StepAttention, Steps};
use super::memory::{CellWeights, Memory};
use crate::layers::linear;
use crate::predictor::additive_attention::AdditiveAttention;

#[derive(Module, Debug)]
pub struct Priority {
    candidates: Vec<Candidate>,
    preference: AdditiveAttention,
}

#[derive(Module, Debug)]
struct Candidate {
    among_steps: StepAttention,
    map: CellWeights,
    stop: Linear,
}

impl Priority {
    pub fn new(config: &GazeformerConfig, embedding_width: usize, device: &Device) -> Self {
        let candidate = |_| Candidate {
            among_steps: StepAttention::new(config, config.dropout.output, device),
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
                candidate.map.forward(candidate.among_steps.forward(steps.clone()).queries(), memory);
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
