//! Loading a model that is built in, or in a folder.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::prelude::Device;
use gazeprint_model::{CONFIG_FILE, Model, ModelFiles, WEIGHTS_FILE};
use gazeprint_models::{ALIASES, NAMES};

/// The model, and its folder unless it is built in.
pub fn load_model(source: &str, device: &Device) -> Result<(Model, Option<String>)> {
    if let Some([config, weights]) = gazeprint_models::files(source) {
        return Ok((
            Model::load(ModelFiles { config: config.into(), weights: weights.into() }, device)?,
            None,
        ));
    }
    let (folder, names) = (Path::new(source), [NAMES, ALIASES.map(|(alias, _)| alias)].concat());
    ensure!(folder.is_dir(), "{source} is neither a folder nor a built-in model ({})", names.join(", "));
    let files = ModelFiles {
        config: gazeprint_files::read(&folder.join(CONFIG_FILE), 16 << 20)?,
        weights: gazeprint_files::read(&folder.join(WEIGHTS_FILE), 2 << 30)?,
    };
    let model = Model::load(files, device).with_context(|| format!("cannot load the model in {source}"))?;
    Ok((model, Some(folder.canonicalize()?.to_string_lossy().into_owned())))
}
