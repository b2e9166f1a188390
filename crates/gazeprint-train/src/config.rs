//! A training run's TOML file. `docs/training.md` explains each key.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use gazeprint_core::Subject;
use gazeprint_model::predictor::PredictorConfig;
use gazeprint_model::senet::SeNetConfig;
use gazeprint_model::{BackboneConfig, Decode};
use serde::{Deserialize, Serialize};

const PRESETS: [(&str, &str); 2] = [
    ("small", include_str!("../../../configs/small.toml")),
    ("paper", include_str!("../../../configs/paper.toml")),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrainConfig {
    pub seed: u64,
    pub(crate) unseen_viewers: Vec<Vec<Subject>>,
    pub(crate) support_sizes: Vec<usize>,
    pub backbone: BackboneConfig,
    pub(crate) senet: SeNetConfig,
    pub(crate) predictor: PredictorConfig,
    pub(crate) triplet: Triplet,
    pub(crate) supervised: Supervised,
    pub(crate) self_critical: SelfCritical,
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
    pub decode: Decode,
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
                .context("the configuration must be small, paper or a TOML file")?,
        };
        Self::parse(&gazeprint_formats::text(&bytes)).with_context(|| source.display().to_string())
    }

    fn parse(text: &str) -> Result<Self> {
        let config: Self = toml::from_str(text)?;
        config.backbone.check()?;
        config.senet.check()?;
        config.predictor.check()?;
        config.triplet.schedule.check().context("triplet.schedule")?;
        config.supervised.schedule.check().context("supervised.schedule")?;
        config.self_critical.schedule.check().context("self_critical.schedule")?;
        ensure!(!config.support_sizes.contains(&0), "support_sizes must all be at least 1");
        ensure!(
            (2..=1024).contains(&config.self_critical.samples),
            "self_critical.samples must be from 2 to 1024"
        );
        ensure!((0.0..1e6).contains(&config.triplet.margin), "triplet.margin must be 0 or more");
        ensure!(
            (0.0..1e6).contains(&config.self_critical.supervised_weight),
            "self_critical.supervised_weight must be 0 or more"
        );
        Ok(config)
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
        let TrainConfig { senet, predictor, .. } = TrainConfig::load(Path::new("paper")).unwrap();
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
        let schedule = TrainConfig::load(Path::new("paper")).unwrap().supervised.schedule;
        assert_eq!([0.5, 1.0, 13.0, 25.0].map(|epochs| schedule.rate_at(epochs)), [5e-5, 1e-4, 5e-5, 0.0]);
    }
}
