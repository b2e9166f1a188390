//! A trained SE-Net and predictor, with their configuration.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use burn::prelude::*;
use burn::store::{FloatCastAdapter, ModuleSnapshot, SafetensorsStore};
use burn::tensor::DType;
use gazeprint_core::{Fixation, ModelIdentity, Problem, Profile, Remedy, sha256};
use gazeprint_dinov2::Projection;

use crate::config::{Architecture, ModelConfig};
use crate::embedding::mean_embedding;
use crate::history::{Estimator, Network, Prior, Replay, StoredPrior, TILT_WEIGHTS};
use crate::predictor::{ChenLstm, Gazeformer, Predictor};
use crate::random::random_for;
use crate::senet::SeNet;
use crate::tensors::load_weights;

pub const CONFIG_FILE: &str = "model.json";
pub const WEIGHTS_FILE: &str = "weights.safetensors";
/// The subject of a prediction made without a profile.
pub const AVERAGE_VIEWER: &str = "average";

/// Released models have a fit to three grades of webcam. Calibration now makes its own for each recording.
pub(crate) const UNREAD_TENSORS: &str = "prior.webcams.";

/// The parameters that make a prediction one person's.
#[derive(Clone, Debug, PartialEq)]
pub struct Viewer {
    /// What the paper's predictors are conditioned on.
    pub embedding: Vec<f32>,
    /// What the history-aware predictor is conditioned on. It is empty for the others.
    pub tilt: Vec<f32>,
}

/// What inferring a viewer needs of one real scanpath.
pub struct Observation {
    pub embedding: Vec<f32>,
    /// The fixations that lie on the picture.
    pub fixations: Vec<Fixation>,
    /// `None` under the paper's predictors.
    pub replay: Option<Replay>,
}

pub enum Trained {
    Paper(Box<Predictor>),
    History(Box<Network>, Box<StoredPrior>),
}

/// The layout of the weights' file.
#[derive(Module, Debug, Default)]
struct Networks {
    senet: Option<SeNet>,
    predictor: Option<Gazeformer>,
    chen_lstm: Option<ChenLstm>,
    history: Option<Network>,
    prior: Option<StoredPrior>,
}

/// The contents of a model's folder.
pub struct ModelFiles {
    pub config: Vec<u8>,
    pub weights: Vec<u8>,
}

impl ModelFiles {
    pub fn new(config: ModelConfig, senet: Option<SeNet>, predictor: Trained) -> Result<Self> {
        let mut networks = Networks { senet, ..Networks::default() };
        match predictor {
            Trained::Paper(predictor) => match *predictor {
                Predictor::Gazeformer(network) => networks.predictor = Some(network),
                Predictor::ChenLstm(network) => networks.chen_lstm = Some(network),
            },
            Trained::History(network, prior) => {
                networks.history = Some(*network);
                networks.prior = Some(*prior);
            }
        }
        // Metadata is written in no fixed order, and equal weights must give equal bytes.
        let mut store = SafetensorsStore::from_bytes(None).clear_metadata();
        let weights = networks
            .save_into(&mut store)
            .and_then(|()| store.get_bytes())
            .map_err(|error| anyhow!("cannot store the weights: {error}"))?;
        Ok(Self { config: config.write(sha256(&weights))?.into_bytes(), weights })
    }
}

pub struct Model {
    config: ModelConfig,
    weights_sha256: String,
    projection: Option<Arc<Projection>>,
    pub(crate) senet: Option<SeNet>,
    pub(crate) predictor: Trained,
    pub(crate) device: Device,
}

impl Model {
    /// Loads strictly: every tensor must be there, whole, and used.
    pub fn load(files: ModelFiles, device: &Device) -> Result<Self> {
        let (config, weights_sha256) = ModelConfig::read(&files.config).context(CONFIG_FILE)?;
        ensure!(
            sha256(&files.weights) == weights_sha256,
            unusable(format!("{WEIGHTS_FILE} is cut short, damaged or not the one that {CONFIG_FILE} names"))
        );
        let inputs = config.inputs();
        let width = config.embedding_width();
        let senet = config.senet.as_ref().map(|senet| senet.init(inputs, config.seen_viewers.len(), device));
        let mut networks = Networks { senet, ..Networks::default() };
        match &config.architecture {
            Architecture::Gazeformer(sizes) => networks.predictor = Some(sizes.init(inputs, width, device)),
            Architecture::ChenLstm(sizes) => networks.chen_lstm = Some(sizes.init(inputs, width, device)),
            Architecture::History(sizes) => {
                networks.history = Some(sizes.init(inputs, &Device::flex()));
                networks.prior = Some(StoredPrior::empty(width));
            }
        }
        let is_projectable = config.backbone.rounded
            && config.reads_time()
            && config.senet.as_ref().is_some_and(|senet| senet.pixel_decoder.is_none());
        let projection =
            is_projectable.then(|| Projection::new(&files.weights, weights_sha256.clone(), config.channels));
        let store = SafetensorsStore::from_bytes(Some(files.weights))
            .with_from_adapter(FloatCastAdapter::to(DType::F32));
        let mut unused = load_weights(&mut networks, store)?;
        unused.retain(|name| !name.starts_with(UNREAD_TENSORS));
        ensure!(unused.is_empty(), "the weights hold {}, which {CONFIG_FILE} has no place for", unused[0]);
        let Networks { senet, predictor, chen_lstm, history, prior } = networks;
        let history =
            history.zip(prior).map(|(network, prior)| Trained::History(network.into(), prior.into()));
        let predictor = predictor.map(Predictor::Gazeformer).or(chen_lstm.map(Predictor::ChenLstm));
        let predictor = predictor.map(|predictor| Trained::Paper(predictor.into())).or(history);
        let predictor = predictor.context("the model has no predictor")?;
        let projection = projection.transpose()?.map(Arc::new);
        Ok(Self { config, weights_sha256, projection, senet, predictor, device: device.clone() })
    }

