//! Scores for a set of predictions, each paired with its own viewer's scanpath.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::{Framed, MultiMatch, Rules, ScanMatch};
use crate::{Scanpath, Size};

/// Means over every (picture, viewer, task), after averaging each one's repeated draws.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Scores {
    pub sm: f64,
    pub mm: f64,
    pub sed: f64,
    /// The percentage of predictions that resemble their own viewer most, by timed ScanMatch,
    /// among the predicted viewers. `None` where no picture has two of them.
    pub r_at_1: Option<f64>,
    pub scanmatch: ScanMatch,
    pub multimatch: MultiMatch,
    /// How many (picture, viewer, task) were scored.
    pub pairs: usize,
    /// Predictions left out because their viewer has no true scanpath on that picture.
    pub unmatched: usize,
}

/// A weighted running mean of several measures.
struct Mean<const N: usize> {
    sums: [f64; N],
    weight: f64,
}

impl<const N: usize> Mean<N> {
    fn new() -> Self {
        Self { sums: [0.0; N], weight: 0.0 }
    }

    fn add(&mut self, values: [f64; N], weight: f64) {
        for (sum, value) in self.sums.iter_mut().zip(values) {
            *sum += weight * value;
        }
        self.weight += weight;
    }

    fn get(&self) -> Option<[f64; N]> {
        (self.weight > 0.0).then(|| self.sums.map(|sum| sum / self.weight))
    }
}

/// Pairs records by picture, viewer and task, and by the target's picture where both name one.
/// `size_of` gives a named picture's size.
pub fn score<'a>(
    predicted: impl IntoIterator<Item = &'a Scanpath>,
    truth: impl IntoIterator<Item = &'a Scanpath>,
    rules: Rules,
    mut size_of: impl FnMut(&str) -> Result<Size>,
) -> Result<Scores> {
    let mut draws_of: BTreeMap<_, Vec<&Scanpath>> = BTreeMap::new();
    for path in predicted {
        draws_of.entry((path.stimulus(), path.subject.to_string())).or_default().push(path);
    }
    let viewers: HashSet<_> = draws_of.values().map(|draws| &draws[0].subject).collect();
    let mut truth_on: HashMap<_, Vec<&Scanpath>> = HashMap::new();
    for path in truth.into_iter().filter(|path| viewers.contains(&path.subject)) {
        truth_on.entry((&path.name[..], path.task.as_deref())).or_default().push(path);
    }

    let (mut similarity, mut recall) = (Mean::new(), Mean::new());
    let (mut pairs, mut unmatched) = (0, 0);
    for (&((name, task, pictured), _), draws) in &draws_of {
        let candidates = truth_on.get(&(name, task)).into_iter().flatten().copied();
        let candidates =
            candidates.filter(|path| pictured.zip(path.stimulus().2).is_none_or(|(a, b)| a == b));
        let (own, others): (Vec<&Scanpath>, Vec<_>) =
            candidates.partition(|path| path.subject == draws[0].subject);
        if own.is_empty() {
            unmatched += draws.len();
            continue;
        }
        pairs += 1;
        let size = size_of(name)?;
        let frame = |paths: &[&Scanpath]| -> Vec<_> {
            paths.iter().map(|path| Framed::by(rules, &rules.scored(path), size)).collect()
        };
        let (own, others) = (frame(&own), frame(&others));
        let weight = 1.0 / (draws.len() * own.len()) as f64;
        for draw in frame(draws) {
            let rivals: Vec<_> = others.iter().map(|other| draw.scanmatch(other).timed).collect();
            for real in &own {
                let ScanMatch { untimed, timed } = draw.scanmatch(real);
                let MultiMatch { shape, direction, length, position, duration } = real.multimatch(&draw);
                let sed = draw.edit_distance(real) as f64;
                similarity.add([untimed, timed, shape, direction, length, position, duration, sed], weight);
                if !rivals.is_empty() {
                    recall.add([100.0 * share_of_first_place(timed, &rivals)], weight);
                }
            }
        }
    }

    ensure!(pairs > 0, "no prediction has a true scanpath with the same name, subject and task");
    let [untimed, timed, shape, direction, length, position, duration, sed] =
        similarity.get().unwrap_or_default();
    let scanmatch = ScanMatch { untimed, timed };
    let multimatch = MultiMatch { shape, direction, length, position, duration };
    Ok(Scores {
        sm: scanmatch.harmonic_mean(),
        mm: multimatch.mean(),
        sed,
        r_at_1: recall.get().map(|[percent]| percent),
        scanmatch,
        multimatch,
        pairs,
        unmatched,
    })
}

/// Ties share the credit, so that the order of viewers cannot matter.
fn share_of_first_place(own: f64, rivals: &[f64]) -> f64 {
    if rivals.iter().any(|&rival| rival > own) {
        return 0.0;
    }
    1.0 / (1 + rivals.iter().filter(|&&rival| rival == own).count()) as f64
}
