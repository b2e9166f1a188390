//! Which training pictures tell viewers apart, when a webcam records them.
//!
//! A webcam's tilt is linear in its recordings, so a set's is the mean of its pictures'. Pictures are
//! taken one by one, for what their viewers' tilts gain on the validation pictures.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use gazeprint_core::gaze::{Quality, Tracker};
use gazeprint_core::{ManifestEntry, Scanpath, Split, Subject, Viewing};
use gazeprint_files::progress_bar;
use gazeprint_model::history::{Evidence, TILT_WEIGHTS};
use gazeprint_model::{Features, Model, Scene, random_for};
use nalgebra::DVector;
use pollster::block_on;
use rayon::prelude::*;

use crate::{DataFolder, Encoder, osie};

/// Pictures are chosen as a set of this many, and then as sets of its multiples.
const SET: usize = 10;
/// The best one hides least of what a picture tells.
const QUALITY: Quality = Quality::Good;
const TRACKERS_EACH: usize = 3;
/// How many pictures' features are held at once.
const PICTURES_PER_PASS: usize = 32;

struct Candidate {
    entry: ManifestEntry,
    /// `[viewers][TILT_WEIGHTS]`: from a whole set of pictures like this one.
    tilts: Vec<DVector<f64>>,
}

/// The best `count`, in the order in which to show them.
pub fn choose_pictures(
    model: &Model,
    encoder: &mut Encoder,
    data: &DataFolder,
    viewers: &[Subject],
    count: usize,
) -> Result<Vec<ManifestEntry>> {
    let mut shared = data.seen_by_all(viewers);
    let mut names = HashSet::new();
    shared.retain(|paths| names.insert(&paths[0].name));
    let evidence = validation_evidence(model, encoder, data, viewers)?;
    let (mut candidates, bar) = (Vec::new(), progress_bar("Trying pictures", shared.len()));
    for pass in shared.chunks(PICTURES_PER_PASS) {
        let encoded = pass.iter().map(|paths| encoder.encode(&data.picture(&paths[0].name)?));
        let found =
            pass.par_iter().zip(encoded.collect::<Result<Vec<_>>>()?).map(|(paths, (features, hash))| {
                let tilts =
                    block_on(tilts(model, &features, paths)).with_context(|| paths[0].name.clone())?;
                bar.inc(1);
                Ok(Candidate { entry: osie::manifest_entry(&paths[0].name, hash), tilts })
            });
        candidates.extend(found.collect::<Result<Vec<_>>>()?);
    }
    ensure!(
        candidates.len() >= count,
        "only {} training pictures were seen by every viewer; lower --count",
        candidates.len()
    );
    Ok(select(candidates, &evidence, count))
}

/// For each viewer, their validation scanpaths' log-likelihood to second order in the tilt.
fn validation_evidence(
    model: &Model,
    encoder: &mut Encoder,
    data: &DataFolder,
    viewers: &[Subject],
) -> Result<Vec<Evidence>> {
    let groups = data.by_stimulus(Split::Validation, viewers);
    ensure!(!groups.is_empty(), "these viewers have no scanpath in the validation split");
    let mut evidence: Vec<_> = viewers.iter().map(|_| Evidence::default()).collect();
    for paths in progress_bar("Reading the viewers", groups.len()).wrap_iter(groups.into_iter()) {
        let (features, _) = encoder.encode(&data.picture(&paths[0].name)?)?;
        let scene = Scene::new(model, &features, &paths[0].task.as_deref().into())?;
        for (viewer, evidence) in viewers.iter().zip(&mut evidence) {
            for path in paths.iter().filter(|path| path.subject == *viewer && features.picture.shows(path)) {
                let replay = block_on(scene.observe(path))?
                    .replay
                    .context("only a history-aware model can choose pictures")?;
                replay.testify(&[0.0; TILT_WEIGHTS], evidence);
            }
        }
    }
    Ok(evidence)
}

/// Each recording has a new tracker, so that no picture is chosen for undoing one tracker's bias.
async fn tilts(model: &Model, features: &Features, paths: &[&Scanpath]) -> Result<Vec<DVector<f64>>> {
    let scene = Scene::new(model, features, &paths[0].task.as_deref().into())?;
    let mut random = random_for(0, &format!("choice of {}", paths[0].name), 0);
    let baseline = scene.webcam_baseline(QUALITY, Viewing::of(paths[0]).seconds, &mut random)?;
    let mut tilts = Vec::new();
    for path in paths {
        let mut observations = Vec::new();
        for _ in 0..TRACKERS_EACH {
            let tracker = Tracker::draw(QUALITY, &mut random);
            if let Some(recorded) = tracker.scanpath(path, features.picture, &mut random) {
                observations.push(scene.observe_webcam(&recorded, &baseline).await?);
            }
        }
        let support: Vec<_> = observations.iter().cycle().take(SET).collect();
        tilts.push(DVector::from_vec(model.infer_from_webcam(&support, QUALITY)?.tilt).cast());
    }
    Ok(tilts)
}

/// The places in a set that are still open count as holding the mean picture.
fn select(mut candidates: Vec<Candidate>, evidence: &[Evidence], count: usize) -> Vec<ManifestEntry> {
    let sums = |pictures: &[Candidate]| -> Vec<_> {
        let sum = |viewer| {
            pictures.iter().fold(DVector::zeros(TILT_WEIGHTS), |sum, picture| sum + &picture.tilts[viewer])
        };
        (0..evidence.len()).map(|viewer: usize| sum(viewer)).collect()
    };
    let all = sums(&candidates);
    for taken in 0..count {
        let size = (taken + 1).next_multiple_of(SET);
        let (chosen, open) =
            (sums(&candidates[..taken]), (size - taken - 1) as f64 / candidates.len() as f64);
        let gain = |candidate: &Candidate| -> f64 {
            let each = evidence.iter().enumerate().map(|(viewer, Evidence { surprise, information })| {
                let tilt = (&chosen[viewer] + &candidate.tilts[viewer] + &all[viewer] * open) / size as f64;
                tilt.dot(&(surprise - information * &tilt * 0.5))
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
        let evidence = [1.0, -1.0].map(|tilt| Evidence {
            surprise: all(tilt),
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
            select(candidates.into(), &evidence, 3).into_iter().map(|entry| entry.file).collect();
        assert_eq!(order, ["tells", "moves", "swaps"]);
    }
}
