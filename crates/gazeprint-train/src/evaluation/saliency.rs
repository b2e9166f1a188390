//! The scores of saliency research: of static maps, and of forecasts given each fixation's true history.

use anyhow::Result;
use gazeprint_core::live::{Density, GazeSoFar, Step};
use gazeprint_core::metrics::{SaliencyScores, map_correlation};
use gazeprint_core::{Estimate, Fixation, Size, Viewing};
use gazeprint_model::live::Situation;
use gazeprint_model::{Scene, Viewer};
use pollster::block_on;
use serde::Serialize;

use super::centre_prior::CentrePrior;
use super::protocol::Protocol;
use super::queries::Query;
use super::support::{Calibrations, Run, Source};

/// The blur for CC, as a share of the diagonal: about a degree in the public data sets.
const BLUR: f64 = 0.027;

/// Means over each picture's fixations and then over the pictures, with intervals across those.
#[derive(Serialize)]
pub struct SaliencyRow {
    /// `static`, or `history` for forecasts.
    pub map: &'static str,
    /// `centre prior`, `average`, `personal`, or `swapped` for another viewer's profile.
    pub viewer: &'static str,
    pub shots: usize,
    /// Bits over a uniform density.
    pub log_likelihood: Estimate,
    /// Bits over the centre prior.
    pub information_gain: Estimate,
    pub auc: Estimate,
    pub nss: Estimate,
    /// It takes one map for all the viewers' fixations.
    pub cc: Option<Estimate>,
}

/// One picture's part of a row.
pub struct PictureRow {
    /// The map, the viewer and the shots.
    key: (&'static str, &'static str, usize),
    scores: SaliencyScores,
    cc: Option<f64>,
}

pub struct SaliencyScorer<'a> {
    pub prior: CentrePrior,
    pub average: Viewer,
    pub calibrations: &'a Calibrations,
    pub protocol: &'a Protocol,
}

impl SaliencyScorer<'_> {
    /// Of the picture with this `number`. Pictures take turns among the support draws, and among the other viewers.
    pub fn score(&self, scene: Scene, queries: &[Query], number: usize) -> Result<Vec<PictureRow>> {
        let picture = queries[0].picture;
        let baseline = self.prior.on(picture);
        let shots = self.protocol.most_shots();
        let run = Run { source: Source::USUAL, shots, draw: number % self.protocol.draws };
        let profiles =
            self.calibrations.index_of(run).map_or(&[][..], |run| &self.calibrations.0[run].viewers);
        let viewers = Vec::from_iter(profiles.iter().chain([&self.average]));
        let count = profiles.len();
        // Each row's label, and how far from its own viewer's profile a scanpath is scored.
        let mut arms = vec![("average", None)];
        arms.extend((count > 0).then_some(("personal", Some(0))));
        arms.extend((count > 1).then(|| ("swapped", Some(1 + number % (count - 1)))));
        let scorer_of =
            |query: &Query, offset: Option<usize>| offset.map_or(count, |by| (query.viewer + by) % count);

        let viewing = static_viewing(queries);
        let maps = viewers.iter().map(|viewer| {
            block_on(scene.fixation_density(viewer, viewing, &Viewing::ALWAYS, self.protocol.seed))
        });
        let maps = maps.collect::<Result<Vec<_>>>()?;
        let all_places = Vec::from_iter(queries.iter().flat_map(|query| places(query, picture)));
        let cc = |map: &Density| map_correlation(map, &all_places, BLUR * picture.diagonal());
        let scores = SaliencyScores::of(all_places.iter().map(|&place| (&baseline, place)), &baseline);
        let mut rows = vec![PictureRow { key: ("static", "centre prior", 0), scores, cc: cc(&baseline) }];
        for &(label, offset) in &arms {
            let scored = queries.iter().flat_map(|query| {
                let map = &maps[scorer_of(query, offset)];
                places(query, picture).map(move |place| (map, place))
            });
            rows.push(PictureRow {
                key: ("static", label, offset.map_or(0, |_| shots)),
                scores: SaliencyScores::of(scored, &baseline),
                cc: offset.is_none().then(|| cc(&maps[count])).flatten(),
            });
        }

        let mut forecaster = scene.into_forecaster()?;
        for &(label, offset) in &arms {
            let mut steps = Vec::new();
            for query in queries {
                steps.extend(forecaster.steps(Situation {
                    tilt: &viewers[scorer_of(query, offset)].tilt,
                    viewing: Viewing::of(query.real),
                    gaze: &GazeSoFar::Fixations(query.real.fixations.clone()),
                    webcam: None,
                })?);
            }
            let scored =
                steps.iter().map(|Step { forecast, fixation }| (&forecast.density, [fixation.x, fixation.y]));
            rows.push(PictureRow {
                key: ("history", label, offset.map_or(0, |_| shots)),
                scores: SaliencyScores::of(scored, &baseline),
                cc: None,
            });
        }
        Ok(rows)
    }
}

/// From the centre, for as long as the picture was shown on average.
pub fn static_viewing(queries: &[Query]) -> Viewing {
    let seconds =
        queries.iter().map(|query| Viewing::of(query.real).seconds).sum::<f64>() / queries.len() as f64;
    Viewing::lasting(seconds.min(Viewing::MAX_PREDICTED_SECONDS))
}

fn places(query: &Query, picture: Size) -> impl Iterator<Item = [f64; 2]> {
    query.real.fixations.iter().filter(move |at| picture.contains(at)).map(|&Fixation { x, y, .. }| [x, y])
}

/// Every picture has the same rows.
pub fn summarise(pictures: &[Vec<PictureRow>]) -> Vec<SaliencyRow> {
    let row = |(index, first): (usize, &PictureRow)| {
        let mean = |get: fn(&PictureRow) -> Option<f64>| {
            Estimate::of(pictures.iter().filter_map(|rows| get(&rows[index])))
        };
        let (map, viewer, shots) = first.key;
        Some(SaliencyRow {
            map,
            viewer,
            shots,
            log_likelihood: mean(|row| Some(row.scores.log_likelihood))?,
            information_gain: mean(|row| Some(row.scores.information_gain))?,
            auc: mean(|row| Some(row.scores.auc))?,
            nss: mean(|row| Some(row.scores.nss))?,
            cc: mean(|row| row.cc),
        })
    };
    pictures.first().into_iter().flatten().enumerate().filter_map(row).collect()
}
