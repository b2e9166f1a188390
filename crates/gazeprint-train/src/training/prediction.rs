//! The two stages of the paper's predictors: supervised, then self-critical on ScanMatch.

use anyhow::{Context, Result};
use burn::module::Param;
use burn::prelude::*;
use gazeprint_core::metrics::{Framed, score};
use gazeprint_core::{Fixation, Scanpath, Subject};
use gazeprint_model::predictor::{Predictor, PredictorOutput, StepDistributions};
use gazeprint_model::{Sampler, indices, read_back, tensor};
use pollster::block_on;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::corpus::{Stimulus, Trial};
use super::likelihood::{Counts, Likelihood};
use super::stage::Stage;
use super::viewers::SeenViewers;
use crate::config::{IspRecipe, SelfCritical};

/// Enough that the noise of sampling does not pick the best epoch.
const VALIDATION_DRAWS: usize = 8;

#[derive(Module, Debug)]
pub struct Learner {
    pub predictor: Predictor,
    /// `[viewers, width]`, where there is no SE-Net.
    pub table: Option<Param<Tensor<2>>>,
}

pub struct PredictionStage<'a> {
    pub recipe: &'a IspRecipe,
    pub is_self_critical: bool,
    pub train: &'a [Stimulus],
    pub validation: &'a [Stimulus],
    /// `None` where the learner has a table.
    pub viewers: Option<&'a SeenViewers>,
    pub seed: u64,
    pub device: &'a Device,
}

/// One real scanpath of a batch, and draws for the same viewer and picture.
struct Rollout<'a> {
    stimulus: usize,
    row: usize,
    trial: &'a Trial,
    /// Each draw, and how much its reward exceeds the mean of them all.
    draws: Vec<(Vec<Fixation>, f64)>,
}

impl PredictionStage<'_> {
    /// The output has a row for each of the stimulus's trials.
    fn forward(
        &self,
        Learner { predictor, table }: &Learner,
        Stimulus { input, trials, .. }: &Stimulus,
        support_sizes: &[usize],
        random: &mut ChaCha8Rng,
        device: &Device,
    ) -> Result<PredictorOutput> {
        let viewers = trials.iter().map(|trial| trial.viewer);
        let embeddings = match table {
            Some(table) => table.val().select(0, indices(viewers, device)),
            None => {
                let seen = self.viewers.context("there is neither a table nor an SE-Net")?;
                let values = viewers.flat_map(|viewer| seen.draw(viewer, support_sizes, random));
                tensor(values.collect(), [trials.len(), seen.means[0].len()], device)
            }
        };
        Ok(predictor.forward(&input.features, &input.task, embeddings))
    }

    fn roll_out<'s>(
        &self,
        stimuli: &[&'s Stimulus],
        outputs: &[PredictorOutput],
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<Rollout<'s>>> {
        let SelfCritical { samples, decode, edit_weight, .. } = self.recipe.self_critical;
        let mut rollouts = Vec::new();
        for (index, (stimulus, output)) in stimuli.iter().zip(outputs).enumerate() {
            let framed = |fixations: &[Fixation]| Framed::by(stimulus.rules, fixations, stimulus.picture());
            let by_row = block_on(StepDistributions::read(output.clone(), stimulus.picture()))?;
            for (row, (trial, distributions)) in stimulus.trials.iter().zip(&by_row).enumerate() {
                let real = framed(&trial.fixations);
                let draws: Vec<_> =
                    (0..samples).map(|_| draw(distributions, trial, decode, random)).collect();
                let reward = |draw: Framed| {
                    draw.scanmatch(&real).harmonic_mean() - edit_weight * draw.edit_distance(&real) as f64
                };
                let rewards: Vec<_> = draws.iter().map(|draw| reward(framed(draw))).collect();
                let baseline = rewards.iter().sum::<f64>() / samples as f64;
                let advantages = rewards.into_iter().map(|reward| reward - baseline);
                rollouts.push(Rollout {
                    stimulus: index,
                    row,
                    trial,
                    draws: draws.into_iter().zip(advantages).collect(),
                });
            }
        }
        Ok(rollouts)
    }
}

/// It is cut where the real trial would have been.
fn draw(
    distributions: &StepDistributions,
    trial: &Trial,
    sampler: Sampler,
    random: &mut ChaCha8Rng,
) -> Vec<Fixation> {
    let mut fixations = distributions.draw(sampler, random);
    fixations.truncate(trial.viewing.most_fixations.unwrap_or(usize::MAX));
    fixations
}

