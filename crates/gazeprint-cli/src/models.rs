//! Finding a model: built in, in a folder, or named by a profile.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::prelude::Device;
use clap::Args;
use gazeprint_formats::{MAX_SCANPATH_BYTES, ModelIdentity, Profile};
use gazeprint_model::{CONFIG_FILE, Model, ModelFiles, WEIGHTS_FILE};

struct BuiltIn {
    /// Its versioned name, which never changes meaning, and then its aliases.
    names: &'static [&'static str],
    config: &'static [u8],
    weights: &'static [u8],
}

const BUILT_IN: [BuiltIn; 2] = [
    BuiltIn {
        names: &["gazeprint-1", "default"],
        config: include_bytes!("../../../public/models/gazeprint-1/model.json"),
        weights: include_bytes!("../../../public/models/gazeprint-1/weights.safetensors"),
    },
    BuiltIn {
        names: &["isp-senet-1", "isp-senet"],
        config: include_bytes!("../../../public/models/isp-senet-1/model.json"),
        weights: include_bytes!("../../../public/models/isp-senet-1/weights.safetensors"),
    },
];

#[derive(Args)]
pub struct ModelChoice {
    /// A built-in model's name or a model's folder [default: the profile's model, else `default`]
    #[arg(long, value_name = "NAME|DIR")]
    model: Option<String>,
}

impl ModelChoice {
    /// The model, and its folder unless it is built in. Without `--model` it is the one that `profile` names.
    pub fn load(&self, profile: Option<&ModelIdentity>, device: &Device) -> Result<(Model, Option<String>)> {
        match (&self.model, profile) {
            (None, Some(ModelIdentity { name, folder, .. })) => load(folder.as_ref().unwrap_or(name), device)
                .with_context(|| format!("the profile needs the model {name}; give its folder with --model")),
            (chosen, _) => load(chosen.as_deref().unwrap_or("default"), device),
        }
    }
}

pub fn read_profile(file: &Path) -> Result<Profile> {
    let bytes = gazeprint_files::read(file, MAX_SCANPATH_BYTES)?;
    Profile::read(&bytes)
        .with_context(|| format!("{} is no profile that `gazeprint calibrate` made", file.display()))
}

pub fn load(source: &str, device: &Device) -> Result<(Model, Option<String>)> {
    if let Some(model) = BUILT_IN.iter().find(|model| model.names.contains(&source)) {
        return Ok((
            Model::load(ModelFiles { config: model.config.into(), weights: model.weights.into() }, device)?,
            None,
        ));
    }
    let folder = Path::new(source);
    let names: Vec<_> = BUILT_IN.iter().flat_map(|model| model.names).copied().collect();
    ensure!(folder.is_dir(), "{source} is neither a folder nor a built-in model ({})", names.join(", "));
    let files = ModelFiles {
        config: gazeprint_files::read(&folder.join(CONFIG_FILE), 16 << 20)?,
        weights: gazeprint_files::read(&folder.join(WEIGHTS_FILE), 2 << 30)?,
    };
    let model = Model::load(files, device).with_context(|| format!("cannot load the model in {source}"))?;
    Ok((model, Some(folder.canonicalize()?.to_string_lossy().into_owned())))
}
