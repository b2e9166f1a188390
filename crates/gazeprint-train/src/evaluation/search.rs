//! Whether predictions find the target, and whether SE-Net's task attends to it.

use gazeprint_core::{Estimate, Fixation, Size};
use gazeprint_model::{Decode, Grid};
use serde::Serialize;
use statrs::statistics::Statistics;

use super::Protocol;
use super::queries::{Queries, Query};

/// As a share of the picture's width: about a degree of visual angle on a monitor.
const NEAR: f64 = 1.0 / 32.0;

/// More samples of the average viewer. Those that are misled were given another picture's target.
/// Those that are free have the default viewing time, and not the trial's cap.
#[derive(Clone, Default)]
pub struct Controls {
    pub misled: Vec<Vec<Fixation>>,
    pub free: Vec<Vec<Fixation>>,
    pub free_misled: Vec<Vec<Fixation>>,
}

#[derive(Serialize)]
pub struct Search {
    pub reach: Vec<Reach>,
    pub task_attention: Option<AttentionScores>,
}

/// Percentages of scanpaths with a fixation in the target's box, and near it. Intervals are across pictures.
#[derive(Serialize)]
pub struct Reach {
    pub scanpaths: String,
    pub in_box: Estimate,
    pub near_box: Estimate,
}

#[derive(Serialize)]
pub struct AttentionScores {
    pub cc: Estimate,
    pub auc: Estimate,
}

/// `None` unless the queries are searches with target boxes.
pub fn summarise(queries: &Queries, protocol: &Protocol) -> Option<Search> {
    let sampled = |shots: usize| {
        move |query: &Query| {
            let draws = (0..protocol.draws).flat_map(|draw| query.prediction((Decode::Sample, shots, draw)));
            draws.map(Vec::from).collect()
        }
    };
    let mut rows = vec![reach("People".into(), queries, |query| vec![query.real.fixations.clone()])?];
    rows.extend(reach("Average viewer".into(), queries, sampled(0)));
    for &shots in &protocol.shots {
        rows.extend(reach(format!("{shots}-shot"), queries, sampled(shots)));
    }
    rows.extend(reach("Average viewer, another target".into(), queries, |query| {
        query.controls.misled.clone()
    }));
    rows.extend(reach("Average viewer, no cap".into(), queries, |query| query.controls.free.clone()));
    rows.extend(reach("Average viewer, no cap, another target".into(), queries, |query| {
        query.controls.free_misled.clone()
    }));

    let scores = || queries.0.iter().filter_map(|stimulus| stimulus[0].task_attention);
    let [cc, auc] = [0, 1].map(|measure| Estimate::of(scores().map(|scores| scores[measure])));
    Some(Search { reach: rows, task_attention: cc.zip(auc).map(|(cc, auc)| AttentionScores { cc, auc }) })
}

fn reach(
    scanpaths: String,
    queries: &Queries,
    paths_for: impl Fn(&Query) -> Vec<Vec<Fixation>>,
) -> Option<Reach> {
    let percentage = |margin: f64| {
        let on_picture = |stimulus: &Vec<Query>| {
            let reached = stimulus.iter().flat_map(|query| {
                let margin = margin * f64::from(query.picture.width);
                paths_for(query)
                    .into_iter()
                    .filter_map(move |path| query.real.search.is_reached_by(&path, margin))
            });
            Some(Estimate::of(reached.map(|reached| 100.0 * f64::from(reached)))?.mean)
        };
        Estimate::of(queries.0.iter().filter_map(on_picture))
    };
    Some(Reach { scanpaths, in_box: percentage(0.0)?, near_box: percentage(NEAR)? })
}

/// The correlation of `weights` with the box's mask, and the chance that a pixel in the box has more
/// weight than one outside it. Each cell's pixels have its weight.
pub fn attention_scores(grid: Grid, weights: &[f32], bbox: [f64; 4], picture: Size) -> Option<[f64; 2]> {
    let covered = |index: usize, count: usize, extent: u32, from: f64, length: f64| {
        let side = f64::from(extent) / count as f64;
        (((index + 1) as f64 * side).min(from + length) - (index as f64 * side).max(from)).max(0.0) / side
    };
    let inside = Vec::from_iter((0..grid.cells()).map(|cell| {
        let (column, row) = grid.place(cell);
        covered(column, grid.columns, picture.width, bbox[0], bbox[2])
            * covered(row, grid.rows, picture.height, bbox[1], bbox[3])
    }));
    let weights = Vec::from_iter(weights.iter().copied().map(f64::from));
    let share = (&inside).mean();
    let cc = (&weights).population_covariance(&inside)
        / ((&weights).population_std_dev() * (share * (1.0 - share)).sqrt());

    let cells = || weights.iter().zip(&inside);
    let beaten = |own: f64| {
        cells()
            .map(|(&other, inside)| (1.0 - inside) * (f64::from(own > other) + f64::from(own == other) / 2.0))
            .sum::<f64>()
    };
    let pairs = share * (1.0 - share) * (grid.cells() as f64).powi(2);
    let auc = cells().map(|(&own, inside)| inside * beaten(own)).sum::<f64>() / pairs;
    Some([cc, auc]).filter(|scores| scores.iter().all(|score| score.is_finite()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attention_is_scored_against_the_boxs_pixels() {
        let scores = |weights: [f32; 4], width| {
            let scores =
                attention_scores([4, 1].into(), &weights, [10.0, 0.0, width, 10.0], Size::new(40, 10));
            scores.unwrap().map(|score| (1000.0 * score).round() / 1000.0)
        };
        assert_eq!(scores([0.0, 1.0, 0.0, 0.0], 10.0), [1.0, 1.0]);
        assert_eq!(scores([1.0, 0.0, 1.0, 1.0], 10.0), [-1.0, 0.0]);
        // The box is half of the one cell, and ties with the other half.
        assert_eq!(scores([0.0, 1.0, 0.0, 0.0], 5.0), [0.655, 0.929]);
    }
}
