//! The log-likelihood of each viewer's scanpaths under their own profile, and under controls.

use anyhow::{Context, Result};
use gazeprint_core::gaze::{Quality, quantile};
use gazeprint_core::{Estimate, Subject};
use gazeprint_model::history::Estimator;
use gazeprint_model::{Bits, Model};
use serde::Serialize;

use super::protocol::Protocol;
use super::queries::{Queries, Query};
use super::support::{Calibrations, Run, Source};
use super::webcam::Arm;

#[derive(Serialize)]
pub struct Likelihood {
    pub fixations: usize,
    pub average_viewer: PerFixation,
    /// A model trained without profiles: the control if one is given, else the model's own network
    /// if that was trained so.
    pub without_profiles: Option<PerFixation>,
    pub rows: Vec<PersonalRow>,
    pub webcams: Vec<WebcamRow>,
}

/// Gains on the real scanpaths, from support that a simulated webcam recorded.
#[derive(Serialize)]
pub struct WebcamRow {
    pub quality: Quality,
    pub shots: usize,
    pub gain: Estimate,
    /// With the same trackers and another viewer's scanpaths.
    pub control_gain: Option<Estimate>,
    pub gain_over_control: Option<Estimate>,
    /// When the recording is taken for a laboratory's.
    pub naive_gain: Option<Estimate>,
    /// The median distance of the mean gaze of 200 ms from the truth, in per cent of the screen's diagonal.
    pub error_percent: f64,
    pub recalibrated_error_percent: f64,
}

/// Bits per fixation.
#[derive(Clone, Copy, Serialize)]
pub struct PerFixation {
    pub location: f64,
    pub duration: f64,
    pub stop: f64,
    pub total: f64,
}

impl From<Bits> for PerFixation {
    fn from(bits: Bits) -> Self {
        let [location, duration, stop, total] = bits.per_fixation();
        Self { location, duration, stop, total }
    }
}

/// Gains are in bits per fixation over the average viewer, with intervals across support draws.
#[derive(Serialize)]
pub struct PersonalRow {
    pub shots: usize,
    pub gain: Estimate,
    pub gain_parts: PerFixation,
    /// The half-width of the gain's interval across query pictures.
    pub ci95_across_pictures: Option<f64>,
    pub gain_by_viewer: Vec<(Subject, f64)>,
    /// The mean gain with each other viewer's profile.
    pub other_viewer_gain: Option<Estimate>,
    pub senet_alone_gain: Option<Estimate>,
    pub tilt_alone_gain: Option<Estimate>,
    /// The percentage of scanpaths that are likeliest under their own viewer's profile.
    pub identified_by_one: Option<Estimate>,
    /// The percentage of viewers whose scanpaths, all together, are.
    pub identified_by_all: Option<Estimate>,
}

pub fn summarise(
    queries: &Queries,
    calibrations: &Calibrations,
    model: &Model,
    protocol: &Protocol,
) -> Result<Likelihood> {
    let average: Bits = queries.all().map(|query| query.average).sum();
    let control: Option<Bits> = queries.all().map(|query| query.control).sum();
    let rows = protocol.shots.iter().map(|&shots| row(queries, calibrations, protocol, shots));
    Ok(Likelihood {
        fixations: average.fixations,
        average_viewer: average.into(),
        without_profiles: control.or(model.config().has_history().then_some(average)).map(Into::into),
        rows: rows.collect::<Option<_>>().context("there are no support draws")?,
        webcams: protocol
            .webcams
            .iter()
            .filter_map(|&quality| webcam_row(queries, calibrations, protocol, quality))
            .collect(),
    })
}

