//! What a profile's support says about its viewer, for people to read.

use std::collections::BTreeMap;

use anyhow::Result;
use gazeprint_core::{Estimate, Fixation, Report, SupportScanpath, TellingFixation};
use gazeprint_model::{Bits, Observation, Viewer};

use super::traits::{self, Comparison};

const TELLING_FIXATIONS: usize = 5;
/// With more pictures than this, several are left out at once, so that the cost stays linear.
const MOST_FOLDS: usize = 20;

/// One scanpath of the support, and what the model made of it.
pub struct Example {
    pub support: SupportScanpath,
    pub observation: Observation,
    /// Only the history-aware model of free viewing gives a report, and so has one.
    pub comparison: Option<Comparison>,
}

/// `infer` gives the viewer of some of the examples.
pub fn report(
    examples: &[Example],
    from_webcam: bool,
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
    let Some(traits) = traits::summarise(&comparisons) else { return Ok(None) };

    let mut telling_fixations = Vec::from_iter(examples.iter().flat_map(weighed_fixations));
    telling_fixations.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    telling_fixations.truncate(TELLING_FIXATIONS);
    let held_out_gain =
        if pictures.len() > 1 && !from_webcam { held_out_gain(&pictures, infer)? } else { None };
    Ok(Some(Report { traits, telling_fixations, held_out_gain, from_webcam }))
}

/// Over the average viewer, cross-validated by picture.
fn held_out_gain(
    pictures: &[Vec<&Example>],
    infer: impl Fn(&[&Example]) -> Result<Viewer>,
) -> Result<Option<Estimate>> {
    let folds = pictures.len().min(MOST_FOLDS);
    let average = infer(&[])?;
    let mut gains = Vec::new();
    for fold in 0..folds {
        let others = pictures.iter().enumerate().filter(|(index, _)| index % folds != fold);
        let viewer = infer(&Vec::from_iter(others.flat_map(|(_, examples)| examples).copied()))?;
        for examples in pictures.iter().skip(fold).step_by(folds) {
            let replays = || examples.iter().filter_map(|example| example.observation.replay.as_ref());
            let bits = |viewer: &Viewer| replays().map(|replay| replay.bits(&viewer.tilt)).sum::<Bits>();
            gains.push(bits(&viewer).gain_over(bits(&average)));
        }
    }
    Ok(Estimate::of(gains))
}

fn weighed_fixations(example: &Example) -> impl Iterator<Item = TellingFixation> {
    let Observation { fixations, weights, .. } = &example.observation;
    let scanpath = &example.support.scanpath;
    // Numbers count the fixations off the picture too, as the viewer's own file does.
    let numbered = (1..).zip(&scanpath.fixations).filter(|(_, fixation)| fixations.contains(fixation));
    numbered.zip(weights).map(|((number, &Fixation { x, y, ms }), &weight)| TellingFixation {
        name: scanpath.name.clone(),
        number,
        x,
        y,
        ms,
        weight: f64::from(weight) * weights.len() as f64,
    })
}
