use gazeprint_core::gaze::{
    Conditions, Quality, Sample, Tracker, estimate_jitter, quantile, screen_diagonal, timeline,
};
use gazeprint_core::{Fixation, Scanpath, Size, Viewing};
use rand::RngExt;

use super::noise::Filter;
use super::segmentation::Segmentation;
use super::trace::Trace;
use super::*;
use crate::random_for;

const PICTURE: Size = Size::new(800, 600);

/// Each picture has five places that everyone looks at, in any order.
fn scanpath(picture: usize, person: usize) -> Vec<Fixation> {
    let mut layout = random_for(0, "layout", picture);
    let places = [(); 5].map(|()| [layout.random_range(60.0..740.0), layout.random_range(60.0..540.0)]);
    let mut random = random_for(picture as u64, "person", person);
    let mut place = 0;
    let fixations = (0..9).map(|_| {
        place = (place + random.random_range(1..5)) % 5;
        Fixation { x: places[place][0], y: places[place][1], ms: random.random_range(150.0..350.0) }
    });
    fixations.collect()
}

fn expectations() -> Vec<Expectation> {
    let draws = |picture| Vec::from_iter((1..40).map(|person| scanpath(picture, person)));
    (0..10).map(|picture| Expectation::of(&draws(picture), 3.0, PICTURE, [32, 24].into())).collect()
}

fn recordings(mut tracker: Tracker, seed: usize) -> Vec<Scanpath> {
    let mut random = random_for(0, "camera", seed);
    let record = |picture| {
        let samples = tracker.record(
            &timeline(&scanpath(picture, 0), Viewing::default(), PICTURE),
            PICTURE,
            &mut random,
        );
        let jitter = estimate_jitter([&samples[..]]).unwrap();
        Scanpath::from_samples("", "".into(), samples, jitter).unwrap()
    };
    (0..10).map(record).collect()
}

fn traces(recordings: &[Scanpath]) -> Vec<Trace> {
    recordings.iter().map(|path| Trace::of(path, PICTURE, true)).collect()
}

#[test]
fn a_distortion_and_each_pictures_drift_are_undone_in_samples_and_in_fixations() {
    let clean = recordings(Tracker::with_jitter(10.0, 30.0, PICTURE), 0);
    let expectations = expectations();
    for keeps_samples in [true, false] {
        let mut recorded = clean.clone();
        for (picture, path) in recorded.iter_mut().enumerate() {
            let drift = 30.0 * (1.7 * picture as f64).sin();
            path.move_gaze(|[x, y]| [0.85 * x + 100.0 + 20.0 * (y / 150.0).sin(), 0.8 * y + 20.0 + drift]);
            path.samples.retain(|_| keeps_samples);
        }
        let error = |paths: &[Scanpath]| {
            let pairs = paths
                .iter()
                .zip(&clean)
                .flat_map(|(path, clean)| path.fixations.iter().zip(&clean.fixations));
            quantile(pairs.map(|(a, b)| (a.x - b.x).hypot(a.y - b.y)).collect(), 0.5).unwrap()
        };
        let before = error(&recorded);
        let fit = Recalibration::fit(&Vec::from_iter(expectations.iter().zip(&recorded)), Quality::Typical);
        recorded.iter_mut().enumerate().for_each(|(trial, path)| fit.apply(path, PICTURE, Some(trial)));
        assert!(before > 55.0 && error(&recorded) < before / 3.0, "{before} to {}", error(&recorded));
        assert!((fit.moved * screen_diagonal(PICTURE) / before - 1.0).abs() < 0.2, "{}", fit.moved);
        let [a, b, c] = [[0.0, 0.0], [1e-3, 0.0], [0.0, 1e-3]].map(|place| fit.corrected(place, None));
        let area = 1e6 * ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]));
        assert!(area > 1.0 && (fit.jacobian(PICTURE.centre(), PICTURE) - area).abs() < 0.02, "{area}");
    }
}

#[test]
fn gaze_is_likelier_on_its_own_picture_and_at_its_own_time() {
    let [own, other, ..] = &expectations()[..] else { panic!() };
    let samples = &recordings(Tracker::with_jitter(10.0, 30.0, PICTURE), 0)[0].samples;
    let bits = |expectation: &Expectation| expectation.bits(samples, 0.02).iter().sum::<f64>() / 15.0;
    assert!(bits(own) > 2.0 && bits(other) < 0.0, "{} {}", bits(own), bits(other));
    let at_centre = |ms| own.bits(&[Sample { ms, x: 400.0, y: 300.0 }], 0.02)[0];
    assert!(at_centre(50.0) > at_centre(2000.0) + 2.0);
}

#[test]
fn a_trackers_conditions_are_found_in_its_samples() {
    let good = Quality::Good.conditions();
    for truth in [
        good,
        Quality::Typical.conditions(),
        Conditions { correlation: 0.0, ..good },
        Conditions { smoothing: 0.5, ..good },
        Conditions { smoothing: 0.8, ..good },
    ] {
        let each = Vec::from_iter((0..15).map(|person| {
            let mut traces =
                traces(&recordings(Tracker::draw(truth, &mut random_for(0, "", person)), person));
            let filter = Filter::for_recording(&traces).unwrap();
            traces.iter_mut().for_each(|trace| filter.apply(trace));
            filter.conditions(&traces, truth.accuracy)
        }));
        let median = |get: fn(&Conditions) -> f64| quantile(each.iter().map(get).collect(), 0.5).unwrap();
        let errors = [
            // Saccades lengthen some steps, which are here a quarter of all.
            (median(|found| found.jitter) / truth.jitter).ln() / 2.0,
            median(|found| found.correlation) - truth.correlation,
            2.0 * (median(|found| found.smoothing) - truth.smoothing),
            5.0 * (median(|found| found.loss) - truth.loss),
            median(|found| found.hertz) - truth.hertz,
        ];
        assert!(errors.iter().all(|error| error.abs() < 0.25), "{truth:?}: {errors:.2?}");
    }
}

#[test]
fn clear_fixations_are_in_every_drawn_scanpath_at_any_rate() {
    let path = [(150.0, 100.0, 300.0), (650.0, 150.0, 600.0), (600.0, 500.0, 400.0), (200.0, 450.0, 900.0)];
    let truth = timeline(&path.map(|(x, y, ms)| Fixation { x, y, ms }), Viewing::default(), PICTURE);
    let mut random = random_for(0, "", 0);
    for hertz in [20.0, 30.0, 60.0, 500.0] {
        let samples = Tracker::with_jitter(5.0, hertz, PICTURE).record(&truth, PICTURE, &mut random);
        let mut traces = [Trace::of_samples(&samples, PICTURE, 3000.0)];
        let filter = Filter::for_recording(&traces).unwrap();
        filter.apply(&mut traces[0]);
        let segmentation = Segmentation::of(&traces[0], filter.steps(&traces, 1), filter.interval_ms);
        for found in [segmentation.likeliest(), segmentation.draw(&mut random)] {
            let mut clock = 0.0;
            let onsets = Vec::from_iter(found.iter().map(|at| (clock, clock += at.ms).0));
            assert!(
                (clock - 3000.0_f64).abs() < 1e-6 && found.len() <= truth.len() + 4,
                "{hertz} Hz: {found:.2?}"
            );
            for each in &truth {
                assert!(
                    onsets.iter().any(|ms| (ms - each.onset_ms).abs() < 60.0),
                    "{hertz} Hz: {onsets:.0?}"
                );
            }
        }
    }
}
