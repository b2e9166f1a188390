//! DINOv2 (Oquab et al., 2023), from patches to features. It needs Burn only for floating point, so the site's
//! build and a browser without WebGPU can do without it.

mod architecture;
mod failure;
mod fixed;
#[cfg(feature = "burn")]
mod float;
mod layers;
mod network;
mod positions;
mod projection;
mod published;
mod rounded_copy;
mod rounding;
mod weights;

pub use architecture::Architecture;
pub use failure::{DeviceFailure, finite};
pub use fixed::Fixed;
#[cfg(feature = "burn")]
pub use float::{Dense as FloatDense, Float, read_back, tensor};
pub use layers::{Block, Layer};
pub use network::{Arithmetic, Dinov2, Encoding, Patches};
pub use projection::{Projected, Projection};
pub use rounded_copy::rounded_copy;
pub use weights::as_halves;
