//! The paper's two predictors, Gazeformer-ISP and ChenLSTM-ISP. A viewer is a vector: SE-Net's
//! embedding, or a row of a learned table.
//!
//! Both give every step's distribution at once, independently of the earlier steps' outcomes.

mod chen_lstm;
mod distributions;
mod gazeformer;
mod tensors;

pub use chen_lstm::{ChenLstm, ChenLstmConfig};
pub use distributions::StepDistributions;
pub use gazeformer::{Dropouts, Gazeformer, GazeformerConfig};
pub(crate) use tensors::EncodedImage;
pub use tensors::PredictorOutput;

use burn::module::{Flag, ModuleMapper, Param};
use burn::prelude::*;

use crate::features::Features;
use crate::tensors::tensor;

#[derive(Module, Debug)]
#[expect(clippy::large_enum_variant, reason = "Burn's modules cannot be boxed")]
pub enum Predictor {
    Gazeformer(Gazeformer),
    ChenLstm(ChenLstm),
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

    pub(crate) fn encode(&self, features: &Features, device: &Device) -> EncodedImage {
        match self {
            Self::Gazeformer(network) => network.encode(features, device),
            Self::ChenLstm(network) => network.encode(features, device),
        }
    }

    pub(crate) fn decode(&self, image: EncodedImage, task: &[f32], viewers: Tensor<2>) -> PredictorOutput {
        // A leading 1 keeps the task vector non-empty in free viewing.
        let padded_task = tensor([&[1.0], task].concat(), [1, 1, 1 + task.len()], &viewers.device());
        let grid = image.grid;
        let viewers = viewers.unsqueeze_dim::<3>(1);
        let (actions, duration) = match self {
            Self::Gazeformer(network) => {
                network.decode(network.with_text_target(image, task), padded_task, viewers)
            }
            Self::ChenLstm(network) => network.decode(image, padded_task, viewers),
        };
        let [duration_mean, duration_log_variance] =
            [0, 1].map(|part| duration.clone().narrow(2, part, 1).squeeze_dim(2));
        PredictorOutput { grid, actions, duration_mean, duration_log_variance }
    }
}
