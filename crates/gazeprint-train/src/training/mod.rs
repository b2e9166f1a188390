//! Training: SE-Net first, unless a table takes its place, and then one of the predictors.

mod checkpoint;
mod corpus;
mod fine_tuning;
mod history;
mod likelihood;
mod population;
mod prediction;
mod prior;
mod recipes;
mod steps;
mod trainer;
mod triplet;
mod viewers;
mod webcam;

pub(crate) use corpus::Stimulus;
pub(crate) use fine_tuning::fine_tune;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::prelude::Device;
use gazeprint_files::write_atomically;
use gazeprint_model::senet::mean_embedding;
use gazeprint_model::{CONFIG_FILE, ModelConfig, ModelFiles, WEIGHTS_FILE};
use serde_json::json;

use crate::config::Recipe;
use crate::{DataFolder, Encoder, Sources, TrainConfig};
use corpus::Corpus;
use recipes::Ingredients;
use trainer::Trainer;
use triplet::TripletStage;

pub struct Run<'a> {
    pub config: &'a TrainConfig,
    pub data: Vec<DataFolder>,
    /// The model's folder, which also names it. A run resumes from the checkpoints there.
    pub output: &'a Path,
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

pub fn train(Run { config, data, output, sources, devices, pause_after }: Run) -> Result<Outcome> {
    let device = &devices[0];
    ensure!(
        !output.join(CONFIG_FILE).exists(),
        "{} already holds a trained model; choose another -o",
        output.display()
    );
    let (architecture, mut encoder) =
        (config.architecture()?, Encoder::new(&config.backbone, sources, device)?);
    ensure!(
        encoder.backbone().resnet().is_some() || !architecture.has_own_resnet(config.senet()),
        "a pixel decoder or an own ResNet needs a ResNet-50 as the backbone"
    );
    let corpus = Corpus::load(data, config, &mut encoder)?;
    let checkpoints = output.join("checkpoints");
    std::fs::create_dir_all(&checkpoints)
        .with_context(|| format!("cannot make {}", checkpoints.display()))?;
    let backbone = encoder.backbone();
    let (inputs, resnet) = (corpus.tasks.inputs(backbone.channels()), backbone.resnet());
    let mut trainer = Trainer::new(config.seed, devices, checkpoints, pause_after);
    trainer.depend_on("data", (&corpus.digest, &config.targets))?;
    trainer.depend_on("backbone", (&config.backbone, backbone.fingerprint()))?;

    let (mut senet, mut viewers, mut duration_edges_ms) = (None, None, Default::default());
    if let Some(sizes) = config.senet() {
        eprintln!("SE-Net");
        trainer.depend_on("triplet", (sizes, &config.triplet))?;
        let stage = TripletStage::new(sizes, &config.triplet, &corpus, device)?;
        let start = trainer.initialise("senet", |device| sizes.init(inputs, corpus.viewers.len(), device));
        let Some(trained) =
            trainer.run("triplet", &stage, start.starting_from(resnet), &config.triplet.schedule)?
        else {
            return Ok(Outcome::Paused);
        };
        viewers = Some(stage.seen_viewers(&trained, &corpus)?);
        (senet, duration_edges_ms) = (Some(trained), stage.bins);
    }

    let ingredients = Ingredients { corpus: &corpus, inputs, resnet, seed: config.seed, device };
    let trained = match config.recipe()? {
        Recipe::IspSenet(recipe) => recipes::isp_senet(recipe, &ingredients, viewers.as_ref(), &mut trainer)?,
        Recipe::History(recipe) => {
            let viewers = viewers.context("the history-aware predictor needs an SE-Net")?;
            recipes::history(recipe, &ingredients, &viewers, &mut trainer)?
                .map(|trained| (trained, viewers.means))
        }
    };
    let Some((predictor, seen_embeddings)) = trained else { return Ok(Outcome::Paused) };

    let model = ModelConfig {
        name: output.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        backbone: config.backbone.clone(),
        backbone_fingerprint: backbone.fingerprint().to_owned(),
        channels: backbone.channels(),
        senet: config.senet().cloned(),
        architecture,
        tasks: corpus.tasks.clone(),
        duration_edges_ms,
        seen_viewers: corpus.viewers.clone(),
        data: corpus.data.clone(),
        average_viewer: mean_embedding(seen_embeddings.iter().map(Vec::as_slice)),
        seen_embeddings,
        training: json!({ "config": config, "data_sha256": corpus.digest, "best_validation": trainer.results }),
    };
    // The configuration goes last: a folder that has one is a whole model.
    let files = ModelFiles::new(model, senet, predictor)?;
    write_atomically(&output.join(WEIGHTS_FILE), &files.weights)?;
    write_atomically(&output.join(CONFIG_FILE), &files.config)?;
    Ok(Outcome::Finished)
}
