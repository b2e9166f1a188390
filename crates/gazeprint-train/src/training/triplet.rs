//! SE-Net's stage: classify the seen viewers, and cluster each one's embeddings.

use anyhow::{Result, ensure};
use burn::prelude::*;
use burn::tensor::activation::{log_softmax, relu};
use gazeprint_core::{Problem, Remedy};
use gazeprint_model::senet::{DurationBins, Example, SeNet, SeNetConfig, SeNetInput};
use gazeprint_model::{indices, random_for, read_back, tensor};
use pollster::block_on;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::corpus::{Corpus, Stimulus, Trial};
use super::stage::Stage;
use super::viewers::SeenViewers;
use crate::config::{Losses, Triplet};

/// As many as a published training step has, so that validation needs no more memory.
const EXAMPLES_PER_PASS: usize = 48;

/// A scanpath, and which seen viewer made it.
type Labelled<'a> = (usize, Example<'a>);

pub struct TripletStage<'a> {
    config: &'a SeNetConfig,
    settings: &'a Triplet,
    pub bins: DurationBins,
    viewers: usize,
    /// Both are sorted by viewer.
    train: Vec<Labelled<'a>>,
    validation: Vec<Labelled<'a>>,
    device: Device,
}

impl<'a> TripletStage<'a> {
    pub fn new(
        config: &'a SeNetConfig,
        settings: &'a Triplet,
        corpus: &'a Corpus,
        device: &Device,
    ) -> Result<Self> {
        let [train, validation] = [&corpus.train, &corpus.validation]
            .map(|stimuli| labelled(stimuli, |trial| !(settings.found_only && trial.missed)));
        ensure!(
            has_two_viewers(&train) && !validation.is_empty(),
            Problem::new(
                "too few searches found their target",
                [Remedy::Configuration("triplet.found_only=false".into())]
            )
        );
        let durations = train.iter().flat_map(|(_, example)| example.fixations).map(|fixation| fixation.ms);
        let bins = config.duration_coding.bins(durations.collect(), config.duration_bins);
        Ok(Self {
            config,
            settings,
            bins,
            viewers: corpus.model.seen_viewers.len(),
            train,
            validation,
            device: device.clone(),
        })
    }

    /// `[examples, width]`
    fn embed(&self, senet: &SeNet, labelled: &[Labelled], device: &Device) -> Tensor<2> {
        let examples: Vec<_> = labelled.iter().map(|(_, example)| *example).collect();
        senet.forward(SeNetInput::new(&examples, self.config, &self.bins, device)).embedding
    }

    pub fn seen_viewers(&self, senet: &SeNet, corpus: &Corpus) -> Result<SeenViewers> {
        let embeddings = |stimuli| {
            let mut embeddings = vec![Vec::new(); self.viewers];
            for batch in labelled(stimuli, |_| true).chunks(EXAMPLES_PER_PASS) {
                let values = block_on(read_back(self.embed(senet, batch, &self.device)))?;
                for ((viewer, _), embedding) in batch.iter().zip(values.chunks(self.config.width)) {
                    embeddings[*viewer].push(embedding.to_vec());
                }
            }
            anyhow::Ok(embeddings)
        };
        Ok(SeenViewers::new(embeddings(&corpus.train)?, embeddings(&corpus.validation)?))
    }

    /// Where the classifier is not trained, and so cannot choose the best epoch.
    fn validate_by_triplets(&self, senet: &SeNet) -> Result<(f64, String)> {
        ensure!(
            has_two_viewers(&self.validation),
            "the triplet loss alone needs two viewers in the validation split"
        );
        let batches = self.validation.chunks(EXAMPLES_PER_PASS);
        let embeddings =
            Tensor::cat(batches.map(|batch| self.embed(senet, batch, &self.device)).collect(), 0);
        let count = self.validation.len();
        let mut random = random_for(0, "validation triplets", 0);
        let members: Vec<_> =
            (0..count).flat_map(|anchor| triplet(&self.validation, anchor, &mut random)).collect();
        let triplets = embeddings.select(0, indices(members.into_iter(), &self.device)).reshape([
            count,
            3,
            self.config.width,
        ]);
        let loss = block_on(read_back(triplet_loss(triplets, self.settings.margin)))?[0];
        Ok((-f64::from(loss), format!("triplet loss {loss:.3}")))
    }
}

