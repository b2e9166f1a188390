//! A stage's whole state in one file, so that it is replaced in one step.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::optim::ModuleOptimizer;
use burn::prelude::*;
use burn::store::ModuleRecord;
use burn::tensor::Bytes;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

const FORMAT: &str = "gazeprint-checkpoint";
const VERSION: u32 = 2;

/// The best validation so far.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Best {
    pub epoch: usize,
    pub score: f64,
    pub summary: String,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
    settings: serde_json::Value,
    #[serde(default)]
    losses: Vec<f32>,
    best: Option<Best>,
}

pub struct Checkpoint<N> {
    /// All that the stage's result depends on.
    pub settings: serde_json::Value,
    /// One for each step so far.
    pub losses: Vec<f32>,
    pub network: N,
    pub optimizer: ModuleOptimizer,
    pub best: Option<Best>,
    pub best_network: N,
}

impl<N: Module> Checkpoint<N> {
    /// Also writes the losses beside it, for people.
    pub fn save(&self, path: &Path) -> Result<()> {
        let header = Header {
            format: FORMAT.into(),
            version: VERSION,
            settings: self.settings.clone(),
            losses: self.losses.clone(),
            best: self.best.clone(),
        };
        let parts = [
            ("header", serde_json::to_vec(&header)?),
            ("network", self.network.clone().into_record().into_bytes()?.to_vec()),
            ("best_network", self.best_network.clone().into_record().into_bytes()?.to_vec()),
            ("optimizer", self.optimizer.into_bytes()?.to_vec()),
        ];
        let views = parts
            .iter()
            .map(|(name, bytes)| Ok((name, TensorView::new(Dtype::U8, vec![bytes.len()], bytes)?)));
        let rows = String::from_iter((1..).zip(&self.losses).map(|(step, loss)| format!("{step},{loss}\n")));
        gazeprint_files::write_atomically(
            &path.with_extension("csv"),
            format!("step,loss\n{rows}").as_bytes(),
        )?;
        gazeprint_files::write_atomically(
            path,
            &safetensors::serialize(views.collect::<Result<Vec<_>>>()?, None)?,
        )
    }

    /// Continues from `path` if it is there, and starts as `self` if not.
    pub fn resume(self, path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(self);
        }
        let bytes = gazeprint_files::read(path, usize::MAX >> 1)?;
        self.restore(&bytes).with_context(|| {
            format!(
                "cannot resume from {}; delete it to train that stage anew, or choose another -o",
                path.display()
            )
        })
    }

    fn restore(self, bytes: &[u8]) -> Result<Self> {
        let parts = SafeTensors::deserialize(bytes).context("it is damaged")?;
        let part = |name| anyhow::Ok(Bytes::from_bytes_vec(parts.tensor(name)?.data().to_vec()));
        let Header { settings, losses, best, .. } =
            gazeprint_core::read_versioned(&part("header")?, FORMAT, VERSION)?;
        ensure!(settings == self.settings, "it was made with other settings or data");
        Ok(Self {
            settings,
            losses,
            network: self.network.try_load_record(ModuleRecord::from_bytes(part("network")?)?)?,
            optimizer: self.optimizer.from_bytes(part("optimizer")?)?,
            best,
            best_network: self
                .best_network
                .try_load_record(ModuleRecord::from_bytes(part("best_network")?)?)?,
        })
    }
}
