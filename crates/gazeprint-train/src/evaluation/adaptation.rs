//! How a model comes to know the viewers who are evaluated.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::{Split, Subject};
use gazeprint_files::progress_bar;
use gazeprint_model::{Model, Viewer};
use serde::{Deserialize, Serialize};

use super::Protocol;
use super::support::{self, Calibrated, Profiles, Run, Shown, Source};
use crate::training::{Stimulus, fine_tune};
use crate::{DataFolder, Encoder};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Adaptation {
    /// A profile, with no gradient steps.
    #[default]
    Profile,
    /// Fine-tuning of every weight.
    Full,
    /// Fine-tuning of the table of viewers alone: the paper's -S.
    Table,
    /// None: they are seen viewers, and the model keeps their embeddings.
    Stored,
}

impl FromStr for Adaptation {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        serde_json::from_value(text.trim().to_lowercase().into())
            .ok()
            .context("expected profile, full, table or stored")
    }
}

impl Adaptation {
    pub fn usual_for(model: &Model) -> Self {
        if model.config().senet.is_some() { Self::Profile } else { Self::Table }
    }

    pub(super) fn calibrate(
        self,
        model: &Model,
        encoder: &mut Encoder,
        data: &DataFolder,
        protocol: &Protocol,
    ) -> Result<Calibrated> {
        let name = &model.config().name;
        match (self, model.config().senet.is_some()) {
            (Self::Stored, _) => stored(model, data, protocol),
            (Self::Profile, true) => Calibrated::new(model, encoder, data, protocol),
            (Self::Full | Self::Table, false) => fine_tuned(model, encoder, data, protocol),
            (_, true) => bail!("{name} has no table of viewers to fine-tune; leave --adapt out"),
            (_, false) => bail!("{name} has no SE-Net to make a profile; give --adapt full or table"),
        }
    }
}

fn viewers(embeddings: Vec<Vec<f32>>) -> Vec<Viewer> {
    embeddings.into_iter().map(|embedding| Viewer { embedding, tilt: Vec::new() }).collect()
}

/// Every draw gets the same profiles, and differs in its random numbers alone.
fn in_every_draw(profiles: Profiles, protocol: &Protocol) -> Calibrated {
    let draws =
        (0..protocol.draws).map(|draw| Profiles { run: Run { draw, ..profiles.run }, ..profiles.clone() });
    Calibrated(draws.collect())
}

fn stored(model: &Model, data: &DataFolder, protocol: &Protocol) -> Result<Calibrated> {
    let config = model.config();
    ensure!(
        !config.has_history() && !config.seen_embeddings.is_empty(),
        "{} keeps nothing of its seen viewers; leave --adapt out",
        config.name
    );
    let folder = super::index_in_training(model, data).context("the model was not trained on this data")?;
    let earlier: usize = config.data[..folder].iter().map(|data| data.seen_viewers.len()).sum();
    let embedding = |viewer: &Subject| {
        let index = config.data[folder].seen_viewers.iter().position(|seen| seen == viewer);
        let embedding = index.and_then(|index| config.seen_embeddings.get(earlier + index));
        embedding.cloned().with_context(|| format!("the model was not trained on viewer {viewer}"))
    };
    let viewers = viewers(protocol.viewers.iter().map(embedding).collect::<Result<_>>()?);
    let run = Run { source: Source::USUAL, shots: protocol.most_shots(), draw: 0 };
    Ok(in_every_draw(Profiles { run, viewers, tuned: None, seconds: None }, protocol))
}

/// All the viewers are fine-tuned on together, as in the paper.
fn fine_tuned(
    model: &Model,
    encoder: &mut Encoder,
    data: &DataFolder,
    protocol: &Protocol,
) -> Result<Calibrated> {
    let mut stimuli = Vec::new();
    support::for_each_batch(model, encoder, data, protocol, |batch| {
        for Shown { features, target, paths } in batch {
            let stimulus = Stimulus::new(features, target, &model.config().tasks, 0, protocol.rules);
            let mut stimulus = stimulus.with_context(|| paths[0].name.clone())?;
            for path in paths {
                stimulus.add(protocol.index_of(&path.subject)?, path);
            }
            stimuli.push(stimulus);
        }
        Ok(())
    })?;

    let tune = |shots: usize, draw: usize| {
        let (is_full, started) = (protocol.adaptation == Adaptation::Full, Instant::now());
        let support = if protocol.whole_support { &stimuli } else { &stimuli[draw * shots..][..shots] };
        let seed = protocol.seed.wrapping_add(draw as u64);
        let (predictor, rows) = fine_tune(model, support, protocol.viewers.len(), is_full, seed)?;
        anyhow::Ok(Profiles {
            run: Run { source: Source::USUAL, shots, draw },
            seconds: Some(started.elapsed().as_secs_f64()),
            viewers: viewers(rows),
            tuned: is_full.then(|| Arc::new(model.with_predictor(predictor))),
        })
    };
    if protocol.whole_support {
        return Ok(in_every_draw(tune(protocol.most_shots(), 0)?, protocol));
    }
    let runs = Vec::from_iter(
        protocol.shots.iter().flat_map(|&shots| (0..protocol.draws).map(move |draw| (shots, draw))),
    );
    let bar = progress_bar("Fine-tuning", runs.len());
    Ok(Calibrated(
        bar.wrap_iter(runs.into_iter()).map(|(shots, draw)| tune(shots, draw)).collect::<Result<_>>()?,
    ))
}

/// How many training pictures any of `viewers` saw.
pub fn whole_support(data: &DataFolder, viewers: &[Subject]) -> usize {
    data.by_stimulus(Split::Train, viewers).len()
}
