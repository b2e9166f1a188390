//! How a pictured target reaches the network.

use burn::nn::Linear;
use burn::prelude::*;

use crate::layers::linear;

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
