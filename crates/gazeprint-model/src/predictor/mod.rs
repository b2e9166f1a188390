//! The ISP-SENet predictor: Gazeformer-ISP, conditioned on SE-Net's embedding.
//!
//! It gives every step's distribution at once, with no regard to where earlier steps landed.

mod config;
mod decoder;
mod encoder;
mod forecast;
mod integration;
mod memory;
mod priority;
mod score;

pub use config::{Dropouts, PredictorConfig};
pub(crate) use encoder::EncodedImage;
pub use forecast::Forecast;

use burn::module::{Flag, ModuleMapper, Param};
use burn::nn::Linear;
use burn::prelude::*;

use crate::layers::linear;
use crate::{Features, tensor};
use decoder::Decoder;
use encoder::Encoder;
use integration::Integration;
use priority::Priority;

#[derive(Module, Debug)]
pub struct Predictor {
    encoder: Encoder,
    integration: Integration,
    decoder: Decoder,
    priority: Priority,
    duration: Linear,
}

/// What each of several viewers may do at each step on one picture.
#[derive(Clone)]
pub struct PredictorOutput {
    /// `[viewers, steps, 1 + cells]`: the log-probability of stopping, then of each cell.
    pub actions: Tensor<3>,
    /// `[viewers, steps]`: the mean of ln(seconds).
    pub duration_mean: Tensor<2>,
    /// `[viewers, steps]`: the logarithm of the variance of ln(seconds).
    pub duration_log_variance: Tensor<2>,
}

impl PredictorConfig {
    /// `task_width` is 0 for free viewing.
    pub fn init(
        &self,
        channels: usize,
        task_width: usize,
        embedding_width: usize,
        device: &Device,
    ) -> Predictor {
        Predictor {
            encoder: Encoder::new(self, channels, device),
            integration: Integration::new(self, task_width, embedding_width, device),
            decoder: Decoder::new(self, device),
            priority: Priority::new(self, embedding_width, device),
            duration: linear(self.width, 2, device),
        }
    }
}

impl Predictor {
    /// The same trainable weights with dropout off, as self-critical training needs.
    pub fn without_dropout(self) -> Self {
        struct SwitchOff;
        impl ModuleMapper for SwitchOff {
            fn map_flag(&mut self, flag: Param<Flag>) -> Param<Flag> {
                flag.with_value(false)
            }
        }
        self.map(&mut SwitchOff)
    }

    /// `viewers` is `[viewers, embedding width]`, and `task` is empty in free viewing.
    pub fn forward(&self, features: &Features, task: &[f32], viewers: Tensor<2>) -> PredictorOutput {
        self.decode(self.encode(features, &viewers.device()), task, viewers)
    }

    /// The part of `forward` that is the same for every viewer.
    pub(crate) fn encode(&self, features: &Features, device: &Device) -> EncodedImage {
        self.encoder.forward(features, device)
    }

    pub(crate) fn decode(&self, image: EncodedImage, task: &[f32], viewers: Tensor<2>) -> PredictorOutput {
        let device = viewers.device();
        let viewers = viewers.unsqueeze_dim::<3>(1);
        // The leading 1 is all there is of free viewing's constant task.
        let task = tensor([&[1.0], task].concat(), [1, 1, 1 + task.len()], &device);
        let memory = self.integration.forward(image, task, viewers.clone());
        let steps = self.decoder.forward(&memory);
        let duration = self.duration.forward(steps.states.clone());
        PredictorOutput {
            actions: self.priority.forward(steps, &memory, viewers),
            duration_mean: duration.clone().narrow(2, 0, 1).squeeze_dim(2),
            duration_log_variance: duration.narrow(2, 1, 1).squeeze_dim(2),
        }
    }
}
