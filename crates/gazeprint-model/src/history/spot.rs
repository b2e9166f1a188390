//! Where in its cell a fixation lands.

use std::ops::Range;

use super::choice::Choice;

pub const SPOTS_ACROSS: usize = 3;
pub const SPOTS: usize = SPOTS_ACROSS * SPOTS_ACROSS;
/// Rightward and downward.
pub const WEIGHTS: usize = 2;

/// `[SPOTS]` logits, row by row.
pub struct Spot<'a>(pub &'a [f32]);

impl Choice for Spot<'_> {
    const PART: Range<usize> = super::SPOT;

    fn outcomes(&self) -> usize {
        SPOTS
    }

    fn average(&self) -> Vec<f32> {
        self.0.to_vec()
    }

    fn lean(&self, logits: &mut [f32], weights: &[f32]) {
        for (spot, logit) in logits.iter_mut().enumerate() {
            *logit += weights[0] * (spot % SPOTS_ACROSS) as f32 + weights[1] * (spot / SPOTS_ACROSS) as f32;
        }
    }
}

/// The place that is `within` a spot as a place within its cell. Both run from 0 to 1.
pub fn within_cell(spot: usize, within: [f64; 2]) -> [f64; 2] {
    let corner = [spot % SPOTS_ACROSS, spot / SPOTS_ACROSS];
    [0, 1].map(|axis| (corner[axis] as f64 + within[axis]) / SPOTS_ACROSS as f64)
}
