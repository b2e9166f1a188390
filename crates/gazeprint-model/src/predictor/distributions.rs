//! A predictor's distributions, read back. Random numbers are drawn here, not on the device, so that a
//! seed gives the same scanpath on every backend.

use std::f64::consts::TAU;

use anyhow::{Context, Result};
use burn::prelude::*;
use gazeprint_core::{Fixation, Grid, Size};
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::tensors::PredictorOutput;
use crate::Bits;
use crate::decode::Sampler;
use crate::tensors::read_back;

const STOP: usize = 0;
const DURATIONS_MS: (f64, f64) = (1.0, 10_000.0);

/// Each step's distributions for one viewer on one picture.
#[derive(Clone, Debug)]
pub struct StepDistributions {
    picture: Size,
    grid: Grid,
    steps: Vec<Step>,
}

#[derive(Clone, Debug)]
struct Step {
    /// As the predictor gave them: the actions' log-probabilities, then the mean and the
    /// log-variance of ln(seconds).
    values: Vec<f32>,
    action: WeightedIndex<f64>,
}

impl StepDistributions {
    /// One for each of the output's viewers.
    pub async fn read(output: PredictorOutput, picture: Size) -> Result<Vec<Self>> {
        let [_, steps, actions] = output.actions.dims();
        let parts = vec![
            output.actions,
            output.duration_mean.unsqueeze_dim(2),
            output.duration_log_variance.unsqueeze_dim(2),
        ];
        let values = read_back(Tensor::cat(parts, 2)).await?;
        values.chunks(steps * (actions + 2)).map(|values| Self::new(picture, output.grid, values)).collect()
    }

    /// `values` is `[steps, 1 + cells + 2]`.
    pub(crate) fn new(picture: Size, grid: Grid, values: &[f32]) -> Result<Self> {
        let actions = 1 + grid.cells();
        let steps = values.chunks(actions + 2).enumerate().map(|(index, values)| {
            // A scanpath has at least one fixation.
            let probability = |action: usize| {
                if (index, action) == (0, STOP) { 0.0 } else { f64::from(values[action]).exp() }
            };
            let action = WeightedIndex::new((0..actions).map(probability))
                .context("the model gave no usable distribution")?;
            Ok(Step { values: values.to_vec(), action })
        });
        Ok(Self { picture, grid, steps: steps.collect::<Result<_>>()? })
    }

    /// `[steps, 1 + cells + 2]`: the log-probabilities of stopping and of each cell, then the mean
    /// and the log-variance of ln(seconds).
    pub(crate) fn values(&self) -> Vec<f32> {
        self.steps.iter().flat_map(|step| &step.values).copied().collect()
    }

    /// Draws each step on its own, up to the first stop.
    pub fn draw(&self, sampler: Sampler, random: &mut ChaCha8Rng) -> Vec<Fixation> {
        // A generator for each draw keeps later draws the same however soon this one stops.
        let mut random = ChaCha8Rng::from_rng(random);
        let [_, temperature] = sampler.temperatures().map(f64::from);
        let fixation = |step: &Step| {
            let cell = step.action.sample(&mut random).checked_sub(1)?;
            let [mean, log_variance] = step.duration();
            let (deviation, within) = match sampler {
                Sampler::Sample => ((log_variance / 2.0).exp(), random.random::<[f64; 2]>()),
                Sampler::Paper => (log_variance.exp(), [0.5, 0.5]),
                Sampler::Sharpened => ((temperature * log_variance.exp()).sqrt(), [0.5, 0.5]),
            };
            let seconds = (mean + deviation * random.sample::<f64, _>(StandardNormal)).exp();
            let ms = (1000.0 * seconds).clamp(DURATIONS_MS.0, DURATIONS_MS.1);
            Some(self.grid.fixation(cell, within, self.picture, ms))
        };
        self.steps.iter().map_while(fixation).collect()
    }

    /// For each fixation, with the decision that follows it. Those past the last step are scored as that step is. A
    /// trial that `was_cut` has no stop.
    pub(crate) fn bits_of_each(&self, fixations: &[Fixation], was_cut: bool) -> Vec<Bits> {
        let step = |index: usize| &self.steps[index.min(self.steps.len() - 1)];
        let cells = |index: usize| &step(index).values[1..=self.grid.cells()];
        let log_continue = |index: usize| {
            cells(index).iter().map(|&cell| f64::from(cell).exp()).sum::<f64>().max(f64::MIN_POSITIVE).ln()
        };
        let bits = |(index, fixation): (usize, &Fixation)| {
            let location = f64::from(cells(index)[self.grid.cell_at(fixation, self.picture)])
                - log_continue(index)
                + (self.grid.cells() as f64).ln();
            let [mean, log_variance] = step(index).duration();
            let log_seconds = (fixation.ms.clamp(DURATIONS_MS.0, DURATIONS_MS.1) / 1000.0).ln();
            let duration =
                -0.5 * (TAU.ln() + log_variance + (log_seconds - mean).powi(2) / log_variance.exp());
            let stop = match index + 1 {
                next if next < fixations.len() => log_continue(next),
                _ if was_cut => 0.0,
                next => f64::from(step(next).values[STOP]),
            };
            Bits::from_nats(1, [location, duration, stop])
        };
        fixations.iter().enumerate().map(bits).collect()
    }
}

impl Step {
    /// The mean and the log-variance of ln(seconds).
    fn duration(&self) -> [f64; 2] {
        [2, 1].map(|from_end| f64::from(self.values[self.values.len() - from_end]))
    }
}
