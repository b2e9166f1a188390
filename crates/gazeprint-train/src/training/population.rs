//! Each seen viewer's likelihood under the trained networks, which the prior is fitted to and checked on.

use anyhow::Result;
use gazeprint_files::progress_bar;
use gazeprint_model::history::{
    Derivatives, Estimator, Network, PicturePredictor, Prior, Replay, TILT_WEIGHTS,
};
use gazeprint_model::random_for;
use gazeprint_model::senet::mean_embedding;
use nalgebra::{DMatrix, DVector};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::context::TrainingContext;
use super::corpus::Stimulus;
use super::viewers::SeenViewers;

/// The precision that damps each Newton step in `own_tilt`, as some features are nearly collinear.
const DAMPING: f64 = 4.0;
const STEPS: usize = 2;

pub struct SeenViewer {
    pub folder: usize,
    /// Some of their validation scanpaths, in random order, with SE-Net's embeddings.
    pub validation: Replays,
    /// The mean embedding of all their training scanpaths.
    pub embedding: Vec<f32>,
    /// The log-likelihood in the tilt of some of their training scanpaths, and of `validation`. Each is
    /// the quadratic that fits it near its peak, with `score` its slope at zero.
    pub trained: Derivatives,
    pub validated: Derivatives,
    /// How many scanpaths are in `trained`.
    pub scanpaths: usize,
}

/// `most` bounds each viewer's scanpaths from each split.
pub fn gather(
    context: &TrainingContext,
    viewers: &SeenViewers,
    network: &Network,
    most: usize,
) -> Result<Vec<SeenViewer>> {
    let corpus = context.corpus;
    let training = replay(context.seed, network, &corpus.train, &viewers.scanpaths, most)?;
    let validation = replay(context.seed, network, &corpus.validation, &viewers.validation, most)?;
    let folders = corpus
        .model
        .data
        .iter()
        .enumerate()
        .flat_map(|(folder, data)| data.seen_viewers.iter().map(move |_| folder));
    let parts: Vec<_> = training.into_iter().zip(validation).zip(folders.zip(&viewers.scanpaths)).collect();
    let bar = progress_bar("prior", parts.len());
    let seen = parts.into_par_iter().map(|((training, validation), (folder, embeddings))| {
        let tilt = own_tilt(&training)?;
        bar.inc(1);
        Ok(SeenViewer {
            folder,
            embedding: mean_embedding(embeddings.iter().map(Vec::as_slice)),
            trained: quadratic(&training, &tilt),
            validated: quadratic(&validation, &tilt),
            scanpaths: training.len(),
            validation,
        })
    });
    seen.collect()
}

type Replays = Vec<(Replay, Vec<f32>)>;

/// Each viewer's. `embeddings` has each viewer's scanpaths in the order of `stimuli`.
fn replay(
    seed: u64,
    network: &Network,
    stimuli: &[Stimulus],
    embeddings: &[Vec<Vec<f32>>],
    most: usize,
) -> Result<Vec<Replays>> {
    let mut unused: Vec<_> = embeddings.iter().map(|own| own.iter()).collect();
    let mut shuffled = Vec::new();
    for stimulus in stimuli {
        let trials: Vec<_> =
            stimulus.trials.iter().filter_map(|trial| Some((trial, unused[trial.viewer].next()?))).collect();
        shuffled.push((stimulus, trials));
    }
    shuffled.shuffle(&mut random_for(seed, "prior", 0));

    let mut replays: Vec<Replays> = embeddings.iter().map(|_| Vec::new()).collect();
    for (stimulus, mut trials) in shuffled {
        trials.retain(|(trial, _)| replays[trial.viewer].len() < most);
        if trials.is_empty() {
            continue;
        }
        let predictor = PicturePredictor::new(network, &stimulus.input)?;
        for (trial, embedding) in trials {
            replays[trial.viewer]
                .push((predictor.replay(&trial.fixations, trial.viewing)?, embedding.clone()));
        }
    }
    Ok(replays)
}

/// The approximate maximum-likelihood tilt of `scanpaths`.
fn own_tilt(scanpaths: &Replays) -> Result<DVector<f64>> {
    let replays: Vec<_> = scanpaths.iter().map(|(replay, _)| replay).collect();
    let mut damping = Prior {
        mean: DVector::zeros(TILT_WEIGHTS),
        precision: DMatrix::identity(TILT_WEIGHTS, TILT_WEIGHTS) * DAMPING,
        from_embedding: DMatrix::zeros(TILT_WEIGHTS, 1),
        half_shots: 0.0,
        trust: 0.0,
    };
    for _ in 0..STEPS {
        damping.mean = DVector::from_vec(damping.infer(&[], &replays, Estimator::LikelihoodOnly)?).cast();
    }
    Ok(damping.mean)
}

fn quadratic(scanpaths: &Replays, tilt: &DVector<f64>) -> Derivatives {
    let replays = Vec::from_iter(scanpaths.iter().map(|(replay, _)| replay));
    let mut derivatives = Derivatives::of(&replays, tilt.clone().cast().as_slice());
    derivatives.score += &derivatives.information * tilt;
    derivatives
}
