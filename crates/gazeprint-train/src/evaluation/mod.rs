//! The paper's few-shot protocol: calibrate each viewer on a few training pictures, predict every
//! query picture, and repeat over disjoint support draws.

mod baselines;
mod personal;
mod queries;
mod similarity;
mod support;
mod webcam;

pub use baselines::Baseline;
pub use personal::{Likelihood, PerFixation, PersonalRow, WebcamRow};
pub use similarity::{Figures, Row, Tempo, ViewerTempo};

use anyhow::{Result, ensure};
use gazeprint_core::gaze::Quality;
use gazeprint_core::{Recording, Split, Subject};
use gazeprint_model::{Decode, Model};
use serde::Serialize;

use crate::{DataFolder, PictureEncoder};
use queries::Queries;
use support::Calibrated;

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
}

/// The viewers of `data` whom the model was not trained on, and how its training read that data.
pub fn as_in_training(model: &Model, data: &DataFolder) -> (Vec<Subject>, Recording) {
    let (config, pictures) = (model.config(), data.training_pictures_sha256());
    let by_pictures = config.data.iter().find(|known| known.pictures_sha256 == pictures);
    let (seen, recording) = match by_pictures.or(config.data.iter().find(|known| known.name == data.name())) {
        Some(known) => (&known.seen_viewers[..], known.recording),
        None => (&[][..], Recording::default()),
    };
    let ids = data.scanpaths.iter().map(|path| &path.subject);
    (Subject::distinct(ids.filter(|id| !seen.contains(id))), recording)
}

/// `control` is a model on the same backbone, whose average viewer stands for one trained without profiles.
pub fn evaluate(
    model: &Model,
    control: Option<&Model>,
    encoder: &mut PictureEncoder,
    data: &DataFolder,
    protocol: &Protocol,
) -> Result<Evaluation> {
    ensure!(
        protocol.split != Split::Train,
        "support comes from the train split, so queries cannot; use validation or test"
    );
    let groups = queries::of_every_viewer(data, protocol)?;
    let calibrated = Calibrated::new(model, encoder, data, protocol)?;
    let queries = Queries::answer(groups, model, control, &calibrated, encoder, data, protocol)?;
    let (rows, swapped) = similarity::rows(&queries, protocol)?;
    Ok(Evaluation {
        rows,
        swapped,
        baselines: baselines::score_all(&queries, data, protocol)?,
        tempo: similarity::tempo(&queries, protocol),
        likelihood: personal::summarise(&queries, &calibrated, model, protocol)?,
    })
}
