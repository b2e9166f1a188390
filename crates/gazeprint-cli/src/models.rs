//! Finding a model: built in, in a folder, or named by a profile.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use burn::prelude::Device;
use clap::Args;
use gazeprint_core::{MAX_SCANPATH_BYTES, ModelIdentity, Profile, Subject};
use gazeprint_model::{Model, Viewer};
use gazeprint_train::{earlier_meaning, load_model};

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
            (None, Some(ModelIdentity { name, folder, .. })) => {
                load_model(folder.as_ref().unwrap_or(name), device).with_context(|| {
                    format!("the profile needs the model {name}; give its folder with --model")
                })
            }
            (Some(chosen), Some(profile)) => {
                load_model(earlier_meaning(chosen, profile).unwrap_or(chosen), device)
            }
            (chosen, None) => load_model(chosen.as_deref().unwrap_or("default"), device),
        }
    }

    /// The model, and the viewer in each of the profiles' `files`. `usual` is the model if nothing names one.
    pub fn load_with_viewers(
        &self,
        files: &[PathBuf],
        usual: &str,
        device: &Device,
    ) -> Result<(Model, Vec<(Subject, Viewer)>)> {
        let profiles = files.iter().map(|file| read_profile(file)).collect::<Result<Vec<_>>>()?;
        let (model, _) = match profiles.first() {
            Some(profile) => self.load(Some(&profile.model), device)?,
            None => load_model(self.model.as_deref().unwrap_or(usual), device)?,
        };
        let viewers = profiles.into_iter().zip(files).map(|(profile, file)| {
            let viewer = model.viewer(Some(&profile)).with_context(|| file.display().to_string())?;
            Ok((profile.subject, viewer))
        });
        let viewers = viewers.collect::<Result<_>>()?;
        Ok((model, viewers))
    }
}

/// A folder stands for the profiles in it.
pub fn profile_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    crate::batch::expanded(paths, "profile", |name| name.to_lowercase().ends_with(".json"))
}

pub fn read_profile(file: &Path) -> Result<Profile> {
    let bytes = gazeprint_files::read(file, MAX_SCANPATH_BYTES)?;
    Profile::read(&bytes)
        .with_context(|| format!("{} is no profile that `gazeprint calibrate` made", file.display()))
}
