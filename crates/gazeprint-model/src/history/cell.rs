//! Which cell the eye goes to next.

use std::ops::Range;

use super::choice::Choice;
use super::gaze::Gaze;
use super::layout::{Layout, add_scaled};
use super::network::CONTENT_MAPS;
use super::shapes::{AROUND, DOWNWARD, NEAR, RIGHTWARD, SHAPES, Shapes};

/// A shape whose weight goes with something in the history.
type Coupling = (usize, fn(&Gaze) -> f32);

const COUPLINGS: [Coupling; 6] = [
    (RIGHTWARD, Gaze::is_starting),
    (DOWNWARD, Gaze::is_starting),
    (AROUND, Gaze::is_starting),
    (AROUND, Gaze::mean_size),
    (AROUND, Gaze::progress),
    (NEAR, |gaze| gaze.saccades[0].size),
];
/// The tilt's weights on the network's content maps, whose basis is arbitrary.
pub const CONTENT_WEIGHTS: Range<usize> = 0..CONTENT_MAPS;
const PULL_WEIGHTS: usize = 6;
pub const WEIGHTS: usize = CONTENT_MAPS + SHAPES + COUPLINGS.len() + PULL_WEIGHTS;

pub struct Cell<'a> {
    pub layout: &'a Layout,
    /// `[CONTENT_MAPS, cells]`
    pub content: &'a [f32],
    pub gaze: &'a Gaze,
    pub shapes: Shapes<'a>,
    /// `[cells]`: how much what is in each cell draws the eye now.
    pub pull: &'a [f32],
    /// `[SHAPES]`
    pub shape_weights: &'a [f32],
}

impl Choice for Cell<'_> {
    const PART: Range<usize> = super::CELL;

    fn average(&self) -> Vec<f32> {
        let mut logits = self.pull.to_vec();
        self.shapes.add_to(&mut logits, self.shape_weights);
        logits
    }

    fn lean(&self, logits: &mut [f32], weights: &[f32]) {
        let (content, weights) = weights.split_at(CONTENT_MAPS);
        let (shapes, weights) = weights.split_at(SHAPES);
        let (couplings, pull) = weights.split_at(COUPLINGS.len());
        for (map, &weight) in self.content.chunks(logits.len()).zip(content) {
            add_scaled(logits, weight, map);
        }
        let mut shapes = shapes.to_vec();
        for ((shape, amount), weight) in COUPLINGS.into_iter().zip(couplings) {
            shapes[shape] += weight * amount(self.gaze);
        }
        self.shapes.add_to(logits, &shapes);
        if pull.iter().any(|&weight| weight != 0.0) {
            self.reshape_pull(logits, std::array::from_fn(|index| pull[index]));
        }
    }
}

impl Cell<'_> {
    /// Some viewers follow the picture more closely, or land beside things: above a face's centre,
    /// say, or wherever their tracker puts them. To first order, moving a map adds its slope.
    fn reshape_pull(&self, logits: &mut [f32], weights: [f32; PULL_WEIGHTS]) {
        let [strength, blur, shift_x, shift_y, stretch_x, stretch_y] = weights;
        let [xs, ys] = &self.layout.centres;
        let [stretch_x, stretch_y] = [stretch_x / self.layout.corner[0], stretch_y / self.layout.corner[1]];
        let row = |index: usize| &self.pull[index.min(ys.len() - 1) * xs.len()..][..xs.len()];
        for (index, (logits, y)) in logits.chunks_mut(xs.len()).zip(ys).enumerate() {
            let (own, shift) = (row(index), shift_y + stretch_y * y);
            add_scaled(logits, strength - 4.0 * blur, own);
            add_scaled(logits, blur + shift, row(index.saturating_sub(1)));
            add_scaled(logits, blur - shift, row(index + 1));
            for (column, (logit, x)) in logits.iter_mut().zip(xs).enumerate() {
                let shift = shift_x + stretch_x * x;
                let (left, right) = (own[column.saturating_sub(1)], own[(column + 1).min(own.len() - 1)]);
                *logit += (blur + shift) * left + (blur - shift) * right;
            }
        }
    }
}
