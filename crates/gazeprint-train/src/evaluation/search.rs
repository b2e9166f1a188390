//! Whether predictions find the target, and whether SE-Net's task attends to it.

use gazeprint_core::{Estimate, Fixation};
use gazeprint_model::Decode;
use serde::Serialize;

use super::protocol::Protocol;
use super::queries::{Queries, Query};

/// As a share of the picture's width: about a degree of visual angle on a monitor.
const NEAR: f64 = 1.0 / 32.0;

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
        query.controls.wrong_target.clone()
    }));
    rows.extend(reach("Average viewer, no cap".into(), queries, |query| query.controls.uncapped.clone()));
    rows.extend(reach("Average viewer, no cap, another target".into(), queries, |query| {
        query.controls.uncapped_wrong_target.clone()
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
