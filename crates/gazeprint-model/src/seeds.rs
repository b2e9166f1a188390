use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

/// A generator for one named use of a seed. No use depends on what came before it, which is what
/// lets a run resume exactly.
pub fn random_for(seed: u64, purpose: &str, index: usize) -> ChaCha8Rng {
    let hash = gazeprint_core::sha256(format!("{seed}/{purpose}/{index}").as_bytes());
    ChaCha8Rng::from_seed(std::array::from_fn(|place| hash.as_bytes()[place]))
}