fn row(
    queries: &Queries,
    calibrations: &Calibrations,
    protocol: &Protocol,
    shots: usize,
) -> Option<PersonalRow> {
    let viewers = protocol.viewers.len();
    let runs_of = |estimator| -> Vec<usize> {
        (0..protocol.draws)
            .filter_map(|draw| {
                calibrations.index_of(Run { source: Source::Laboratory(estimator), shots, draw })
            })
            .collect()
    };
    let runs = runs_of(Estimator::Combined);
    let all: Vec<_> = queries.all().collect();
    let own_gain =
        |estimator| Estimate::of(runs_of(estimator).into_iter().map(|run| gain(&all, &[run], 0).total));
    // With one viewer there is no other to compare.
    let among_viewers = |figure: &dyn Fn(usize) -> f64| {
        Estimate::of(runs.iter().filter(|_| viewers > 1).map(|&run| figure(run)))
    };
    let by_viewer: Vec<Vec<_>> =
        (0..viewers).map(|viewer| queries.all().filter(|query| query.viewer == viewer).collect()).collect();
    let percentage = |groups: &mut dyn ExactSizeIterator<Item = &[&Query]>, run| {
        100.0 / groups.len() as f64 * groups.map(|group| identified(group, run)).sum::<f64>()
    };
    let by_picture =
        queries.0.iter().map(|stimulus| gain(&stimulus.iter().collect::<Vec<_>>(), &runs, 0).total);
    Some(PersonalRow {
        shots,
        gain: own_gain(Estimator::Combined)?,
        gain_parts: gain(&all, &runs, 0),
        ci95_across_pictures: Estimate::of(by_picture)?.ci95,
        gain_by_viewer: protocol
            .viewers
            .iter()
            .cloned()
            .zip(by_viewer.iter().map(|own| gain(own, &runs, 0).total))
            .collect(),
        other_viewer_gain: among_viewers(&|run| {
            (1..viewers).map(|offset| gain(&all, &[run], offset).total).sum::<f64>() / (viewers - 1) as f64
        }),
        senet_alone_gain: own_gain(Estimator::SeNetOnly),
        tilt_alone_gain: own_gain(Estimator::LikelihoodOnly),
        identified_by_one: among_viewers(&|run| percentage(&mut all.chunks(1), run)),
        identified_by_all: among_viewers(&|run| percentage(&mut by_viewer.iter().map(Vec::as_slice), run)),
    })
}

fn webcam_row(
    queries: &Queries,
    calibrations: &Calibrations,
    protocol: &Protocol,
    quality: Quality,
) -> Option<WebcamRow> {
    let shots = *protocol.shots.last()?;
    let all: Vec<_> = queries.all().collect();
    let [own, mut control, naive] = [Arm::Own, Arm::Control, Arm::Naive].map(|arm| {
        let runs = (0..protocol.draws).filter_map(|draw| {
            calibrations.index_of(Run { source: Source::Webcam(quality, arm), shots, draw })
        });
        runs.map(|run| gain(&all, &[run], 0).total).collect::<Vec<_>>()
    });
    control.retain(|_| protocol.viewers.len() > 1);
    let errors =
        calibrations.0.iter().filter(|profiles| profiles.run.source == Source::Webcam(quality, Arm::Own));
    let [before, after] = [0, 1].map(|stage| {
        quantile(
            errors
                .clone()
                .flat_map(|profiles| &profiles.errors)
                .map(|errors| 100.0 * errors[stage])
                .collect(),
            0.5,
        )
    });
    Some(WebcamRow {
        error_percent: before?,
        recalibrated_error_percent: after?,
        quality,
        shots,
        gain_over_control: Estimate::of(own.iter().zip(&control).map(|(own, control)| own - control)),
        gain: Estimate::of(own)?,
        control_gain: Estimate::of(control),
        naive_gain: Estimate::of(naive),
    })
}

/// The gain over `runs` when each scanpath is scored by the viewer `offset` places after its own.
fn gain(queries: &[&Query], runs: &[usize], offset: usize) -> PerFixation {
    let under =
        |query: &Query, run: usize| query.personal[run][(query.viewer + offset) % query.personal[run].len()];
    let personal: Bits = queries.iter().flat_map(|query| runs.iter().map(|&run| under(query, run))).sum();
    let personal = personal.per_fixation();
    let average = queries.iter().map(|query| query.average).sum::<Bits>().per_fixation();
    let [location, duration, stop, total] = std::array::from_fn(|part| personal[part] - average[part]);
    PerFixation { location, duration, stop, total }
}

/// 1 if one viewer's `queries` are likeliest under that viewer's profile. Ties share the credit.
fn identified(queries: &[&Query], run: usize) -> f64 {
    let Some(first) = queries.first() else { return 0.0 };
    let total = |viewer: usize| queries.iter().map(|query| query.personal[run][viewer].total()).sum::<f64>();
    let totals: Vec<_> = (0..first.personal[run].len()).map(total).collect();
    let own = totals[first.viewer];
    f64::from(totals.iter().all(|&total| total <= own))
        / totals.iter().filter(|&&total| total >= own).count() as f64
}
