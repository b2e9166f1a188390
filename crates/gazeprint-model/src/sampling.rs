//! From the predictor's distributions to scanpaths. Random numbers are drawn here, not on the
//! device, so that a seed gives the same scanpath on every backend.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result};
use burn::prelude::*;
use gazeprint_core::{Fixation, Size};
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::predictor::PredictorOutput;
use crate::{Features, Grid, random_for, read_back};

const STOP: usize = 0;
const DURATIONS_MS: (f64, f64) = (1.0, 10_000.0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Decode {
    /// A draw from the model as it is: anywhere in the chosen cell, with log-normal durations.
    Sample,
    /// The paper's released sampler, on which its scores depend: cell centres, and the variance
    /// of log-durations used as their standard deviation.
    Paper,
}

impl FromStr for Decode {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        [Self::Sample, Self::Paper]
            .into_iter()
            .find(|decode| decode.to_string().eq_ignore_ascii_case(text))
            .context("expected sample or paper")
    }
}

impl fmt::Display for Decode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Sample => "sample",
            Self::Paper => "paper",
        })
    }
}

/// What one viewer may do at each step on one picture.
#[derive(Clone, Debug)]
pub struct Forecast {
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

impl Forecast {
    /// One forecast for each of the output's viewers.
    pub async fn read(output: PredictorOutput, features: &Features) -> Result<Vec<Self>> {
        let [_, steps, actions] = output.actions.dims();
        let parts = vec![
            output.actions,
            output.duration_mean.unsqueeze_dim(2),
            output.duration_log_variance.unsqueeze_dim(2),
        ];
        let values = read_back(Tensor::cat(parts, 2)).await?;
        values
            .chunks(steps * (actions + 2))
            .map(|values| Self::new(features.picture, features.grid, values))
            .collect()
    }

    /// `values` is `[steps, 1 + cells + 2]`.
    pub(crate) fn new(picture: Size, grid: Grid, values: &[f32]) -> Result<Self> {
        let actions = 1 + grid.cells();
        let steps = values.chunks(actions + 2).enumerate().map(|(index, values)| {
            // A scanpath has at least one fixation.
            let chance = |action: usize| {
                if (index, action) == (0, STOP) { 0.0 } else { f64::from(values[action]).exp() }
            };
            let action = WeightedIndex::new((0..actions).map(chance))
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
}

pub struct Sampler {
    decode: Decode,
    random: ChaCha8Rng,
}

impl Sampler {
    pub fn new(decode: Decode, seed: u64) -> Self {
        Self { decode, random: ChaCha8Rng::seed_from_u64(seed) }
    }

    /// Random numbers of the picture's own, so that its prediction does not depend on what else is
    /// asked for. They are the same for every viewer, whose scanpaths then differ only as they do.
    pub fn for_picture(decode: Decode, seed: u64, picture_sha256: &str) -> Self {
        Self { decode, random: random_for(seed, picture_sha256, 0) }
    }

    /// Draws each step on its own, up to the first stop. Places are in tenths of a pixel, and
    /// durations in whole milliseconds.
    pub fn draw(&mut self, forecast: &Forecast) -> Vec<Fixation> {
        // A generator for each draw keeps later draws the same however soon this one stops.
        let mut random = ChaCha8Rng::from_rng(&mut self.random);
        let Forecast { picture, grid, steps } = forecast;
        let fixation = |step: &Step| {
            let (column, row) = grid.place(step.action.sample(&mut random).checked_sub(1)?);
            let [mean, log_variance] = [1, 2].map(|offset| f64::from(step.values[grid.cells() + offset]));
            let (deviation, [across, down]) = match self.decode {
                Decode::Sample => ((log_variance / 2.0).exp(), random.random::<[f64; 2]>()),
                Decode::Paper => (log_variance.exp(), [0.5, 0.5]),
            };
            let pixel = |place: f64, count: usize, extent: u32| {
                (10.0 * place * f64::from(extent) / count as f64).floor() / 10.0
            };
            let seconds = (mean + deviation * random.sample::<f64, _>(StandardNormal)).exp();
            Some(Fixation {
                x: pixel(column as f64 + across, grid.columns, picture.width),
                y: pixel(row as f64 + down, grid.rows, picture.height),
                ms: (1000.0 * seconds).round().clamp(DURATIONS_MS.0, DURATIONS_MS.1),
            })
        };
        steps.iter().map_while(fixation).collect()
    }
}