fn real_counts<'s>(stimuli: impl IntoIterator<Item = &'s Stimulus>, steps: usize) -> Counts {
    Counts::of(
        stimuli.into_iter().flat_map(|stimulus| &stimulus.trials).map(|trial| &trial.fixations[..]),
        steps,
    )
}

fn likelihood_of_real(
    stimulus: &Stimulus,
    output: PredictorOutput,
    weight: f64,
    counts: Counts,
) -> Likelihood {
    let mut likelihood = Likelihood::new(output, stimulus.picture());
    for (row, trial) in stimulus.trials.iter().enumerate() {
        likelihood.add(row, &trial.fixations, trial.viewing.was_cut, weight, counts);
    }
    likelihood
}

impl Stage for PredictionStage<'_> {
    type Network = Learner;

    fn examples(&self) -> usize {
        self.train.len()
    }

    fn loss(
        &self,
        learner: &Learner,
        batch: &[usize],
        random: &mut ChaCha8Rng,
        device: &Device,
    ) -> Result<Tensor<1>> {
        let SelfCritical { samples, supervised_weight, .. } = self.recipe.self_critical;
        let without_dropout = self.is_self_critical.then(|| Learner {
            predictor: learner.predictor.clone().without_dropout(),
            table: learner.table.clone(),
        });
        let learner = without_dropout.as_ref().unwrap_or(learner);
        let stimuli: Vec<_> = batch.iter().map(|&index| &self.train[index]).collect();
        let outputs = stimuli
            .iter()
            .map(|stimulus| self.forward(learner, stimulus, &self.recipe.support_sizes, random, device));
        let outputs = outputs.collect::<Result<Vec<_>>>()?;

        let steps = outputs.first().context("an empty batch")?.actions.dims()[1];
        let real_weight = if self.is_self_critical { supervised_weight } else { 1.0 };
        let counts = real_counts(stimuli.iter().copied(), steps);
        let mut likelihoods: Vec<_> = stimuli
            .iter()
            .zip(&outputs)
            .map(|(stimulus, output)| likelihood_of_real(stimulus, output.clone(), real_weight, counts))
            .collect();
        if self.is_self_critical {
            let rollouts =
                self.roll_out(&stimuli, &outputs, &mut ChaCha8Rng::seed_from_u64(random.random()))?;
            for sample in 0..samples {
                let counts = Counts::of(rollouts.iter().map(|rollout| &rollout.draws[sample].0[..]), steps);
                for Rollout { stimulus, row, trial, draws } in &rollouts {
                    let (draw, advantage) = &draws[sample];
                    let was_cut = trial.viewing.most_fixations == Some(draw.len());
                    likelihoods[*stimulus].add(*row, draw, was_cut, advantage / samples as f64, counts);
                }
            }
        }
        Ok(Tensor::cat(likelihoods.into_iter().map(Likelihood::loss).collect(), 0).sum())
    }

    fn validate(&self, learner: &Learner) -> Result<(f64, String)> {
        let stimuli = self.validation;
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        let mut predicted = Vec::new();
        let mut real = Vec::new();
        let mut loss = 0.0;
        let mut counts = None;
        for (index, stimulus) in stimuli.iter().enumerate() {
            let output = self.forward(learner, stimulus, &[], &mut random, self.device)?;
            let counts = *counts.get_or_insert_with(|| real_counts(stimuli, output.actions.dims()[1]));
            loss += block_on(read_back(likelihood_of_real(stimulus, output.clone(), 1.0, counts).loss()))?[0];
            for (trial, distributions) in
                stimulus.trials.iter().zip(block_on(StepDistributions::read(output, stimulus.picture()))?)
            {
                // Names and ids may repeat between data folders, and indices do not.
                let scanpath = |fixations| {
                    Scanpath::new(index.to_string(), Subject::Number(trial.viewer as i64), fixations)
                };
                predicted.extend(
                    (0..VALIDATION_DRAWS)
                        .map(|_| scanpath(draw(&distributions, trial, Sampler::Paper, &mut random))),
                );
                real.push(scanpath(trial.fixations.clone()));
            }
        }
        let scores = score(&predicted, &real, stimuli[0].rules, |index| {
            Ok(stimuli[index.parse::<usize>()?].picture())
        })?;
        let edit_weight = if self.is_self_critical { self.recipe.self_critical.edit_weight } else { 0.0 };
        Ok((
            scores.sm - edit_weight * scores.sed,
            format!("SM {:.4}, MM {:.4}, SED {:.3}, loss {loss:.3}", scores.sm, scores.mm, scores.sed),
        ))
    }
}
