//! Gazeprint learns how one person looks at pictures from about ten examples, and predicts their
//! scanpath on new ones. This crate runs it on the CPU. Build with `--release`.
//!
//! ```
//! use gazeprint::{Gazeprint, Profile, read_scanpaths};
//!
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! # std::fs::create_dir("pictures")?;
//! # for file in ["pictures/beach.png", "new.png"] {
//! #     image::RgbImage::from_fn(80, 60, |x, y| image::Rgb([3 * x as u8, 4 * y as u8, 0])).save(file)?;
//! # }
//! let recorded = br#"[{"name": "beach.png", "subject": "ada", "X": [40, 12, 66], "Y": [30, 20, 41], "T": [640, 810, 720]}]"#;
//!
//! let mut gazeprint = Gazeprint::new()?;
//! let ada = gazeprint.calibrate(&read_scanpaths(recorded)?, "pictures")?.profile;
//! std::fs::write("ada.json", ada.to_json()?)?;
//!
//! let ada = Profile::from_json(&std::fs::read("ada.json")?)?;
//! let scanpath = gazeprint.typical("new.png", Some(&ada), 3.0)?;
//! for fixation in &scanpath {
//!     println!("{} ms at ({}, {})", fixation.ms, fixation.x, fixation.y);
//! }
//! assert_ne!(scanpath, gazeprint.typical("new.png", None, 3.0)?);
//! assert_eq!(gazeprint.sample("new.png", Some(&ada), 3.0, 20, 0)?.len(), 20);
//! # anyhow::Ok(())
//! ```
//!
//! The `gazeprint-*` crates are this one's parts. Only what is named here is a stable interface.

#![warn(missing_docs)]

use std::path::Path;

use anyhow::{Context, Result};
use burn::prelude::Device;
use gazeprint_core::Viewing;
pub use gazeprint_core::write_scanpaths;
pub use gazeprint_core::{Fixation, Scanpath, Search, Split, Subject};
pub use gazeprint_import::read_scanpaths;
use gazeprint_model::{Calibration, Decode, Model, Scene, Target, random_for, support_of};
use gazeprint_train::{Encoder, Sources, earlier_meaning, load_model, picture_path, targets_beside};
use pollster::block_on;

/// What a model has learnt about one viewer. Its JSON is the file that the command and the site use.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile(gazeprint_core::Profile);

impl Profile {
    /// Reads a profile of any released version.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        gazeprint_core::Profile::read(bytes).map(Self)
    }

    /// The profile's file.
    pub fn to_json(&self) -> Result<String> {
        self.0.write()
    }
}

/// What [`Gazeprint::calibrate`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Calibrated {
    /// The viewer.
    pub profile: Profile,
    /// What was doubtful in their scanpaths, for people to read.
    pub warnings: Vec<String>,
}

/// A model and its backbone. Pictures' features are kept on disk, so each is encoded once.
pub struct Gazeprint {
    model: Model,
    folder: Option<String>,
    encoder: Encoder,
    target: Target,
    /// What it was opened by.
    source: String,
    /// For profiles from when that alias meant an earlier model.
    earlier: Option<Box<Self>>,
}

impl Gazeprint {
    /// The default model. Its 88 MB backbone is downloaded once, unless `GAZEPRINT_BACKBONE` names a copy.
    pub fn new() -> Result<Self> {
        Self::with_model("default")
    }

    /// A built-in model by its name, or the folder of one that `gazeprint train` made.
    pub fn with_model(name_or_folder: &str) -> Result<Self> {
        let [backbone, text_encoder] =
            ["GAZEPRINT_BACKBONE", "GAZEPRINT_TEXT_ENCODER"].map(|name| std::env::var(name).ok());
        let device = Device::flex();
        let (model, folder) = load_model(name_or_folder, &device)?;
        let encoder = Encoder::new(
            &model.config().backbone,
            &Sources { backbone, text_encoder, ..Sources::default() },
            &device,
        )?;
        model.config().check_backbone(encoder.backbone())?;
        Ok(Self {
            model,
            folder,
            encoder,
            target: Target::Nothing,
            source: name_or_folder.into(),
            earlier: None,
        })
    }

