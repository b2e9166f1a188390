//! The seen viewers as the trained networks read them: what the prior is fitted to and checked on.

use anyhow::Result;
use gazeprint_files::progress_bar;
use gazeprint_model::history::{Evidence, Halves, Network, Prior, Replay, TILT_WEIGHTS, View};
use gazeprint_model::random_for;
use gazeprint_model::senet::mean_embedding;
use nalgebra::{DMatrix, DVector};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::corpus::Stimulus;
use super::recipes::Ingredients;
use super::viewers::SeenViewers;

/// Each step towards a seen viewer's own tilt is held back by this much, as some features are near copies.
const DAMPING: f64 = 4.0;
const STEPS: usize = 2;

pub struct Member {
    pub folder: usize,
    /// Some of their validation scanpaths, in random order, with SE-Net's embeddings.
    pub validation: Replays,
    /// The mean embedding of all their training scanpaths.
    pub embedding: Vec<f32>,
    /// What some of their training scanpaths say about their tilt, and what `validation` does. Each is
    /// the quadratic that fits the likelihood near its peak, with `surprise` its slope at zero.
    pub trained: Evidence,
    pub validated: Evidence,
    /// How many scanpaths are in `trained`.
    pub scanpaths: usize,
}

/// `most` bounds each viewer's scanpaths from each split.
pub fn gather(
    ingredients: &Ingredients,
    viewers: &SeenViewers,
    network: &Network,
    most: usize,
) -> Result<Vec<Member>> {
    let corpus = ingredients.corpus;
    let training = replay(ingredients.seed, network, &corpus.train, &viewers.scanpaths, most)?;
    let validation = replay(ingredients.seed, network, &corpus.validation, &viewers.validation, most)?;
    let folders = corpus
        .data
        .iter()
        .enumerate()
        .flat_map(|(folder, data)| data.seen_viewers.iter().map(move |_| folder));
    let parts: Vec<_> = training.into_iter().zip(validation).zip(folders.zip(&viewers.scanpaths)).collect();
    let bar = progress_bar("prior", parts.len());
    let members = parts.into_par_iter().map(|((training, validation), (folder, embeddings))| {
        let tilt = own_tilt(&training)?;
        bar.inc(1);
        Ok(Member {
            folder,
            embedding: mean_embedding(embeddings.iter().map(Vec::as_slice)),
            trained: quadratic(&training, &tilt),
            validated: quadratic(&validation, &tilt),
            scanpaths: training.len(),
            validation,
        })
    });
    members.collect()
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
        let looks: Vec<_> =
            stimulus.looks.iter().filter_map(|look| Some((look, unused[look.viewer].next()?))).collect();
        shuffled.push((stimulus, looks));
    }
    shuffled.shuffle(&mut random_for(seed, "prior", 0));

    let mut replays: Vec<Replays> = embeddings.iter().map(|_| Vec::new()).collect();
    for (stimulus, mut looks) in shuffled {
        looks.retain(|(look, _)| replays[look.viewer].len() < most);
        if looks.is_empty() {
            continue;
        }
        let view = View::new(network, &stimulus.sight)?;
        for (look, embedding) in looks {
            replays[look.viewer].push((view.replay(&look.fixations, look.viewing)?, embedding.clone()));
        }
    }
    Ok(replays)
}

/// The tilt that fits `scanpaths` best, near enough.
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
        damping.mean = DVector::from_vec(damping.infer(&[], &replays, Halves::Tilt)?).cast();
    }
    Ok(damping.mean)
}

fn quadratic(scanpaths: &Replays, tilt: &DVector<f64>) -> Evidence {
    let replays = Vec::from_iter(scanpaths.iter().map(|(replay, _)| replay));
    let mut evidence = Evidence::of(&replays, tilt.clone().cast().as_slice());
    evidence.surprise += &evidence.information * tilt;
    evidence
}
