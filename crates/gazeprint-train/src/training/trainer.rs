//! The loop that every stage shares: seeded steps, validation after each epoch, and checkpoints.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use burn::prelude::*;
use gazeprint_files::progress_bar;
use gazeprint_model::random_for;
use indicatif::HumanDuration;
use rand::RngExt;
use serde::Serialize;
use serde_json::{Map, Value};

use super::checkpoint::{self, Best, Checkpoint};
use super::stage::Stage;
use super::steps::Steps;
use crate::config::Schedule;

const SAVE_EVERY: Duration = Duration::from_secs(60);

pub struct Trainer {
    seed: u64,
    /// The first also validates.
    devices: Vec<Device>,
    folder: PathBuf,
    steps_left: usize,
    /// What the stages so far depend on. A later stage's settings can change without losing them.
    settings: Map<String, Value>,
    /// Each finished stage's best validation.
    pub results: Map<String, Value>,
}

impl Trainer {
    pub fn new(seed: u64, devices: &[Device], folder: PathBuf, pause_after: Option<usize>) -> Self {
        let settings = Map::from_iter([("seed".into(), seed.into())]);
        Self {
            seed,
            devices: devices.to_vec(),
            folder,
            steps_left: pause_after.unwrap_or(usize::MAX),
            settings,
            results: Map::new(),
        }
    }

    /// Declares that every stage from now on depends on `value`.
    pub fn depend_on(&mut self, name: &str, value: impl Serialize) -> Result<()> {
        self.settings.insert(name.into(), serde_json::to_value(value)?);
        Ok(())
    }

    /// Makes a network with weights that depend on the seed alone, and not on the device.
    pub fn initialise<N: Module>(&self, name: &str, init: impl FnOnce(&Device) -> N) -> N {
        let cpu = Device::flex();
        cpu.seed(random_for(self.seed, name, 0).random());
        // Burn draws a parameter at its first use, which `valid` is.
        init(&cpu.autodiff()).valid().fork(&self.devices[0])
    }

    /// Returns the network that validated best, or `None` if the run paused first.
    pub fn run<S: Stage>(
        &mut self,
        name: &str,
        stage: &S,
        network: S::Network,
        schedule: &Schedule,
    ) -> Result<Option<S::Network>> {
        let path = checkpoint::path_in(&self.folder, name);
        let steps = Steps { name, stage, schedule, seed: self.seed, devices: &self.devices };
        let start = Checkpoint {
            settings: self.settings.clone().into(),
            losses: Vec::new(),
            best: None,
            best_network: network.clone(),
            network,
            optimizer: steps.optimizer(),
        };
        let mut state = start.resume(&path)?;
        state.network = state.network.train();

        let first = state.losses.len();
        let per_epoch = steps.per_epoch();
        let total = steps.total();
        status!("{name}: {} weights, from step {first} of {total}", state.network.num_params());
        if state.best.is_none() {
            status!("{name}: before training: {}", validate(stage, &mut state, 0, &self.devices[0])?);
        }
        let bar = progress_bar(name, total).with_position(first as u64);
        bar.reset_eta();
        let started = Instant::now();
        let mut saved = started;
        for step in first..total {
            if self.steps_left == 0 {
                return state.save(&path).map(|()| None);
            }
            self.steps_left -= 1;
            let (network, loss) = steps.take(step, state.network, &mut state.optimizer)?;
            state.network = network;
            state.losses.push(loss);
            bar.inc(1);

            let done = step + 1;
            let epoch = step / per_epoch;
            let epoch_is_over = done.is_multiple_of(per_epoch);
            if epoch_is_over {
                let summary = validate(stage, &mut state, epoch + 1, &self.devices[0])?;
                let loss = state.losses[done - per_epoch..].iter().sum::<f32>() / per_epoch as f32;
                let pace = (done - first) as f64 / started.elapsed().as_secs_f64();
                let left = HumanDuration(Duration::from_secs_f64((total - done) as f64 / pace));
                bar.suspend(|| {
                    status!(
                        "{name}: epoch {}/{}: loss {loss:.4}; {summary}; {pace:.1} steps/s, {left} left",
                        epoch + 1,
                        schedule.epochs
                    )
                });
            }
            if epoch_is_over || saved.elapsed() > SAVE_EVERY {
                state.save(&path)?;
                saved = Instant::now();
            }
        }
        self.results.insert(name.into(), serde_json::to_value(state.best)?);
        Ok(Some(state.best_network))
    }
}

/// Keeps the network if it is the best so far, and returns a line about it.
fn validate<S: Stage>(
    stage: &S,
    state: &mut Checkpoint<S::Network>,
    epoch: usize,
    device: &Device,
) -> Result<String> {
    let network = state.network.valid().fork(device);
    let (score, summary) = stage.validate(&network)?;
    let is_best = state.best.as_ref().is_none_or(|best| score > best.score);
    let line = format!("validation {summary}{}", if is_best { " (best)" } else { "" });
    if is_best {
        state.best = Some(Best { epoch, score, summary });
        state.best_network = network;
    }
    Ok(line)
}
