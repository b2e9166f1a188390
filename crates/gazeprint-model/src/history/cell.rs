//! Which cell the eye goes to next.

use std::ops::Range;

use gazeprint_kernels::{add_product, add_scaled};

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
        let cells = self.outcomes();
        let mut features = Vec::with_capacity(WEIGHTS * cells);
        features.extend(self.content);
        self.shapes.append_maps(&mut features);
        let known = features.len();
        features.resize(WEIGHTS * cells, 0.0);
        let (known, rest) = features.split_at_mut(known);
        let mut rest = rest.chunks_mut(cells);
        for ((shape, amount), feature) in COUPLINGS.into_iter().zip(&mut rest) {
            add_scaled(feature, amount(self.gaze), &known[(CONTENT_MAPS + shape) * cells..]);
        }
        rest.enumerate().for_each(|(index, feature)| self.reshape_pull(feature, &unit(index, PULL_WEIGHTS)));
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

    /// Also adds the shapes by `shape_weights`, in the same pass.
    fn lean_beyond_content(&self, logits: &mut [f32], weights: &[f32], shape_weights: &[f32]) {
        let (shapes, weights) = weights[CONTENT_MAPS..].split_at(SHAPES);
        let (couplings, pull) = weights.split_at(COUPLINGS.len());
        let mut shapes: [f32; SHAPES] = std::array::from_fn(|shape| shape_weights[shape] + shapes[shape]);
        for ((shape, amount), weight) in COUPLINGS.into_iter().zip(couplings) {
            shapes[shape] += weight * amount(self.gaze);
        }
        self.shapes.add_to(logits, &shapes);
        self.reshape_pull(logits, pull);
    }

    /// Some viewers follow the picture more closely, or land beside things: above a face's centre,
    /// say, or wherever their tracker puts them. To first order, moving a map adds its slope.
    fn reshape_pull(&self, logits: &mut [f32], weights: &[f32]) {
        let [strength, blur, shift_x, shift_y, stretch_x, stretch_y]: [f32; PULL_WEIGHTS] =
            std::array::from_fn(|index| weights[index]);
        let [xs, ys] = &self.layout.centres;
        let [stretch_x, stretch_y] = [stretch_x / self.layout.corner[0], stretch_y / self.layout.corner[1]];
        let (columns, own) = (xs.len(), strength - 4.0 * blur);
        let row = |index: usize| &self.pull[index.min(ys.len() - 1) * columns..][..columns];
        // A row with its ends repeated.
        let mut wide = vec![0.0; columns + 2];
        for (index, (logits, y)) in logits.chunks_exact_mut(columns).zip(ys).enumerate() {
            let (above, here, below) = (row(index.saturating_sub(1)), row(index), row(index + 1));
            wide[1..=columns].copy_from_slice(here);
            (wide[0], wide[columns + 1]) = (here[0], here[columns - 1]);
            let (left, right, down) = (&wide[..columns], &wide[2..][..columns], shift_y + stretch_y * y);
            for column in 0..columns {
                let across = shift_x + stretch_x * xs[column];
                logits[column] += own * here[column]
                    + ((blur + down) * above[column] + (blur - down) * below[column])
                    + ((blur + across) * left[column] + (blur - across) * right[column]);
            }
        }
    }
}
