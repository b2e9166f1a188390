//! Picture files to features, through the disk cache.

use std::path::{Path, PathBuf};
use std::sync::mpsc::sync_channel;

use anyhow::{Context, Result};
use burn::prelude::Device;
use gazeprint_core::{Picture, sha256};
use gazeprint_model::{Backbone, BackboneConfig, Features, Precision};
use pollster::block_on;

use crate::cache::FeatureCache;
use crate::{TextEncoder, read_picture_file};

/// Which pretrained networks to run, and how.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// Folders or names on the hub that stand in for those that a model or a configuration gives.
    pub backbone: Option<String>,
    pub text_encoder: Option<String>,
    pub precision: Precision,
}

pub struct Encoder {
    backbone: Backbone,
    /// Everything but the picture that the features depend on.
    settings: String,
    cache: FeatureCache,
    warned: bool,
    pub(crate) device: Device,
    pub(crate) text_source: Option<String>,
    /// Loaded for the first text that needs it.
    pub(crate) text: Option<TextEncoder>,
}

impl Encoder {
    pub fn new(config: &BackboneConfig, sources: &Sources, device: &Device) -> Result<Self> {
        let files = gazeprint_files::pretrained(sources.backbone.as_ref().unwrap_or(&config.name))?;
        let mut settings = format!(
            "{} {} {:?} {}{} {}",
            sha256(&files.config),
            sha256(&files.weights),
            config.layers,
            config.cells,
            config.grid.map(|grid| format!("{grid:?}")).unwrap_or_default(),
            Backbone::PREPROCESSING_VERSION
        );
        let backbone =
            block_on(Backbone::load(config, &files.config, files.weights, sources.precision, device))
                .with_context(|| format!("cannot load the backbone in {}", files.folder.display()))?;
        if backbone.precision() == Precision::Fast {
            settings += " fixed";
        }
        let (cache, text_source) = (FeatureCache::from_environment()?, sources.text_encoder.clone());
        Ok(Self { backbone, settings, cache, warned: false, device: device.clone(), text_source, text: None })
    }

    pub fn backbone(&self) -> &Backbone {
        &self.backbone
    }

    /// The picture's features, and the SHA-256 of its file.
    pub fn encode(&mut self, path: &Path) -> Result<(Features, String)> {
        let bytes = read_picture_file(path)?;
        let hash = sha256(&bytes);
        let key = sha256(format!("{hash} {}", self.settings).as_bytes());
        let (config, picture) =
            (self.backbone.config(), || Picture::decode(&bytes).with_context(|| path.display().to_string()));
        if let Some(mut features) = self.cache.get(&key) {
            if config.pixels.is_some() {
                features.pixels = config.kept_pixels(&picture()?);
            }
            return Ok((features, hash));
        }
        let features = block_on(self.backbone.encode(&picture()?))?;
        if let Err(error) = self.cache.put(&key, &features)
            && !std::mem::replace(&mut self.warned, true)
        {
            eprintln!("warning: features are not being cached: {error:#}");
        }
        Ok((features, hash))
    }

    /// Gives `take` the same for each of `paths`. A thread keeps one picture ahead, so that no core idles
    /// while a file is read, decoded or cached.
    pub fn encode_all<T>(
        &mut self,
        paths: &[PathBuf],
        take: impl FnOnce(&mut dyn ExactSizeIterator<Item = Result<(Features, String)>>) -> T,
    ) -> T {
        std::thread::scope(|scope| {
            let (sender, encoded) = sync_channel(0);
            scope.spawn(move || paths.iter().all(|path| sender.send(self.encode(path)).is_ok()));
            take(&mut paths.iter().map(|_| encoded.recv()?))
        })
    }
}
