//! Running the model on the query pictures, under every profile.

use anyhow::{Context, Result, ensure};
use gazeprint::engine::{Encoded, Pipeline, ScanpathChecks, Stimulus};
use gazeprint::native::{Native, warn};
use gazeprint_core::{Fixation, Problem, Remedy, Scanpath, Size, Viewing};
use gazeprint_files::progress_bar;
use gazeprint_model::{Bits, Decode, Model, Scene, Target, Viewer, random_for};
use pollster::block_on;
use rayon::prelude::*;

use super::attention::attention_scores;
use super::protocol::Protocol;
use super::support::{Calibrations, Profiles, Source};
use crate::data::DataFolder;
use crate::stable_text::{optional, quoted};

/// How many pictures' features are held at once.
pub const PICTURES_PER_PASS: usize = 32;

/// One real scanpath, and the model's predictions and likelihoods for it.
pub struct Query<'a> {
    pub real: &'a Scanpath,
    /// Its index among the protocol's viewers.
    pub viewer: usize,
    pub picture: Size,
    /// By decoding, shots (0 for the average viewer) and support draw.
    pub predicted: Vec<((Decode, usize, usize), Vec<Fixation>)>,
    pub average: Bits,
    pub control: Option<Bits>,
    /// `[runs][viewers]`: its likelihood under each profile.
    pub personal: Vec<Vec<Bits>>,
    pub controls: Controls,
    /// CC and AUC against the target's box.
    pub task_attention: Option<[f64; 2]>,
}

/// More samples of the average viewer. Those that are uncapped have the default viewing time, and not the trial's cap.
#[derive(Clone, Default)]
pub struct Controls {
    pub wrong_target: Vec<Vec<Fixation>>,
    pub uncapped: Vec<Vec<Fixation>>,
    pub uncapped_wrong_target: Vec<Vec<Fixation>>,
}

/// One picture under one task, with the real scanpaths on it.
struct QueryStimulus<'a> {
    picture: Encoded,
    target: Target,
    /// The target of the next picture that has another one.
    wrong_target: Option<Target>,
    real: Vec<&'a Scanpath>,
}

/// `[stimuli][scanpaths]`
pub struct Queries<'a>(pub Vec<Vec<Query<'a>>>);

pub fn of_every_viewer<'a>(data: &'a DataFolder, protocol: &Protocol) -> Result<Vec<Vec<&'a Scanpath>>> {
    let groups = data.by_stimulus(protocol.split, &protocol.viewers);
    for viewer in &protocol.viewers {
        ensure!(
            groups.iter().flatten().any(|path| path.subject == *viewer),
            Problem::new(
                format!("viewer {viewer} has no scanpath in the {} split", protocol.split),
                [Remedy::Viewers]
            )
        );
    }
    Ok(groups)
}

impl<'a> Queries<'a> {
    pub fn run(
        groups: Vec<Vec<&'a Scanpath>>,
        pipeline: &Pipeline<Native>,
        control: Option<&Model>,
        calibrations: &Calibrations,
        data: &DataFolder,
        protocol: &Protocol,
    ) -> Result<Self> {
        let model = &*pipeline.model;
        let mut stimuli = Vec::new();
        let mut checks = ScanpathChecks::default();
        let bar = progress_bar("Predicting", groups.len());
        let tasks = &model.config().tasks;
        let needs_wrong_targets = tasks.is_search() && protocol.decodes.contains(&Decode::Sample);
        for pass in Vec::from_iter(groups.iter().enumerate()).chunks(PICTURES_PER_PASS) {
            let mut encoded = Vec::new();
            for &(index, group) in pass {
                let (name, task, pictured) = group[0].stimulus();
                let (picture, target) = data.encode(pipeline, group[0])?;
                let real = Vec::from_iter(
                    group.iter().copied().filter(|path| checks.add(path, picture.features.picture)),
                );
                let mut later = groups[index..]
                    .iter()
                    .chain(&groups[..index])
                    .map(|group| group[0])
                    .filter(|_| needs_wrong_targets);
                let wrong_target = later
                    .find(|other| other.name != name && other.stimulus() != (&other.name, task, pictured));
                let wrong_target =
                    wrong_target.map(|other| data.target(&pipeline.encoder, tasks, other)).transpose()?;
                encoded.extend((!real.is_empty()).then_some(QueryStimulus {
                    picture,
                    target,
                    wrong_target,
                    real,
                }));
            }
            let results = encoded.par_iter().map(|stimulus| {
                let queries = block_on(run_stimulus(model, control, calibrations, stimulus, protocol));
                bar.inc(1);
                queries.with_context(|| stimulus.real[0].name.clone())
            });
            stimuli.extend(results.collect::<Result<Vec<_>>>()?);
        }
        bar.finish_and_clear();
        checks.finish(model.config())?.into_iter().for_each(warn);
        Ok(Self(stimuli))
    }

    pub fn all(&self) -> impl Iterator<Item = &Query<'a>> {
        self.0.iter().flatten()
    }
}

