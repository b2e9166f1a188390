//! Which cell the eye goes to next.

use std::ops::Range;

use gazeprint_kernels::{add_product, add_scaled, vectorised};

use super::choice::{Choice, unit};
use super::gaze::Gaze;
use super::layout::Layout;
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

    fn outcomes(&self) -> usize {
        self.pull.len()
    }

    fn average(&self) -> Vec<f32> {
        let mut logits = self.pull.to_vec();
        self.shapes.add_to(&mut logits, self.shape_weights);
        logits
    }

    fn lean(&self, logits: &mut [f32], weights: &[f32]) {
        add_product(logits, &weights[CONTENT_WEIGHTS], self.content, logits.len());
        self.lean_beyond_content(logits, weights, &[0.0; SHAPES]);
    }

    /// The same as from `lean`, without a pass over every map for each weight.
    fn features(&self) -> Vec<f32> {
        let mut features = Vec::with_capacity(WEIGHTS * self.outcomes());
        features.extend(self.content);
        self.append_step_features(&mut features);
        features
    }
}

/// `[cells]`: what a tilt's weights on `content`, `[CONTENT_MAPS, cells]`, add at every step.
pub fn taste(content: &[f32], tilt: &[f32]) -> Vec<f32> {
    let mut taste = vec![0.0; content.len() / CONTENT_MAPS];
    add_product(&mut taste, &tilt[CONTENT_WEIGHTS], content, content.len() / CONTENT_MAPS);
    taste
}

impl Cell<'_> {
    /// The same as `logits`, and quicker once the tilt's `taste` is known.
    pub fn logits_with(&self, taste: &[f32], tilt: &[f32]) -> Vec<f32> {
        let mut logits = self.pull.to_vec();
        add_scaled(&mut logits, 1.0, taste);
        self.lean_beyond_content(&mut logits, &tilt[Self::PART], self.shape_weights);
        logits
    }

    /// `[WEIGHTS − CONTENT_MAPS, cells]`: the features that change from step to step.
    pub fn append_step_features(&self, features: &mut Vec<f32>) {
        let (cells, first) = (self.outcomes(), features.len());
        self.shapes.append_maps(features);
        features.resize(first + (WEIGHTS - CONTENT_MAPS) * cells, 0.0);
        let (shapes, rest) = features[first..].split_at_mut(SHAPES * cells);
        let mut rest = rest.chunks_mut(cells);
        for ((shape, amount), feature) in COUPLINGS.into_iter().zip(&mut rest) {
            add_scaled(feature, amount(self.gaze), &shapes[shape * cells..]);
        }
        let around = self.pull_around();
        for (index, feature) in rest.enumerate() {
            self.reshape_pull(feature, &around, &unit(index, PULL_WEIGHTS));
        }
    }

    /// Also adds the shapes by `shape_weights`, in the same pass.
    fn lean_beyond_content(&self, logits: &mut [f32], weights: &[f32], shape_weights: &[f32]) {
        let (shapes, weights) = weights[CONTENT_MAPS..].split_at(SHAPES);
        let (couplings, pull) = weights.split_at(COUPLINGS.len());
        let mut shapes: [f32; SHAPES] = std::array::from_fn(|shape| shape_weights[shape] + shapes[shape]);
        for ((shape, amount), weight) in COUPLINGS.into_iter().zip(couplings) {
            shapes[shape] += weight * amount(self.gaze);
        }
        self.shapes.add_to(logits, &shapes);
        self.reshape_pull(logits, &self.pull_around(), pull);
    }

    /// `[cells]` each: the pull to the left of each cell, to its right, above and below, or its own at an edge.
    fn pull_around(&self) -> [Vec<f32>; 4] {
        let (pull, columns) = (self.pull, self.layout.grid.columns);
        let from_before = |by: usize| [&pull[..by], &pull[..pull.len() - by]].concat();
        let from_after = |by: usize| [&pull[by..], &pull[pull.len() - by..]].concat();
        let (mut left, mut right) = (from_before(1), from_after(1));
        for (first, last) in (0..pull.len()).step_by(columns).map(|first| (first, first + columns - 1)) {
            (left[first], right[last]) = (pull[first], pull[last]);
        }
        [left, right, from_before(columns), from_after(columns)]
    }

    /// Some viewers follow the picture more closely, or land beside things: above a face's centre,
    /// say, or wherever their tracker puts them. To first order, moving a map adds its slope.
    fn reshape_pull(&self, logits: &mut [f32], around: &[Vec<f32>; 4], weights: &[f32]) {
        let [strength, blur, shift_x, shift_y, stretch_x, stretch_y]: [f32; PULL_WEIGHTS] =
            std::array::from_fn(|index| weights[index]);
        let ([left, right, above, below], [xs, ys]) = (around, &self.layout.places);
        vectorised(
            #[inline(always)]
            move || {
                let cells = logits.len();
                let (pull, xs, ys) = (&self.pull[..cells], &xs[..cells], &ys[..cells]);
                let (left, right, above, below) =
                    (&left[..cells], &right[..cells], &above[..cells], &below[..cells]);
                for cell in 0..cells {
                    let (across, down) = (shift_x + stretch_x * xs[cell], shift_y + stretch_y * ys[cell]);
                    logits[cell] += (strength - 4.0 * blur) * pull[cell]
                        + ((blur + down) * above[cell] + (blur - down) * below[cell])
                        + ((blur + across) * left[cell] + (blur - across) * right[cell]);
                }
            },
        )
    }
}
