//! How good each recording is, and which need a look.

use gazeprint_core::gaze::{Quality, quantile};
use gazeprint_core::{Offset, Profile, Viewing};
use gazeprint_report::study::Recording;

use crate::engine::calibration::Calibrated;
use crate::engine::examples::Example;

/// Of a viewer's fixations.
const MOST_OFF_PICTURE: f64 = 0.1;
/// As a share of the diagonal, and a difference from 1. Smaller offsets are common: nearly half of FiWI's viewers have one.
const LARGE_SHIFT: f64 = 0.03;
const LARGE_SCALE: f64 = 0.1;
/// Of what the study's median viewer has.
const LEAST_SHARE: f64 = 0.75;
/// Viewing times further apart than this factor are not the same.
const SAME_TIME: f64 = 1.25;

pub fn recording(
    Calibrated { profile, warnings, .. }: &Calibrated,
    examples: &[Example],
    pictures: usize,
) -> Recording {
    let total = |value: fn(&Example) -> f64| examples.iter().map(value).sum::<f64>();
    let all = total(|each| each.corrected.fixations.len() as f64);
    let fixations = total(|each| each.observation.fixations.len() as f64);
    let fixating = total(|each| {
        let (path, seconds) = (&each.support.scanpath, Viewing::of(&each.corrected).seconds);
        let ms = path.start_ms.unwrap_or(0.0) + path.fixations.iter().map(|at| at.ms).sum::<f64>();
        (ms / 1000.0).min(seconds)
    });
    Recording {
        pictures,
        fixations: fixations as usize,
        off_picture: 1.0 - fixations / all,
        in_fixations: fixating / total(|each| Viewing::of(&each.corrected).seconds),
        seconds: profile.seconds(),
        setup: profile.setup_summary(),
        warnings: warnings.iter().map(|warning| warning.cause.clone()).collect(),
    }
}

/// What is doubtful in a recording, whatever the others are like.
pub fn own_concerns(profile: &Profile, recording: &Recording) -> Vec<String> {
    let is_large = |Offset { shift: [x, y], scale }| {
        x.hypot(y) > LARGE_SHIFT || scale.iter().any(|scale| (scale - 1.0).abs() > LARGE_SCALE)
    };
    let offset = profile.setup.as_ref().filter(|setup| setup.offset.is_some_and(is_large));
    let concerns = [
        (recording.off_picture > MOST_OFF_PICTURE).then(|| {
            format!("{:.0}% of its fixations lie off their pictures.", 100.0 * recording.off_picture)
        }),
        offset.map(|setup| format!("{}.", setup.tracker(None))),
        (profile.webcam == Some(Quality::Poor)).then(|| "Its webcam's quality is poor.".into()),
    ];
    concerns.into_iter().flatten().collect()
}

/// For each recording, with whether it is a webcam's: how it departs from the study's usual one.
pub fn departures(all: &[(&Recording, bool)]) -> Vec<Vec<String>> {
    let median = |value: fn(&Recording) -> f64| {
        quantile(all.iter().map(|(each, _)| value(each)).collect(), 0.5).unwrap_or(0.0)
    };
    let pictures = median(|each| each.pictures as f64);
    let in_fixations = median(|each| each.in_fixations);
    let seconds = median(|each| each.seconds);
    let are_webcams = 2 * all.iter().filter(|(_, is_webcam)| *is_webcam).count() > all.len();
    let of = |&(own, is_webcam): &(&Recording, bool)| {
        let concerns = [
            ((own.pictures as f64) < LEAST_SHARE * pictures)
                .then(|| format!("It has gaze on {} of the usual {pictures} pictures.", own.pictures)),
            (own.in_fixations < LEAST_SHARE * in_fixations).then(|| {
                let [own, usual] = [own.in_fixations, in_fixations].map(|share| 100.0 * share);
                format!("Its fixations fill {own:.0}% of the time, where {usual:.0}% is usual, so gaze may have been lost.")
            }),
            (f64::max(own.seconds / seconds, seconds / own.seconds) > SAME_TIME)
                .then(|| format!("Its viewing time is {} s, where {seconds} s is usual.", own.seconds)),
            (is_webcam != are_webcams).then(|| {
                let kind = if is_webcam { "a webcam" } else { "an eye tracker" };
                format!("It comes from {kind}, unlike most.")
            }),
        ];
        concerns.into_iter().flatten().collect()
    };
    all.iter().map(of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_departs_from_the_usual_recording_is_a_concern() {
        let usual = Recording {
            pictures: 30,
            fixations: 300,
            off_picture: 0.0,
            in_fixations: 0.8,
            seconds: 5.0,
            setup: Vec::new(),
            warnings: Vec::new(),
        };
        let near = Recording { pictures: 25, in_fixations: 0.65, seconds: 4.0, ..usual.clone() };
        let far = Recording { pictures: 12, in_fixations: 0.4, seconds: 3.0, ..usual.clone() };
        let found =
            departures(&[(&usual, false), (&usual, false), (&usual, false), (&near, false), (&far, true)]);
        assert_eq!(Vec::from_iter(found.iter().map(Vec::len)), [0, 0, 0, 0, 4], "{found:?}");
    }
}
