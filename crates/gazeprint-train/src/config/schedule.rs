use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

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
    /// The longest that any one tensor's gradient may be.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clip: Option<f32>,
}

impl Schedule {
    pub(super) fn check(&self) -> Result<()> {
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
        ensure!(self.clip.is_none_or(|clip| clip > 0.0), "clip must be above 0");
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
