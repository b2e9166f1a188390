//! Flags that say what a viewer searches for.

use std::path::PathBuf;

use anyhow::Result;
use gazeprint::engine::SearchTarget;
use gazeprint::native::{Folder, read_picture};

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
    pub fn get(&self) -> Result<SearchTarget> {
        Ok(match &self.target_image {
            Some(file) => SearchTarget::Picture(read_picture(file)?),
            None => self.target.clone().map_or(SearchTarget::Nothing, SearchTarget::Text),
        })
    }

    pub fn file_name(&self) -> Option<String> {
        Some(self.target_image.as_ref()?.file_name()?.to_string_lossy().into_owned())
    }
}

#[derive(clap::Args)]
pub struct TargetFolder {
    /// The folder of the pictures that the scanpaths' `target_image` names [default: targets/ beside --images]
    #[arg(long, value_name = "DIR")]
    targets: Option<PathBuf>,
}

impl TargetFolder {
    pub fn beside(&self, images: &Folder) -> Folder {
        self.targets.as_ref().map_or_else(|| images.targets(), Folder::new)
    }
}
