use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::{Fixation, Scanpath, Size, Subject};

const FRAME: Size = Size::new(512, 384);

fn fixations(points: &[[f64; 3]]) -> Vec<Fixation> {
    points.iter().map(|&[x, y, ms]| Fixation { x, y, ms }).collect()
}

fn framed(points: &[[f64; 3]]) -> Framed {
    Framed::new(&fixations(points), FRAME)
}

#[test]
fn multimatch_agrees_with_the_multimatch_gaze_package() {
    type Case = (Vec<[f64; 3]>, Vec<[f64; 3]>, [f64; 5]);
    let cases: Vec<Case> =
        serde_json::from_str(include_str!("../../../../tests/fixtures/multimatch_reference.json")).unwrap();
    assert_eq!(cases.len(), 20);
    for (a, b, expected) in cases {
        let MultiMatch { shape, direction, length, position, duration } = framed(&a).multimatch(&framed(&b));
        for (ours, theirs) in [shape, direction, length, position, duration].into_iter().zip(expected) {
            assert!((ours - theirs).abs() < 1e-8, "{ours} against {theirs}");
        }
    }
}

#[test]
fn scanmatch_rewards_near_cells_and_repeats_them_over_time() {
    // One cell apart, the same cell, and too far apart. 125 ms is 2 bins and 175 ms is 4.
    let a = framed(&[[10.0, 10.0, 125.0], [200.0, 200.0, 175.0], [500.0, 10.0, 50.0]]);
    let b = framed(&[[40.0, 10.0, 100.0], [200.0, 200.0, 100.0], [10.0, 380.0, 50.0]]);
    let ScanMatch { untimed, timed } = a.scanmatch(&b);
    assert!((untimed - (2.5 + 3.5) / (3.5 * 3.0)).abs() < 1e-12);
    assert!((timed - (2.0 * 2.5 + 2.0 * 3.5) / (3.5 * 7.0)).abs() < 1e-12);
}

#[test]
fn the_last_pixels_of_a_row_spill_into_the_next_rows_region() {
    let path = |x, y| framed(&[[x, y, 100.0], [200.0, 200.0, 100.0], [300.0, 300.0, 100.0]]);
    assert_eq!(path(511.0, 0.0).edit_distance(&path(0.0, 76.0)), 0);
    assert_eq!(path(509.0, 0.0).edit_distance(&path(0.0, 76.0)), 1);
}

#[test]
fn every_metric_is_bounded_symmetric_and_best_for_a_copy() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let mut path = || {
        let count = random.random_range(1..15);
        let point = |_| [0.0..512.0, 0.0..384.0, 50.0..900.0].map(|range| random.random_range(range));
        framed(&(0..count).map(point).collect::<Vec<_>>())
    };
    for _ in 0..200 {
        let [a, b] = [path(), path()];
        assert_eq!(
            (a.scanmatch(&a).harmonic_mean(), a.multimatch(&a).mean(), a.edit_distance(&a)),
            (1.0, 1.0, 0)
        );
        assert!((a.scanmatch(&b).timed - b.scanmatch(&a).timed).abs() < 1e-12);
        assert_eq!(a.edit_distance(&b), b.edit_distance(&a));
        for score in [a.scanmatch(&b).harmonic_mean(), a.multimatch(&b).mean()] {
            assert!((0.0..1.0).contains(&score));
        }
    }
}

#[test]
fn fixations_too_brief_for_any_time_bin_give_finite_scores() {
    let brief = framed(&[[5.0, 5.0, 0.0]; 3]);
    assert_eq!((brief.scanmatch(&brief).harmonic_mean(), brief.multimatch(&brief).mean()), (0.0, 1.0));
}

#[test]
fn repeated_draws_are_averaged_before_viewers_are() {
    let path = |subject: i64, x: f64| {
        Scanpath::new("a.jpg", Subject::Number(subject), fixations(&[[x, 50.0, 200.0]; 3]))
    };
    let truth = [path(1, 50.0), path(2, 450.0)];
    // Viewer 1 is right three times in four, viewer 2 is wrong once, and viewer 3 has no truth.
    let predicted =
        [path(1, 50.0), path(1, 50.0), path(1, 50.0), path(1, 450.0), path(2, 50.0), path(3, 50.0)];
    let scores = score(&predicted, &truth, Rules::Osie, |_| Ok(FRAME)).unwrap();
    assert_eq!((scores.sm, scores.sed, scores.r_at_1), (0.375, 1.875, Some(37.5)));
    assert_eq!((scores.pairs, scores.unmatched), (2, 1));
    assert!(score(&predicted[5..], &truth, Rules::Osie, |_| Ok(FRAME)).is_err());
}

#[test]
fn cocos_rules_pad_for_multimatch_alone_and_keep_the_starting_fixation() {
    let picture = Size::new(1680, 1050);
    let at = |x, y| Fixation { x, y, ms: 200.0 };
    let coco = |path: &[Fixation]| Framed::by(Rules::Coco, path, picture);
    // Rows of 64 in a frame of 320 are 210 pixels here, and ScanMatch's twelve are 87.5.
    assert_eq!(coco(&[at(800.0, 209.0)]).edit_distance(&coco(&[at(800.0, 211.0)])), 1);
    assert_eq!(coco(&[at(800.0, 211.0)]).edit_distance(&coco(&[at(800.0, 419.0)])), 0);
    let [upper, lower] = [80.0, 90.0].map(|y| coco(&[at(800.0, y)]));
    assert!((upper.scanmatch(&lower).untimed - 2.5 / 3.5).abs() < 1e-12);
    assert_eq!(upper.multimatch(&upper).mean(), 1.0);

    let whole = Scanpath::new("a", "v".into(), vec![at(840.0, 525.0), at(100.0, 100.0)]);
    let mut apart = vec![whole.clone()];
    crate::Recording { seconds: None, starting_fixation: true }.apply(&mut apart);
    assert_eq!(Rules::Coco.scored(&apart[0]), whole.fixations);
    assert_eq!(Rules::Osie.scored(&apart[0]), whole.fixations[1..]);
}

#[test]
fn swapped_scores_are_those_of_predictions_given_to_every_other_viewer() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let mut path = |viewer: i64| {
        let points = [(); 4].map(|()| [800.0, 600.0, 500.0].map(|most| random.random_range(0.0..most)));
        Scanpath::new("a", Subject::Number(viewer), fixations(&points))
    };
    let predicted = [0, 0, 1, 5].map(&mut path);
    let truth = [0, 1, 2, 2].map(&mut path);
    let mut given = Vec::new();
    for draw in &predicted {
        for subject in (0..3).map(Subject::Number).filter(|other| *other != draw.subject) {
            given.push(Scanpath { subject, ..draw.clone() });
        }
    }
    let size_of = |_: &str| Ok(Size::new(800, 600));
    let swapped = score_swapped(&predicted, &truth, Rules::Osie, size_of).unwrap();
    let expected = score(&given, &truth, Rules::Osie, size_of).unwrap();
    assert_eq!((swapped.pairs, swapped.r_at_1), (3, None));
    assert_eq!([swapped.sm, swapped.mm, swapped.sed], [expected.sm, expected.mm, expected.sed]);
}
