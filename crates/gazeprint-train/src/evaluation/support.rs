//! Every viewer's profile for every number of shots and support draw.

use anyhow::{Context, Result, ensure};
use gazeprint_core::Scanpath;
use gazeprint_core::gaze::Quality;
use gazeprint_files::progress_bar;
use gazeprint_model::history::Halves;
use gazeprint_model::{Model, Observation, Scene, Viewer, random_for};
use pollster::block_on;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::Protocol;
use super::webcam::{self, Arm, Recorded};
use crate::{DataFolder, PictureEncoder};

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Laboratory(Halves),
    Webcam(Quality, Arm),
}

impl Source {
    pub const USUAL: Self = Self::Laboratory(Halves::Both);
}

#[derive(Clone, Copy, PartialEq)]
pub struct Run {
    pub source: Source,
    pub shots: usize,
    pub draw: usize,
}

/// Each run, with a profile for each of the protocol's viewers.
pub struct Calibrated(pub Vec<(Run, Vec<Viewer>)>);

impl Calibrated {
    /// Draw d of n shots is `[d·n..(d+1)·n]` of the same shuffled pictures for every viewer. With
    /// `Protocol::pictures` it is the first n of those, and draws differ in their trackers alone.
    pub fn new(
        model: &Model,
        encoder: &mut PictureEncoder,
        data: &DataFolder,
        protocol: &Protocol,
    ) -> Result<Self> {
        let (observations, recorded) = observe(model, encoder, data, protocol)?;
        let mut runs = Vec::new();
        for &halves in
            [Halves::Both, Halves::SeNet, Halves::Tilt].iter().take(if protocol.halves { 3 } else { 1 })
        {
            for &shots in &protocol.shots {
                runs.extend((0..protocol.draws).map(|draw| Run {
                    source: Source::Laboratory(halves),
                    shots,
                    draw,
                }));
            }
        }
        for (&quality, &shots) in protocol.webcams.iter().zip(protocol.shots.last().into_iter().cycle()) {
            for arm in [Arm::Own, Arm::Control, Arm::Naive] {
                runs.extend((0..protocol.draws).map(|draw| Run {
                    source: Source::Webcam(quality, arm),
                    shots,
                    draw,
                }));
            }
        }
        let calibrate = |run: Run| {
            let stride =
                if protocol.pictures.is_empty() { run.shots } else { observations.len() / protocol.draws };
            let pictures = run.draw * stride..run.draw * stride + run.shots;
            let viewers = (0..protocol.viewers.len()).map(|viewer| match run.source {
                Source::Laboratory(halves) => {
                    let support: Vec<_> =
                        observations[pictures.clone()].iter().map(|picture| &picture[viewer]).collect();
                    block_on(model.infer(&support, halves))
                }
                Source::Webcam(quality, arm) => {
                    block_on(webcam::infer(model, &recorded[pictures.clone()], quality, arm, viewer))
                }
            });
            Ok((run, viewers.collect::<Result<_>>()?))
        };
        Ok(Self(runs.into_par_iter().map(calibrate).collect::<Result<_>>()?))
    }

    pub fn index_of(&self, run: Run) -> Option<usize> {
        self.0.iter().position(|(other, _)| *other == run)
    }
}

/// `[pictures][viewers]`, and each picture's webcam recordings.
fn observe(
    model: &Model,
    encoder: &mut PictureEncoder,
    data: &DataFolder,
    protocol: &Protocol,
) -> Result<(Vec<Vec<Observation>>, Vec<Recorded>)> {
    let (draws, most) = (protocol.draws, protocol.shots.last().copied().unwrap_or(0));
    let shared = support_pictures(data, protocol, most)?;
    let needed = most * draws;
    let enough = |found: usize| {
        ensure!(
            found >= needed,
            "{draws} disjoint draws of {most} shots need {needed} training pictures that every viewer saw, and there are {found}; lower --shots or --draws"
        );
        Ok(())
    };
    enough(shared.len())?;

    let (mut pictures, mut recorded, bar) = (Vec::new(), Vec::new(), progress_bar("Calibrating", needed));
    for paths in shared {
        if pictures.len() == needed {
            break;
        }
        let Scanpath { name, task, .. } = paths[0];
        let (features, _) = encoder.encode(&data.picture(name)?)?;
        if paths.iter().all(|path| features.picture.shows(path)) {
            let scene =
                block_on(Scene::new(model, &features, task.as_deref())).with_context(|| name.clone())?;
            recorded.push(block_on(webcam::record(
                &scene,
                features.picture,
                &paths,
                pictures.len() / most,
                protocol,
            ))?);
            pictures.push(paths.iter().map(|path| block_on(scene.observe(path))).collect::<Result<_>>()?);
            bar.inc(1);
        } else {
            ensure!(protocol.pictures.is_empty(), "a viewer's scanpath on {name} lies off the picture");
        }
    }
    enough(pictures.len())?;
    Ok((pictures, recorded))
}

/// `[pictures][viewers]`, in the order in which the draws take them.
fn support_pictures<'a>(
    data: &'a DataFolder,
    protocol: &Protocol,
    shots: usize,
) -> Result<Vec<Vec<&'a Scanpath>>> {
    let mut shared = data.seen_by_all(&protocol.viewers);
    if protocol.pictures.is_empty() {
        shared.shuffle(&mut random_for(protocol.seed, "support", 0));
        return Ok(shared);
    }
    let named = protocol.pictures.get(..shots).with_context(|| {
        format!("the manifest has only {} pictures; lower --shots", protocol.pictures.len())
    })?;
    let find = |name: &String| {
        let found = shared.iter().find(|paths| paths[0].name == *name).cloned();
        found.with_context(|| format!("{name} is not a training picture that every viewer saw"))
    };
    (0..protocol.draws).flat_map(|_| named).map(find).collect()
}
