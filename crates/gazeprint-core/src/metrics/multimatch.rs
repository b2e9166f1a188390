//! MultiMatch (Dewhurst et al., 2012), without simplification.

use std::f64::consts::{PI, TAU};

use serde::Serialize;

use crate::Fixation;

/// The five dimensions, each 1 for identical scanpaths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct MultiMatch {
    pub shape: f64,
    pub direction: f64,
    pub length: f64,
    pub position: f64,
    pub duration: f64,
}

impl MultiMatch {
    pub fn mean(self) -> f64 {
        (self.shape + self.direction + self.length + self.position + self.duration) / 5.0
    }
}

struct Saccade {
    start: Fixation,
    dx: f64,
    dy: f64,
}

impl Saccade {
    fn distance(&self, other: &Self) -> f64 {
        (self.dx - other.dx).hypot(self.dy - other.dy)
    }
}

fn saccades(path: &[Fixation]) -> Vec<Saccade> {
    path.windows(2)
        .map(|pair| Saccade { start: pair[0], dx: pair[1].x - pair[0].x, dy: pair[1].y - pair[0].y })
        .collect()
}

/// Both scanpaths have at least two fixations.
pub(super) fn compare(a: &[Fixation], b: &[Fixation], [width, height]: [f64; 2]) -> MultiMatch {
    let (a, b) = (saccades(a), saccades(b));
    let pairs = align(&a, &b);
    let similarity = |difference: &dyn Fn(&Saccade, &Saccade) -> f64| {
        1.0 - median(pairs.iter().map(|&(i, j)| difference(&a[i], &b[j])).collect())
    };
    let diagonal = width.hypot(height);
    MultiMatch {
        shape: similarity(&|a, b| a.distance(b) / (2.0 * diagonal)),
        direction: similarity(&|a, b| {
            let angle = (a.dy.atan2(a.dx) - b.dy.atan2(b.dx)).abs();
            angle.min(TAU - angle) / PI
        }),
        length: similarity(&|a, b| (a.dx.hypot(a.dy) - b.dx.hypot(b.dy)).abs() / diagonal),
        position: similarity(&|a, b| (a.start.x - b.start.x).hypot(a.start.y - b.start.y) / diagonal),
        duration: similarity(&|a, b| {
            (a.start.ms - b.start.ms).abs() / a.start.ms.max(b.start.ms).max(f64::MIN_POSITIVE)
        }),
    }
}

/// The cheapest monotone path from the first pair of saccades to the last.
fn align(a: &[Saccade], b: &[Saccade]) -> Vec<(usize, usize)> {
    let mut cost = vec![vec![0.0_f64; b.len()]; a.len()];
    let cheapest_before = |cost: &[Vec<f64>], i: usize, j: usize| {
        [(1, 1), (1, 0), (0, 1)]
            .into_iter()
            .filter_map(|(up, left)| Some((i.checked_sub(up)?, j.checked_sub(left)?)))
            .min_by(|&(i, j), &(k, l)| cost[i][j].total_cmp(&cost[k][l]))
    };
    for (i, from) in a.iter().enumerate() {
        for (j, to) in b.iter().enumerate() {
            let before = cheapest_before(&cost, i, j).map_or(0.0, |(i, j)| cost[i][j]);
            cost[i][j] = before + from.distance(to);
        }
    }
    let last = (a.len() - 1, b.len() - 1);
    std::iter::successors(Some(last), |&(i, j)| cheapest_before(&cost, i, j)).collect()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
