//! Models from the program or a folder, pretrained networks from a folder or the hub, and features from disk.

use std::path::{Path, PathBuf};
use std::sync::mpsc::sync_channel;
use std::sync::{Mutex, Once, PoisonError};

use anyhow::{Context, Result};
use burn::prelude::Device;
use gazeprint_core::{Problem, Remedy, Screenful};
use gazeprint_files::{Unavailable, read};
use gazeprint_model::{Backbone, BackboneConfig, CONFIG_FILE, Features, ModelFiles, Precision, WEIGHTS_FILE};
use pollster::block_on;

use super::cache::FeatureCache;
use super::notices::warn;
use super::text::TextEncoder;
use crate::engine::{Encoded, Encoder, Engine, Host, ModelSource, TextEmbedding, unreported};

const MAX_CONFIG_BYTES: usize = 16 << 20;
const MAX_WEIGHTS_BYTES: usize = 2 << 30;

/// Which pretrained networks to run, and how.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// Folders or names on the hub that stand in for those that a model or a configuration gives.
    pub backbone: Option<String>,
    pub text_encoder: Option<String>,
    pub precision: Precision,
}

pub struct Native {
    sources: Sources,
    device: Device,
    cache: Mutex<FeatureCache>,
    cache_warning: Once,
    /// Loaded for the first text that needs it, with its source.
    text_encoder: Mutex<Option<(String, TextEncoder)>>,
}

impl Sources {
    /// For a library, whose users have no flags.
    pub fn from_environment() -> Self {
        let [backbone, text_encoder] =
            ["GAZEPRINT_BACKBONE", "GAZEPRINT_TEXT_ENCODER"].map(|name| std::env::var(name).ok());
        Self { backbone, text_encoder, ..Self::default() }
    }

    pub fn engine(&self, device: &Device) -> Result<Engine<Native>> {
        let host = Native {
            sources: self.clone(),
            device: device.clone(),
            cache: FeatureCache::from_environment()?.into(),
            cache_warning: Once::new(),
            text_encoder: Mutex::default(),
        };
        Ok(Engine::new(host, device.clone()))
    }
}

impl Host for Native {
    type Backbone = Backbone;

    fn has_model(&self, name: &str) -> bool {
        Path::new(name).join(CONFIG_FILE).is_file()
    }

    async fn model(&self, source: &ModelSource) -> Result<(ModelFiles, Option<String>)> {
        match source {
            ModelSource::BuiltIn(name) => {
                let [config, weights] = gazeprint_weights::files(name).context("it is not built in")?;
                Ok((ModelFiles { config: config.into(), weights: weights.into() }, None))
            }
            ModelSource::Own(folder) => {
                let folder = Path::new(folder);
                let files = ModelFiles {
                    config: read(&folder.join(CONFIG_FILE), MAX_CONFIG_BYTES)?,
                    weights: read(&folder.join(WEIGHTS_FILE), MAX_WEIGHTS_BYTES)?,
                };
                Ok((files, Some(folder.canonicalize()?.to_string_lossy().into_owned())))
            }
        }
    }

    async fn backbone(&self, config: &BackboneConfig) -> Result<(Backbone, String)> {
        let files = gazeprint_files::pretrained(self.sources.backbone.as_ref().unwrap_or(&config.name));
        let files = files.map_err(|error| if_unavailable(error, Remedy::Backbone))?;
        let backbone =
            Backbone::load(config, &files.config, files.weights, self.sources.precision, &self.device).await;
        Ok((backbone.context("cannot load the backbone")?, files.sha256))
    }

    fn embed_text(&self, encoder: &str, text: &str) -> Result<TextEmbedding> {
        let source = self.sources.text_encoder.as_deref().unwrap_or(encoder);
        let mut kept = self.text_encoder.lock().unwrap_or_else(PoisonError::into_inner);
        let encoder = match kept.take().filter(|(loaded, _)| loaded == source) {
            Some((_, encoder)) => encoder,
            None => TextEncoder::load(source, &self.device)
                .map_err(|error| if_unavailable(error, Remedy::TextEncoder))?,
        };
        kept.insert((source.into(), encoder)).1.embed(text)
    }

    fn cached(&self, key: &str) -> Option<Features> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner).get(key)
    }

    fn cache(&self, key: &str, features: &Features) {
        if let Err(error) = self.cache.lock().unwrap_or_else(PoisonError::into_inner).put(key, features) {
            self.cache_warning.call_once(|| warn(format!("features are not being cached: {error:#}")));
        }
    }
}

fn if_unavailable(error: anyhow::Error, remedy: Remedy) -> anyhow::Error {
    if error.is::<Unavailable>() { Problem::of(&error).or(Remedy::Network).or(remedy).into() } else { error }
}

impl Encoder<Native> {
    pub fn encode_file(&self, path: &Path) -> Result<Encoded> {
        block_on(self.encode(&path.to_owned(), None, unreported))
    }

    pub fn encode_page(&self, path: &Path, screenful: Option<Screenful>) -> Result<Vec<Encoded>> {
        block_on(self.encode_screenfuls(&path.to_owned(), screenful, unreported))
    }
}

/// Gives `take` each of `paths`, encoded. A thread keeps one picture ahead, so that no core idles while a
/// file is read, decoded or cached.
pub fn encode_ahead<T>(
    encoder: &Encoder<Native>,
    paths: &[PathBuf],
    screenful: Option<Screenful>,
    take: impl FnOnce(&mut dyn ExactSizeIterator<Item = Result<Vec<Encoded>>>) -> T,
) -> T {
    std::thread::scope(|scope| {
        let (sender, encoded) = sync_channel(0);
        scope.spawn(move || {
            paths.iter().all(|path| sender.send(encoder.encode_page(path, screenful)).is_ok())
        });
        take(&mut paths.iter().map(|_| encoded.recv()?))
    })
}
