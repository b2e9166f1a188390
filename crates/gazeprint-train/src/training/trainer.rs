//! The loop that every stage shares: seeded steps, validation after each epoch, and checkpoints.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use burn::optim::{AdamWConfig, GradientsParams};
use burn::prelude::*;
use gazeprint_files::progress_bar;
use gazeprint_model::read_back;
use indicatif::HumanDuration;
use pollster::block_on;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use serde::Serialize;
use serde_json::{Map, Value};

use super::checkpoint::{Best, Checkpoint};
use crate::config::Schedule;
use gazeprint_model::random_for;

const SAVE_EVERY: Duration = Duration::from_secs(60);

pub trait Stage {
    type Network: Module;

    /// How many examples make an epoch.
    fn examples(&self) -> usize;

    fn loss(&self, network: &Self::Network, batch: &[usize], random: &mut ChaCha8Rng) -> Result<Tensor<1>>;

    /// A score, where higher is better, and the figures behind it.
    fn validate(&self, network: &Self::Network) -> Result<(f64, String)>;
}

pub struct Trainer {
    seed: u64,
    device: Device,
    folder: PathBuf,
    steps_left: usize,
    /// What the stages so far depend on. A later stage's settings can change without losing them.
    settings: Map<String, Value>,
    /// Each finished stage's best validation.
    pub results: Map<String, Value>,
}

impl Trainer {
    pub fn new(seed: u64, device: &Device, folder: PathBuf, pause_after: Option<usize>) -> Self {
        let settings = Map::from_iter([("seed".into(), seed.into())]);
        Self {
            seed,
            device: device.clone(),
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

    /// Makes a network with weights that depend on the seed alone.
    pub fn initialise<N: Module>(&self, name: &str, init: impl FnOnce(&Device) -> N) -> N {
        self.device.seed(random_for(self.seed, name, 0).random());
        // Burn draws a parameter at its first use, which `valid` is.
        init(&self.device.clone().autodiff()).valid()
    }

    /// Returns the network that validated best, or `None` if the run paused first.
    pub fn run<S: Stage>(
        &mut self,
        name: &str,
        stage: &S,
        network: S::Network,
        schedule: &Schedule,
    ) -> Result<Option<S::Network>> {
        let path = self.folder.join(format!("{name}.checkpoint"));
        let optimizer = AdamWConfig::new()
            .with_beta_1(schedule.betas[0] as f32)
            .with_beta_2(schedule.betas[1] as f32)
            .with_epsilon(schedule.epsilon as f32)
            .with_weight_decay(schedule.weight_decay as f32)
            .init();
        let settings = self.settings.clone().into();
        let start =
            Checkpoint { settings, step: 0, best: None, best_network: network.clone(), network, optimizer };
        let mut state = start.resume(&path)?;
        state.network = state.network.train();

        let per_epoch = stage.examples().div_ceil(schedule.batch);
        let (first, total) = (state.step, per_epoch * schedule.epochs);
        eprintln!("{name}: {} weights, from step {first} of {total}", state.network.num_params());
        if state.best.is_none() {
            eprintln!("{name}: before training: {}", validate(stage, &mut state, 0)?);
        }
        let bar = progress_bar(name, total).with_position(first as u64);
        bar.reset_eta();
        let (started, mut saved) = (Instant::now(), Instant::now());
        let (mut order, mut losses) = (Vec::new(), Vec::new());
        for step in first..total {
            if self.steps_left == 0 {
                return state.save(&path).map(|()| None);
            }
            self.steps_left -= 1;
            let (epoch, position) = (step / per_epoch, step % per_epoch);
            if position == 0 || step == first {
                order = (0..stage.examples()).collect();
                order.shuffle(&mut random_for(self.seed, &format!("{name} order"), epoch));
            }
            let batch = &order[position * schedule.batch..order.len().min((position + 1) * schedule.batch)];
            let mut random = random_for(self.seed, name, step);
            self.device.seed(random.random());
            let failed = || format!("{name} failed at step {step}; if training diverged, lower its rate");
            let loss = stage.loss(&state.network, batch, &mut random).with_context(failed)?;
            losses.extend(block_on(read_back(loss.clone())).with_context(failed)?);
            let gradients = GradientsParams::from_grads(loss.backward(), &state.network);
            state.network = state.optimizer.step(
                schedule.rate_at((step as f64 + 0.5) / per_epoch as f64),
                state.network,
                gradients,
            );
            state.step += 1;
            bar.inc(1);

            let epoch_is_over = position + 1 == per_epoch;
            if epoch_is_over {
                let summary = validate(stage, &mut state, epoch + 1)?;
                let loss = losses.iter().sum::<f32>() / losses.len() as f32;
                losses.clear();
                let left = HumanDuration(
                    started.elapsed().mul_f64((total - state.step) as f64 / (state.step - first) as f64),
                );
                bar.suspend(|| {
                    eprintln!(
                        "{name}: epoch {}/{}: loss {loss:.4}; {summary}; {left} left",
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
fn validate<S: Stage>(stage: &S, state: &mut Checkpoint<S::Network>, epoch: usize) -> Result<String> {
    let network = state.network.valid();
    let (score, summary) = stage.validate(&network)?;
    let is_best = state.best.as_ref().is_none_or(|best| score > best.score);
    let line = format!("validation {summary}{}", if is_best { " (best)" } else { "" });
    if is_best {
        state.best = Some(Best { epoch, score, summary });
        state.best_network = network;
    }
    Ok(line)
}
