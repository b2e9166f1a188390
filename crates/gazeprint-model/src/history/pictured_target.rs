//! How a pictured target reaches the network.

use burn::nn::Linear;
use burn::prelude::*;

use crate::layers::linear;

/// Only the target's match maps are read. Its own features would identify its picture, and the network
/// would memorise each training target's location.
#[derive(Module, Debug)]
pub struct PicturedTarget {
    pub into_tokens: Linear,
    /// From the maps at the fixated cell to the step's state.
    pub into_state: Linear,
    /// From the state to each map's weight in the saliency.
    pub saliency_weights: Linear,
}

impl PicturedTarget {
    pub fn new(maps: usize, width: usize, hidden: usize, device: &Device) -> Self {
        Self {
            into_tokens: linear(maps, width, device),
            into_state: linear(maps, hidden, device),
            saliency_weights: linear(hidden, maps, device),
        }
    }
}
