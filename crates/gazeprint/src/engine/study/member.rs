//! What a study keeps of a viewer once their profile is made. It is small, where their examples are not.

use std::collections::{BTreeMap, HashMap};

use gazeprint_core::{Estimate, Profile, Traits};
use gazeprint_model::Bits;
use gazeprint_model::history::{Derivatives, Replay, TILT_WEIGHTS};
use gazeprint_report::study::{ByTrait, Recording};
use nalgebra::DMatrix;

use super::deviations::OnPicture;
use super::patches::{self, Patch};
use super::profiles::Learnt;
use super::{habits, quality};
use crate::engine::Host;
use crate::engine::examples::Example;

const AVERAGE: [f32; TILT_WEIGHTS] = [0.0; TILT_WEIGHTS];

pub struct Member {
    /// Without its support.
    pub profile: Profile,
    pub recording: Recording,
    /// Against the model's average viewer.
    pub traits: Vec<OnPicture<ByTrait<f64>>>,
    /// The least half-width of each trait's interval.
    pub tracker_error: ByTrait<f64>,
    /// At the average viewer. Only an eye tracker's gaze has them.
    pub scores: Vec<OnPicture<Vec<f64>>>,
    /// Summed over those pictures.
    pub information: DMatrix<f64>,
    pub gain: Option<Estimate>,
    /// Under the profile of `other`.
    pub others_gain: Option<f64>,
    pub patches: [Vec<Patch>; 2],
}

impl Member {
    /// `numbers` has every picture's, and `other` is another viewer of the study.
    pub fn of<H: Host>(
        Learnt { calibrated, examples, .. }: &Learnt<H>,
        numbers: &HashMap<&str, usize>,
        other: Option<&Profile>,
    ) -> Self {
        let profile = &calibrated.profile;
        let mut pictures: BTreeMap<_, Vec<_>> = BTreeMap::new();
        examples.iter().for_each(|each| {
            pictures.entry(numbers[&each.support.scanpath.name[..]]).or_default().push(each)
        });
        // A webcam's fixations are too far off for their likelihood to mean anything.
        let replay = |example| replay_of(example).filter(|_| profile.webcam.is_none());

        let traits = gazeprint_kernels::in_parallel(&pictures, |(&picture, examples)| {
            let each = Vec::from_iter(examples.iter().map(|&example| traits_of(example, replay(example))));
            (
                picture,
                std::array::from_fn(|which| {
                    Some(Estimate::of(each.iter().filter_map(|traits| traits[which]))?.mean)
                }),
            )
        });
        let mut scores = Vec::new();
        let mut information = DMatrix::zeros(TILT_WEIGHTS, TILT_WEIGHTS);
        for (&picture, examples) in &pictures {
            let replays = Vec::from_iter(examples.iter().copied().filter_map(replay));
            if !replays.is_empty() {
                let own = Derivatives::of(&replays, &AVERAGE);
                scores.push((picture, own.score.iter().map(|score| score / replays.len() as f64).collect()));
                information += own.information / replays.len() as f64;
            }
        }

        let study = profile.setup.as_ref().and_then(|setup| setup.study.as_ref());
        let bits =
            |tilt: &[f32]| examples.iter().filter_map(replay).map(|replay| replay.bits(tilt)).sum::<Bits>();
        let patches = study.map(|study| {
            let departure =
                Vec::from_iter(profile.tilt.iter().zip(&study.tilt).map(|(own, usual)| own - usual));
            let firsts = pictures
                .iter()
                .filter_map(|(&picture, each)| Some((picture, each[0].picture, replay(each[0])?)));
            patches::clearest(firsts, &departure)
        });
        let report = profile.report.as_ref();
        let errors = report.filter(|report| report.from_webcam).map(|report| {
            let Traits { dwell, saccade_size, centre_pull, revisiting } = report.traits;
            [dwell, saccade_size, centre_pull, revisiting].map(|estimate| estimate.ci95)
        });
        Self {
            profile: profile.without_support(),
            recording: quality::recording(calibrated, examples, pictures.len()),
            traits,
            tracker_error: std::array::from_fn(|which| *errors?.get(which)?),
            scores,
            information,
            gain: report.filter(|_| study.is_some()).and_then(|report| report.held_out_gain),
            others_gain: study
                .zip(other)
                .map(|(study, other)| bits(&other.tilt).gain_over(bits(&study.tilt))),
            patches: patches.unwrap_or_default(),
        }
    }

    /// Whether they were learnt as a departure from the others.
    pub fn shares_average(&self) -> bool {
        self.profile.setup.as_ref().is_some_and(|setup| setup.study.is_some())
    }
}

fn replay_of(example: &Example) -> Option<&Replay> {
    example.observation.replay.as_ref()
}

fn traits_of(example: &Example, replay: Option<&Replay>) -> ByTrait<f64> {
    let plain = example.comparison.as_ref().map_or([None; 4], |comparison| comparison.difference.map(Some));
    let Example { corrected, observation, picture, .. } = example;
    let start = corrected.start.unwrap_or(picture.centre());
    let habits = replay.map(|replay| {
        habits::of(
            &Vec::from_iter(replay.expectations()),
            replay.grid(),
            &observation.fixations,
            start,
            *picture,
        )
    });
    std::array::from_fn(|which| {
        plain.get(which).copied().unwrap_or_else(|| Some(habits?[which - plain.len()]))
    })
}
