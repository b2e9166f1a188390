//! A stage's whole state in one file, so that it is replaced in one step.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::optim::ModuleOptimizer;
use burn::prelude::*;
use burn::store::ModuleRecord;
use burn::tensor::Bytes;
use gazeprint_core::{Problem, Remedy, read_versioned, text};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::outputs::check_replaceable;

const FORMAT: &str = "gazeprint-checkpoint";
const VERSION: u32 = 2;
const LOSSES_HEADER: &str = "step,loss\n";
const STAGES: [&str; 4] = ["triplet", "supervised", "self_critical", "history"];

pub fn path_in(folder: &Path, stage: &str) -> PathBuf {
    folder.join(stage).with_extension("checkpoint")
}

pub fn any_in(folder: &Path) -> bool {
    STAGES.iter().any(|stage| path_in(folder, stage).exists())
}

/// A checkpoint itself is replaced only after it has been read, so this checks the losses beside it.
pub fn check_folder(folder: &Path) -> Result<()> {
    STAGES
        .iter()
        .try_for_each(|stage| check_replaceable(&path_in(folder, stage).with_extension("csv"), LOSSES_HEADER))
}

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
            format!("{LOSSES_HEADER}{rows}").as_bytes(),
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
        self.restore(&bytes).map_err(|error| {
            let cause = format!(
                "cannot resume from {}: {error:#}; delete it to train that stage anew",
                path.display()
            );
            Problem::new(cause, [Remedy::Output]).into()
        })
    }

    fn restore(self, bytes: &[u8]) -> Result<Self> {
        let parts = SafeTensors::deserialize(bytes).context("it is damaged")?;
        let part = |name| anyhow::Ok(Bytes::from_bytes_vec(parts.tensor(name)?.data().to_vec()));
        let Header { settings, losses, best, version, .. } =
            read_versioned(&text(&part("header")?), FORMAT, VERSION)?;
        ensure!(version == VERSION, "version {version} of its format is not read");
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
