//! Baselines that need no model: a centre prior, and another real viewer.

use std::collections::HashMap;

use anyhow::Result;
use gazeprint::native::picture_size;
use gazeprint_core::metrics::Scores;
use gazeprint_core::{Fixation, Size, Split};
use gazeprint_model::random_for;
use rand::seq::IndexedRandom;
use serde::Serialize;

use super::protocol::Protocol;
use super::queries::Queries;
use super::similarity::Figures;
use crate::data::DataFolder;

/// The centre prior is estimated on this many training scanpaths.
const PRIOR_SCANPATHS: usize = 500;

#[derive(Clone, Debug, Serialize)]
pub struct Baseline {
    pub name: &'static str,
    #[serde(flatten)]
    pub mean: Figures,
}

pub fn score_all(queries: &Queries, data: &DataFolder, protocol: &Protocol) -> Result<Vec<Baseline>> {
    let baseline =
        |name, Scores { sm, mm, sed, .. }| Baseline { name, mean: Figures { sm, mm, sed, r_at_1: None } };
    let mut baselines = Vec::new();
    baselines.extend(centre_prior(queries, data, protocol)?.map(|scores| baseline("centre prior", scores)));
    if queries.has_pairs() {
        let scores = queries.score(protocol.rules, |_, others| {
            others.iter().map(|other| other.real.fixations.clone()).collect()
        })?;
        baselines.push(baseline("another real viewer", scores));
    }
    Ok(baselines)
}

/// Ignores the picture and the viewer: a training scanpath's length and durations, with each place
/// drawn from all the training fixations.
fn centre_prior(queries: &Queries, data: &DataFolder, protocol: &Protocol) -> Result<Option<Scores>> {
    let mut random = random_for(protocol.seed, "centre prior", 0);
    let training: Vec<_> = data.in_split(Split::Train).collect();
    let training: Vec<_> = training.sample(&mut random, PRIOR_SCANPATHS).collect();
    let mut sizes = HashMap::<_, Size>::new();
    let mut places = Vec::new();
    for path in &training {
        if !sizes.contains_key(&path.name) {
            sizes.insert(&path.name, picture_size(&data.picture(&path.name)?)?);
        }
        let Size { width, height } = sizes[&path.name];
        places.extend(path.fixations.iter().map(|at| [at.x / f64::from(width), at.y / f64::from(height)]));
    }
    let mut draw = |Size { width, height }| -> Option<Vec<Fixation>> {
        let fixations = training.choose(&mut random)?.fixations.iter().map(|&Fixation { ms, .. }| {
            let [x, y] = places.choose(&mut random)?;
            Some(Fixation { x: x * f64::from(width), y: y * f64::from(height), ms })
        });
        fixations.collect()
    };
    let scores = || {
        queries.score(protocol.rules, |query, _| {
            (0..protocol.draws).filter_map(|_| draw(query.picture)).collect()
        })
    };
    (!training.is_empty()).then(scores).transpose()
}
