//! Picture files to features, through the disk cache.

use std::path::Path;

use anyhow::{Context, Result};
use burn::prelude::Device;
use gazeprint_formats::{Picture, sha256};
use gazeprint_model::{Backbone, BackboneConfig, Features};
use pollster::block_on;

use crate::cache::FeatureCache;
use crate::read_picture_file;

pub struct PictureEncoder {
    backbone: Backbone,
    /// Everything but the picture that the features depend on.
    settings: String,
    cache: FeatureCache,
    warned: bool,
}

impl PictureEncoder {
    /// `source`, a folder or a name on the hub, stands in for the one that `config` names.
    pub fn new(config: &BackboneConfig, source: Option<&str>, device: &Device) -> Result<Self> {
        let files = gazeprint_files::pretrained(source.unwrap_or(&config.name))?;
        let settings = format!(
            "{} {} {:?} {} {}",
            sha256(&files.config),
            sha256(&files.weights),
            config.layers,
            config.cells,
            Backbone::PREPROCESSING_VERSION
        );
        let backbone = block_on(Backbone::load(config, &files.config, files.weights, device))
            .with_context(|| format!("cannot load the backbone in {}", files.folder.display()))?;
        Ok(Self { backbone, settings, cache: FeatureCache::from_environment()?, warned: false })
    }

    pub fn backbone(&self) -> &Backbone {
        &self.backbone
    }

    /// The picture's features, and the SHA-256 of its file.
    pub fn encode(&mut self, path: &Path) -> Result<(Features, String)> {
        let bytes = read_picture_file(path)?;
        let hash = sha256(&bytes);
        let key = sha256(format!("{hash} {}", self.settings).as_bytes());
        if let Some(features) = self.cache.get(&key) {
            return Ok((features, hash));
        }
        let picture = Picture::decode(&bytes).with_context(|| path.display().to_string())?;
        let features = block_on(self.backbone.encode(&picture))?;
        if let Err(error) = self.cache.put(&key, &features)
            && !std::mem::replace(&mut self.warned, true)
        {
            eprintln!("warning: features are not being cached: {error:#}");
        }
        Ok((features, hash))
    }
}
