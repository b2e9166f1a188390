//! Forecasts of a small network with random weights.

use gazeprint_core::gaze::{Quality, Sample, Tracker, timeline};
use gazeprint_core::live::Density;

use super::*;
use crate::history::tests::{network, predictor, some_tilt};
use crate::random_for;
use crate::tests::{PATH, PICTURE, features};

const VIEWING: Viewing = Viewing::lasting(1.5);

fn forecasters<const N: usize>() -> [Forecaster; N] {
    let (network, picture) = (network(), features(0, [8, 6]));
    [(); N].map(|()| Forecaster::new(predictor(&network, &picture)))
}

fn situation<'a>(tilt: &'a [f32], gaze: &'a GazeSoFar) -> Situation<'a> {
    Situation { tilt, viewing: VIEWING, gaze, webcam: None }
}

fn samples(jitter: f64, hertz: f64) -> Vec<Sample> {
    let truth = timeline(&PATH, VIEWING, PICTURE);
    Tracker::with_jitter(jitter, hertz, PICTURE).record(&truth, PICTURE, &mut random_for(0, "samples", 0))
}

#[test]
fn forecasts_give_the_bits_of_the_whole_scanpath_whatever_was_asked_before() {
    let ([mut forecaster], tilt) = (forecasters(), some_tilt(0.3));
    let whole = forecaster.predictor.replay(&PATH, VIEWING).unwrap().bits(&tilt);
    let detour = GazeSoFar::Fixations(vec![PATH[0], PATH[2], PATH[1]]);
    forecaster.likelihood(situation(&some_tilt(1.0), &detour), false).unwrap();
    let [mut location, mut stop] = [0.0; 2];
    for count in 0..=PATH.len() {
        forecaster.likelihood(situation(&tilt, &detour), false).unwrap();
        let gaze = GazeSoFar::Fixations(PATH[..count].into());
        let [so_far, average] = forecaster.likelihood(situation(&tilt, &gaze), false).unwrap();
        assert!((so_far.location - location).abs() < 1e-3 && (so_far.stop - stop).abs() < 1e-3);
        assert_eq!(so_far == average, count == 0);
        let forecast = forecaster.forecast(situation(&tilt, &gaze)).unwrap();
        location += PATH.get(count).map_or(0.0, |at| forecast.density.bits([at.x, at.y]));
        stop += if count < PATH.len() { 1.0 - forecast.stop } else { forecast.stop }.log2();
    }
    assert!((location - whole.location).abs() < 1e-3 && (stop - whole.stop).abs() < 1e-3);
}

#[test]
fn continuations_follow_the_forecast() {
    let ([mut forecaster], tilt) = (forecasters(), some_tilt(0.3));
    let gaze = GazeSoFar::Fixations(PATH[..2].into());
    let Forecast { density, duration_ms, stop, .. } = forecaster.forecast(situation(&tilt, &gaze)).unwrap();
    let draws = forecaster.continuations(situation(&tilt, &gaze), 3000, &mut random_for(0, "", 0)).unwrap();
    let firsts = Vec::from_iter(draws.iter().filter_map(|draw| draw.first()));
    let share = |holds: &dyn Fn(&Fixation) -> bool| {
        firsts.iter().filter(|at| holds(at)).count() as f64 / firsts.len() as f64
    };
    let upper_half = density.probabilities[..density.probabilities.len() / 2].iter().sum::<f32>();
    let errors = [
        1.0 - firsts.len() as f64 / 3000.0 - stop,
        share(&|at| at.ms < duration_ms) - 0.5,
        share(&|at| at.y < PICTURE.centre()[1]) - f64::from(upper_half),
    ];
    assert!(errors.iter().all(|error| error.abs() < 0.04), "{errors:?}");
}

