//! A training run, from data folders to a model's folder.

mod baseline_tuning;
mod checkpoint;
mod comparison;
mod context;
mod corpus;
mod from_model;
mod from_scratch;
mod history;
mod likelihood;
mod mirroring;
mod population;
mod prediction;
mod prior;
mod reach;
mod recipes;
mod selection;
mod stage;
mod steps;
mod trainer;
mod triplet;
mod viewers;

pub(crate) use baseline_tuning::fine_tune;
pub(crate) use corpus::Stimulus;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use burn::prelude::Device;
use gazeprint::engine::{ModelChoice, Pipeline};
use gazeprint::native::{Sources, warn};
use gazeprint_core::{Problem, Remedy, Setup};
use gazeprint_files::{destination, is_input, write_atomically};
use gazeprint_model::{CONFIG_FILE, Model, ModelConfig, ModelFiles, Tasks, WEIGHTS_FILE};
use pollster::block_on;
use serde_json::json;

use crate::config::TrainConfig;
use crate::data::DataFolder;
use crate::data_offsets::judge;
use crate::outputs::refusal;
use context::TrainingContext;
use corpus::Corpus;
use from_model::FineTuning;
use selection::Selection;
use trainer::Trainer;

const CHECKPOINTS_FOLDER: &str = "checkpoints";

pub struct Run<'a> {
    pub config: &'a TrainConfig,
    pub data: Vec<DataFolder>,
    /// What the user says of every folder. It comes before the configuration.
    pub setup: Setup,
    /// The name or the folder of a model to fine-tune.
    pub from: Option<&'a str>,
    /// End by comparing the result with that model, or else with the built-in one.
    pub compares: bool,
    /// The model's folder, which also names it. A run resumes from the checkpoints there.
    pub output: &'a Path,
    pub runtime: Runtime<'a>,
}

/// Where training computes, and for how long.
#[derive(Clone, Copy)]
pub struct Runtime<'a> {
    pub sources: &'a Sources,
    /// Each batch is shared among these. There is at least one.
    pub devices: &'a [Device],
    /// Stop after this many steps, to be resumed.
    pub pause_after: Option<usize>,
}

pub enum Outcome {
    Finished,
    Paused,
}

/// A run may replace only what an interrupted one left: its checkpoints, losses and weights.
pub(crate) fn check_model_folder(output: &Path) -> Result<()> {
    let folder = destination(output)?;
    ensure!(!folder.is_file(), refusal(output, "is a file, and a model is a folder"));
    ensure!(!folder.join(CONFIG_FILE).exists(), refusal(output, "already holds a trained model"));
    let checkpoints = folder.join(CHECKPOINTS_FOLDER);
    let weights = output.join(WEIGHTS_FILE);
    ensure!(!is_input(&weights), refusal(&weights, "is also an input"));
    ensure!(
        !folder.join(WEIGHTS_FILE).exists() || checkpoint::any_in(&checkpoints),
        refusal(&weights, "exists and holds another model's weights")
    );
    checkpoint::check_folder(&checkpoints)
}

pub fn train(Run { config, data, setup, from, compares, output, runtime }: Run) -> Result<Outcome> {
    let Runtime { sources, devices, pause_after } = runtime;
    let device = &devices[0];
    let mut engine = sources.engine(device)?;
    let choice = ModelChoice { chosen: from.map(Into::into), is_required: from.is_some() };
    let start = from.map(|_| block_on(engine.pipeline(&choice, None, false))).transpose()?;
    let fine_tuning = start.as_ref().map(|start| FineTuning::new(&start.model, config)).transpose()?;
    let start_config = start.as_ref().map(|start| start.model.config());
    let encoder = match &start {
        Some(start) => start.encoder.clone(),
        None => block_on(engine.encoder(&config.backbone))?,
    };
    check_model_folder(output)?;
    let output = &destination(output)?;
    let backbone = encoder.backbone();
    let resnet = backbone.resnet();
    ensure!(
        start.is_some() || resnet.is_some() || !config.architecture()?.has_own_resnet(config.senet()),
        "a pixel decoder or an own ResNet needs a ResNet-50 as the backbone"
    );
    let name = output.file_name().unwrap_or_default().to_string_lossy();
    let judge = if setup.trusts_tracker { None } else { judge(&encoder, device)? };
    let selection = Selection::new(data, config, setup);
    let corpus = Corpus::load(&selection, &name, config, start_config, &encoder, judge)?;
    let checkpoints = output.join(CHECKPOINTS_FOLDER);
    std::fs::create_dir_all(&checkpoints)
        .with_context(|| format!("cannot make {}", checkpoints.display()))?;
    let mut trainer = Trainer::new(config.seed, devices, checkpoints, pause_after);
    trainer.depend_on("data", (&corpus.digest, &config.targets))?;
    trainer.depend_on("backbone", (&corpus.model.backbone, backbone.fingerprint()))?;

    let inputs = corpus.model.inputs();
    let context = TrainingContext { corpus: &corpus, inputs, resnet, seed: config.seed, device };
    let trained = match fine_tuning {
        Some(fine_tuning) => fine_tuning.train(&context, &mut trainer)?,
        None => from_scratch::train(config, &context, &mut trainer)?,
    };
    let Some((model, senet, predictor)) = trained else { return Ok(Outcome::Paused) };
    let mut training =
        json!({ "config": config, "data_sha256": corpus.digest, "best_validation": trainer.results });
    if let Some(start) = &start {
        training["from"] = json!(start.model.identity());
    }
    // Another run may have finished here meanwhile.
    check_model_folder(output)?;
    // The configuration goes last: a folder that has one is a whole model.
    let files = ModelFiles::new(ModelConfig { training, ..model }, senet, predictor)?;
    write_atomically(&output.join(WEIGHTS_FILE), &files.weights)?;
    write_atomically(&output.join(CONFIG_FILE), &files.config)?;

    // No built-in model takes words as its targets.
    let is_pictured = matches!(corpus.model.tasks, Tasks::Pictured { .. });
    let has_rival = from.is_some() || is_pictured || !corpus.model.tasks.is_search();
    let compare = || {
        let model = Arc::new(Model::load(files, device)?);
        let own = Pipeline { identity: model.identity(), encoder: encoder.for_model(&model)?.into(), model };
        let other = block_on(engine.pipeline(&choice, None, is_pictured))?;
        let remedy = (from.is_none() && own.model.config().has_history())
            .then(|| Remedy::FineTuning(other.identity.name.clone()));
        corpus.held_out.iter().try_for_each(|held_out| held_out.compare([&own, &other], remedy.clone()))
    };
    // The model is whole, so a failure here is none of the run's.
    if let Some(Err(error)) = (compares && has_rival).then(compare) {
        warn(Problem::of(&error.context("the model is trained, and could not be compared")));
    }
    Ok(Outcome::Finished)
}
