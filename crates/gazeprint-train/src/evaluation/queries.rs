//! Running the model on the query pictures, under every profile.

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Fixation, Scanpath, Size, Viewing};
use gazeprint_files::progress_bar;
use gazeprint_model::{Bits, Decode, Features, Model, ScanpathChecks, Scene, Target, Viewer, random_for};
use pollster::block_on;
use rayon::prelude::*;

use super::Protocol;
use super::search::{Controls, attention_scores};
use super::support::{Calibrated, Profiles, Source};
use crate::{DataFolder, Encoder};

/// How many pictures' features are held at once.
const PICTURES_PER_PASS: usize = 32;

/// One real scanpath, and what the model made of its picture.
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

/// One picture under one task, with the real scanpaths on it.
struct Question<'a> {
    features: Features,
    target: Target,
    /// The next picture's that differs.
    decoy: Option<Target>,
    real: Vec<&'a Scanpath>,
}

/// `[stimuli][scanpaths]`
pub struct Queries<'a>(pub Vec<Vec<Query<'a>>>);

pub fn of_every_viewer<'a>(data: &'a DataFolder, protocol: &Protocol) -> Result<Vec<Vec<&'a Scanpath>>> {
    let groups = data.by_stimulus(protocol.split, &protocol.viewers);
    for viewer in &protocol.viewers {
        ensure!(
            groups.iter().flatten().any(|path| path.subject == *viewer),
            "viewer {viewer} has no scanpath in the {} split; choose others with --viewers",
            protocol.split
        );
    }
    Ok(groups)
}

impl<'a> Queries<'a> {
    pub fn answer(
        groups: Vec<Vec<&'a Scanpath>>,
        model: &Model,
        control: Option<&Model>,
        calibrated: &Calibrated,
        encoder: &mut Encoder,
        data: &DataFolder,
        protocol: &Protocol,
    ) -> Result<Self> {
        let (mut stimuli, mut checks) = (Vec::new(), ScanpathChecks::default());
        let bar = progress_bar("Predicting", groups.len());
        let (tasks, targets) = (&model.config().tasks, data.targets());
        let wants_decoys = tasks.is_search() && protocol.decodes.contains(&Decode::Sample);
        for pass in Vec::from_iter(groups.iter().enumerate()).chunks(PICTURES_PER_PASS) {
            let mut questions = Vec::new();
            for &(index, group) in pass {
                let (name, task, pictured) = group[0].stimulus();
                let (features, _) = encoder.encode(&data.picture(name)?)?;
                let real =
                    Vec::from_iter(group.iter().copied().filter(|path| checks.add(path, features.picture)));
                let mut later = groups[index..]
                    .iter()
                    .chain(&groups[..index])
                    .map(|group| group[0])
                    .filter(|_| wants_decoys);
                let decoy = later
                    .find(|other| other.name != name && other.stimulus() != (&other.name, task, pictured));
                let decoy = decoy.map(|other| encoder.target_of(tasks, other, &targets)).transpose()?;
                let target = encoder.target_of(tasks, group[0], &targets)?;
                questions.extend((!real.is_empty()).then_some(Question { features, target, decoy, real }));
            }
            let answers = questions.par_iter().map(|question| {
                let queries = block_on(answer(model, control, calibrated, question, protocol));
                bar.inc(1);
                queries.with_context(|| question.real[0].name.clone())
            });
            stimuli.extend(answers.collect::<Result<Vec<_>>>()?);
        }
        for warning in checks.finish(model.config().reads_time())? {
            bar.suspend(|| eprintln!("warning: {warning}"));
        }
        Ok(Self(stimuli))
    }

    pub fn all(&self) -> impl Iterator<Item = &Query<'a>> {
        self.0.iter().flatten()
    }
}

async fn answer<'a>(
    model: &Model,
    control: Option<&Model>,
    calibrated: &Calibrated,
    Question { features, target, decoy, real }: &Question<'a>,
    protocol: &Protocol,
) -> Result<Vec<Query<'a>>> {
    let (scene, average) = (Scene::new(model, features, target)?, model.average_viewer());
    let untuned = calibrated.0.iter().filter(|profiles| profiles.tuned.is_none());
    let everyone: Vec<_> =
        std::iter::once(&average).chain(untuned.flat_map(|profiles| &profiles.viewers)).collect();
    let mut bits = scene.likelihoods(&everyone, real).await?.into_iter();
    let control = match control {
        Some(control) => Scene::new(control, features, target)?
            .likelihoods(&[&control.average_viewer()], real)
            .await?
            .pop(),
        None => None,
    };
    let task_attention = match real[0].search.bbox {
        Some(bbox) => scene
            .task_attention()
            .await?
            .and_then(|(grid, weights)| attention_scores(grid, &weights, bbox, features.picture)),
        None => None,
    };
    let mut queries = Vec::new();
    for (index, (&real, average)) in real.iter().zip(bits.next().unwrap_or_default()).enumerate() {
        queries.push(Query {
            real,
            viewer: protocol.index_of(&real.subject)?,
            picture: features.picture,
            predicted: Vec::new(),
            average,
            control: control.as_ref().map(|bits| bits[index]),
            personal: Vec::new(),
            controls: Controls::default(),
            task_attention,
        });
    }

    let misleading = match decoy {
        Some(decoy) => Some(Scene::new(model, features, decoy)?),
        None => None,
    };
    predict_average(&scene, misleading.as_ref(), &average, &mut queries, protocol).await?;
    for Profiles { run, viewers, tuned, .. } in &calibrated.0 {
        let (own, bits) = match tuned {
            Some(tuned) => {
                let own = Scene::new(tuned, features, target)?;
                let bits = own.likelihoods(&Vec::from_iter(viewers), real).await?;
                (Some(own), bits)
            }
            None => (None, bits.by_ref().take(viewers.len()).collect()),
        };
        for (index, query) in queries.iter_mut().enumerate() {
            query.personal.push(bits.iter().map(|bits| bits[index]).collect());
            for &decode in protocol.decodes.iter().filter(|_| run.source == Source::USUAL) {
                let (scene, viewer) = (own.as_ref().unwrap_or(&scene), &viewers[query.viewer]);
                let predicted = predict(scene, viewer, query.real, decode, run.draw, protocol).await?;
                query.predicted.push(((decode, run.shots, run.draw), predicted));
            }
        }
    }
    Ok(queries)
}

async fn predict_average(
    scene: &Scene<'_>,
    misleading: Option<&Scene<'_>>,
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
            (query.predicted, query.controls) = (earlier.predicted.clone(), earlier.controls.clone());
            continue;
        }
        for draw in 0..protocol.draws {
            for &decode in &protocol.decodes {
                query.predicted.push((
                    (decode, 0, draw),
                    predict(scene, average, query.real, decode, draw, protocol).await?,
                ));
            }
            if let Some(misleading) = misleading {
                let mut uncapped = query.real.clone();
                (uncapped.seconds, uncapped.search.saccades_allowed) = (None, None);
                let Controls { misled, free, free_misled } = &mut query.controls;
                for (draws, scene, trial) in [
                    (misled, misleading, query.real),
                    (free, scene, &uncapped),
                    (free_misled, misleading, &uncapped),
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
    let mut random = random_for(protocol.seed, &format!("{name} {task:?}"), draw);
    Ok(scene.predict(viewer, Viewing::of(real), decode, 1, &mut random).await?.concat())
}