#[test]
fn the_static_density_is_that_of_drawn_fixations() {
    let ([forecaster], tilt) = (forecasters(), some_tilt(0.3));
    let (predictor, mut random) = (&forecaster.predictor, random_for(0, "", 0));
    let density = predictor.fixation_density(&tilt, VIEWING, &Viewing::ALWAYS, &mut random).unwrap();
    let draws = predictor.draw(&tilt, VIEWING, Sampler::Sample, 12_000, &mut random).unwrap();
    let places = Vec::from_iter(draws.iter().flatten().map(|at| [at.x, at.y]));
    let counted = Density::of_places(density.viewport, density.grid, &places);
    let distance = |density: &Density| {
        density.probabilities.iter().zip(&counted.probabilities).map(|(a, b)| (a - b).abs()).sum::<f32>()
            / 2.0
    };
    let average =
        predictor.fixation_density(&vec![0.0; tilt.len()], VIEWING, &Viewing::ALWAYS, &mut random).unwrap();
    let distances = [&density, &average].map(distance);
    assert!(distances[0] < 0.1 && 2.0 * distances[0] < distances[1], "{distances:?}");
}

#[test]
fn the_viewer_the_time_the_start_and_the_gaze_each_change_a_forecast() {
    let ([mut forecaster], [tilt, other]) = (forecasters(), [0.3, 0.6].map(some_tilt));
    let webcam = KnownWebcam::of_quality(Quality::Good);
    let [gaze, longer] = [1, 2].map(|count| GazeSoFar::Fixations(PATH[..count].into()));
    for webcam in [None, Some(&webcam)] {
        let usual = Situation { webcam, ..situation(&tilt, &gaze) };
        let expected = forecaster.forecast(usual).unwrap();
        for changed in [
            Situation { tilt: &other, ..usual },
            Situation { viewing: Viewing::lasting(0.8), ..usual },
            Situation { viewing: Viewing { start: Some([3.0, 3.0]), ..VIEWING }, ..usual },
            Situation { gaze: &longer, ..usual },
            Situation { webcam: Some(&KnownWebcam::of_quality(Quality::Poor)), ..usual },
        ] {
            assert_ne!(forecaster.forecast(changed).unwrap().density, expected.density);
        }
        assert_eq!(forecaster.forecast(usual).unwrap(), expected);
    }
}

#[test]
fn an_eye_trackers_samples_give_their_fixations() {
    let ([mut forecaster], tilt) = (forecasters(), some_tilt(0.3));
    let gaze = GazeSoFar::Samples(samples(0.3, 250.0));
    let steps = forecaster.steps(situation(&tilt, &gaze)).unwrap();
    assert!(steps.len() >= PATH.len() - 1, "{}", steps.len());
    for (Step { fixation, .. }, real) in steps.iter().zip(PATH) {
        assert!((fixation.x - real.x).hypot(fixation.y - real.y) < 0.02 * PICTURE.diagonal(), "{fixation:?}");
    }
}

#[test]
fn a_webcams_scores_are_of_places_and_never_use_later_samples() {
    let ([mut streamed, mut at_once], tilt) = (forecasters(), some_tilt(0.3));
    let webcam = KnownWebcam::of_quality(Quality::Good);
    let all = samples(0.01 * PICTURE.diagonal(), 30.0);
    let gazes = Vec::from_iter((0..=all.len()).map(|count| GazeSoFar::Samples(all[..count].into())));
    let noisy = |gaze| Situation { webcam: Some(&webcam), ..situation(&tilt, gaze) };
    for gaze in &gazes {
        let forecast = streamed.forecast(noisy(gaze)).unwrap();
        assert!(
            (forecast.density.probabilities.iter().sum::<f32>() - 1.0).abs() < 1e-4
                && forecast.duration_ms > 0.0
        );
        streamed.likelihood(noisy(gaze), false).unwrap();
    }
    let whole = noisy(&gazes[all.len()]);
    let [own, average] = at_once.likelihood(whole, true).unwrap();
    assert_eq!(streamed.likelihood(whole, true).unwrap(), [own, average]);
    let steps = at_once.steps(whole).unwrap();
    assert!(
        steps.len() >= 2 && own.fixations == steps.len() && own != average && own.total() == own.location
    );
    assert!((steps.iter().map(Step::bits).sum::<f64>() - own.location).abs() < 1e-4);

    let mut elsewhere = all.clone();
    elsewhere
        .iter_mut()
        .filter(|sample| sample.ms > 240.0)
        .for_each(|sample| sample.y = f64::from(PICTURE.height) - sample.y);
    let elsewhere = GazeSoFar::Samples(elsewhere);
    let changed = at_once.steps(Situation { gaze: &elsewhere, ..whole }).unwrap();
    assert!(changed[0].forecast == steps[0].forecast && changed[1].forecast != steps[1].forecast);
}
