//! Prints the native networks' raw outputs, which the browser tests hold the worker's against.
//! Usage: trace SITE BACKEND MODEL PICTURE FIXATIONS, where SITE is `dist/` and FIXATIONS is JSON.

use std::fs::read;

use anyhow::{Result, bail};
use burn::prelude::Device;
use gazeprint_core::{Fixation, Picture};
use gazeprint_model::{Backbone, CONFIG_FILE, Model, ModelFiles, Precision, Scene, WEIGHTS_FILE};
use pollster::block_on;

fn main() -> Result<()> {
    let [_, site, backend, model, picture, fixations] = &std::env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: trace SITE BACKEND MODEL PICTURE FIXATIONS")
    };
    let precision = if backend == "cpu" { Precision::Fast } else { Precision::Full };
    let device = Device::flex();
    let [config, weights] =
        [CONFIG_FILE, WEIGHTS_FILE].map(|file| read(format!("{site}/models/{model}/{file}")));
    let model = Model::load(ModelFiles { config: config?, weights: weights? }, &device)?;
    let files = gazeprint_files::pretrained(&format!("{site}/backbone"))?;
    let backbone =
        block_on(Backbone::load(&model.config().backbone, &files.config, files.weights, precision, &device))?;
    let features = block_on(backbone.encode(&Picture::decode(&read(picture)?)?))?;
    let fixations: Vec<Fixation> = serde_json::from_str(fixations)?;
    let scene = Scene::new(&model, &features, &Default::default())?;
    println!("{}", serde_json::to_string(&block_on(scene.trace(fixations))?)?);
    Ok(())
}
