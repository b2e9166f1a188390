//! A model with its backbone.

use std::sync::Arc;

use anyhow::Result;
use gazeprint_core::{ModelIdentity, Scanpath};
use gazeprint_model::{Model, Target};

use super::encoder::{Encoder, SearchTarget};
use super::host::{Host, Pictures};

pub struct Pipeline<H: Host> {
    pub model: Arc<Model>,
    /// As a profile names it.
    pub identity: ModelIdentity,
    pub encoder: Arc<Encoder<H>>,
}

impl<H: Host> Pipeline<H> {
    pub async fn target(&self, target: &SearchTarget) -> Result<Target> {
        self.encoder.target(&self.model.config().tasks, target).await
    }

    pub async fn target_of(&self, scanpath: &Scanpath, targets: &impl Pictures) -> Result<Target> {
        self.encoder.target_of(&self.model.config().tasks, scanpath, targets).await
    }
}
