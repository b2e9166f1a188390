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
        length(self.dx - other.dx, self.dy - other.dy)
    }
}

/// `hypot` guards against an overflow that pixels cannot reach, at several times the cost.
fn length(dx: f64, dy: f64) -> f64 {
    (dx * dx + dy * dy).sqrt()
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
        length: similarity(&|a, b| (length(a.dx, a.dy) - length(b.dx, b.dy)).abs() / diagonal),
        position: similarity(&|a, b| length(a.start.x - b.start.x, a.start.y - b.start.y) / diagonal),
        duration: similarity(&|a, b| {
            (a.start.ms - b.start.ms).abs() / a.start.ms.max(b.start.ms).max(f64::MIN_POSITIVE)
        }),
    }
}

/// The cheapest monotone path from the first pair of saccades to the last. No cost is negative, so their bits are in order.
fn align(a: &[Saccade], b: &[Saccade]) -> Vec<(usize, usize)> {
    let columns = b.len();
    let mut cost = vec![0.0_f64; a.len() * columns];
    let cheapest_before = |cost: &[f64], i: usize, j: usize| match (i, j) {
        (0, 0) => None,
        (0, _) => Some((0, j - 1)),
        (_, 0) => Some((i - 1, 0)),
        _ => [(i - 1, j - 1), (i - 1, j), (i, j - 1)]
            .into_iter()
            .min_by_key(|&(i, j)| cost[i * columns + j].to_bits()),
    };
    for (i, from) in a.iter().enumerate() {
        for (j, to) in b.iter().enumerate() {
            let before = cheapest_before(&cost, i, j).map_or(0.0, |(i, j)| cost[i * columns + j]);
            cost[i * columns + j] = before + from.distance(to);
        }
    }
    let last = (a.len() - 1, b.len() - 1);
    std::iter::successors(Some(last), |&(i, j)| cheapest_before(&cost, i, j)).collect()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
