//! The CPU's hot loops, in the widest vectors that the processor has. Matrices are row-major slices.
//!
//! No result depends on the number of threads.
#![cfg_attr(
    all(target_family = "wasm", feature = "relaxed-simd"),
    allow(dead_code, reason = "nothing runs `InPairs`")
)]

mod attention;
mod covariance;
mod dispatch;
mod fixed;
mod heads;
mod narrow;
mod narrow_attention;
mod pairs;
mod pointwise;
mod product;
mod quads;
mod rotation;
mod strips;
#[cfg(test)]
mod tests;
mod threads;

pub use attention::self_attention;
pub use covariance::{covariance, dot};
pub use dispatch::vectorised;
pub use fixed::{BLOCK_ROWS, Packed};
pub use narrow::Narrow;
pub use narrow_attention::narrow_attention;
pub use pointwise::{
    add_scaled, exp, gelu, rough_gelu, rounded_levels, softmax_numerators, softplus, standardise, sum,
};
pub use product::add_product;
pub use rotation::rotate;
pub use threads::in_parallel;
