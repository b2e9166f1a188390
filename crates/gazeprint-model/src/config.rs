//! A trained model's `model.json`.

use anyhow::{Result, ensure};
use gazeprint_core::metrics::Rules;
use gazeprint_core::{Problem, Recording, Remedy, Subject, Viewing};
use serde::{Deserialize, Serialize};

use crate::backbone::BackboneConfig;
use crate::history::{HistoryConfig, tilt};
use crate::predictor::{ChenLstmConfig, GazeformerConfig};
use crate::senet::{DurationBins, SeNetConfig};
use crate::task::{Inputs, Tasks};

const FORMAT: &str = "gazeprint-model";
/// Version 2 added ResNets, ChenLSTM, viewer tables, and targets as text or pictures.
const VERSION: u32 = 2;
const SIMULATED_WEBCAMS: usize = 1600;
/// Fewer cannot show what a tracker's bias does.
const FEWEST_SIMULATED_PEOPLE: usize = 48;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "architecture", content = "predictor", rename_all = "kebab-case")]
pub enum Architecture {
    #[serde(alias = "isp-senet")]
    Gazeformer(GazeformerConfig),
    ChenLstm(ChenLstmConfig),
    History(HistoryConfig),
}

impl Architecture {
    /// Also checks that the other parts give it what it needs.
    pub fn check(&self, senet: Option<&SeNetConfig>, backbone: &BackboneConfig) -> Result<()> {
        match self {
            Self::Gazeformer(sizes) => sizes.check()?,
            Self::ChenLstm(sizes) => sizes.check()?,
            Self::History(sizes) => {
                ensure!(senet.is_some(), "the history-aware predictor needs an SE-Net");
                ensure!(backbone.contrast || !sizes.contrast, "network.contrast needs backbone.contrast");
                sizes.check()?
            }
        }
        ensure!(
            backbone.pixels.is_some() || !self.has_own_resnet(senet),
            "a pixel decoder or an own ResNet needs backbone.pixels"
        );
        Ok(())
    }

    /// Whether it or `senet` has one.
    pub fn has_own_resnet(&self, senet: Option<&SeNetConfig>) -> bool {
        matches!(self, Self::ChenLstm(ChenLstmConfig { own_resnet: true, .. }))
            || senet.is_some_and(|senet| senet.pixel_decoder.is_some())
    }
}

/// A data folder that a model was trained on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainedOn {
    pub name: String,
    /// The SHA-256 of its training pictures' names, which identifies a renamed copy.
    pub pictures_sha256: String,
    pub seen_viewers: Vec<Subject>,
    #[serde(flatten)]
    pub recording: Recording,
    #[serde(default)]
    pub protocol: Rules,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelConfig {
    pub name: String,
    pub backbone: BackboneConfig,
    pub backbone_fingerprint: String,
    /// The width of the backbone's features.
    pub channels: usize,
    /// `None` where the seen viewers are rows of a learned table.
    pub senet: Option<SeNetConfig>,
    #[serde(flatten)]
    pub architecture: Architecture,
    pub tasks: Tasks,
    pub duration_edges_ms: DurationBins,
    /// In the order of the classifier's outputs.
    pub seen_viewers: Vec<Subject>,
    pub data: Vec<TrainedOn>,
    /// Each seen viewer's embedding, or their row of the table. Version 1 has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seen_embeddings: Vec<Vec<f32>>,
    /// The mean of the seen viewers' embeddings.
    pub average_viewer: Vec<f32>,
    /// How many recordings are simulated to read a webcam's. `None` is the usual number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub simulated_webcams: Option<usize>,
    /// How the model was made. Only the fine-tuning of baselines reads it.
    pub training: serde_json::Value,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: String,
    version: u32,
    weights_sha256: String,
    /// Only the history-aware predictor has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tilt_layout: Option<String>,
    #[serde(flatten)]
    config: ModelConfig,
}

impl ModelConfig {
    /// The configuration, and the SHA-256 of the weights that go with it.
    pub fn read(bytes: &[u8]) -> Result<(Self, String)> {
        let Stored { weights_sha256, tilt_layout, config, .. } =
            gazeprint_core::read_versioned(&gazeprint_core::text(bytes), FORMAT, VERSION)?;
        if config.has_history() {
            tilt::check_layout(tilt_layout.as_deref())?;
        }
        config.backbone.check()?;
        config.senet.iter().try_for_each(SeNetConfig::check)?;
        config.architecture.check(config.senet.as_ref(), &config.backbone)?;
        ensure!((1..=1 << 16).contains(&config.channels), "channels must be from 1 to 65536");
        config.tasks.check(config.channels)?;
        config.simulated_webcams.into_iter().try_for_each(Self::check_simulated_webcams)?;
        let width =
            config.senet.as_ref().map_or(config.embedding_width().clamp(1, 4096), |senet| senet.width);
        ensure!(
            config.seen_embeddings.iter().chain([&config.average_viewer]).all(|viewer| viewer.len() == width),
            "average_viewer and seen_embeddings must be as wide as senet.width"
        );
        ensure!(
            config.senet.is_some() || !config.seen_embeddings.is_empty(),
            "it has neither senet nor seen_embeddings"
        );
        Ok((config, weights_sha256))
    }

    pub(crate) fn write(self, weights_sha256: String) -> Result<String> {
        let tilt_layout = self.has_history().then(tilt::layout);
        let stored =
            Stored { format: FORMAT.into(), version: VERSION, weights_sha256, tilt_layout, config: self };
        Ok(serde_json::to_string_pretty(&stored)? + "\n")
    }

    /// Whether the viewing time, the eye's start and earlier fixations reach the predictor.
    pub fn has_history(&self) -> bool {
        matches!(self.architecture, Architecture::History(_))
    }

    /// A search ends when its target is found, so there the viewing time only cuts a prediction short.
    pub fn reads_time(&self) -> bool {
        self.has_history() && !self.tasks.is_search()
    }

    pub fn check_simulated_webcams(count: usize) -> Result<()> {
        ensure!((1..=100_000).contains(&count), "simulated_webcams must be from 1 to 100000");
        Ok(())
    }

    /// How many people to simulate, to read a webcam's recording of `seconds` in all.
    pub fn simulated_people(&self, seconds: f64) -> usize {
        let pictures = (seconds / Viewing::default().seconds).round().max(1.0) as usize;
        (self.simulated_webcams.unwrap_or(SIMULATED_WEBCAMS) / pictures).max(FEWEST_SIMULATED_PEOPLE)
    }

    pub fn inputs(&self) -> Inputs {
        self.tasks.inputs(self.channels)
    }

    pub fn embedding_width(&self) -> usize {
        self.average_viewer.len()
    }

    pub fn check_backbone(&self, fingerprint: &str, channels: usize) -> Result<()> {
        let cause = format!(
            "{} was trained on {}, and this backbone has other weights",
            self.name, self.backbone.name
        );
        ensure!(
            fingerprint == self.backbone_fingerprint && channels == self.channels,
            Problem::new(cause, [Remedy::Backbone])
        );
        Ok(())
    }
}
