//! ScanMatch (Cristino et al., 2010): global alignment of the grid cells that two scanpaths visit.

use std::iter::repeat_n;

use serde::Serialize;

use super::{FRAME_HEIGHT, FRAME_WIDTH};
use crate::Fixation;

const CELL_PIXELS: f64 = 32.0;
const TIME_BIN_MS: f64 = 50.0;
/// Cells nearer than this, in cells, earn a reward when aligned. Gaps cost nothing.
const THRESHOLD: f64 = 3.5;

/// Both forms of ScanMatch, each from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct ScanMatch {
    pub untimed: f64,
    pub timed: f64,
}

impl ScanMatch {
    pub fn harmonic_mean(self) -> f64 {
        let sum = self.untimed + self.timed;
        if sum > 0.0 { 2.0 * self.untimed * self.timed / sum } else { 0.0 }
    }
}

pub(super) fn compare(a: &[Fixation], b: &[Fixation]) -> ScanMatch {
    let time_bins = |fixation: &Fixation| (fixation.ms.floor() / TIME_BIN_MS).round_ties_even() as usize;
    ScanMatch { untimed: align(a, b, |_| 1), timed: align(a, b, time_bins) }
}

fn cell(fixation: &Fixation) -> (f64, f64) {
    let index = |place: f64, extent: f64| (place.clamp(0.0, extent - 1.0) / CELL_PIXELS).floor();
    (index(fixation.x, FRAME_WIDTH), index(fixation.y, FRAME_HEIGHT))
}

/// Needleman-Wunsch over the cells, each repeated `repeats` times.
fn align(a: &[Fixation], b: &[Fixation], repeats: impl Fn(&Fixation) -> usize) -> f64 {
    let length = |path: &[Fixation]| path.iter().map(&repeats).sum::<usize>();
    let longer = length(a).max(length(b));
    if longer == 0 {
        return 0.0;
    }
    let mut best = vec![0.0_f64; length(b)];
    let mut rewards = Vec::with_capacity(best.len());
    for from in a {
        let (x, y) = cell(from);
        rewards.clear();
        rewards.extend(b.iter().flat_map(|to| {
            let (to_x, to_y) = cell(to);
            repeat_n(THRESHOLD - ((x - to_x).powi(2) + (y - to_y).powi(2)).sqrt(), repeats(to))
        }));
        for _ in 0..repeats(from) {
            let (mut diagonal, mut left) = (0.0, 0.0_f64);
            for (entry, reward) in best.iter_mut().zip(&rewards) {
                left = left.max(entry.max(diagonal + reward));
                diagonal = std::mem::replace(entry, left);
            }
        }
    }
    best.last().map_or(0.0, |total| total / (THRESHOLD * longer as f64))
}
