use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::*;
use crate::{Fixation, Size, Viewing};

const PICTURE: Size = Size::new(800, 600);

fn truth() -> Vec<Detected> {
    let path = [(150.0, 100.0, 300.0), (650.0, 150.0, 600.0), (600.0, 500.0, 200.0), (200.0, 450.0, 900.0)];
    timeline(&path.map(|(x, y, ms)| Fixation { x, y, ms }), Viewing::default(), PICTURE)
}

fn recorded(jitter: f64, hertz: f64, seed: u64) -> Vec<Sample> {
    Tracker::with_jitter(jitter, hertz, PICTURE).record(
        &truth(),
        PICTURE,
        &mut ChaCha8Rng::seed_from_u64(seed),
    )
}

#[test]
fn plain_fixations_are_found_at_any_rate_with_the_jitter_estimated() {
    for (jitter, hertz) in [(0.0, 1000.0), (1.0, 500.0), (3.0, 60.0), (5.0, 30.0), (5.0, 15.0)] {
        let samples = recorded(jitter, hertz, 0);
        let found = detect_fixations(&samples, estimate_jitter([&samples[..]]).unwrap());
        assert_eq!(agreement(&found, &truth()), 6, "{hertz} Hz: {found:?}");
        // Below 30 Hz, one sample in mid-saccade is as long as a short fixation.
        if hertz >= 30.0 {
            assert_eq!(found.len(), 6, "{hertz} Hz: {found:?}");
            for (found, truth) in found.iter().zip(truth()) {
                assert!(
                    (found.onset_ms - truth.onset_ms).abs() < 40.0
                        && (found.fixation.ms - truth.fixation.ms).abs() < 50.0
                );
                assert!(
                    (found.fixation.x - truth.fixation.x).hypot(found.fixation.y - truth.fixation.y) < 12.0
                );
            }
        }
    }
}

#[test]
fn the_estimated_jitter_is_near_the_true_one() {
    for jitter in [10.0, 20.0, 40.0] {
        let trials: Vec<_> = (0..10).map(|seed| recorded(jitter, 30.0, seed)).collect();
        let estimate = estimate_jitter(trials.iter().map(Vec::as_slice)).unwrap();
        assert!((estimate / jitter - 1.0).abs() < 0.15, "{estimate} for {jitter}");
    }
}

#[test]
fn a_long_gap_splits_a_fixation_and_a_short_one_does_not() {
    let count = |gap: std::ops::Range<f64>| {
        let mut samples = recorded(2.0, 60.0, 0);
        samples.retain(|sample| !gap.contains(&sample.ms));
        detect_fixations(&samples, 8.0).len()
    };
    assert_eq!([count(1800.0..1900.0), count(1800.0..2100.0)], [6, 7]);
}

#[test]
fn too_little_gaze_gives_no_fixations_and_a_frozen_tracker_gives_one() {
    let frozen: Vec<_> =
        (0..90).map(|index| Sample { ms: f64::from(index) * 33.0, x: 5.0, y: 5.0 }).collect();
    for samples in [&frozen[..0], &frozen[..1]] {
        assert!(estimate_jitter([samples]).is_none() && detect_fixations(samples, 1.0).is_empty());
    }
    assert_eq!(detect_fixations(&frozen, estimate_jitter([&frozen[..]]).unwrap()).len(), 1);
}

#[test]
fn fixations_are_in_order_and_do_not_overlap_under_any_noise() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for quality in Quality::ALL.repeat(100) {
        let samples = Tracker::draw(quality.conditions(), &mut random).record(&truth(), PICTURE, &mut random);
        let found = detect_fixations(&samples, estimate_jitter([&samples[..]]).unwrap_or(1.0));
        assert!(
            found
                .iter()
                .all(|each| each.onset_ms >= 0.0 && each.fixation.ms > 0.0 && each.fixation.x.is_finite())
        );
        assert!(found.windows(2).all(|pair| pair[0].onset_ms + pair[0].fixation.ms <= pair[1].onset_ms));
    }
}

#[test]
fn each_quality_has_its_accuracy_on_a_five_point_validation() {
    let screen = Size::new(1600, 900);
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for quality in Quality::ALL {
        let people = (0..300).map(|_| {
            let mut tracker = Tracker::draw(quality.conditions(), &mut random);
            let errors = [(400.0, 225.0), (1200.0, 225.0), (800.0, 450.0), (400.0, 675.0), (1200.0, 675.0)]
                .map(|(x, y)| {
                    let stare = [Detected { onset_ms: 0.0, fixation: Fixation { x, y, ms: 2000.0 } }];
                    let samples = tracker.record(&stare, screen, &mut random);
                    let median =
                        |get: fn(&Sample) -> f64| quantile(samples.iter().map(get).collect(), 0.5).unwrap();
                    (median(|sample| sample.x) - x).hypot(median(|sample| sample.y) - y)
                        / 1600_f64.hypot(900.0)
                });
            quantile(errors.to_vec(), 0.5).unwrap()
        });
        let accuracy = quantile(people.collect(), 0.5).unwrap();
        assert!((accuracy / quality.conditions().accuracy - 1.0).abs() < 0.1, "{quality}: {accuracy}");
    }
}

#[test]
fn drift_grows_with_time_and_between_blocks() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let stare = [Detected { onset_ms: 0.0, fixation: Fixation { x: 400.0, y: 300.0, ms: 1000.0 } }];
    let conditions = Conditions { jitter: 0.0, ..Quality::Good.conditions() };
    let people = Vec::from_iter((0..400).map(|_| {
        let mut tracker = Tracker::draw(conditions, &mut random);
        [(); 21].map(|()| Sample::mean(&tracker.record(&stare, PICTURE, &mut random)).x)
    }));
    let [next, later, next_block] = [(0, 1), (0, 19), (19, 20)].map(|(from, to)| {
        let squares = people.iter().map(|looks| (looks[to] - looks[from]).powi(2));
        (squares.sum::<f64>() / 400.0).sqrt() / screen_diagonal(PICTURE) / conditions.accuracy
    });
    assert!((0.25..0.35).contains(&next) && later > 1.5 * next, "{next} {later}");
    assert!(next_block > 1.25 * next, "{next_block}");
}
