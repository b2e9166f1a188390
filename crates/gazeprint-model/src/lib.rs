//! The backbone, SE-Net, the predictor and sampling: one copy for every device.
//!
//! Everything takes bytes and a Burn device, and uses neither files nor the DOM. Whatever may read
//! a result from a GPU is `async`, because a browser cannot wait for one in any other way.

mod backbone;
mod config;
mod contrast;
mod decode;
mod embedding;
mod features;
mod gaussian;
pub mod history;
mod layers;
pub mod live;
mod model;
pub mod predictor;
mod random;
mod range_checks;
mod scene;
pub mod senet;
mod task;
mod tensors;
#[cfg(test)]
mod tests;
pub mod webcam;

pub use backbone::resnet::ResNet;
pub use backbone::{Backbone, BackboneConfig, Precision};
pub use config::{Architecture, ModelConfig, TrainedOn};
pub use decode::{Decode, Sampler};
pub use features::Features;
pub use gazeprint_core::{Bits, Grid};
pub use gazeprint_dinov2::{DeviceFailure, Projected, Projection, read_back, tensor};
pub use model::{AVERAGE_VIEWER, CONFIG_FILE, Model, ModelFiles, Observation, Trained, Viewer, WEIGHTS_FILE};
pub use random::{random_for, seed_dropout};
pub use scene::Scene;
pub use task::{Inputs, Roberta, StimulusFeatures, Target, Tasks, TextTasks};
pub use tensors::indices;
