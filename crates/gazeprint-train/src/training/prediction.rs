//! The predictor's two stages: supervised, then self-critical on ScanMatch.

use anyhow::{Context, Result};
use burn::prelude::*;
use gazeprint_core::metrics::{Framed, score};
use gazeprint_core::{Fixation, Scanpath, Subject};
use gazeprint_model::predictor::{Forecast, Predictor, PredictorOutput};
use gazeprint_model::senet::mean_embedding;
use gazeprint_model::{Manner, read_back, tensor};
use pollster::block_on;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::corpus::Stimulus;
use super::likelihood::{Counts, Likelihood};
use super::recipes::Ingredients;
use super::trainer::Stage;
use crate::config::{IspRecipe, SelfCritical};

/// Enough that the noise of sampling does not pick the best epoch.
const VALIDATION_DRAWS: usize = 8;

/// The frozen SE-Net's view of the seen viewers.
pub struct SeenViewers {
    /// For each viewer, the embedding of each training scanpath.
    pub scanpaths: Vec<Vec<Vec<f32>>>,
    means: Vec<Vec<f32>>,
}

impl SeenViewers {
    pub fn new(scanpaths: Vec<Vec<Vec<f32>>>) -> Self {
        let means = scanpaths.iter().map(|own| mean_embedding(own.iter().map(Vec::as_slice))).collect();
        Self { scanpaths, means }
    }

    pub fn average(&self) -> Vec<f32> {
        mean_embedding(self.means.iter().map(Vec::as_slice))
    }

    /// The mean of a random support set, as noisy as a new viewer's. With no sizes, of every scanpath.
    fn draw(&self, viewer: usize, support_sizes: &[usize], random: &mut ChaCha8Rng) -> Vec<f32> {
        match support_sizes.choose(random) {
            Some(&size) => mean_embedding(self.scanpaths[viewer].sample(random, size).map(Vec::as_slice)),
            None => self.means[viewer].clone(),
        }
    }
}

pub struct PredictionStage<'a> {
    pub recipe: &'a IspRecipe,
    pub ingredients: &'a Ingredients<'a>,
    /// `None` in the supervised stage.
    pub self_critical: Option<&'a SelfCritical>,
}

/// One real scanpath of a batch, and draws for the same viewer and picture.
struct Rollout {
    stimulus: usize,
    row: usize,
    /// Each draw, and how much its reward exceeds the mean of them all.
    draws: Vec<(Vec<Fixation>, f64)>,
}

impl PredictionStage<'_> {
    /// The output has a row for each of the stimulus's looks.
    fn forward(
        &self,
        predictor: &Predictor,
        stimulus: &Stimulus,
        device: &Device,
        embedding: impl FnMut(usize) -> Vec<f32>,
    ) -> PredictorOutput {
        let viewers = stimulus.looks.iter().map(|look| look.viewer).flat_map(embedding).collect();
        let viewers = tensor(viewers, [stimulus.looks.len(), self.ingredients.embedding_width], device);
        predictor.forward(self.ingredients.corpus.features(stimulus), &stimulus.task, viewers)
    }

    fn real_counts<'s>(&self, stimuli: impl IntoIterator<Item = &'s Stimulus>) -> Counts {
        let looks = stimuli.into_iter().flat_map(|stimulus| &stimulus.looks);
        Counts::of(looks.map(|look| &look.fixations[..]), self.recipe.predictor.max_fixations)
    }

    fn likelihood_of_real(
        &self,
        stimulus: &Stimulus,
        output: PredictorOutput,
        weight: f64,
        counts: Counts,
    ) -> Likelihood<'_> {
        let mut likelihood = Likelihood::new(output, self.ingredients.corpus.features(stimulus));
        for (row, look) in stimulus.looks.iter().enumerate() {
            likelihood.add(row, &look.fixations, weight, counts);
        }
        likelihood
    }

    fn roll_out(
        &self,
        stimuli: &[&Stimulus],
        outputs: &[PredictorOutput],
        &SelfCritical { samples, decode, .. }: &SelfCritical,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<Rollout>> {
        let mut rollouts = Vec::new();
        for (index, (stimulus, output)) in stimuli.iter().zip(outputs).enumerate() {
            let features = self.ingredients.corpus.features(stimulus);
            let forecasts = block_on(Forecast::read(output.clone(), features))?;
            for (row, (look, forecast)) in stimulus.looks.iter().zip(&forecasts).enumerate() {
                let real = Framed::new(&look.fixations, features.picture);
                let draws: Vec<_> = (0..samples).map(|_| forecast.draw(decode, random)).collect();
                let rewards: Vec<_> = draws
                    .iter()
                    .map(|draw| Framed::new(draw, features.picture).scanmatch(&real).harmonic_mean())
                    .collect();
                let baseline = rewards.iter().sum::<f64>() / samples as f64;
                let advantages = rewards.into_iter().map(|reward| reward - baseline);
                rollouts.push(Rollout {
                    stimulus: index,
                    row,
                    draws: draws.into_iter().zip(advantages).collect(),
                });
            }
        }
        Ok(rollouts)
    }
}

