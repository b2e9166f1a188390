//! Maps over the cells that depend on where the eye is and has been, and not on what the picture shows.

use burn::prelude::*;
use gazeprint_kernels::{add_product, add_scaled};

use super::gaze::{Gaze, TRACES};
use super::layout::{Layout, bell};
use crate::{indices, tensor};

const WIDTHS: [f32; 5] = [0.02, 0.04, 0.08, 0.16, 0.32];
const SEPARABLE: usize = 23;
pub const SHAPES: usize = SEPARABLE + TRACES.len();
/// The indices of some shapes.
pub const NEAR: usize = 2;
pub const AROUND: usize = 3;
pub const RIGHTWARD: usize = 20;
pub const DOWNWARD: usize = 21;

/// A term is the product of a value for each column and a value for each row. Two shapes have two.
const TERMS: usize = SEPARABLE + 2;

pub struct Shapes<'a> {
    gaze: &'a Gaze,
    /// `[TERMS]`: the shape that each is part of.
    shapes: Vec<usize>,
    /// `[TERMS, columns]`
    across: Vec<f32>,
    /// `[rows, TERMS]`
    down: Vec<f32>,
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

        let mut all = Self {
            gaze,
            shapes: Vec::with_capacity(TERMS),
            across: Vec::with_capacity(TERMS * layout.grid.columns),
            down: vec![0.0; layout.grid.rows * TERMS],
        };
        // Each call adds one shape, which is the sum of its terms.
        let mut add = |terms: &[[&[f32]; 2]]| {
            let shape = all.shapes.last().map_or(0, |last| last + 1);
            for &[across, down] in terms {
                let rows = all.down.as_chunks_mut::<TERMS>().0.iter_mut();
                rows.zip(down).for_each(|(row, &down)| row[all.shapes.len()] = down);
                all.across.extend(across);
                all.shapes.push(shape);
            }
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
        all
    }

    /// Adds the shapes to `map`, `[cells]`, by `weights`, `[SHAPES]`.
    pub fn add_to(&self, map: &mut [f32], weights: &[f32]) {
        let term_weights: [f32; TERMS] = std::array::from_fn(|term| weights[self.shapes[term]]);
        let mut down = self.down.clone();
        for row in down.as_chunks_mut::<TERMS>().0 {
            row.iter_mut().zip(term_weights).for_each(|(down, weight)| *down *= weight);
        }
        add_product(map, &down, &self.across, self.across.len() / TERMS);
        for (trace, &weight) in self.gaze.traces.iter().zip(&weights[SEPARABLE..]) {
            add_scaled(map, weight, trace);
        }
    }

    /// Appends every shape, `[SHAPES, cells]`.
    pub fn append_maps(&self, maps: &mut Vec<f32>) {
        let (start, cells, columns) = (maps.len(), self.gaze.traces[0].len(), self.across.len() / TERMS);
        maps.resize(start + SEPARABLE * cells, 0.0);
        for (term, (shape, across)) in self.shapes.iter().zip(self.across.chunks(columns)).enumerate() {
            let down = Vec::from_iter(self.down.as_chunks::<TERMS>().0.iter().map(|row| row[term]));
            add_product(&mut maps[start + shape * cells..][..cells], &down, across, columns);
        }
        self.gaze.traces.iter().for_each(|trace| maps.extend(trace));
    }
}

/// `add_to` as tensors, for one or more steps: `[steps, SHAPES]` weights to `[steps, cells]`.
pub fn weighed(shapes: &[Shapes], weights: Tensor<2>) -> Tensor<2> {
    let (steps, first, device) = (shapes.len(), &shapes[0], &weights.device());
    let (columns, rows) = (first.across.len() / TERMS, first.down.len() / TERMS);
    let joined = |parts: Vec<&[f32]>, [down, across]: [usize; 2]| {
        tensor(parts.concat(), [steps, down, across], device)
    };
    let across = joined(shapes.iter().map(|step| &step.across[..]).collect(), [TERMS, columns]);
    let down = joined(shapes.iter().map(|step| &step.down[..]).collect(), [rows, TERMS]);
    let traces = shapes.iter().flat_map(|step| &step.gaze.traces).map(Vec::as_slice);
    let traces = joined(traces.collect(), [TRACES.len(), rows * columns]);
    let term_weights = weights.clone().select(1, indices(first.shapes.iter().copied(), device));
    (down * term_weights.unsqueeze_dim(1)).matmul(across).reshape([steps, rows * columns])
        + weights.slice_dim(1, SEPARABLE..).unsqueeze_dim::<3>(1).matmul(traces).squeeze_dim(1)
}
