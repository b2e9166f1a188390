//! Fitting a model to the viewers who are evaluated: by profiles, by fine-tuning, or from stored embeddings.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use gazeprint::engine::Pipeline;
use gazeprint::native::Native;
use gazeprint_core::{Estimate, Problem, Remedy, Subject};
use gazeprint_files::progress_bar;
use gazeprint_model::{Model, Viewer};
use serde::{Deserialize, Serialize};

use super::protocol::{Adaptation, Protocol};
use super::support::{self, Calibrations, Profiles, Run, Source, SupportStimulus};
use crate::data::DataFolder;
use crate::training::{Stimulus, fine_tune};

/// The mean time to adapt to all the viewers, from encoded pictures.
#[derive(Serialize, Deserialize)]
pub struct AdaptationTime {
    pub shots: usize,
    pub seconds: f64,
}

pub fn time(calibrations: &Calibrations, shots: usize) -> Option<AdaptationTime> {
    let runs = calibrations
        .0
        .iter()
        .filter(|Profiles { run, .. }| run.source == Source::USUAL && run.shots == shots);
    Some(AdaptationTime { shots, seconds: Estimate::of(runs.filter_map(|profiles| profiles.seconds))?.mean })
}

pub fn adapt(pipeline: &Pipeline<Native>, data: &DataFolder, protocol: &Protocol) -> Result<Calibrations> {
    let model = &pipeline.model;
    match (protocol.adaptation, model.config().senet.is_some()) {
        (Adaptation::Stored, _) => stored(model, data, protocol),
        (Adaptation::Profile, true) => Calibrations::new(pipeline, data, protocol),
        (Adaptation::Full | Adaptation::Table, false) => fine_tuned(pipeline, data, protocol),
        (_, true) => bail!(unsupported(model, "has no table of viewers to fine-tune")),
        (_, false) => {
            bail!(unsupported(model, "has no SE-Net to make a profile, and can only be fine-tuned"))
        }
    }
}

fn unsupported(model: &Model, reason: &str) -> Problem {
    Problem::new(format!("{} {reason}", model.config().name), [Remedy::Adaptation])
}

fn viewers(embeddings: Vec<Vec<f32>>) -> Vec<Viewer> {
    embeddings.into_iter().map(|embedding| Viewer { embedding, tilt: Vec::new() }).collect()
}

/// Every draw gets the same profiles, and differs in its random numbers alone.
fn in_every_draw(profiles: Profiles, protocol: &Protocol) -> Calibrations {
    let draws =
        (0..protocol.draws).map(|draw| Profiles { run: Run { draw, ..profiles.run }, ..profiles.clone() });
    Calibrations(draws.collect())
}

fn stored(model: &Model, data: &DataFolder, protocol: &Protocol) -> Result<Calibrations> {
    let config = model.config();
    ensure!(
        !config.has_history() && !config.seen_embeddings.is_empty(),
        unsupported(model, "keeps nothing of its seen viewers")
    );
    let folder = data.index_in_training(model).context("the model was not trained on this data")?;
    let earlier: usize = config.data[..folder].iter().map(|data| data.seen_viewers.len()).sum();
    let embedding = |viewer: &Subject| {
        let index = config.data[folder].seen_viewers.iter().position(|seen| seen == viewer);
        let embedding = index.and_then(|index| config.seen_embeddings.get(earlier + index));
        embedding.cloned().with_context(|| format!("the model was not trained on viewer {viewer}"))
    };
    let viewers = viewers(protocol.viewers.iter().map(embedding).collect::<Result<_>>()?);
    let run = Run { source: Source::USUAL, shots: protocol.most_shots(), draw: 0 };
    Ok(in_every_draw(Profiles { run, viewers, tuned: None, seconds: None, errors: Vec::new() }, protocol))
}

/// All the viewers are fine-tuned on together, as in the paper.
fn fine_tuned(pipeline: &Pipeline<Native>, data: &DataFolder, protocol: &Protocol) -> Result<Calibrations> {
    let model = &*pipeline.model;
    let mut stimuli = Vec::new();
    support::for_each_batch(pipeline, data, protocol, |batch| {
        for SupportStimulus { picture, target, paths } in batch {
            let stimulus = Stimulus::new(&picture.features, target, &model.config().tasks, 0, protocol.rules);
            let mut stimulus = stimulus.with_context(|| paths[0].name.clone())?;
            for path in paths {
                stimulus.add(protocol.index_of(&path.subject)?, path);
            }
            stimuli.push(stimulus);
        }
        Ok(())
    })?;

    let tune = |shots: usize, draw: usize| {
        let is_full = protocol.adaptation == Adaptation::Full;
        let started = Instant::now();
        let support = if protocol.whole_support { &stimuli } else { &stimuli[draw * shots..][..shots] };
        let seed = protocol.seed.wrapping_add(draw as u64);
        let (predictor, rows) = fine_tune(model, support, protocol.viewers.len(), is_full, seed)?;
        anyhow::Ok(Profiles {
            run: Run { source: Source::USUAL, shots, draw },
            seconds: Some(started.elapsed().as_secs_f64()),
            viewers: viewers(rows),
            errors: Vec::new(),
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
    Ok(Calibrations(
        bar.wrap_iter(runs.into_iter()).map(|(shots, draw)| tune(shots, draw)).collect::<Result<_>>()?,
    ))
}
