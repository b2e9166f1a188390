//! Training: SE-Net first, then one of the predictors.

mod checkpoint;
mod corpus;
mod history;
mod likelihood;
mod population;
mod prediction;
mod prior;
mod recipes;
mod trainer;
mod triplet;
mod webcam;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::prelude::Device;
use gazeprint_core::Split;
use gazeprint_files::write_atomically;
use gazeprint_model::{CONFIG_FILE, ModelConfig, ModelFiles, WEIGHTS_FILE};
use serde_json::json;

use crate::config::Recipe;
use crate::{DataFolder, PictureEncoder, Reading, TrainConfig};
use corpus::Corpus;
use prediction::SeenViewers;
use recipes::Ingredients;
use trainer::Trainer;
use triplet::TripletStage;

pub struct Run<'a> {
    pub config: &'a TrainConfig,
    pub data: &'a [PathBuf],
    pub reading: &'a Reading,
    /// The model's folder, which also names it. A run resumes from the checkpoints there.
    pub output: &'a Path,
    /// A folder or a name on the hub that stands in for the configuration's backbone.
    pub backbone: Option<&'a str>,
    pub device: &'a Device,
    /// Stop after this many steps, to be resumed.
    pub pause_after: Option<usize>,
}

pub enum Outcome {
    Finished,
    Paused,
}

pub fn train(run: &Run) -> Result<Outcome> {
    let Run { config, output, device, .. } = *run;
    ensure!(
        !output.join(CONFIG_FILE).exists(),
        "{} already holds a trained model; choose another -o",
        output.display()
    );
    let folders =
        run.data.iter().map(|folder| DataFolder::open(folder, run.reading)).collect::<Result<Vec<_>>>()?;
    let recipe = config.recipe()?;
    let has_tasks = folders.iter().flat_map(|folder| &folder.scanpaths).any(|path| path.task.is_some());
    ensure!(
        !has_tasks || matches!(recipe, Recipe::IspSenet(_)),
        "the data has search tasks, and the history-aware predictor is for free viewing; train `small` instead"
    );
    let mut encoder = PictureEncoder::new(&config.backbone, run.backbone, device)?;
    let checkpoints = output.join("checkpoints");
    let corpus = Corpus::load(folders, config, &mut encoder)?;
    std::fs::create_dir_all(&checkpoints)
        .with_context(|| format!("cannot make {}", checkpoints.display()))?;
    let (channels, tasks) = (encoder.backbone().channels(), corpus.tasks.width());
    let mut trainer = Trainer::new(config.seed, device, checkpoints, run.pause_after);
    trainer.depend_on("data", &corpus.digest)?;
    trainer.depend_on("backbone", (&config.backbone, encoder.backbone().fingerprint()))?;

    eprintln!("Stage 1 of 3: SE-Net");
    trainer.depend_on("triplet", (&config.senet, &config.triplet))?;
    let triplets = TripletStage::new(config, &corpus, device);
    let senet = trainer
        .initialise("senet", |device| config.senet.init(channels, tasks, corpus.viewers.len(), device));
    let Some(senet) = trainer.run("triplet", &triplets, senet, &config.triplet.schedule)? else {
        return Ok(Outcome::Paused);
    };
    let viewers = SeenViewers::new(triplets.embeddings(&senet, Split::Train)?);

    let ingredients = Ingredients {
        corpus: &corpus,
        viewers: &viewers,
        validation_embeddings: &triplets.embeddings(&senet, Split::Validation)?,
        channels,
        embedding_width: config.senet.width,
        seed: config.seed,
        device,
    };
    let trained = match recipe {
        Recipe::IspSenet(recipe) => recipes::isp_senet(recipe, &ingredients, &mut trainer)?,
        Recipe::History(recipe) => recipes::history(recipe, &ingredients, &mut trainer)?,
    };
    let Some((architecture, predictor)) = trained else { return Ok(Outcome::Paused) };

    let model = ModelConfig {
        name: output.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        backbone: config.backbone.clone(),
        backbone_fingerprint: encoder.backbone().fingerprint().to_owned(),
        channels,
        senet: config.senet.clone(),
        architecture,
        tasks: corpus.tasks.clone(),
        duration_edges_ms: triplets.bins,
        seen_viewers: corpus.viewers.clone(),
        data: corpus.data.clone(),
        average_viewer: viewers.average(),
        training: json!({ "config": config, "data_sha256": corpus.digest, "best_validation": trainer.results }),
    };
    // The configuration goes last: a folder that has one is a whole model.
    let files = ModelFiles::new(model, senet, predictor)?;
    write_atomically(&output.join(WEIGHTS_FILE), &files.weights)?;
    write_atomically(&output.join(CONFIG_FILE), &files.config)?;
    Ok(Outcome::Finished)
}
