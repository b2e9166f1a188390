//! Every viewer's profile for every number of shots and support draw.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use gazeprint::engine::{Encoded, Pipeline, Stimulus};
use gazeprint::native::Native;
use gazeprint_core::gaze::Quality;
use gazeprint_core::{Problem, Remedy, Scanpath, Split};
use gazeprint_files::progress_bar;
use gazeprint_model::history::Estimator;
use gazeprint_model::{Model, Observation, Target, Viewer, random_for};
use pollster::block_on;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::protocol::Protocol;
use super::webcam::{Arm, Webcams};
use crate::data::DataFolder;

/// Whole pictures keep the cores busier than the small products within one do.
const PICTURES_AT_ONCE: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Laboratory(Estimator),
    Webcam(Quality, Arm),
}

impl Source {
    pub const USUAL: Self = Self::Laboratory(Estimator::Combined);
}

#[derive(Clone, Copy, PartialEq)]
pub struct Run {
    pub source: Source,
    pub shots: usize,
    pub draw: usize,
}

#[derive(Clone)]
pub struct Profiles {
    pub run: Run,
    /// One for each of the protocol's viewers.
    pub viewers: Vec<Viewer>,
    /// The model that they are for, if fine-tuning changed it.
    pub tuned: Option<Arc<Model>>,
    pub seconds: Option<f64>,
    /// Of each viewer's webcam, before and after recalibrating.
    pub errors: Vec<[f64; 2]>,
}

pub struct Calibrations(pub Vec<Profiles>);

impl Calibrations {
    /// Draw d of n shots is `[d·n..(d+1)·n]` of the same shuffled pictures for every viewer. With
    /// `Protocol::pictures` it is the first n of those, and draws differ in their trackers alone.
    pub fn new(pipeline: &Pipeline<Native>, data: &DataFolder, protocol: &Protocol) -> Result<Self> {
        let model = &*pipeline.model;
        // `[pictures][viewers]`
        let mut observations = Vec::<Vec<Observation>>::new();
        let mut webcams = Webcams::new(model, protocol);
        // Each picture's share of the time.
        let mut seconds = Vec::new();
        for_each_batch(pipeline, data, protocol, |batch| {
            let started = Instant::now();
            let observed = batch.par_iter().map(|SupportStimulus { picture, target, paths }| {
                Stimulus::new(model, picture, target)
                    .and_then(|Stimulus { scene, .. }| Ok((block_on(scene.observe_all(paths))?, scene)))
                    .with_context(|| paths[0].name.clone())
            });
            let observed = observed.collect::<Result<Vec<_>>>()?;
            seconds.extend(vec![started.elapsed().as_secs_f64() / batch.len() as f64; batch.len()]);
            for ((of_viewers, scene), SupportStimulus { picture, paths, .. }) in
                observed.into_iter().zip(batch)
            {
                webcams.record(&scene, picture, paths).with_context(|| paths[0].name.clone())?;
                observations.push(of_viewers);
            }
            Ok(())
        })?;
        let estimators = [Estimator::Combined, Estimator::SeNetOnly, Estimator::LikelihoodOnly];
        let mut all = Vec::new();
        for &estimator in &estimators[..if protocol.halves { 3 } else { 1 }] {
            for (&shots, draw) in
                protocol.shots.iter().flat_map(|shots| (0..protocol.draws).map(move |draw| (shots, draw)))
            {
                let stride =
                    if protocol.pictures.is_empty() { shots } else { observations.len() / protocol.draws };
                let pictures = draw * stride..draw * stride + shots;
                let started = Instant::now();
                let viewers = (0..protocol.viewers.len()).into_par_iter().map(|viewer| {
                    let support = observations[pictures.clone()].iter().map(|picture| &picture[viewer]);
                    model.infer(&Vec::from_iter(support), estimator)
                });
                let viewers = viewers.collect::<Result<_>>()?;
                let seconds = seconds[pictures].iter().sum::<f64>() + started.elapsed().as_secs_f64();
                let run = Run { source: Source::Laboratory(estimator), shots, draw };
                all.push(Profiles { run, viewers, tuned: None, seconds: Some(seconds), errors: Vec::new() });
            }
        }
        all.extend(webcams.profiles);
        Ok(Self(all))
    }

    pub fn index_of(&self, run: Run) -> Option<usize> {
        self.0.iter().position(|profiles| profiles.run == run)
    }
}

/// A support picture, with each viewer's scanpath.
pub struct SupportStimulus<'a> {
    pub picture: Encoded,
    pub target: Target,
    pub paths: Vec<&'a Scanpath>,
}

/// Gives `take` the support pictures, in the order in which the draws take them.
pub fn for_each_batch(
    pipeline: &Pipeline<Native>,
    data: &DataFolder,
    protocol: &Protocol,
    mut take: impl FnMut(&[SupportStimulus]) -> Result<()>,
) -> Result<()> {
    let draws = protocol.draws;
    let most = protocol.most_shots();
    let shared = support_pictures(data, protocol, most)?;
    let needed = if protocol.whole_support { 1 } else { most * draws };
    let wanted = if protocol.whole_support { shared.len() } else { needed };
    let enough = |found: usize| {
        let cause = format!(
            "{draws} disjoint draws of {most} shots need {needed} training pictures that every viewer saw, and there are {found}"
        );
        ensure!(found >= needed, Problem::new(cause, [Remedy::FewerShots, Remedy::FewerDraws]));
        Ok(())
    };
    enough(shared.len())?;

    let mut batch = Vec::new();
    let mut taken = 0;
    let bar = progress_bar("Calibrating", wanted);
    for paths in shared {
        if taken == wanted {
            break;
        }
        let name = &paths[0].name;
        let (picture, target) = data.encode(pipeline, paths[0])?;
        if paths.iter().all(|path| picture.features.picture.shows(path)) {
            batch.push(SupportStimulus { picture, target, paths });
            taken += 1;
            bar.inc(1);
        } else {
            ensure!(protocol.pictures.is_empty(), "a viewer's scanpath on {name} lies off the picture");
        }
        if batch.len() == PICTURES_AT_ONCE {
            take(&std::mem::take(&mut batch))?;
        }
    }
    enough(taken)?;
    take(&batch)
}

/// `[pictures][viewers]`, in the order in which the draws take them.
fn support_pictures<'a>(
    data: &'a DataFolder,
    protocol: &Protocol,
    shots: usize,
) -> Result<Vec<Vec<&'a Scanpath>>> {
    if protocol.whole_support {
        return Ok(data.by_stimulus(Split::Train, &protocol.viewers));
    }
    let mut shared = data.seen_by_all(&protocol.viewers);
    if protocol.pictures.is_empty() {
        shared.shuffle(&mut random_for(protocol.seed, "support", 0));
        return Ok(shared);
    }
    let named = protocol.pictures.get(..shots).with_context(|| {
        Problem::new(
            format!("the manifest has only {} pictures", protocol.pictures.len()),
            [Remedy::FewerShots],
        )
    })?;
    let find = |name: &String| {
        let found = shared.iter().find(|paths| paths[0].name == *name).cloned();
        found.with_context(|| format!("{name} is not a training picture that every viewer saw"))
    };
    (0..protocol.draws).flat_map(|_| named).map(find).collect()
}