async fn run_stimulus<'a>(
    model: &Model,
    control: Option<&Model>,
    calibrations: &Calibrations,
    QueryStimulus { picture, target, wrong_target, real }: &QueryStimulus<'a>,
    protocol: &Protocol,
) -> Result<Vec<Query<'a>>> {
    let scene_of = |model, target| Stimulus::new(model, picture, target).map(|stimulus| stimulus.scene);
    let scene = scene_of(model, target)?;
    let size = picture.features.picture;
    let average = model.average_viewer();
    let untuned = calibrations.0.iter().filter(|profiles| profiles.tuned.is_none());
    let everyone: Vec<_> =
        std::iter::once(&average).chain(untuned.flat_map(|profiles| &profiles.viewers)).collect();
    let mut bits = scene.likelihoods(&everyone, real).await?.into_iter();
    let control = match control {
        Some(control) => {
            scene_of(control, target)?.likelihoods(&[&control.average_viewer()], real).await?.pop()
        }
        None => None,
    };
    let task_attention = match real[0].search.bbox {
        Some(bbox) => scene
            .task_attention()
            .await?
            .and_then(|(grid, weights)| attention_scores(grid, &weights, bbox, size)),
        None => None,
    };
    let mut queries = Vec::new();
    for (index, (&real, average)) in real.iter().zip(bits.next().unwrap_or_default()).enumerate() {
        queries.push(Query {
            real,
            viewer: protocol.index_of(&real.subject)?,
            picture: size,
            predicted: Vec::new(),
            average,
            control: control.as_ref().map(|bits| bits[index]),
            personal: Vec::new(),
            controls: Controls::default(),
            task_attention,
        });
    }

    let wrong_scene = wrong_target.as_ref().map(|target| scene_of(model, target)).transpose()?;
    predict_average(&scene, wrong_scene.as_ref(), &average, &mut queries, protocol).await?;
    for Profiles { run, viewers, tuned, .. } in &calibrations.0 {
        let (own, bits) = match tuned {
            Some(tuned) => {
                let own = scene_of(tuned, target)?;
                let bits = own.likelihoods(&Vec::from_iter(viewers), real).await?;
                (Some(own), bits)
            }
            None => (None, bits.by_ref().take(viewers.len()).collect()),
        };
        for (index, query) in queries.iter_mut().enumerate() {
            query.personal.push(bits.iter().map(|bits| bits[index]).collect());
            for &decode in protocol.decodes.iter().filter(|_| run.source == Source::USUAL) {
                let scene = own.as_ref().unwrap_or(&scene);
                let viewer = &viewers[query.viewer];
                let predicted = predict(scene, viewer, query.real, decode, run.draw, protocol).await?;
                query.predicted.push(((decode, run.shots, run.draw), predicted));
            }
        }
    }
    Ok(queries)
}

async fn predict_average(
    scene: &Scene<'_>,
    wrong_scene: Option<&Scene<'_>>,
    average: &Viewer,
    queries: &mut [Query<'_>],
    protocol: &Protocol,
) -> Result<()> {
    for index in 0..queries.len() {
        let (earlier, [query, ..]) = queries.split_at_mut(index) else { break };
        // They are the same for everyone who looked in the same way.
        if let Some(earlier) =
            earlier.iter().find(|earlier| Viewing::of(earlier.real) == Viewing::of(query.real))
        {
            query.predicted = earlier.predicted.clone();
            query.controls = earlier.controls.clone();
            continue;
        }
        for draw in 0..protocol.draws {
            for &decode in &protocol.decodes {
                query.predicted.push((
                    (decode, 0, draw),
                    predict(scene, average, query.real, decode, draw, protocol).await?,
                ));
            }
            if let Some(wrong_scene) = wrong_scene {
                let mut without_cap = query.real.clone();
                without_cap.seconds = None;
                without_cap.search.saccades_allowed = None;
                let Controls { wrong_target, uncapped, uncapped_wrong_target } = &mut query.controls;
                for (draws, scene, trial) in [
                    (wrong_target, wrong_scene, query.real),
                    (uncapped, scene, &without_cap),
                    (uncapped_wrong_target, wrong_scene, &without_cap),
                ] {
                    draws.push(predict(scene, average, trial, Decode::Sample, draw, protocol).await?);
                }
            }
        }
    }
    Ok(())
}

/// Every row gets the same random numbers, so that rows differ by their profiles alone.
async fn predict(
    scene: &Scene<'_>,
    viewer: &Viewer,
    real @ Scanpath { name, task, .. }: &Scanpath,
    decode: Decode,
    draw: usize,
    protocol: &Protocol,
) -> Result<Vec<Fixation>> {
    let stream = format!("{name} {}", optional(task.as_deref().map(quoted)));
    let mut random = random_for(protocol.seed, &stream, draw);
    Ok(scene.predict(&[viewer], Viewing::of(real), decode, 1, &mut random).await?.concat())
}
