//! Maps over the cells that depend on where the eye is and has been, and not on what the picture shows.

use super::gaze::{Gaze, TRACES};
use super::layout::{Layout, add_scaled, bell};

const WIDTHS: [f32; 5] = [0.02, 0.04, 0.08, 0.16, 0.32];
const SEPARABLE: usize = 23;
pub const SHAPES: usize = SEPARABLE + TRACES.len();
/// The indices of some shapes.
pub const NEAR: usize = 2;
pub const AROUND: usize = 3;
pub const RIGHTWARD: usize = 20;
pub const DOWNWARD: usize = 21;

/// The product of a value for each column and a value for each row.
struct Term {
    shape: usize,
    across: Vec<f32>,
    down: Vec<f32>,
}

pub struct Shapes<'a> {
    gaze: &'a Gaze,
    terms: Vec<Term>,
}

impl<'a> Shapes<'a> {
    pub fn new(layout: &Layout, gaze: &'a Gaze) -> Self {
        let [here, earlier] = gaze.points;
        let bells = WIDTHS.map(|width| layout.profiles(here, |offset| bell(offset, width)));
        let [flat_across, flat_down] = &layout.profiles(here, |_| 1.0);
        let offsets = layout.profiles(here, |offset| offset.clamp(-1.5, 1.5));
        let scaled =
            |values: &[f32], scale: f32| values.iter().map(|value| scale * value).collect::<Vec<_>>();
        let product = |a: &[f32], b: &[f32], scale: f32| {
            a.iter().zip(b).map(|(a, b)| scale * a * b).collect::<Vec<_>>()
        };

        let mut terms = Vec::with_capacity(SEPARABLE + 2);
        // Each call adds one shape, which is the sum of its terms.
        let mut add = |parts: &[[&[f32]; 2]]| {
            let shape = terms.last().map_or(0, |term: &Term| term.shape + 1);
            terms.extend(parts.iter().map(|[across, down]| Term {
                shape,
                across: across.to_vec(),
                down: down.to_vec(),
            }));
        };
        // Saccade length.
        for [across, down] in &bells {
            add(&[[across, down]]);
        }
        add(&[[&product(&offsets[0], &offsets[0], 2.0), flat_down]]);
        add(&[[flat_across, &product(&offsets[1], &offsets[1], 2.0)]]);
        // Level and upright saccades.
        add(&[[&bells[4][0], &bells[0][1]]]);
        add(&[[&bells[4][0], &bells[2][1]]]);
        add(&[[&bells[1][0], &bells[4][1]]]);
        // Rightward, downward and onward saccades, short and long.
        let [heading_x, heading_y] = gaze.saccades[0].heading;
        for index in [NEAR, 4] {
            let [across, down] = &bells[index];
            let [right, lower] =
                [0, 1].map(|axis| product(&bells[index][axis], &offsets[axis], 1.0 / WIDTHS[index]));
            add(&[[&right, down]]);
            add(&[[across, &lower]]);
            add(&[[&scaled(&right, heading_x), down], [across, &scaled(&lower, heading_y)]]);
        }
        // Returns to the last place, and the very centre.
        for (centre, width) in [(earlier, 0.04), ([0.0; 2], 0.12)] {
            let [across, down] = &layout.profiles(centre, |offset| bell(offset, width));
            add(&[[across, down]]);
        }
        // Distance from the centre, and the sides.
        let [x, y] = &[0, 1].map(|axis| scaled(&layout.centres[axis], 1.0 / layout.corner[axis]));
        add(&[[&product(x, x, 1.0), flat_down]]);
        add(&[[flat_across, &product(y, y, 1.0)]]);
        add(&[[x, flat_down]]);
        add(&[[flat_across, y]]);
        let [across, down] = &layout.profiles(earlier, |offset| bell(offset, 0.12));
        add(&[[across, down]]);
        Self { gaze, terms }
    }

    /// Adds the shapes to `map`, `[cells]`, by `weights`, `[SHAPES]`.
    pub fn add_to(&self, map: &mut [f32], weights: &[f32]) {
        for Term { shape, across, down } in self.terms.iter().filter(|term| weights[term.shape] != 0.0) {
            for (row, down) in map.chunks_mut(across.len()).zip(down) {
                add_scaled(row, weights[*shape] * down, across);
            }
        }
        for (trace, &weight) in self.gaze.traces.iter().zip(&weights[SEPARABLE..]) {
            add_scaled(map, weight, trace);
        }
    }
}
