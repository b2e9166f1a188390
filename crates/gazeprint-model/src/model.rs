//! A trained SE-Net and predictor, with their configuration.

use anyhow::{Context, Result, anyhow, ensure};
use burn::prelude::*;
use burn::store::{ModuleSnapshot, SafetensorsStore};
use gazeprint_core::Fixation;
use gazeprint_formats::{ModelIdentity, Profile, sha256};

use crate::predictor::Predictor;
use crate::senet::{Example, SeNet, SeNetInput};
use crate::tensors::load_weights;
use crate::{Features, Forecast, ModelConfig, read_back, tensor};

pub const CONFIG_FILE: &str = "model.json";
pub const WEIGHTS_FILE: &str = "weights.safetensors";
/// The subject of a prediction made without a profile.
pub const AVERAGE_VIEWER: &str = "average";

/// Bounds the memory of one pass, which grows with its viewers.
const VIEWERS_PER_PASS: usize = 16;

#[derive(Module, Debug)]
struct Networks {
    senet: SeNet,
    predictor: Predictor,
}

/// The contents of a model's folder.
pub struct ModelFiles {
    pub config: Vec<u8>,
    pub weights: Vec<u8>,
}

impl ModelFiles {
    pub fn new(config: ModelConfig, senet: SeNet, predictor: Predictor) -> Result<Self> {
        // Metadata is written in no fixed order, and equal weights must give equal bytes.
        let mut store = SafetensorsStore::from_bytes(None).clear_metadata();
        let weights = Networks { senet, predictor }
            .save_into(&mut store)
            .and_then(|()| store.get_bytes())
            .map_err(|error| anyhow!("cannot store the weights: {error}"))?;
        Ok(Self { config: config.write(sha256(&weights))?.into_bytes(), weights })
    }
}

pub struct Model {
    config: ModelConfig,
    weights_sha256: String,
    networks: Networks,
    device: Device,
}

impl Model {
    /// Loads strictly: every tensor must be there, whole, and used.
    pub fn load(files: ModelFiles, device: &Device) -> Result<Self> {
        let (config, weights_sha256) = ModelConfig::read(&files.config).context(CONFIG_FILE)?;
        ensure!(
            sha256(&files.weights) == weights_sha256,
            "{WEIGHTS_FILE} is cut short, damaged or not the one that {CONFIG_FILE} names; copy the model again"
        );
        let (channels, tasks) = (config.channels, config.tasks.width());
        let mut networks = Networks {
            senet: config.senet.init(channels, tasks, config.seen_viewers.len(), device),
            predictor: config.predictor.init(channels, tasks, config.senet.width, device),
        };
        let unused = load_weights(&mut networks, SafetensorsStore::from_bytes(Some(files.weights)))?;
        ensure!(unused.is_empty(), "the weights hold {}, which {CONFIG_FILE} has no place for", unused[0]);
        Ok(Self { config, weights_sha256, networks, device: device.clone() })
    }

    pub fn config(&self) -> &ModelConfig {
        &self.config
    }

    pub fn identity(&self) -> ModelIdentity {
        ModelIdentity {
            name: self.config.name.clone(),
            weights_sha256: self.weights_sha256.clone(),
            folder: None,
        }
    }

    /// A profile's embedding, or the average viewer's.
    pub fn viewer<'a>(&'a self, profile: Option<&'a Profile>) -> Result<&'a [f32]> {
        let Some(profile) = profile else { return Ok(&self.config.average_viewer) };
        ensure!(
            profile.model.weights_sha256 == self.weights_sha256,
            "the profile was made with other weights ({} {:.8}) than this model's ({} {:.8}); calibrate again with this model",
            profile.model.name,
            profile.model.weights_sha256,
            self.config.name,
            self.weights_sha256
        );
        ensure!(
            profile.embedding.len() == self.config.senet.width,
            "the profile's embedding is damaged; calibrate again"
        );
        Ok(&profile.embedding)
    }

    /// SE-Net's embedding of one scanpath.
    pub async fn embed(
        &self,
        features: &Features,
        fixations: &[Fixation],
        task: Option<&str>,
    ) -> Result<Vec<f32>> {
        ensure!(
            fixations.iter().any(|fixation| features.picture.contains(fixation)),
            "no fixation lies on the {} picture; X and Y must be in its pixels, from the top left",
            features.picture
        );
        let example = Example { features, fixations, task: &self.config.tasks.vector(task)? };
        let input =
            SeNetInput::new(&[example], &self.config.senet, &self.config.duration_edges_ms, &self.device);
        read_back(self.networks.senet.forward(input).embedding).await
    }

    /// Every network's raw output on one free-viewing scanpath, for comparing devices: the
    /// features, the embedding, and the forecast for that embedding.
    pub async fn trace(&self, features: &Features, fixations: &[Fixation]) -> Result<[Vec<f32>; 3]> {
        let embedding = self.embed(features, fixations, None).await?;
        let forecast =
            self.forecast(features, None, &[&embedding]).await?.iter().flat_map(Forecast::values).collect();
        Ok([features.values.clone(), embedding, forecast])
    }

    /// One forecast for each viewer's embedding.
    pub async fn forecast(
        &self,
        features: &Features,
        task: Option<&str>,
        viewers: &[&[f32]],
    ) -> Result<Vec<Forecast>> {
        let task = self.config.tasks.vector(task)?;
        let mut forecasts = Vec::with_capacity(viewers.len());
        for viewers in viewers.chunks(VIEWERS_PER_PASS) {
            let viewers = tensor(viewers.concat(), [viewers.len(), self.config.senet.width], &self.device);
            forecasts.extend(
                Forecast::read(self.networks.predictor.forward(features, &task, viewers), features).await?,
            );
        }
        Ok(forecasts)
    }
}
