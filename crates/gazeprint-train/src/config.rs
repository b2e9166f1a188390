//! A training run's TOML file. `docs/training.md` explains each key.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::Subject;
use gazeprint_model::history::HistoryConfig;
use gazeprint_model::predictor::PredictorConfig;
use gazeprint_model::senet::SeNetConfig;
use gazeprint_model::{BackboneConfig, Manner};
use serde::{Deserialize, Serialize};

const PRESETS: [(&str, &str); 3] = [
    ("small", include_str!("../configs/small.toml")),
    ("paper", include_str!("../configs/paper.toml")),
    ("default", include_str!("../configs/default.toml")),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrainConfig {
    pub seed: u64,
    /// By the data folder's name.
    #[serde(default)]
    pub(crate) data: BTreeMap<String, DataSettings>,
    pub backbone: BackboneConfig,
    pub(crate) senet: SeNetConfig,
    pub(crate) triplet: Triplet,
    /// A configuration has one of these two.
    #[serde(skip_serializing_if = "Option::is_none")]
    isp_senet: Option<IspRecipe>,
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<HistoryRecipe>,
}

pub enum Recipe<'a> {
    IspSenet(&'a IspRecipe),
    History(&'a HistoryRecipe),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataSettings {
    pub unseen_viewers: Vec<Subject>,
    pub seconds: Option<f64>,
    pub starting_fixation: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IspRecipe {
    pub support_sizes: Vec<usize>,
    pub predictor: PredictorConfig,
    pub supervised: Supervised,
    pub self_critical: SelfCritical,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HistoryRecipe {
    pub network: HistoryConfig,
    pub schedule: Schedule,
    pub prior: PriorSettings,
    pub simulated_webcams: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PriorSettings {
    pub scanpaths: usize,
    pub shrinkage: f64,
    pub spread: f64,
    pub tempo_variance: f64,
    pub ridge: f64,
    pub half_shots: f64,
    pub trust: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Triplet {
    pub margin: f64,
    pub schedule: Schedule,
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
    pub decode: Manner,
    pub supervised_weight: f64,
    pub schedule: Schedule,
}

/// AdamW's settings, and its rate over one stage.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    pub epochs: usize,
    pub batch: usize,
    pub rate: f64,
    pub warmup_epochs: f64,
    /// Whether the rate falls linearly to zero after the warm-up.
    pub decay: bool,
    pub weight_decay: f64,
    pub betas: [f64; 2],
    pub epsilon: f64,
}

impl TrainConfig {
    /// A preset's name, or the path of a TOML file.
    pub fn load(source: &Path) -> Result<Self> {
        let bytes = match PRESETS.iter().find(|(name, _)| source == Path::new(name)) {
            Some((_, text)) => text.as_bytes().to_vec(),
            None => gazeprint_files::read(source, 1 << 20)
                .context("the configuration must be default, small, paper or a TOML file")?,
        };
        Self::parse(&gazeprint_formats::text(&bytes)).with_context(|| source.display().to_string())
    }

    fn parse(text: &str) -> Result<Self> {
        let config: Self = toml::from_str(text)?;
        config.backbone.check()?;
        config.senet.check()?;
        config.triplet.schedule.check().context("triplet.schedule")?;
        ensure!((0.0..1e6).contains(&config.triplet.margin), "triplet.margin must be 0 or more");
        for (name, DataSettings { seconds, .. }) in &config.data {
            ensure!(
                seconds.is_none_or(|seconds| seconds > 0.0 && seconds <= 600.0),
                "data.{name}.seconds must be above 0 and at most 600"
            );
        }
        match config.recipe()? {
            Recipe::IspSenet(recipe) => recipe.check().context("isp_senet")?,
            Recipe::History(recipe) => recipe.check().context("history")?,
        }
        Ok(config)
    }

    pub(crate) fn recipe(&self) -> Result<Recipe<'_>> {
        match (&self.isp_senet, &self.history) {
            (Some(recipe), None) => Ok(Recipe::IspSenet(recipe)),
            (None, Some(recipe)) => Ok(Recipe::History(recipe)),
            _ => bail!("it needs one predictor: either an [isp_senet] or a [history] section"),
        }
    }

    /// The section of a data folder's name. A lone section is for a lone folder, whatever its name.
    pub(crate) fn settings_for(&self, name: &str, folders: usize) -> Option<&DataSettings> {
        let is_lone = folders == 1 && self.data.len() == 1;
        self.data
            .iter()
            .find(|(key, _)| is_lone || key.eq_ignore_ascii_case(name))
            .map(|(_, settings)| settings)
    }
}

impl IspRecipe {
    fn check(&self) -> Result<()> {
        let SelfCritical { samples, supervised_weight, schedule, .. } = &self.self_critical;
        self.predictor.check()?;
        self.supervised.schedule.check().context("supervised.schedule")?;
        schedule.check().context("self_critical.schedule")?;
        ensure!(!self.support_sizes.contains(&0), "support_sizes must all be at least 1");
        ensure!((2..=1024).contains(samples), "self_critical.samples must be from 2 to 1024");
        ensure!((0.0..1e6).contains(supervised_weight), "self_critical.supervised_weight must be 0 or more");
        Ok(())
    }
}

impl HistoryRecipe {
    fn check(&self) -> Result<()> {
        let PriorSettings { scanpaths, shrinkage, spread, tempo_variance, ridge, half_shots, trust } =
            self.prior;
        self.network.check()?;
        self.schedule.check().context("schedule")?;
        ensure!(
            (1..=100_000).contains(&self.simulated_webcams),
            "simulated_webcams must be from 1 to 100000"
        );
        ensure!(scanpaths > 0, "prior.scanpaths must be at least 1");
        ensure!(
            [shrinkage, tempo_variance, trust].iter().all(|share| (0.0..=1.0).contains(share)),
            "prior.shrinkage, prior.tempo_variance and prior.trust must be from 0 to 1"
        );
        ensure!(
            [spread, ridge, half_shots].iter().all(|value| (1e-3..=1e3).contains(value)),
            "prior.spread, prior.ridge and prior.half_shots must be from 0.001 to 1000"
        );
        Ok(())
    }
}

impl Schedule {
    fn check(&self) -> Result<()> {
        let fraction = |value: &f64| (0.0..1.0).contains(value);
        ensure!(self.epochs <= 100_000, "epochs must be at most 100000");
        ensure!((1..=4096).contains(&self.batch), "batch must be from 1 to 4096");
        ensure!(
            [self.rate, self.epsilon].iter().all(|value| fraction(value) && *value > 0.0),
            "rate and epsilon must be between 0 and 1"
        );
        ensure!(
            self.betas.iter().chain([&self.weight_decay]).all(fraction),
            "betas and weight_decay must be at least 0 and below 1"
        );
        ensure!(self.warmup_epochs >= 0.0, "warmup_epochs must be 0 or more");
        Ok(())
    }

    /// The rate after `epochs_done`, which may be fractional.
    pub fn rate_at(&self, epochs_done: f64) -> f64 {
        let share = if epochs_done < self.warmup_epochs {
            epochs_done / self.warmup_epochs
        } else if self.decay {
            (self.epochs as f64 - epochs_done) / (self.epochs as f64 - self.warmup_epochs)
        } else {
            1.0
        };
        self.rate * share
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_paper_preset_has_the_published_sizes() {
        let TrainConfig { senet, isp_senet, .. } = TrainConfig::load(Path::new("paper")).unwrap();
        let predictor = isp_senet.unwrap().predictor;
        assert_eq!([senet.width, senet.heads, senet.scanpath_layers, senet.duration_bins], [384, 4, 3, 10]);
        assert_eq!(
            [
                predictor.width,
                predictor.heads,
                predictor.encoder_layers,
                predictor.decoder_layers,
                predictor.maps
            ],
            [512, 8, 6, 6, 4]
        );
    }

    #[test]
    fn unknown_keys_and_impossible_values_are_named() {
        for (from, to, named) in [
            ("margin", "margni", "margni"),
            ("heads = 4", "heads = 0", "senet.heads"),
            ("batch = 16", "batch = 0", "batch"),
        ] {
            let error = TrainConfig::parse(&PRESETS[0].1.replace(from, to)).unwrap_err();
            assert!(format!("{error:#}").contains(named), "{error:#}");
        }
    }

    #[test]
    fn the_rate_warms_up_and_then_falls_to_zero() {
        let schedule = TrainConfig::load(Path::new("paper")).unwrap().isp_senet.unwrap().supervised.schedule;
        assert_eq!([0.5, 1.0, 13.0, 25.0].map(|epochs| schedule.rate_at(epochs)), [5e-5, 1e-4, 5e-5, 0.0]);
    }
}
