//! What a profile's support says about its viewer, for people to read.

use std::collections::BTreeMap;

use anyhow::Result;
use gazeprint_core::{Estimate, Fixation, Report, Strength, StudyAverage, TellingFixation};
use gazeprint_model::{Bits, Observation, Viewer};

use super::examples::Example;
use super::traits;

const TELLING_FIXATIONS: usize = 5;
/// Each fold goes through nearly all the pictures. With many, several are left out at once, so that there are about
/// this many passes of a picture.
const PICTURE_PASSES: usize = 400;
const FEWEST_FOLDS: usize = 4;

/// `infer` gives the viewer of some of the examples, and `tilt` is that of all.
pub fn report(
    examples: &[Example],
    tilt: &[f32],
    from_webcam: bool,
    study: Option<&StudyAverage>,
    infer: impl Fn(&[&Example]) -> Result<Viewer>,
) -> Result<Option<Report>> {
    let mut by_picture: BTreeMap<_, Vec<&Example>> = BTreeMap::new();
    for example in examples.iter().filter(|example| example.comparison.is_some()) {
        by_picture.entry(&example.support.picture_sha256).or_default().push(example);
    }
    let pictures = Vec::from_iter(by_picture.into_values());
    let comparisons: Vec<_> = pictures
        .iter()
        .map(|examples| examples.iter().filter_map(|example| example.comparison.as_ref()).collect())
        .collect();
    let reference = study.map_or([0.0; 4], |study| study.traits);
    let Some(traits) = traits::summarise(&comparisons, reference) else { return Ok(None) };
    let study_viewers = study.map(|study| study.viewers);
    let mut report = Report {
        traits,
        telling_fixations: Vec::new(),
        held_out_gain: None,
        from_webcam,
        certainty: None,
        study_viewers,
    };
    // A webcam's fixations are too far off for their likelihood to mean anything.
    if from_webcam {
        return Ok(Some(report));
    }
    let average = infer(&[])?;
    let mut telling =
        Vec::from_iter(examples.iter().flat_map(|example| evidence(example, tilt, &average.tilt)));
    telling.sort_by(|a, b| b.0.total_cmp(&a.0));
    report.telling_fixations =
        telling.into_iter().take(TELLING_FIXATIONS).map(|(_, fixation)| fixation).collect();
    if pictures.len() > 1 {
        report.held_out_gain = held_out_gain(&pictures, &average, infer)?;
    }
    Ok(Some(report))
}

/// Cross-validated by picture.
fn held_out_gain(
    pictures: &[Vec<&Example>],
    average: &Viewer,
    infer: impl Fn(&[&Example]) -> Result<Viewer>,
) -> Result<Option<Estimate>> {
    let folds = pictures.len().min((PICTURE_PASSES / pictures.len()).max(FEWEST_FOLDS));
    let mut gains = Vec::new();
    for fold in 0..folds {
        let others = pictures.iter().enumerate().filter(|(index, _)| index % folds != fold);
        let viewer = infer(&Vec::from_iter(others.flat_map(|(_, examples)| examples).copied()))?;
        for examples in pictures.iter().skip(fold).step_by(folds) {
            let replays = || examples.iter().filter_map(|example| example.observation.replay.as_ref());
            let bits = |viewer: &Viewer| replays().map(|replay| replay.bits(&viewer.tilt)).sum::<Bits>();
            gains.push(bits(&viewer).gain_over(bits(average)));
        }
    }
    Ok(Estimate::of(gains))
}

/// The fixations that are likelier under `tilt` than under `average`, and by how many bits.
fn evidence(example: &Example, tilt: &[f32], average: &[f32]) -> Vec<(f64, TellingFixation)> {
    let Observation { fixations, replay, .. } = &example.observation;
    let each = replay
        .iter()
        .flat_map(|replay| replay.bits_of_each(tilt).into_iter().zip(replay.bits_of_each(average)));
    let ratios = each.map(|(own, other)| own.location + own.duration - other.location - other.duration);
    // Numbers count the fixations off the picture too, as the viewer's own file does.
    let numbered =
        (1..).zip(&example.corrected.fixations).filter(|(_, fixation)| fixations.contains(fixation));
    let telling = numbered.zip(ratios).filter(|&(_, bits)| bits > 0.0).map(
        |((number, &Fixation { x, y, ms }), bits)| {
            let name = example.support.scanpath.name.clone();
            (bits, TellingFixation { name, number, x, y, ms, strength: Strength::Bits(bits) })
        },
    );
    telling.collect()
}
