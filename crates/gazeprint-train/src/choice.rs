//! Which training pictures tell viewers apart, when a webcam records them.
//!
//! A webcam's tilt is linear in its recordings, so a set's is the mean of its pictures'. Pictures are
//! taken one by one, by the log-likelihood that the tilts gain on the validation pictures.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use gazeprint::engine::{Encoded, Pipeline, Stimulus};
use gazeprint::native::Native;
use gazeprint_core::gaze::{Quality, Tracker, timeline};
use gazeprint_core::{ManifestEntry, Problem, Remedy, Scanpath, Setup, Split, Subject, Viewing};
use gazeprint_files::progress_bar;
use gazeprint_model::history::{Derivatives, TILT_WEIGHTS};
use gazeprint_model::webcam::{Reader, Response};
use gazeprint_model::{Model, Target, random_for};
use nalgebra::DVector;
use pollster::block_on;

use crate::data::DataFolder;
use crate::osie;

/// Pictures are chosen as a set of this many, and then as sets of its multiples.
const SET: usize = 10;
/// The least noisy quality, so that pictures differ most.
const QUALITY: Quality = Quality::Good;
const TRACKERS_EACH: usize = 3;
/// How many pictures are tried together, as one visitor's.
const PICTURES_PER_PASS: usize = 20;

struct Candidate {
    entry: ManifestEntry,
    /// `[viewers][TILT_WEIGHTS]`: from a whole set of pictures like this one.
    tilts: Vec<DVector<f64>>,
}

/// The best `count`, in the order in which to show them. With no `viewers`, for those whom the model was trained on.
pub fn choose_pictures(
    pipeline: &Pipeline<Native>,
    mut data: DataFolder,
    setup: Setup,
    viewers: &[Subject],
    count: usize,
) -> Result<Vec<ManifestEntry>> {
    let model = &*pipeline.model;
    let trained = data.as_in_training(model);
    data.apply_setup(setup, model);
    let viewers = &match viewers {
        [] => data.viewers().into_iter().filter(|id| trained.seen_viewers.contains(id)).collect(),
        named => Subject::distinct(named),
    };
    ensure!(viewers.len() > 1, Problem::new("there are not two viewers to tell apart", [Remedy::Viewers]));
    status!("Choosing pictures for viewers {}", Subject::list(viewers));

    let mut shared = data.seen_by_all(viewers);
    let mut names = HashSet::new();
    shared.retain(|paths| names.insert(&paths[0].name));
    let derivatives = validation_derivatives(pipeline, &data, viewers)?;
    let mut candidates = Vec::new();
    let bar = progress_bar("Trying pictures", shared.len());
    for pass in shared.chunks(PICTURES_PER_PASS) {
        let encoded = pass.iter().map(|paths| data.encode(pipeline, paths[0]));
        let encoded = encoded.collect::<Result<Vec<_>>>()?;
        let tilts =
            tilts(model, &encoded, pass).with_context(|| format!("the pictures from {}", pass[0][0].name))?;
        candidates.extend(pass.iter().zip(encoded).zip(tilts).map(|((paths, (picture, _)), tilts)| {
            Candidate { entry: osie::manifest_entry(&paths[0].name, picture.sha256), tilts }
        }));
        bar.inc(pass.len() as u64);
    }
    let found = candidates.len();
    ensure!(
        found >= count,
        Problem::new(
            format!("only {found} training pictures were seen by every viewer"),
            [Remedy::FewerPictures]
        )
    );
    Ok(select(candidates, &derivatives, count))
}

/// For each viewer, their validation scanpaths' log-likelihood to second order in the tilt.
fn validation_derivatives(
    pipeline: &Pipeline<Native>,
    data: &DataFolder,
    viewers: &[Subject],
) -> Result<Vec<Derivatives>> {
    let groups = data.by_stimulus(Split::Validation, viewers);
    ensure!(!groups.is_empty(), "these viewers have no scanpath in the validation split");
    let mut derivatives: Vec<_> = viewers.iter().map(|_| Derivatives::default()).collect();
    for paths in progress_bar("Reading the viewers", groups.len()).wrap_iter(groups.into_iter()) {
        let (picture, target) = data.encode(pipeline, paths[0])?;
        let scene = Stimulus::new(&pipeline.model, &picture, &target)?.scene;
        let size = picture.features.picture;
        for (viewer, derivatives) in viewers.iter().zip(&mut derivatives) {
            for path in paths.iter().filter(|path| path.subject == *viewer && size.shows(path)) {
                let replay = block_on(scene.observe(path))?
                    .replay
                    .context("only a history-aware model can choose pictures")?;
                let Derivatives { score, information } = Derivatives::of(&[&replay], &[0.0; TILT_WEIGHTS]);
                derivatives.score += score;
                derivatives.information += information;
            }
        }
    }
    Ok(derivatives)
}

