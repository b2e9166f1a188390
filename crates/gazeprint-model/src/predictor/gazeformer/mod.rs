//! Gazeformer-ISP: a transformer over the picture's cells, and one over the scanpath's steps.

mod config;
mod decoder;
mod encoder;
mod integration;
mod memory;

pub use config::{Dropouts, GazeformerConfig};

use burn::nn::Linear;
use burn::prelude::*;

use super::tensors::EncodedImage;
use crate::features::Features;
use crate::layers::linear;
use crate::task::{Inputs, TargetGain};
use decoder::{Decoder, Priority};
use encoder::Encoder;
use integration::Integration;

#[derive(Module, Debug)]
pub struct Gazeformer {
    encoder: Encoder,
    integration: Integration,
    decoder: Decoder,
    priority: Priority,
    duration: Linear,
    /// The published route, through the guidance alone, does not learn to tell two words apart at small sizes.
    text: Option<TargetGain>,
}

impl GazeformerConfig {
    pub fn init(&self, inputs: Inputs, embedding_width: usize, device: &Device) -> Gazeformer {
        Gazeformer {
            encoder: Encoder::new(self, inputs.channels, device),
            integration: Integration::new(self, inputs.task, embedding_width, device),
            decoder: Decoder::new(self, device),
            priority: Priority::new(self, embedding_width, device),
            duration: linear(self.width, 2, device),
            text: inputs.is_text.then(|| TargetGain::new(inputs.task, self.width, 0.0, device)),
        }
    }
}

impl Gazeformer {
    pub(super) fn encode(&self, features: &Features, device: &Device) -> EncodedImage {
        self.encoder.forward(features, device)
    }

    /// Applies a text target's gain and shift to the cells.
    pub(super) fn with_text_target(&self, image: EncodedImage, task: &[f32]) -> EncodedImage {
        let Some(text) = &self.text else { return image };
        EncodedImage { cells: text.forward(image.cells.squeeze_dim(0), task).unsqueeze(), ..image }
    }

    /// `task` is `[1, 1, 1 + task width]` and `viewers` is `[viewers, 1, embedding width]`.
    /// Returns the actions, `[viewers, steps, 1 + cells]`, and the durations, `[viewers, steps, 2]`.
    pub(super) fn decode(
        &self,
        image: EncodedImage,
        task: Tensor<3>,
        viewers: Tensor<3>,
    ) -> (Tensor<3>, Tensor<3>) {
        let memory = self.integration.forward(image, task, viewers.clone());
        let steps = self.decoder.forward(&memory);
        let duration = self.duration.forward(steps.states.clone());
        (self.priority.forward(steps, &memory, viewers), duration)
    }
}