    /// Learns one viewer from an eye tracker's scanpaths, on the pictures that they name in `folder`.
    /// Pictured targets are in `targets` beside it.
    pub fn calibrate(&mut self, scanpaths: &[Scanpath], folder: impl AsRef<Path>) -> Result<Calibrated> {
        // Those made in code have passed no reader's checks.
        let checked =
            read_scanpaths(write_scanpaths(scanpaths)?.as_bytes()).context("the list of scanpaths")?;
        let support = support_of(checked, None, "give one viewer's").context("the list of scanpaths")?;
        let mut calibration = Calibration::new(&self.model, support[0].subject.clone(), None);
        for scanpath in support {
            let (features, hash) = self.encoder.encode(&picture_path(folder.as_ref(), &scanpath.name)?)?;
            let target = self.encoder.target_of(
                &self.model.config().tasks,
                &scanpath,
                &targets_beside(folder.as_ref()),
            )?;
            block_on(calibration.add(scanpath, &features, &target, hash))?;
        }
        let (mut profile, warnings) = calibration.finish()?;
        profile.model.folder = self.folder.clone();
        Ok(Calibrated { profile: Profile(profile), warnings })
    }

    /// Makes later predictions searches for the thing in this picture. It needs a model such as `search`.
    pub fn search_for_picture(&mut self, target: impl AsRef<Path>) -> Result<()> {
        self.target = self.encoder.target(&self.model.config().tasks, None, Some(target.as_ref()))?;
        Ok(())
    }

    /// The same for a named thing, with a model that was trained on such targets.
    pub fn search_for_text(&mut self, target: &str) -> Result<()> {
        self.target = self.encoder.target(&self.model.config().tasks, Some(target), None)?;
        Ok(())
    }

    /// The most representative scanpath on a picture shown for `seconds`. `None` is the average viewer.
    pub fn typical(
        &mut self,
        picture: impl AsRef<Path>,
        viewer: Option<&Profile>,
        seconds: f64,
    ) -> Result<Vec<Fixation>> {
        Ok(self.predict(picture.as_ref(), viewer, seconds, Decode::Typical, 1, 0)?.concat())
    }

    /// `count` scanpaths that vary as a person's do. The same `seed` gives the same ones.
    pub fn sample(
        &mut self,
        picture: impl AsRef<Path>,
        viewer: Option<&Profile>,
        seconds: f64,
        count: u16,
        seed: u64,
    ) -> Result<Vec<Vec<Fixation>>> {
        self.predict(picture.as_ref(), viewer, seconds, Decode::Sample, count, seed)
    }

    fn predict(
        &mut self,
        picture: &Path,
        viewer: Option<&Profile>,
        seconds: f64,
        decode: Decode,
        count: u16,
        seed: u64,
    ) -> Result<Vec<Vec<Fixation>>> {
        if let Some(name) = viewer.and_then(|profile| earlier_meaning(&self.source, &profile.0.model)) {
            let kept = self.earlier.take().filter(|earlier| earlier.source == name);
            let earlier = self.earlier.insert(kept.map_or_else(|| Self::with_model(name).map(Box::new), Ok)?);
            earlier.target = self.target.clone();
            return earlier.predict(picture, viewer, seconds, decode, count, seed);
        }
        let viewer = self.model.viewer(viewer.map(|profile| &profile.0))?;
        let (features, hash) = self.encoder.encode(picture)?;
        let (scene, viewing) = (Scene::new(&self.model, &features, &self.target)?, Viewing::lasting(seconds));
        block_on(scene.predict(&viewer, viewing, decode, count.into(), &mut random_for(seed, &hash, 0)))
    }
}