/// `[pictures][viewers]`, as `paths` is. Each is a mean over trackers, so that no picture is chosen for undoing one's bias.
fn tilts(
    model: &Model,
    encoded: &[(Encoded, Target)],
    paths: &[Vec<&Scanpath>],
) -> Result<Vec<Vec<DVector<f64>>>> {
    let seconds = |paths: &Vec<&Scanpath>| Viewing::of(paths[0]).seconds;
    let people = model.config().simulated_people(paths.iter().map(seconds).sum());
    let pictures = encoded.iter().zip(paths).map(|((picture, target), paths)| {
        let scene = Stimulus::new(model, picture, target)?.scene;
        scene.for_webcam(seconds(paths), people, &mut random_for(0, &picture.sha256, 0))
    });
    let pictures = pictures.collect::<Result<Vec<_>>>()?;
    let pictures = Vec::from_iter(&pictures);
    let record = |viewer: usize, tracker: usize| {
        let mut random = random_for(viewer as u64, &format!("choice of {}", paths[0][0].name), tracker);
        let mut tracker = Tracker::draw(QUALITY.conditions(), &mut random);
        Vec::from_iter(pictures.iter().zip(paths).map(|(picture, paths)| {
            let (mut path, size) = (paths[viewer].clone(), picture.expectation.picture);
            path.samples =
                tracker.record(&timeline(&path.fixations, Viewing::of(&path), size), size, &mut random);
            path
        }))
    };
    let reader = Reader::new(&pictures, &Vec::from_iter(&record(0, 0)), QUALITY);
    let response = Response::fit(&reader, &reader.simulate(0..people), &model.webcam_prior()?)?;
    let mut sums = vec![vec![DVector::zeros(TILT_WEIGHTS); paths[0].len()]; pictures.len()];
    for (viewer, tracker) in
        (0..paths[0].len()).flat_map(|viewer| (0..TRACKERS_EACH).map(move |tracker| (viewer, tracker)))
    {
        let tilts = response.tilts_by_picture(&reader.measure(&Vec::from_iter(&record(viewer, tracker))));
        sums.iter_mut().zip(tilts).for_each(|(sums, tilt)| sums[viewer] += tilt / TRACKERS_EACH as f64);
    }
    Ok(sums)
}

/// The places in a set that are still open count as holding the mean picture.
fn select(mut candidates: Vec<Candidate>, derivatives: &[Derivatives], count: usize) -> Vec<ManifestEntry> {
    let sums = |pictures: &[Candidate]| -> Vec<_> {
        let sum = |viewer| {
            pictures.iter().fold(DVector::zeros(TILT_WEIGHTS), |sum, picture| sum + &picture.tilts[viewer])
        };
        (0..derivatives.len()).map(|viewer: usize| sum(viewer)).collect()
    };
    let all = sums(&candidates);
    for taken in 0..count {
        let size = (taken + 1).next_multiple_of(SET);
        let chosen = sums(&candidates[..taken]);
        let open = (size - taken - 1) as f64 / candidates.len() as f64;
        let gain = |candidate: &Candidate| -> f64 {
            let each = derivatives.iter().enumerate().map(|(viewer, Derivatives { score, information })| {
                let tilt = (&chosen[viewer] + &candidate.tilts[viewer] + &all[viewer] * open) / size as f64;
                tilt.dot(&(score - information * &tilt * 0.5))
            });
            each.sum()
        };
        let gains =
            candidates.iter().enumerate().skip(taken).map(|(index, candidate)| (index, gain(candidate)));
        let best = gains.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(taken, |(index, _)| index);
        candidates.swap(taken, best);
    }
    candidates.into_iter().take(count).map(|candidate| candidate.entry).collect()
}

#[cfg(test)]
mod tests {
    use nalgebra::DMatrix;

    use super::*;

    #[test]
    fn a_picture_that_tells_viewers_apart_beats_one_that_moves_or_swaps_them() {
        let all = |weight: f64| DVector::from_element(TILT_WEIGHTS, weight);
        let derivatives = [1.0, -1.0].map(|tilt| Derivatives {
            score: all(tilt),
            information: DMatrix::identity(TILT_WEIGHTS, TILT_WEIGHTS),
        });
        let candidates =
            [("swaps", [-1.0, 1.0]), ("moves", [0.5, 0.5]), ("tells", [1.0, -1.0])].map(|(file, tilts)| {
                Candidate {
                    entry: ManifestEntry { file: file.into(), ..Default::default() },
                    tilts: tilts.map(all).into(),
                }
            });
        let order: Vec<_> =
            select(candidates.into(), &derivatives, 3).into_iter().map(|entry| entry.file).collect();
        assert_eq!(order, ["tells", "moves", "swaps"]);
    }
}
