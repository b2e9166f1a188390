//! Scores for a set of predictions, each paired with its own viewer's scanpath.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::{Framed, MultiMatch, Rules, ScanMatch};
use crate::{Problem, Remedy, Scanpath, Size};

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
    /// True scanpaths left out because nothing was predicted for them.
    pub unpredicted: usize,
    /// Of the true fixations that were scored: how many lie off their picture, and how many there are.
    #[serde(skip)]
    pub off_picture: [usize; 2],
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
    compare(predicted.into_iter().collect(), truth.into_iter().collect(), rules, &mut size_of, false)
}

/// Scores each viewer's true scanpaths against the predictions for every other viewer.
pub fn score_swapped(
    predicted: &[Scanpath],
    truth: &[Scanpath],
    rules: Rules,
    mut size_of: impl FnMut(&str) -> Result<Size>,
) -> Result<Scores> {
    compare(predicted.iter().collect(), truth.iter().collect(), rules, &mut size_of, true)
}

fn compare(
    predicted: Vec<&Scanpath>,
    truth: Vec<&Scanpath>,
    rules: Rules,
    size_of: &mut dyn FnMut(&str) -> Result<Size>,
    is_swapped: bool,
) -> Result<Scores> {
    let viewers = HashSet::<_>::from_iter(predicted.iter().map(|path| &path.subject));
    let mut predicted_on: BTreeMap<_, Vec<&Scanpath>> = BTreeMap::new();
    predicted.iter().for_each(|path| predicted_on.entry(path.stimulus()).or_default().push(path));
    let true_count = truth.len();
    let mut truth_on: HashMap<_, Vec<&Scanpath>> = HashMap::new();
    for path in truth.into_iter().filter(|path| is_swapped || viewers.contains(&path.subject)) {
        truth_on.entry((&path.name[..], path.task.as_deref())).or_default().push(path);
    }

    let mut similarity = Mean::new();
    let mut recall = Mean::new();
    let mut pairs = 0;
    let mut unmatched = 0;
    let mut scored = HashSet::new();
    let mut off_picture = [0; 2];
    for ((name, task, pictured), predicted) in predicted_on {
        let truth = truth_on.get(&(name, task)).into_iter().flatten().copied();
        let truth =
            Vec::from_iter(truth.filter(|path| pictured.zip(path.stimulus().2).is_none_or(|(a, b)| a == b)));
        let is_matched =
            |draw: &&&Scanpath| truth.iter().any(|real| (real.subject == draw.subject) != is_swapped);
        let matched = predicted.iter().filter(is_matched).count();
        unmatched += if is_swapped { 0 } else { predicted.len() - matched };
        if matched == 0 {
            continue;
        }
        let size = size_of(name)?;
        let subjects = HashSet::<_>::from_iter(predicted.iter().map(|path| &path.subject));
        for &real in &truth {
            let is_own = subjects.contains(&real.subject);
            let has_draws = if is_swapped { subjects.len() > usize::from(is_own) } else { is_own };
            if has_draws && scored.insert(std::ptr::from_ref(real)) {
                off_picture[0] += real.fixations.iter().filter(|at| !size.contains(at)).count();
                off_picture[1] += real.fixations.len();
            }
        }
        let [predicted, truth] = [predicted, truth].map(|paths| {
            let mut by_viewer: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for path in paths {
                by_viewer.entry(path.subject.to_string()).or_default().push(Framed::by(
                    rules,
                    &rules.scored(path),
                    size,
                ));
            }
            by_viewer
        });
        for (viewer, own) in &truth {
            let draws = predicted.iter().filter(|(other, _)| (*other == viewer) != is_swapped);
            let draws = Vec::from_iter(draws.flat_map(|(_, draws)| draws));
            pairs += usize::from(!draws.is_empty());
            let weight = 1.0 / (draws.len() * own.len()) as f64;
            let others = truth.iter().filter(|(other, _)| *other != viewer).flat_map(|(_, paths)| paths);
            for draw in draws {
                let rivals = match is_swapped {
                    true => Vec::new(),
                    false => others.clone().map(|other| draw.timed_scanmatch(other)).collect(),
                };
                for real in own {
                    let ScanMatch { untimed, timed } = draw.scanmatch(real);
                    let MultiMatch { shape, direction, length, position, duration } = real.multimatch(draw);
                    let sed = draw.edit_distance(real) as f64;
                    similarity
                        .add([untimed, timed, shape, direction, length, position, duration, sed], weight);
                    if !rivals.is_empty() {
                        recall.add([100.0 * share_of_first_place(timed, &rivals)], weight);
                    }
                }
            }
        }
    }

    ensure!(pairs > 0, "no prediction has a true scanpath with the same name, subject and task");
    let [off, all] = off_picture;
    ensure!(
        2 * off <= all,
        Problem::new(
            format!(
                "{off} of {all} true fixations lie off their pictures, so they or the pictures' size are wrong"
            ),
            [Remedy::ScreenAndFit]
        )
    );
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
        unpredicted: true_count - scored.len(),
        off_picture,
    })
}

/// Ties share the credit, so that the order of viewers cannot matter.
fn share_of_first_place(own: f64, rivals: &[f64]) -> f64 {
    if rivals.iter().any(|&rival| rival > own) {
        return 0.0;
    }
    1.0 / (1 + rivals.iter().filter(|&&rival| rival == own).count()) as f64
}
