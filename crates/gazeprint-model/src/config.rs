//! A trained model's `model.json`.

use anyhow::{Result, ensure};
use gazeprint_core::metrics::Rules;
use gazeprint_core::{Recording, Subject};
use serde::{Deserialize, Serialize};

use crate::history::HistoryConfig;
use crate::predictor::{ChenLstmConfig, GazeformerConfig};
use crate::senet::{DurationBins, SeNetConfig};
use crate::{Backbone, BackboneConfig, Grid, Inputs, Tasks};

const FORMAT: &str = "gazeprint-model";
/// Version 2 added ResNets, ChenLSTM, viewer tables, and targets as text or pictures.
const VERSION: u32 = 2;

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
    /// The SHA-256 of its training pictures' names, by which a renamed copy is known.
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
    /// How the model was made. Only fine-tuning reads it.
    pub training: serde_json::Value,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: String,
    version: u32,
    weights_sha256: String,
    #[serde(flatten)]
    config: ModelConfig,
}

impl ModelConfig {
    /// The configuration, and the SHA-256 of the weights that go with it.
    pub fn read(bytes: &[u8]) -> Result<(Self, String)> {
        let Stored { weights_sha256, config, .. } = gazeprint_core::read_versioned(bytes, FORMAT, VERSION)?;
        config.backbone.check()?;
        config.senet.iter().try_for_each(SeNetConfig::check)?;
        config.architecture.check(config.senet.as_ref(), &config.backbone)?;
        ensure!((1..=1 << 16).contains(&config.channels), "channels must be from 1 to 65536");
        config.tasks.check(config.channels)?;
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
        let stored = Stored { format: FORMAT.into(), version: VERSION, weights_sha256, config: self };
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

    pub fn inputs(&self) -> Inputs {
        self.tasks.inputs(self.channels)
    }

    pub fn embedding_width(&self) -> usize {
        self.average_viewer.len()
    }

    pub fn check_backbone(&self, backbone: &Backbone) -> Result<()> {
        ensure!(
            backbone.fingerprint() == self.backbone_fingerprint && backbone.channels() == self.channels,
            "{} was trained on {}, and this backbone has other weights",
            self.name,
            self.backbone.name
        );
        Ok(())
    }
}

/// Range checks for one named section of a configuration.
pub(crate) struct Checks(pub &'static str);

impl Checks {
    pub fn count(&self, key: &str, value: usize, most: usize) -> Result<()> {
        ensure!((1..=most).contains(&value), "{}.{key} is {value} and must be from 1 to {most}", self.0);
        Ok(())
    }

    /// Position codes take a sine and a cosine for each of two axes.
    pub fn width(&self, width: usize, heads: usize) -> Result<()> {
        self.count("width", width, 4096)?;
        ensure!(
            width.is_multiple_of(4) && width.is_multiple_of(heads),
            "{0}.width must be a multiple of 4 and of {0}.heads",
            self.0
        );
        Ok(())
    }

    pub fn grid(&self, key: &str, grid: Grid) -> Result<()> {
        self.count(key, grid.columns, 64).and(self.count(key, grid.rows, 64))
    }

    pub fn dropout(&self, key: &str, share: f64) -> Result<()> {
        ensure!(
            (0.0..1.0).contains(&share),
            "{}.{key} is {share} and must be at least 0 and below 1",
            self.0
        );
        Ok(())
    }
}
