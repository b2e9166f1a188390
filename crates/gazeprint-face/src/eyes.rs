//! What gaze is estimated from: a patch of each eye, and the head's pose.

use gazeprint_webcam::{Face, Head};

use crate::frame::{Frame, Region, angle_between, distance};
use crate::mesh::{EYE_CORNERS, Landmarks};

const PATCH: [usize; 2] = [20, 12];
/// A patch's width, in distances between the eye's corners.
const PATCH_WIDTH: f32 = 1.3;
const MAX_SAMPLES_ACROSS_A_CELL: usize = 4;
/// In cells, across and down. Brows, frames and shadows lie further out.
const PUPIL_REACH: [f32; 2] = [5.0, 2.5];
/// A cell that is one standard deviation darker weighs e to this power as much.
const PUPIL_CONTRAST: f32 = 2.5;
/// The middle of each eye's upper and lower lid.
const LIDS: [[usize; 2]; 2] = [[159, 145], [386, 374]];
const CHEEKS: [usize; 2] = [234, 454];
const BROW_AND_CHIN: [usize; 2] = [10, 152];

pub fn face_features(frame: &Frame, landmarks: &Landmarks) -> Face {
    let span = |[from, to]: [usize; 2]| distance(landmarks.at(from), landmarks.at(to));
    let tilt = |pair: [usize; 2]| (landmarks.0[pair[1]][2] - landmarks.0[pair[0]][2]).atan2(span(pair));
    let eye_width = EYE_CORNERS.map(span).iter().sum::<f32>() / 2.0;
    let Region { centre: [x, y], angle, .. } = landmarks.region();
    let [left, right] = EYE_CORNERS.map(|corners| patch(frame, corners.map(|index| landmarks.at(index))));
    let cheeks = CHEEKS.map(|index| landmarks.0[index]);
    let face_width = span(CHEEKS).hypot(cheeks[1][2] - cheeks[0][2]);
    let brightness = (mean(&left) + mean(&right)) / (2.0 * 255.0);
    let eyes = [left, right].map(standardised);
    let [left, right] = eyes.each_ref().map(|eye| pupil(eye));
    Face {
        head: Head {
            place: [x / frame.width as f32, y / frame.height as f32],
            size: face_width / frame.width.min(frame.height) as f32,
            angles: [tilt(CHEEKS), tilt(BROW_AND_CHIN), angle],
        },
        eye_width,
        openness: LIDS.map(span).iter().sum::<f32>() / (2.0 * eye_width),
        brightness,
        pupil: [0, 1].map(|axis| (left[axis] + right[axis]) / 2.0),
        eyes: eyes.concat(),
    }
}

/// The centroid of what is dark near the middle of a standardised patch, in its widths from the centre.
fn pupil(patch: &[f32]) -> [f32; 2] {
    let mut sums = [0.0; 3];
    for (cell, value) in patch.iter().enumerate() {
        let [x, y] = [0, 1]
            .map(|axis| [cell % PATCH[0], cell / PATCH[0]][axis] as f32 - (PATCH[axis] - 1) as f32 / 2.0);
        let distance = (x / PUPIL_REACH[0]).powi(2) + (y / PUPIL_REACH[1]).powi(2);
        let weight = (-PUPIL_CONTRAST * value - 0.5 * distance).exp();
        sums = [sums[0] + weight * x, sums[1] + weight * y, sums[2] + weight];
    }
    [0, 1].map(|axis| sums[axis] / sums[2] / PATCH[0] as f32)
}

/// Grey, level and centred between the corners. Each cell is the mean of the pixels under it.
fn patch(frame: &Frame, [from, to]: [[f32; 2]; 2]) -> Vec<f32> {
    let cell = Region {
        centre: [0, 1].map(|axis| (from[axis] + to[axis]) / 2.0),
        side: PATCH_WIDTH * distance(from, to) / PATCH[0] as f32,
        angle: angle_between(from, to),
    };
    let place = cell.to_frame();
    let steps = (cell.side.ceil() as usize).clamp(1, MAX_SAMPLES_ACROSS_A_CELL);
    let offset = |axis: usize, index: usize| (index as f32 + 0.5) / steps as f32 - PATCH[axis] as f32 / 2.0;
    let mut patch = vec![0.0; PATCH[0] * PATCH[1]];
    for row in 0..PATCH[1] * steps {
        for column in 0..PATCH[0] * steps {
            let [red, green, blue] = frame.colour(place(offset(0, column), offset(1, row)));
            patch[row / steps * PATCH[0] + column / steps] +=
                (0.299 * red + 0.587 * green + 0.114 * blue) / (steps * steps) as f32;
        }
    }
    patch
}

/// Zero mean and unit variance, so that a picture's light on the face does not change the estimated gaze.
fn standardised(mut values: Vec<f32>) -> Vec<f32> {
    let centre = mean(&values);
    let variance = values.iter().map(|value| (value - centre).powi(2)).sum::<f32>() / values.len() as f32;
    values.iter_mut().for_each(|value| *value = (*value - centre) / (variance + 1.0).sqrt());
    values
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}
