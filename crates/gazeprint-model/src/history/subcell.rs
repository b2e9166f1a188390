//! Which ninth of its cell a fixation is in.

use std::ops::Range;

use super::choice::Choice;
use super::tilt::{SUBCELL, SUBCELL_WEIGHTS};

pub const SUBCELLS_ACROSS: usize = 3;
pub const SUBCELLS: usize = SUBCELLS_ACROSS * SUBCELLS_ACROSS;

/// `[SUBCELLS]` logits, row by row.
pub struct SubcellChoice<'a>(pub &'a [f32]);

impl Choice for SubcellChoice<'_> {
    const PART: Range<usize> = SUBCELL;

    fn average_logits(&self) -> Vec<f32> {
        self.0.to_vec()
    }

    fn add_tilt(&self, logits: &mut [f32], weights: &[f32]) {
        let [rightward, downward]: [f32; SUBCELL_WEIGHTS] = std::array::from_fn(|index| weights[index]);
        for (subcell, logit) in logits.iter_mut().enumerate() {
            *logit += rightward * (subcell % SUBCELLS_ACROSS) as f32
                + downward * (subcell / SUBCELLS_ACROSS) as f32;
        }
    }
}

/// Converts a position `within` a subcell to one within its cell. Both run from 0 to 1.
pub fn within_cell(subcell: usize, within: [f64; 2]) -> [f64; 2] {
    let corner = [subcell % SUBCELLS_ACROSS, subcell / SUBCELLS_ACROSS];
    [0, 1].map(|axis| (corner[axis] as f64 + within[axis]) / SUBCELLS_ACROSS as f64)
}
