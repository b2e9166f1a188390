//! Prints the native networks' raw outputs, which the browser tests hold the worker's against.
//! Usage: trace BACKEND MODEL PICTURE FIXATIONS, where FIXATIONS is JSON.

use std::path::Path;

use anyhow::{Result, bail};
use burn::prelude::Device;
use gazeprint::engine::ModelChoice;
use gazeprint::native::Sources;
use gazeprint_model::{Precision, Scene};
use pollster::block_on;

fn main() -> Result<()> {
    let [_, backend, model, picture, fixations] = &std::env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: trace BACKEND MODEL PICTURE FIXATIONS")
    };
    let precision = if backend == "cpu" { Precision::Fast } else { Precision::Full };
    let mut engine = Sources { precision, ..Sources::from_environment() }.engine(&Device::flex())?;
    let pipeline = block_on(engine.pipeline(&ModelChoice::named(Some(model.clone())), None, false))?;
    let picture = pipeline.encoder.encode_file(Path::new(picture))?;
    let scene = Scene::new(&pipeline.model, &picture.features, &Default::default())?;
    println!("{}", serde_json::to_string(&block_on(scene.trace(serde_json::from_str(fixations)?))?)?);
    Ok(())
}
