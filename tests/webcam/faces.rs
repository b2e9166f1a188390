//! The tracker on photographs of people looking at known places, one frame to a place.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use gazeprint_core::gaze::quantile;
use gazeprint_face::{FaceTracker, Frame, WEIGHT_FILES};
use gazeprint_webcam::{Estimator, Face, Observation, Point};
use image::{RgbaImage, imageops};

const LOOK_MS: f64 = 1500.0;
/// The looks of the second sitting that are learnt from are those nearest these shares of the window.
const AFTER_A_MOVE: [Point; 4] = [[0.35, 0.06], [0.65, 0.94], [0.94, 0.35], [0.06, 0.65]];
/// `faces_one` is one long recording. A sitting is this many frames of it, and the next begins so many later.
const STRETCH: usize = 25;
const LATER: usize = 125;

struct Look {
    face: Face,
    /// In shares of the window.
    place: Point,
    /// The window's sides, in shares of its diagonal.
    sides: [f64; 2],
}

/// By person and sitting.
type Sittings = BTreeMap<(usize, usize), Vec<Look>>;

pub fn run(folder: &Path) -> Result<()> {
    let sittings = track(folder)?;
    let mut errors: BTreeMap<_, Vec<f64>> = BTreeMap::new();
    let mut score = |row: &str, person: usize, first: &[&Look], second: &[&Look], tests: &[&Look]| {
        let mut estimator = Estimator::default();
        for (sitting, looks) in [first, second].into_iter().enumerate() {
            for (index, Look { face, place, .. }) in looks.iter().enumerate() {
                estimator.add(
                    *place,
                    1e6 * sitting as f64 + LOOK_MS * index as f64,
                    std::slice::from_ref(face),
                );
            }
        }
        estimator.fit();
        // A frame that is taken for a blink counts as the worst.
        errors.entry((row.to_owned(), person)).or_default().extend(tests.iter().map(
            |Look { face, place, sides }| {
                let miss =
                    |gaze: Point| ((gaze[0] - place[0]) * sides[0]).hypot((gaze[1] - place[1]) * sides[1]);
                estimator.gaze(face).map_or(f64::INFINITY, miss)
            },
        ));
    };
    for (&(person, number), looks) in &sittings {
        let looks = Vec::from_iter(looks);
        if person == 5 {
            for stretch in looks.windows(LATER + 16).step_by(30) {
                score("within a sitting", person, &stretch[..STRETCH], &[], &stretch[STRETCH..][..20]);
                for dots in [10, 16, 25, 34, 50] {
                    score(
                        &format!("after {dots} dots"),
                        person,
                        &stretch[50 - dots..50],
                        &[],
                        &stretch[50..][..20],
                    );
                }
                let (second, tests) = stretch[LATER..].split_at(AFTER_A_MOVE.len());
                score("across two", person, &stretch[..STRETCH], second, tests);
            }
            continue;
        }
        for left_out in 0..looks.len() {
            let others = [&looks[..left_out], &looks[left_out + 1..]].concat();
            score("within a sitting", person, &others, &[], &looks[left_out..=left_out]);
        }
        for other in [number - 1, number + 1].iter().filter_map(|&other| sittings.get(&(person, other))) {
            let mut tests = Vec::from_iter(other);
            let second = AFTER_A_MOVE.map(|[x, y]| {
                let distance = |look: &Look| (look.place[0] - x).hypot(look.place[1] - y);
                tests.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
                tests.remove(0)
            });
            score("across two", person, &looks, &second, &tests);
        }
    }
    for ((row, person), errors) in errors {
        let blinks = errors.iter().filter(|error| error.is_infinite()).count() as f64 / errors.len() as f64;
        let median = quantile(errors, 0.5).context("no looks")?;
        println!("{row}, person {person}\t{:.1}%\t{:.1}% taken for blinks", 100.0 * median, 100.0 * blinks);
    }
    Ok(())
}

fn track(folder: &Path) -> Result<Sittings> {
    let [detector, mesh] = WEIGHT_FILES.map(|file| std::fs::read(Path::new("public/face").join(file)));
    let weights = [detector?, mesh?];
    let mut sittings = Sittings::new();
    for set in ["faces_four", "faces_one"].map(|set| folder.join(set)) {
        for row in csv::Reader::from_path(set.join("targets.csv"))?.deserialize() {
            let row: BTreeMap<String, String> = row?;
            let number = |key, usual| row.get(key).and_then(|cell| cell.parse().ok()).unwrap_or(usual);
            let photo = image::open(set.join(&row["file"]))?.into_rgba8();
            // The detector needs room around a face that was cropped.
            let mut image =
                RgbaImage::from_pixel(photo.width().max(380), photo.height().max(380), [128; 4].into());
            let margin = i64::from(image.width() - photo.width()) / 2;
            imageops::replace(&mut image, &photo, margin, margin);
            let frame = Frame::new(&image, image.width() as usize, image.height() as usize)?;
            // As in a video, the crop then comes from the mesh and not from the detector.
            let mut tracker = FaceTracker::load([&weights[0], &weights[1]])?;
            (0..2).for_each(|_| drop(tracker.landmarks(&frame)));
            let Observation::Face(face) = tracker.track(&frame) else { bail!("no face in {}", row["file"]) };
            let [width, height]: [f64; 2] = [number("view_w", 1920.0), number("view_h", 1080.0)];
            sittings
                .entry((number("person", 5.0) as usize, number("session", 1.0) as usize))
                .or_default()
                .push(Look {
                    face,
                    place: [number("x", 0.0) / width, number("y", 0.0) / height],
                    sides: [width, height].map(|side| side / width.hypot(height)),
                });
        }
    }
    Ok(sittings)
}
