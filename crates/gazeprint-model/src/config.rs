//! A trained model's `model.json`.

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::{Recording, Subject};
use serde::{Deserialize, Serialize};

use crate::history::HistoryConfig;
use crate::predictor::PredictorConfig;
use crate::senet::{DurationBins, SeNetConfig};
use crate::{Backbone, BackboneConfig, Grid};

const FORMAT: &str = "gazeprint-model";
const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "architecture", content = "predictor", rename_all = "kebab-case")]
pub enum Architecture {
    IspSenet(PredictorConfig),
    History(HistoryConfig),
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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelConfig {
    pub name: String,
    pub backbone: BackboneConfig,
    pub backbone_fingerprint: String,
    /// The width of the backbone's features.
    pub channels: usize,
    pub senet: SeNetConfig,
    #[serde(flatten)]
    pub architecture: Architecture,
    pub tasks: Tasks,
    pub duration_edges_ms: DurationBins,
    /// In the order of the classifier's outputs.
    pub seen_viewers: Vec<Subject>,
    pub data: Vec<TrainedOn>,
    /// The mean of the seen viewers' embeddings.
    pub average_viewer: Vec<f32>,
    /// How the model was made. It is a record for people, and nothing reads it.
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
        let Stored { weights_sha256, config, .. } =
            gazeprint_formats::read_versioned(bytes, FORMAT, VERSION)?;
        config.backbone.check()?;
        config.senet.check()?;
        match &config.architecture {
            Architecture::IspSenet(predictor) => predictor.check()?,
            Architecture::History(network) => network.check()?,
        }
        ensure!((1..=1 << 16).contains(&config.channels), "channels must be from 1 to 65536");
        ensure!(
            config.average_viewer.len() == config.senet.width,
            "average_viewer must be as wide as senet.width"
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

/// The search targets that a model was trained on. There are none in free viewing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tasks(pub Vec<String>);

impl Tasks {
    pub fn width(&self) -> usize {
        self.0.len()
    }

    /// A one-hot vector, which the networks' first layer turns into a learned one.
    pub fn vector(&self, task: Option<&str>) -> Result<Vec<f32>> {
        let index = match (task, self.0.is_empty()) {
            (None, true) => return Ok(Vec::new()),
            (Some(task), true) => {
                bail!("the model was trained on free viewing and cannot take the search target {task:?}")
            }
            (task, false) => self.0.iter().position(|known| Some(known.as_str()) == task),
        };
        let index = index
            .with_context(|| format!("the model needs one of these search targets: {}", self.0.join(", ")))?;
        Ok((0..self.width()).map(|place| f32::from(place == index)).collect())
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
