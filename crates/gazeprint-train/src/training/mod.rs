//! Training: SE-Net first, unless a table takes its place, and then one of the predictors.

mod checkpoint;
mod context;
mod corpus;
mod fine_tuning;
mod history;
mod likelihood;
mod population;
mod prediction;
mod prior;
mod recipes;
mod stage;
mod steps;
mod trainer;
mod triplet;
mod viewers;

pub(crate) use corpus::Stimulus;
pub(crate) use fine_tuning::fine_tune;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::prelude::Device;
use gazeprint::native::Sources;
use gazeprint_files::{destination, is_input, write_atomically};
use gazeprint_model::senet::mean_embedding;
use gazeprint_model::{CONFIG_FILE, ModelConfig, ModelFiles, WEIGHTS_FILE};
use pollster::block_on;
use serde_json::json;

use crate::config::{Recipe, TrainConfig};
use crate::data::DataFolder;
use crate::data_offsets::judge;
use crate::outputs::refusal;
use context::TrainingContext;
use corpus::Corpus;
use trainer::Trainer;
use triplet::TripletStage;

const CHECKPOINTS_FOLDER: &str = "checkpoints";

pub struct Run<'a> {
    pub config: &'a TrainConfig,
    pub data: Vec<DataFolder>,
    /// `Setup::trusts_tracker`
    pub trusts_tracker: bool,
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

pub fn train(Run { config, data, trusts_tracker, output, runtime }: Run) -> Result<Outcome> {
    let Runtime { sources, devices, pause_after } = runtime;
    let device = &devices[0];
    let encoder = block_on(sources.engine(device)?.encoder(&config.backbone))?;
    check_model_folder(output)?;
    let output = &destination(output)?;
    ensure!(
        encoder.backbone().resnet().is_some() || !config.architecture()?.has_own_resnet(config.senet()),
        "a pixel decoder or an own ResNet needs a ResNet-50 as the backbone"
    );
    let name = output.file_name().unwrap_or_default().to_string_lossy();
    let judge = if trusts_tracker { None } else { judge(&encoder, device)? };
    let corpus = Corpus::load(data, &name, config, &encoder, judge)?;
    let checkpoints = output.join(CHECKPOINTS_FOLDER);
    std::fs::create_dir_all(&checkpoints)
        .with_context(|| format!("cannot make {}", checkpoints.display()))?;
    let backbone = encoder.backbone();
    let inputs = corpus.model.tasks.inputs(backbone.channels());
    let resnet = backbone.resnet();
    let mut trainer = Trainer::new(config.seed, devices, checkpoints, pause_after);
    trainer.depend_on("data", (&corpus.digest, &config.targets))?;
    trainer.depend_on("backbone", (&config.backbone, backbone.fingerprint()))?;

    let mut senet = None;
    let mut viewers = None;
    let mut duration_edges_ms = Default::default();
    if let Some(sizes) = config.senet() {
        status!("SE-Net");
        trainer.depend_on("triplet", (sizes, &config.triplet))?;
        let stage = TripletStage::new(sizes, &config.triplet, &corpus, device)?;
        let start =
            trainer.initialise("senet", |device| sizes.init(inputs, corpus.model.seen_viewers.len(), device));
        let Some(trained) =
            trainer.run("triplet", &stage, start.starting_from(resnet), &config.triplet.schedule)?
        else {
            return Ok(Outcome::Paused);
        };
        viewers = Some(stage.seen_viewers(&trained, &corpus)?);
        senet = Some(trained);
        duration_edges_ms = stage.bins;
    }

    let context = TrainingContext { corpus: &corpus, inputs, resnet, seed: config.seed, device };
    let trained = match config.recipe()? {
        Recipe::IspSenet(recipe) => recipes::isp_senet(recipe, &context, viewers.as_ref(), &mut trainer)?,
        Recipe::History(recipe) => {
            let viewers = viewers.context("the history-aware predictor needs an SE-Net")?;
            recipes::history(recipe, &context, &viewers, &mut trainer)?
                .map(|trained| (trained, viewers.means))
        }
    };
    let Some((predictor, seen_embeddings)) = trained else { return Ok(Outcome::Paused) };

    let model = ModelConfig {
        duration_edges_ms,
        average_viewer: mean_embedding(seen_embeddings.iter().map(Vec::as_slice)),
        seen_embeddings,
        training: json!({ "config": config, "data_sha256": corpus.digest, "best_validation": trainer.results }),
        ..corpus.model.clone()
    };
    // Another run may have finished here meanwhile.
    check_model_folder(output)?;
    // The configuration goes last: a folder that has one is a whole model.
    let files = ModelFiles::new(model, senet, predictor)?;
    write_atomically(&output.join(WEIGHTS_FILE), &files.weights)?;
    write_atomically(&output.join(CONFIG_FILE), &files.config)?;
    Ok(Outcome::Finished)
}
