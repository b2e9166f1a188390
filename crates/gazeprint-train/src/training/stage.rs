//! What a stage of training gives the loop.

use anyhow::Result;
use burn::prelude::*;
use rand::rngs::ChaCha8Rng;

pub trait Stage: Sync {
    type Network: Module;

    /// How many examples make an epoch.
    fn examples(&self) -> usize;

    fn loss(
        &self,
        network: &Self::Network,
        batch: &[usize],
        random: &mut ChaCha8Rng,
        device: &Device,
    ) -> Result<Tensor<1>>;

    /// What `loss` divides by, if it is a mean over independent examples.
    fn weight(&self, _batch: &[usize]) -> Option<usize> {
        None
    }

    /// A score, where higher is better, and the figures behind it.
    fn validate(&self, network: &Self::Network) -> Result<(f64, String)>;
}
