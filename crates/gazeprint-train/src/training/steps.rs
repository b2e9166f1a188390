//! One step of a stage, on one device or shared among several.

use anyhow::{Context, Result};
use burn::grad_clipping::GradientClipping;
use burn::optim::{AdamWConfig, GradientsParams, ModuleOptimizer, MultiGradientsParams};
use burn::prelude::*;
use gazeprint_model::{random_for, read_back};
use pollster::block_on;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::trainer::Stage;
use crate::config::Schedule;

/// Each step depends on its number alone, so a run can resume anywhere.
pub struct Steps<'a, S> {
    pub name: &'a str,
    pub stage: &'a S,
    pub schedule: &'a Schedule,
    pub seed: u64,
    pub devices: &'a [Device],
}

impl<S: Stage> Steps<'_, S> {
    pub fn per_epoch(&self) -> usize {
        self.stage.examples().div_ceil(self.schedule.batch)
    }

    pub fn total(&self) -> usize {
        self.per_epoch() * self.schedule.epochs
    }

    pub fn optimizer(&self) -> ModuleOptimizer {
        let Schedule { betas, epsilon, weight_decay, clip, .. } = *self.schedule;
        let optimizer = AdamWConfig::new()
            .with_beta_1(betas[0] as f32)
            .with_beta_2(betas[1] as f32)
            .with_epsilon(epsilon as f32)
            .with_weight_decay(weight_decay as f32)
            .init();
        match clip {
            Some(norm) => optimizer.with_grad_clipping(GradientClipping::Norm(norm)),
            None => optimizer,
        }
    }

    /// Returns the network after step number `step`, and the loss before it.
    pub fn take(
        &self,
        step: usize,
        network: S::Network,
        optimizer: &mut ModuleOptimizer,
    ) -> Result<(S::Network, f32)> {
        let (&Self { name, seed, .. }, per_epoch) = (self, self.per_epoch());
        let mut order: Vec<_> = (0..self.stage.examples()).collect();
        order.shuffle(&mut random_for(seed, &format!("{name} order"), step / per_epoch));
        let batch = order.chunks(self.schedule.batch).nth(step % per_epoch).unwrap_or_default();
        let mut random = random_for(seed, name, step);
        self.devices.iter().for_each(|device| device.seed(random.random()));

        let rate = self.schedule.rate_at((step as f64 + 0.5) / per_epoch as f64);
        let failed = || format!("{name} failed at step {step}; if training diverged, lower its rate");
        if let [device] = self.devices {
            let (gradients, loss) =
                self.gradients(&network, batch, 1.0, &mut random, device).with_context(failed)?;
            return Ok((optimizer.step(rate, network, gradients), loss));
        }
        let (gradients, loss) = self.shared_gradients(&network, batch, &mut random).with_context(failed)?;
        Ok((optimizer.step_multi(rate, network, gradients), loss))
    }

    fn gradients(
        &self,
        network: &S::Network,
        batch: &[usize],
        weight: f32,
        random: &mut ChaCha8Rng,
        device: &Device,
    ) -> Result<(GradientsParams, f32)> {
        let loss = self.stage.loss(network, batch, random, &device.clone().autodiff())? * weight;
        let value = block_on(read_back(loss.clone()))?[0];
        Ok((GradientsParams::from_grads(loss.backward(), network), value))
    }

    /// Each device takes a part of the batch, with a copy of the network and a thread of its own.
    fn shared_gradients(
        &self,
        network: &S::Network,
        batch: &[usize],
        random: &mut ChaCha8Rng,
    ) -> Result<(MultiGradientsParams, f32)> {
        let parts = batch.chunks(batch.len().div_ceil(self.devices.len())).zip(self.devices);
        std::thread::scope(|scope| {
            let start = |(part, device): (_, _)| {
                let (part, device): (&[usize], &Device) = (part, device);
                let (replica, mut random) = (network.clone().fork(device), ChaCha8Rng::from_rng(random));
                let weight = part.len() as f32 / batch.len() as f32;
                (scope.spawn(move || self.gradients(&replica, part, weight, &mut random, device)), device)
            };
            let (mut all, mut total) = (MultiGradientsParams::default(), 0.0);
            for (thread, device) in Vec::from_iter(parts.map(start)) {
                let (gradients, loss) =
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                all.grads.push((gradients, device.clone()));
                total += loss;
            }
            Ok((all, total))
        })
    }
}