    pub fn config(&self) -> &ModelConfig {
        &self.config
    }

    /// Of a history-aware model of free viewing that was trained on rounded weights.
    pub fn projection(&self) -> Option<&Arc<Projection>> {
        self.projection.as_ref()
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// `None` for the history-aware model.
    pub fn paper_predictor(&self) -> Option<&Predictor> {
        match &self.predictor {
            Trained::Paper(predictor) => Some(predictor),
            Trained::History(..) => None,
        }
    }

    /// `None` for the paper's predictors.
    pub fn history_network(&self) -> Option<&Network> {
        match &self.predictor {
            Trained::Paper(_) => None,
            Trained::History(network, _) => Some(network),
        }
    }

    pub fn senet(&self) -> Option<&SeNet> {
        self.senet.as_ref()
    }

    /// A copy with a fine-tuned predictor. It is for evaluation, and no profile fits it.
    pub fn with_predictor(&self, predictor: Predictor) -> Self {
        Self {
            config: self.config.clone(),
            weights_sha256: String::new(),
            projection: None,
            senet: self.senet.clone(),
            predictor: Trained::Paper(predictor.into()),
            device: self.device.clone(),
        }
    }

    pub fn identity(&self) -> ModelIdentity {
        ModelIdentity {
            name: self.config.name.clone(),
            weights_sha256: self.weights_sha256.clone(),
            folder: None,
        }
    }

    pub fn average_viewer(&self) -> Viewer {
        let tilt = vec![0.0; if self.config.has_history() { TILT_WEIGHTS } else { 0 }];
        Viewer { embedding: self.config.average_viewer.clone(), tilt }
    }

    /// A profile's viewer, or the average one.
    pub fn viewer(&self, profile: Option<&Profile>) -> Result<Viewer> {
        let average = self.average_viewer();
        let Some(profile) = profile else { return Ok(average) };
        if profile.model.weights_sha256 != self.weights_sha256 {
            let cause = format!(
                "the profile was made with other weights ({}) than this model's ({})",
                profile.model,
                self.identity()
            );
            bail!(Problem::new(cause, [Remedy::Model, Remedy::Rebuild]));
        }
        let Profile { embedding, tilt, .. } = profile;
        ensure!(
            embedding.len() == average.embedding.len() && tilt.len() == average.tilt.len(),
            Problem::new("the profile's embedding or tilt is damaged", [Remedy::Rebuild])
        );
        Ok(Viewer { embedding: embedding.clone(), tilt: tilt.clone() })
    }

    /// The viewer who made these scanpaths. With none, it is the average viewer.
    pub fn infer(&self, support: &[&Observation], estimator: Estimator) -> Result<Viewer> {
        if support.is_empty() {
            return Ok(self.average_viewer());
        }
        let embedding = mean_embedding(support.iter().map(|observation| &observation.embedding[..]));
        let replays: Vec<_> = support.iter().filter_map(|observation| observation.replay.as_ref()).collect();
        let tilt = match &self.predictor {
            Trained::Paper(_) => Vec::new(),
            Trained::History(_, prior) => prior.read()?.infer(&embedding, &replays, estimator)?,
        };
        Ok(Viewer { embedding, tilt })
    }

    /// `infer` for a viewer in a group whose mean tilt is `mean`. With no scanpaths, it is the group's average viewer.
    pub fn infer_in_group(&self, support: &[&Observation], mean: &[f32]) -> Result<Viewer> {
        let prior = self.prior()?.with_context(|| unusable(format!("{} has no tilt", self.config.name)))?;
        let replays: Vec<_> = support.iter().filter_map(|observation| observation.replay.as_ref()).collect();
        let embedding = match support {
            [] => self.config.average_viewer.clone(),
            _ => mean_embedding(support.iter().map(|observation| &observation.embedding[..])),
        };
        Ok(Viewer { embedding, tilt: prior.infer_in_group(mean, &replays)? })
    }

    /// `count` viewers who differ as those of the model's training did.
    pub fn population(&self, count: usize, seed: u64) -> Result<Vec<Viewer>> {
        let name = &self.config.name;
        let prior = self.prior()?.with_context(|| unusable(format!("{name} has no prior over viewers")))?;
        let tilts = prior.draw(count, &mut random_for(seed, "population", 0))?;
        Ok(tilts.into_iter().map(|tilt| Viewer { tilt, ..self.average_viewer() }).collect())
    }

    /// Over viewers' tilts. `None` for the paper's predictors.
    pub fn prior(&self) -> Result<Option<Prior>> {
        match &self.predictor {
            Trained::Paper(_) => Ok(None),
            Trained::History(_, prior) => prior.read().map(Some),
        }
    }

    /// The prior, if this model can read a webcam's gaze.
    pub fn webcam_prior(&self) -> Result<Prior> {
        self.prior()?.filter(|_| self.config.reads_time()).ok_or_else(|| self.no_webcams().into())
    }

    pub(crate) fn no_webcams(&self) -> Problem {
        unusable(format!("{} cannot allow for a webcam's errors", self.config.name))
    }
}

/// A problem that another model would settle.
pub(crate) fn unusable(cause: String) -> Problem {
    Problem::new(cause, [Remedy::Model])
}
