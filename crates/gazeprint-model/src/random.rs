//! Random numbers that repeat: a generator for each use of a seed, and dropout.

use std::cell::RefCell;

use burn::nn::Dropout;
use burn::prelude::*;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::tensors::tensor;

/// A generator for one named use of a seed. No use depends on what came before it, which is what
/// lets a run resume exactly.
pub fn random_for(seed: u64, purpose: &str, index: usize) -> ChaCha8Rng {
    let hash = gazeprint_core::sha256(format!("{seed}/{purpose}/{index}").as_bytes());
    ChaCha8Rng::from_seed(std::array::from_fn(|place| hash.as_bytes()[place]))
}

thread_local! {
    /// Burn's CPU backend has one stream for all threads, so two that shared a batch would not repeat a run.
    static RANDOM: RefCell<ChaCha8Rng> = RefCell::new(ChaCha8Rng::seed_from_u64(0));
}

/// For the calling thread.
pub fn seed_dropout(seed: u64) {
    RANDOM.set(ChaCha8Rng::seed_from_u64(seed));
}

/// `input` with values dropped, on a device that takes gradients.
pub fn apply_dropout<const D: usize>(dropout: &Dropout, input: Tensor<D>) -> Tensor<D> {
    let shape = input.dims();
    masked(dropout, input, shape)
}

/// Drops whole channels of `[batch, tokens, channels]`. Neighbouring tokens are so alike that
/// dropping single values would remove little information.
pub fn drop_channels(dropout: &Dropout, tokens: Tensor<3>) -> Tensor<3> {
    let [batch, _, channels] = tokens.dims();
    masked(dropout, tokens, [batch, 1, channels])
}

fn masked<const D: usize>(dropout: &Dropout, input: Tensor<D>, shape: [usize; D]) -> Tensor<D> {
    let device = input.device();
    if dropout.prob == 0.0 || !dropout.training.is_enabled() || !device.is_autodiff() {
        return input;
    }
    let share = dropout.prob as f32;
    let mut mask = vec![0.0; shape.iter().product()];
    RANDOM.with_borrow_mut(|random| {
        mask.fill_with(|| f32::from(random.random::<f32>() >= share) / (1.0 - share))
    });
    input * tensor(mask, shape, &device)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layers::dropout;
    use crate::tensors::read_now;

    #[test]
    fn a_seed_repeats_the_mask_on_any_thread_and_the_mean_is_kept() {
        let draw = |seed, device: Device| {
            seed_dropout(seed);
            read_now(apply_dropout(&dropout(0.2), Tensor::<1>::ones([10_000], &device))).unwrap()
        };
        let mask = draw(1, Device::flex().autodiff());
        assert_eq!(mask, std::thread::spawn(move || draw(1, Device::flex().autodiff())).join().unwrap());
        assert_ne!(mask, draw(2, Device::flex().autodiff()));
        assert!(mask.iter().all(|&kept| kept == 0.0 || kept == 1.25));
        assert!((mask.iter().sum::<f32>() / 1e4 - 1.0).abs() < 0.02);
        assert!(draw(1, Device::flex()).iter().all(|&kept| kept == 1.0));
    }
}
