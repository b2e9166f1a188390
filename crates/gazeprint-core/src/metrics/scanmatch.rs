//! ScanMatch (Cristino et al., 2010): global alignment of the grid cells that two scanpaths visit.

use std::iter::repeat_n;

use serde::Serialize;

use crate::Fixation;

const COLUMNS: f64 = 16.0;
const ROWS: f64 = 12.0;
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

/// A fixation as ScanMatch sees it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Visit {
    column: f64,
    row: f64,
    pub time_bins: usize,
}

impl Visit {
    pub fn new(fixation: &Fixation, [width, height]: [f64; 2]) -> Self {
        let index =
            |place: f64, extent: f64, count: f64| (place.clamp(0.0, extent - 1.0) / (extent / count)).floor();
        Self {
            column: index(fixation.x, width, COLUMNS),
            row: index(fixation.y, height, ROWS),
            time_bins: (fixation.ms.floor() / TIME_BIN_MS).round_ties_even() as usize,
        }
    }
}

/// Needleman-Wunsch over the cells, each repeated `repeats` times.
pub(super) fn align(a: &[Visit], b: &[Visit], repeats: impl Fn(&Visit) -> usize) -> f64 {
    let length = |path: &[Visit]| path.iter().map(&repeats).sum::<usize>();
    let longer = length(a).max(length(b));
    if longer == 0 {
        return 0.0;
    }
    // `f64::max` minds NaN, of which there is none here, and is slower.
    let larger = |a: f64, b: f64| if a > b { a } else { b };
    let mut best = vec![0.0_f64; length(b)];
    let mut rewards = Vec::with_capacity(best.len());
    for from in a {
        rewards.clear();
        for to in b {
            let distance = ((from.column - to.column).powi(2) + (from.row - to.row).powi(2)).sqrt();
            rewards.extend(repeat_n(THRESHOLD - distance, repeats(to)));
        }
        for _ in 0..repeats(from) {
            let (mut diagonal, mut left) = (0.0, 0.0);
            for (entry, reward) in best.iter_mut().zip(&rewards) {
                left = larger(left, larger(*entry, diagonal + reward));
                diagonal = std::mem::replace(entry, left);
            }
        }
    }
    best.last().map_or(0.0, |total| total / (THRESHOLD * longer as f64))
}
