//! Loading a model that is built in, or in a folder.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::prelude::Device;
use gazeprint_core::ModelIdentity;
use gazeprint_model::{CONFIG_FILE, Model, ModelFiles, WEIGHTS_FILE};
use gazeprint_weights::{ALIASES, NAMES, folder, has_meant};

/// Any other built-in name gives way to a user's model of that name, which may be older than it.
const RESERVED: [&str; 4] = ["default", "gazeprint-1", "isp-senet", "isp-senet-1"];

/// The earlier model that `profile` was made with, if `source` is an alias that stood for it.
pub fn earlier_meaning<'a>(source: &str, profile: &'a ModelIdentity) -> Option<&'a str> {
    let is_earlier = has_meant(source, &profile.name) && folder(source) != Some(&profile.name);
    (is_earlier && profile.folder.is_none()).then_some(&profile.name)
}

/// The model, and its folder unless it is built in.
pub fn load_model(source: &str, device: &Device) -> Result<(Model, Option<String>)> {
    let is_own = !RESERVED.contains(&source) && Path::new(source).join(CONFIG_FILE).exists();
    if let Some([config, weights]) = gazeprint_weights::files(source).filter(|_| !is_own) {
        return Ok((
            Model::load(ModelFiles { config: config.into(), weights: weights.into() }, device)?,
            None,
        ));
    }
    let (folder, names) = (Path::new(source), [&NAMES[..], &ALIASES.map(|(alias, _)| alias)].concat());
    ensure!(folder.is_dir(), "{source} is neither a folder nor a built-in model ({})", names.join(", "));
    let files = ModelFiles {
        config: gazeprint_files::read(&folder.join(CONFIG_FILE), 16 << 20)?,
        weights: gazeprint_files::read(&folder.join(WEIGHTS_FILE), 2 << 30)?,
    };
    let model = Model::load(files, device).with_context(|| format!("cannot load the model in {source}"))?;
    Ok((model, Some(folder.canonicalize()?.to_string_lossy().into_owned())))
}
