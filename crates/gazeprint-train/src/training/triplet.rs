//! SE-Net's stage: classify the seen viewers, and draw each one's scanpaths together.

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::{log_softmax, relu};
use gazeprint_core::Split;
use gazeprint_model::senet::{DurationBins, Example, SeNet, SeNetConfig, SeNetInput};
use gazeprint_model::{read_back, tensor};
use pollster::block_on;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::corpus::Corpus;
use super::trainer::Stage;
use crate::TrainConfig;

const EXAMPLES_PER_PASS: usize = 64;

/// A scanpath, and which seen viewer made it.
type Labelled<'a> = (usize, Example<'a>);

pub struct TripletStage<'a> {
    config: &'a SeNetConfig,
    margin: f64,
    pub bins: DurationBins,
    viewers: usize,
    /// Sorted by viewer.
    train: Vec<Labelled<'a>>,
    validation: Vec<Labelled<'a>>,
    device: Device,
}

impl<'a> TripletStage<'a> {
    pub fn new(config: &'a TrainConfig, corpus: &'a Corpus, device: &Device) -> Self {
        let mut train = corpus.examples(&corpus.train);
        train.sort_by_key(|(viewer, _)| *viewer);
        let durations = train.iter().flat_map(|(_, example)| example.fixations).map(|fixation| fixation.ms);
        Self {
            config: &config.senet,
            margin: config.triplet.margin,
            bins: DurationBins::quantiles(durations.collect(), config.senet.duration_bins),
            viewers: corpus.viewers.len(),
            train,
            validation: corpus.examples(&corpus.validation),
            device: device.clone(),
        }
    }

    /// `[examples, width]`
    fn embed(&self, senet: &SeNet, labelled: &[Labelled], device: &Device) -> Tensor<2> {
        let examples: Vec<_> = labelled.iter().map(|(_, example)| *example).collect();
        senet.forward(SeNetInput::new(&examples, self.config, &self.bins, device)).embedding
    }

    /// For each seen viewer, the embedding of each of their scanpaths in the train or the validation split.
    pub fn embeddings(&self, senet: &SeNet, split: Split) -> Result<Vec<Vec<Vec<f32>>>> {
        let mut embeddings = vec![Vec::new(); self.viewers];
        let labelled = if split == Split::Train { &self.train } else { &self.validation };
        for batch in labelled.chunks(EXAMPLES_PER_PASS) {
            let values = block_on(read_back(self.embed(senet, batch, &self.device)))?;
            for ((viewer, _), embedding) in batch.iter().zip(values.chunks(self.config.width)) {
                embeddings[*viewer].push(embedding.to_vec());
            }
        }
        Ok(embeddings)
    }

    /// Another scanpath of the anchor's viewer (if they have one), and a scanpath of someone else.
    fn partners(&self, anchor: usize, random: &mut ChaCha8Rng) -> [usize; 2] {
        let viewer = self.train[anchor].0;
        let start = self.train.partition_point(|(other, _)| *other < viewer);
        let own = self.train.partition_point(|(other, _)| *other <= viewer) - start;
        let positive = start + (anchor - start + random.random_range(1..own.max(2))) % own;
        let negative = (start + random.random_range(own..self.train.len())) % self.train.len();
        [positive, negative]
    }
}

impl Stage for TripletStage<'_> {
    type Network = SeNet;

    fn examples(&self) -> usize {
        self.train.len()
    }

    fn loss(&self, senet: &SeNet, batch: &[usize], random: &mut ChaCha8Rng) -> Result<Tensor<1>> {
        let device = self.device.clone().autodiff();
        let triplets =
            batch.iter().flat_map(|&anchor| std::iter::once(anchor).chain(self.partners(anchor, random)));
        let labelled: Vec<_> = triplets.map(|index| self.train[index]).collect();
        let embeddings = self.embed(senet, &labelled, &device);

        let one_hot = labelled
            .iter()
            .flat_map(|&(viewer, _)| (0..self.viewers).map(move |class| f32::from(class == viewer)));
        let one_hot = tensor(one_hot.collect(), [labelled.len(), self.viewers], &device);
        let cross_entropy =
            -(log_softmax(senet.classify(embeddings.clone()), 1) * one_hot).sum() / batch.len() as f32;
        Ok(cross_entropy + triplet_loss(embeddings.reshape([batch.len(), 3, self.config.width]), self.margin))
    }

    fn validate(&self, senet: &SeNet) -> Result<(f64, String)> {
        let (mut log_likelihood, mut right) = (0.0, 0.0);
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
