//! The paper's few-shot protocol: calibrate each viewer on a few training pictures, predict every
//! query picture, and repeat over disjoint support draws.

mod adaptation;
mod baselines;
mod personal;
mod queries;
mod search;
mod similarity;
mod support;
mod webcam;

pub use adaptation::{Adaptation, whole_support};
pub use baselines::Baseline;
pub use personal::{Likelihood, PerFixation, PersonalRow, WebcamRow};
pub use search::{AttentionScores, Reach, Search};
pub use similarity::{Figures, Row, Tempo, ViewerTempo};

use anyhow::{Context, Result, ensure};
use gazeprint_core::gaze::Quality;
use gazeprint_core::metrics::Rules;
use gazeprint_core::{Estimate, Recording, Split, Subject};
use gazeprint_model::{Decode, Model};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{DataFolder, Encoder};
use queries::Queries;
use support::{Calibrated, Source};

#[derive(Clone, Debug, Serialize)]
pub struct Protocol {
    pub viewers: Vec<Subject>,
    /// Where the query pictures come from. Support always comes from the train split.
    pub split: Split,
    /// Rising, and without 0: the average viewer is always evaluated.
    pub shots: Vec<usize>,
    pub decodes: Vec<Decode>,
    pub draws: usize,
    pub seed: u64,
    /// Also measure each half of calibration alone.
    pub halves: bool,
    /// Also calibrate through simulated webcams of these qualities, at the most shots.
    pub webcams: Vec<Quality>,
    /// The support of every draw, unless it is empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<String>,
    /// What was applied to the data.
    #[serde(flatten)]
    pub recording: Recording,
    pub rules: Rules,
    pub adaptation: Adaptation,
    /// Every draw has all the training pictures as its support. It is not for `Adaptation::Profile`.
    pub whole_support: bool,
}

impl Protocol {
    /// With no shots and no decoding.
    pub fn new(viewers: Vec<Subject>, split: Split, draws: usize) -> Self {
        Self {
            viewers,
            split,
            shots: Vec::new(),
            decodes: Vec::new(),
            draws,
            seed: 0,
            halves: false,
            webcams: Vec::new(),
            pictures: Vec::new(),
            recording: Recording::default(),
            rules: Rules::default(),
            adaptation: Adaptation::default(),
            whole_support: false,
        }
    }

    fn most_shots(&self) -> usize {
        self.shots.last().copied().unwrap_or(0)
    }

    fn index_of(&self, subject: &Subject) -> Result<usize> {
        self.viewers.iter().position(|viewer| viewer == subject).context("an unknown viewer")
    }
}

#[derive(Serialize)]
pub struct Evaluation {
    /// For each decoding, a row for the average viewer and one for each number of shots.
    pub rows: Vec<Row>,
    /// The personal rows again, with each prediction scored against the other viewers.
    pub swapped: Vec<Row>,
    pub baselines: Vec<Baseline>,
    /// Under `Decode::Sample`, at the most shots.
    pub tempo: Vec<ViewerTempo>,
    pub likelihood: Likelihood,
    pub adaptation: Vec<Adapting>,
    pub search: Option<Search>,
}

impl Evaluation {
    /// As JSON.
    pub fn report(&self, model: &Model, protocol: &Protocol) -> Result<String> {
        let mut report = serde_json::to_value(self)?;
        (report["model"], report["protocol"]) = (json!(model.identity()), json!(protocol));
        Ok(format!("{report:#}\n"))
    }
}

/// The mean time to come to know all the viewers, from encoded pictures.
#[derive(Serialize, Deserialize)]
pub struct Adapting {
    pub shots: usize,
    pub seconds: f64,
}

/// How a model's training read a data folder.
#[derive(Default)]
pub struct Known {
    pub seen: Vec<Subject>,
    pub unseen: Vec<Subject>,
    pub recording: Recording,
    pub protocol: Rules,
}

fn index_in_training(model: &Model, data: &DataFolder) -> Option<usize> {
    let (known, pictures) = (&model.config().data, data.training_pictures_sha256());
    let by_pictures = known.iter().position(|known| known.pictures_sha256 == pictures);
    by_pictures.or(known.iter().position(|known| known.name == data.name()))
}

/// All the viewers of other data are unseen.
pub fn as_in_training(model: &Model, data: &DataFolder) -> Known {
    let mut known = index_in_training(model, data).map_or_else(Known::default, |index| {
        let trained = &model.config().data[index];
        Known {
            seen: trained.seen_viewers.clone(),
            unseen: Vec::new(),
            recording: trained.recording,
            protocol: trained.protocol,
        }
    });
    known.unseen = Subject::distinct(
        data.scanpaths.iter().map(|path| &path.subject).filter(|id| !known.seen.contains(id)),
    );
    known
}

/// `control` is a model on the same backbone, whose average viewer stands for one trained without profiles.
pub fn evaluate(
    model: &Model,
    control: Option<&Model>,
    encoder: &mut Encoder,
    data: &DataFolder,
    protocol: &Protocol,
) -> Result<Evaluation> {
    ensure!(
        protocol.split != Split::Train,
        "support comes from the train split, so queries cannot; use validation or test"
    );
    let groups = queries::of_every_viewer(data, protocol)?;
    let calibrated = protocol.adaptation.calibrate(model, encoder, data, protocol)?;
    let queries = Queries::answer(groups, model, control, &calibrated, encoder, data, protocol)?;
    let (rows, swapped) = similarity::rows(&queries, protocol)?;
    Ok(Evaluation {
        rows,
        swapped,
        baselines: baselines::score_all(&queries, data, protocol)?,
        tempo: similarity::tempo(&queries, protocol),
        likelihood: personal::summarise(&queries, &calibrated, model, protocol)?,
        adaptation: protocol.shots.iter().filter_map(|&shots| adapting(&calibrated, shots)).collect(),
        search: search::summarise(&queries, protocol),
    })
}

fn adapting(calibrated: &Calibrated, shots: usize) -> Option<Adapting> {
    let draws = calibrated
        .0
        .iter()
        .filter(|profiles| profiles.run.source == Source::USUAL && profiles.run.shots == shots);
    Some(Adapting { shots, seconds: Estimate::of(draws.filter_map(|profiles| profiles.seconds))?.mean })
}