impl Stage for PredictionStage<'_> {
    type Network = Predictor;

    fn examples(&self) -> usize {
        self.ingredients.corpus.train.len()
    }

    fn loss(&self, predictor: &Predictor, batch: &[usize], random: &mut ChaCha8Rng) -> Result<Tensor<1>> {
        let device = self.ingredients.device.clone().autodiff();
        let without_dropout = self.self_critical.map(|_| predictor.clone().without_dropout());
        let predictor = without_dropout.as_ref().unwrap_or(predictor);
        let stimuli: Vec<_> = batch.iter().map(|&index| &self.ingredients.corpus.train[index]).collect();
        let mut embedding =
            |viewer| self.ingredients.viewers.draw(viewer, &self.recipe.support_sizes, random);
        let outputs: Vec<_> = stimuli
            .iter()
            .map(|stimulus| self.forward(predictor, stimulus, &device, &mut embedding))
            .collect();

        let real_weight = self.self_critical.map_or(1.0, |config| config.supervised_weight);
        let counts = self.real_counts(stimuli.iter().copied());
        let mut likelihoods: Vec<_> = stimuli
            .iter()
            .zip(&outputs)
            .map(|(stimulus, output)| self.likelihood_of_real(stimulus, output.clone(), real_weight, counts))
            .collect();
        if let Some(settings @ &SelfCritical { samples, .. }) = self.self_critical {
            let rollouts =
                self.roll_out(&stimuli, &outputs, settings, &mut ChaCha8Rng::seed_from_u64(random.random()))?;
            for sample in 0..samples {
                let counts = Counts::of(
                    rollouts.iter().map(|rollout| &rollout.draws[sample].0[..]),
                    self.recipe.predictor.max_fixations,
                );
                for Rollout { stimulus, row, draws } in &rollouts {
                    let (draw, advantage) = &draws[sample];
                    likelihoods[*stimulus].add(*row, draw, advantage / samples as f64, counts);
                }
            }
        }
        likelihoods.into_iter().map(Likelihood::loss).reduce(|sum, loss| sum + loss).context("an empty batch")
    }

    fn validate(&self, predictor: &Predictor) -> Result<(f64, String)> {
        let stimuli = &self.ingredients.corpus.validation;
        let counts = self.real_counts(stimuli);
        let mut random = ChaCha8Rng::seed_from_u64(self.ingredients.seed);
        let (mut predicted, mut real, mut loss) = (Vec::new(), Vec::new(), 0.0);
        for (index, stimulus) in stimuli.iter().enumerate() {
            let output = self.forward(predictor, stimulus, self.ingredients.device, |viewer| {
                self.ingredients.viewers.means[viewer].clone()
            });
            loss +=
                block_on(read_back(self.likelihood_of_real(stimulus, output.clone(), 1.0, counts).loss()))?
                    [0];
            for (look, forecast) in stimulus
                .looks
                .iter()
                .zip(block_on(Forecast::read(output, self.ingredients.corpus.features(stimulus)))?)
            {
                // Names and ids may repeat between data folders, and indices do not.
                let scanpath = |fixations| {
                    Scanpath::new(index.to_string(), Subject::Number(look.viewer as i64), fixations)
                };
                predicted.extend(
                    (0..VALIDATION_DRAWS).map(|_| scanpath(forecast.draw(Manner::Paper, &mut random))),
                );
                real.push(scanpath(look.fixations.clone()));
            }
        }
        let scores = score(&predicted, &real, |index| {
            Ok(self.ingredients.corpus.features(&stimuli[index.parse::<usize>()?]).picture)
        })?;
        Ok((
            scores.sm,
            format!("SM {:.4}, MM {:.4}, SED {:.3}, loss {loss:.3}", scores.sm, scores.mm, scores.sed),
        ))
    }
}
