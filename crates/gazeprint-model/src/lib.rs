//! The backbone, SE-Net, the predictor and sampling: one copy for every device.
//!
//! Everything takes bytes and a Burn device, and knows nothing of files or the DOM. Whatever reads
//! a result back is `async`, because a browser's GPU cannot be waited for any other way.

mod backbone;
mod calibration;
mod config;
mod features;
mod grid;
mod layers;
mod model;
pub mod predictor;
mod sampling;
mod seeds;
pub mod senet;
mod tensors;
#[cfg(test)]
mod tests;

pub use backbone::{Backbone, BackboneConfig, Encoding};
pub use calibration::{Calibration, support_of};
pub use config::{ModelConfig, Tasks};
pub use features::Features;
pub use grid::Grid;
pub use model::{AVERAGE_VIEWER, CONFIG_FILE, Model, ModelFiles, WEIGHTS_FILE};
pub use sampling::{Decode, Forecast, Sampler};
pub use seeds::random_for;
pub use tensors::{DeviceFailure, read_back, tensor};
