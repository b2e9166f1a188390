use burn::prelude::Device;
use gazeprint_model::{Inputs, ResNet};

use super::corpus::Corpus;

/// What every recipe starts from.
pub struct TrainingContext<'a> {
    pub corpus: &'a Corpus,
    pub inputs: Inputs,
    /// The backbone, if it is one.
    pub resnet: Option<&'a ResNet>,
    pub seed: u64,
    pub device: &'a Device,
}
