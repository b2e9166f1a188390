//! Flags that say what a viewer searches for.

use std::path::{Path, PathBuf};

use anyhow::Result;
use gazeprint_model::{Model, Target};
use gazeprint_train::{Encoder, targets_beside};

#[derive(clap::Args)]
pub struct TargetFlags {
    /// What the viewer searches for, with a model trained on named targets
    #[arg(long, value_name = "TEXT")]
    pub target: Option<String>,
    /// A picture of what the viewer searches for, closely cropped. The model is then `search` unless one is given
    #[arg(long, value_name = "IMAGE", conflicts_with = "target")]
    pub target_image: Option<PathBuf>,
}

impl TargetFlags {
    pub fn get(&self, model: &Model, encoder: &mut Encoder) -> Result<Target> {
        encoder.target(&model.config().tasks, self.target.as_deref(), self.target_image.as_deref())
    }

    /// The model to use when nothing names one.
    pub fn usual_model(&self) -> &'static str {
        if self.target_image.is_some() { "search" } else { "default" }
    }
}

#[derive(clap::Args)]
pub struct TargetFolder {
    /// The folder of the pictures that the scanpaths' `target_image` names [default: targets/ beside --images]
    #[arg(long, value_name = "DIR")]
    targets: Option<PathBuf>,
}

impl TargetFolder {
    pub fn beside(&self, images: &Path) -> PathBuf {
        self.targets.clone().unwrap_or_else(|| targets_beside(images))
    }
}
