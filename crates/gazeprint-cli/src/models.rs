//! The flag that chooses a model.

use anyhow::Result;
use clap::Args;
use gazeprint::engine::{ModelChoice, Pipeline, SearchTarget, Wanted};
use gazeprint::native::Native;
use pollster::block_on;

use crate::runtime::Runtime;

#[derive(Args)]
pub struct ModelFlag {
    /// A model's folder or a built-in model's name [default: the profile's, else `search` for pictured targets, else `default`]
    #[arg(long, value_name = "NAME|DIR")]
    model: Option<String>,
}

impl ModelFlag {
    pub fn choice(&self) -> ModelChoice {
        ModelChoice::named(self.model.clone())
    }

    pub fn load(&self, runtime: &Runtime, wanted: Wanted, target: &SearchTarget) -> Result<Pipeline<Native>> {
        let own = wanted.first_profile().map(|profile| &profile.model);
        block_on(runtime.engine()?.pipeline(&self.choice(), own, target.is_pictured()))
    }
}
