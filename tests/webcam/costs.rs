//! Seen viewers through calibration's own simulator, with one fault at a time. Settings may be chosen on this.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use gazeprint::engine::{WebcamReading, unreported};
use gazeprint_core::gaze::{Conditions, Quality, Tracker, estimate_jitter, timeline};
use gazeprint_core::{Recording, Scanpath, Split, Subject, Viewing};
use gazeprint_model::history::{Estimator, TILT_WEIGHTS};
use gazeprint_model::{Bits, Observation, Scene, Target, random_for};
use pollster::block_on;

use crate::{default_pipeline, print_row};

const SHOTS: usize = 20;
const DRAWS: usize = 2;

pub fn run(data: &Path, viewers: &[String], starting_fixation: bool) -> Result<()> {
    let pipeline = default_pipeline()?;
    let model = &*pipeline.model;
    let viewers = Vec::from_iter(viewers.iter().map(|id| Subject::from(&id[..])));
    let mut scanpaths = gazeprint_import::read_scanpaths(&std::fs::read(data.join("fixations.json"))?)?;
    scanpaths.retain(|path| path.split == Some(Split::Validation) && viewers.contains(&path.subject));
    Recording { seconds: None, starting_fixation }.apply(&mut scanpaths);
    let mut by_picture: BTreeMap<_, Vec<_>> = BTreeMap::new();
    scanpaths.iter().for_each(|path| by_picture.entry(&path.name).or_default().push(path));
    let mut pictures = Vec::new();
    let mut trials: Vec<Vec<(&Scanpath, Observation)>> = Vec::new();
    for (name, mut paths) in by_picture {
        let encoded = pipeline.encoder.encode_file(&data.join("images").join(name))?;
        if paths.len() == viewers.len() && paths.iter().all(|path| encoded.features.picture.shows(path)) {
            paths.sort_by_key(|path| path.subject.to_string());
            let scene = Scene::new(model, &encoded.features, &Target::Nothing)?;
            trials.push(paths.iter().copied().zip(block_on(scene.observe_all(&paths))?).collect());
            if pictures.len() < SHOTS * DRAWS {
                let people = model.config().simulated_people(3.0 * SHOTS as f64);
                pictures.push(scene.for_webcam(3.0, people, &mut random_for(0, name, 0))?);
            }
        }
    }
    let runs = || {
        (0..DRAWS)
            .flat_map(|draw| (0..viewers.len()).map(move |viewer| (draw * SHOTS..(draw + 1) * SHOTS, viewer)))
    };
    let gain = |support: &std::ops::Range<usize>, viewer: usize, tilt: &[f32]| {
        let queries = trials[..support.start].iter().chain(&trials[support.end..]);
        let bits = |tilt| {
            queries.clone().filter_map(|each| Some(each[viewer].1.replay.as_ref()?.bits(tilt))).sum::<Bits>()
        };
        bits(tilt).gain_over(bits(&[0.0; TILT_WEIGHTS]))
    };
    let laboratory = runs().map(|(support, viewer)| {
        let observations = Vec::from_iter(trials[support.clone()].iter().map(|each| &each[viewer].1));
        Ok(gain(&support, viewer, &model.infer(&observations, Estimator::Combined)?.tilt))
    });
    print_row("a laboratory's fixations", laboratory.collect::<Result<Vec<_>>>()?);

    let [good, typical, poor] = Quality::ALL.map(Quality::conditions);
    let clean = Conditions { accuracy: 0.002, jitter: 0.002, loss: 0.0, ..good };
    for (label, quality, conditions, keeps_samples) in [
        ("30 Hz and no fault", Quality::Good, clean, true),
        (
            "a poor rate and loss alone",
            Quality::Good,
            Conditions { hertz: poor.hertz, loss: poor.loss, ..clean },
            true,
        ),
        (
            "typical jitter alone",
            Quality::Good,
            Conditions { jitter: typical.jitter, correlation: typical.correlation, ..clean },
            true,
        ),
        (
            "typical bias and drift alone",
            Quality::Typical,
            Conditions { accuracy: typical.accuracy, ..clean },
            true,
        ),
        ("good", Quality::Good, good, true),
        ("typical", Quality::Typical, typical, true),
        ("typical, smoothed by half", Quality::Typical, Conditions { smoothing: 0.5, ..typical }, true),
        ("typical, as fixations only", Quality::Typical, typical, false),
    ] {
        let gains = runs().map(|(support, viewer)| {
            let mut random = random_for(support.start as u64, "camera", viewer);
            let mut tracker = Tracker::draw(conditions, &mut random);
            let shown = Vec::from_iter(&pictures[support.clone()]);
            let samples = Vec::from_iter(trials[support.clone()].iter().zip(&shown).map(|(each, shown)| {
                let (real, size) = (each[viewer].0, shown.expectation.picture);
                tracker.record(&timeline(&real.fixations, Viewing::of(real), size), size, &mut random)
            }));
            let jitter = estimate_jitter(samples.iter().map(Vec::as_slice)).unwrap_or(1.0);
            let recorded = samples.into_iter().zip(shown).filter_map(|(samples, shown)| {
                let mut path = Scanpath::from_samples("", "".into(), samples, jitter)?;
                path.samples.retain(|_| keeps_samples);
                Some((shown, path))
            });
            let (shown, paths): (Vec<_>, Vec<_>) = recorded.unzip();
            let reading =
                block_on(WebcamReading::of(model, &shown, &Vec::from_iter(&paths), quality, unreported))?;
            Ok(gain(&support, viewer, &reading.viewer.tilt))
        });
        print_row(label, gains.collect::<Result<Vec<_>>>()?);
    }
    Ok(())
}