/// By viewer, and then in the order of `stimuli`.
fn labelled(stimuli: &[Stimulus], is_wanted: impl Fn(&Trial) -> bool) -> Vec<Labelled<'_>> {
    let mut labelled = Vec::new();
    for Stimulus { input, trials, .. } in stimuli {
        labelled.extend(
            trials
                .iter()
                .filter(|trial| is_wanted(trial))
                .map(|Trial { viewer, fixations, .. }| (*viewer, Example { stimulus: input, fixations })),
        );
    }
    labelled.sort_by_key(|(viewer, _)| *viewer);
    labelled
}

fn has_two_viewers(labelled: &[Labelled]) -> bool {
    labelled.iter().any(|(viewer, _)| *viewer != labelled[0].0)
}

/// The anchor, another scanpath of its viewer (if they have one), and a scanpath of someone else.
fn triplet(labelled: &[Labelled], anchor: usize, random: &mut ChaCha8Rng) -> [usize; 3] {
    let viewer = labelled[anchor].0;
    let start = labelled.partition_point(|(other, _)| *other < viewer);
    let own = labelled.partition_point(|(other, _)| *other <= viewer) - start;
    let positive = start + (anchor - start + random.random_range(1..own.max(2))) % own;
    let negative = (start + random.random_range(own..labelled.len())) % labelled.len();
    [anchor, positive, negative]
}

impl Stage for TripletStage<'_> {
    type Network = SeNet;

    fn examples(&self) -> usize {
        self.train.len()
    }

    fn loss(
        &self,
        senet: &SeNet,
        batch: &[usize],
        random: &mut ChaCha8Rng,
        device: &Device,
    ) -> Result<Tensor<1>> {
        // A stream for each anchor gives the same triplets however the batch is shared out.
        let seed = random.random();
        let triplets = batch
            .iter()
            .flat_map(|&anchor| triplet(&self.train, anchor, &mut random_for(seed, "triplet", anchor)));
        let labelled: Vec<_> = triplets.map(|index| self.train[index]).collect();
        let embeddings = self.embed(senet, &labelled, device);

        let one_hot = labelled
            .iter()
            .flat_map(|&(viewer, _)| (0..self.viewers).map(move |class| f32::from(class == viewer)));
        let one_hot = tensor(one_hot.collect(), [labelled.len(), self.viewers], device);
        let cross_entropy =
            -(log_softmax(senet.classify(embeddings.clone()), 1) * one_hot).sum() / batch.len() as f32;
        let hinge =
            triplet_loss(embeddings.reshape([batch.len(), 3, self.config.width]), self.settings.margin);
        Ok(match self.settings.losses {
            Losses::Both => cross_entropy + hinge,
            Losses::Classification => cross_entropy,
            Losses::Triplet => hinge,
        })
    }

    fn weight(&self, batch: &[usize]) -> Option<usize> {
        Some(batch.len())
    }

    fn validate(&self, senet: &SeNet) -> Result<(f64, String)> {
        if self.settings.losses == Losses::Triplet {
            return self.validate_by_triplets(senet);
        }
        let mut log_likelihood = 0.0;
        let mut right = 0.0;
        for batch in self.validation.chunks(EXAMPLES_PER_PASS) {
            let classes =
                block_on(read_back(log_softmax(senet.classify(self.embed(senet, batch, &self.device)), 1)))?;
            for (&(viewer, _), classes) in batch.iter().zip(classes.chunks(self.viewers)) {
                log_likelihood += f64::from(classes[viewer]);
                right += f64::from(classes.iter().all(|&other| other <= classes[viewer]));
            }
        }
        let count = self.validation.len() as f64;
        Ok((
            log_likelihood / count,
            format!("cross-entropy {:.3}, accuracy {:.1}%", -log_likelihood / count, 100.0 * right / count),
        ))
    }
}

/// `triplets` is `[batch, 3, width]`: anchor, positive, negative.
fn triplet_loss(triplets: Tensor<3>, margin: f64) -> Tensor<1> {
    let member = |index| triplets.clone().narrow(1, index, 1);
    // The square root has no gradient at zero.
    let distance = |index| ((member(0) - member(index)).square().sum_dim(2) + 1e-8).sqrt();
    relu(distance(1) - distance(2) + margin).mean()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_triplet_loss_is_a_hinge_on_plain_distances() {
        let too_close = [0.0, 0.0, 3.0, 4.0, 0.0, 6.0];
        let far_enough = [0.0, 0.0, 1.0, 0.0, 9.0, 0.0];
        let triplets = tensor([too_close, far_enough].concat(), [2, 3, 2], &Device::flex());
        assert!((triplet_loss(triplets, 2.0).into_scalar::<f32>() - 0.5).abs() < 1e-5);
    }
}
