//! The `[isp_senet]` section: the paper's method and its baselines.

use anyhow::{Context, Result, ensure};
use gazeprint_model::predictor::{ChenLstmConfig, GazeformerConfig};
use gazeprint_model::{Architecture, Sampler};
use serde::{Deserialize, Serialize};

use super::schedule::Schedule;

/// Which predictor, and what stands for a viewer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Gazeformer, and SE-Net's embedding.
    #[default]
    IspSenet,
    /// Gazeformer, and a row of a learned table.
    GazeformerIsp,
    ChenLstmIsp,
    SenetChenLstm,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IspRecipe {
    #[serde(default)]
    pub method: Method,
    pub support_sizes: Vec<usize>,
    pub predictor: GazeformerConfig,
    pub supervised: Supervised,
    pub self_critical: SelfCritical,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chen_lstm: Option<ChenLstmRecipe>,
    #[serde(default)]
    pub table: ViewerTable,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChenLstmRecipe {
    pub network: ChenLstmConfig,
    /// Instead of the Gazeformer's.
    pub supervised: Schedule,
    pub self_critical: Schedule,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ViewerTable {
    pub width: usize,
    /// Supervised, then self-critical.
    pub fine_tuning_epochs: [usize; 2],
}

impl Default for ViewerTable {
    fn default() -> Self {
        Self { width: 128, fine_tuning_epochs: [10, 10] }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Supervised {
    pub schedule: Schedule,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SelfCritical {
    pub samples: usize,
    pub decode: Sampler,
    pub supervised_weight: f64,
    /// What each edit of the string-edit distance takes off the reward.
    #[serde(default)]
    pub edit_weight: f64,
    pub schedule: Schedule,
}

impl IspRecipe {
    pub fn has_table(&self) -> bool {
        matches!(self.method, Method::GazeformerIsp | Method::ChenLstmIsp)
    }

    fn is_chen_lstm(&self) -> bool {
        matches!(self.method, Method::ChenLstmIsp | Method::SenetChenLstm)
    }

    fn chen_lstm(&self) -> Option<&ChenLstmRecipe> {
        self.chen_lstm.as_ref().filter(|_| self.is_chen_lstm())
    }

    pub fn architecture(&self) -> Architecture {
        match self.chen_lstm() {
            Some(recipe) => Architecture::ChenLstm(recipe.network.clone()),
            None => Architecture::Gazeformer(self.predictor.clone()),
        }
    }

    /// Supervised, then self-critical.
    pub fn schedules(&self) -> [&Schedule; 2] {
        match self.chen_lstm() {
            Some(recipe) => [&recipe.supervised, &recipe.self_critical],
            None => [&self.supervised.schedule, &self.self_critical.schedule],
        }
    }

    pub fn check(&self) -> Result<()> {
        let SelfCritical { samples, supervised_weight, edit_weight, .. } = &self.self_critical;
        ensure!(
            self.chen_lstm.is_some() || !self.is_chen_lstm(),
            "this method needs an [isp_senet.chen_lstm] section"
        );
        let [supervised, self_critical] = self.schedules();
        supervised.check().context("the supervised schedule")?;
        self_critical.check().context("the self_critical schedule")?;
        ensure!(!self.support_sizes.contains(&0), "support_sizes must all be at least 1");
        ensure!((2..=1024).contains(samples), "self_critical.samples must be from 2 to 1024");
        ensure!(
            [supervised_weight, edit_weight].iter().all(|weight| (0.0..1e6).contains(*weight)),
            "self_critical.supervised_weight and .edit_weight must be 0 or more"
        );
        ensure!((1..=4096).contains(&self.table.width), "table.width must be from 1 to 4096");
        ensure!(
            self.table.fine_tuning_epochs.iter().all(|&epochs| epochs <= 100_000),
            "table.fine_tuning_epochs must be at most 100000"
        );
        Ok(())
    }
}
