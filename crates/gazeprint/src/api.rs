//! The Rust API: the engine on the CPU, with paths for pictures and no `async`.

#![warn(missing_docs)]

use std::path::Path;

use anyhow::{Context, Result};
use burn::prelude::Device;
use gazeprint_core::{Area, Attention, Fixation, Problem, Scanpath, Screenful, Setup, Size, write_scanpaths};
use gazeprint_import::{Source, Study};
use gazeprint_model::{Bits, Target, Viewer};
use pollster::block_on;

use crate::engine::{
    self, Draws, Encoded, Engine, ModelChoice, Page, Pipeline, Reading, Scoring, SearchTarget, Support,
    unreported,
};
use crate::native::{Folder, Native, Sources, read_picture, support_in};

/// What a model has learnt about one viewer. Its JSON is the file that the command and the site use.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile(pub(crate) gazeprint_core::Profile);

impl Profile {
    /// Reads a profile of any released version.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        gazeprint_core::Profile::read(bytes).map(Self)
    }

    /// The profile's file.
    pub fn to_json(&self) -> Result<String> {
        self.0.write()
    }

    /// The viewing time of the recording that it was made from, which is the one that it predicts best.
    pub fn seconds(&self) -> f64 {
        self.0.seconds()
    }

    /// What was found out about that recording, as a label and a line for each finding.
    pub fn setup(&self) -> Vec<(&'static str, String)> {
        self.0.setup_summary()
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

impl Calibrated {
    pub(crate) fn of(made: engine::Calibrated) -> Self {
        Self { profile: Profile(made.profile), warnings: causes(made.warnings) }
    }
}

/// How well a profile explains real fixations.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Likelihood {
    /// Under the profile.
    pub viewer: Bits,
    /// Under the average viewer of the same model.
    pub average: Bits,
    /// What was doubtful in the scanpaths, for people to read.
    pub warnings: Vec<String>,
}

/// Models and their backbone. Pictures' features are kept on disk, so each is encoded once.
///
/// A profile brings its own model. A `viewer` of `None` is the average viewer.
pub struct Gazeprint {
    pub(crate) engine: Engine<Native>,
    pub(crate) choice: ModelChoice,
    target: SearchTarget,
    screenful: Option<Screenful>,
    pub(crate) setup: Setup,
}

impl Gazeprint {
    /// With the default model, and `search` for pictured targets. The 88 MB backbone is downloaded once,
    /// unless `GAZEPRINT_BACKBONE` names a copy.
    pub fn new() -> Result<Self> {
        Self::open(None)
    }

    /// With this model for the average viewer and new profiles: a built-in one's name, or a trained one's folder.
    pub fn with_model(name_or_folder: &str) -> Result<Self> {
        Self::open(Some(name_or_folder.into()))
    }

    fn open(chosen: Option<String>) -> Result<Self> {
        let mut engine = Sources::from_environment().engine(&Device::flex())?;
        let choice = ModelChoice { chosen, is_required: false };
        block_on(engine.pipeline(&choice, None, false))?;
        Ok(Self { engine, choice, target: SearchTarget::Nothing, screenful: None, setup: Setup::default() })
    }

    /// Makes later predictions go down a picture in windows of this shape, each shown for the viewing time.
    /// Without it, only long pages are split.
    pub fn set_viewport(&mut self, width: u32, height: u32) {
        self.screenful = Some(Screenful::Window(Size::new(width, height)));
    }

    /// Takes later recordings' places as they stand, and looks for no webcam, offset or wrong geometry.
    pub fn trust_tracker(&mut self) {
        self.setup.trusts_tracker = true;
    }

    /// Learns one viewer from an eye tracker's scanpaths, on the pictures that they name in `folder`.
    /// Pictured targets are in `targets` beside it.
    pub fn calibrate(&mut self, scanpaths: &[Scanpath], folder: impl AsRef<Path>) -> Result<Calibrated> {
        let images = Folder::new(folder.as_ref());
        let reading = Reading::default();
        let support = block_on(Support::of_viewer(checked(scanpaths)?, None, &reading, self.setup, &images));
        self.calibrate_on(support.context("the list of scanpaths")?, &images)
    }

    /// The same from a tracker's export, a table, a folder of them, or a profile to rebuild. `subject`
    /// chooses among several viewers.
    pub fn calibrate_file(
        &mut self,
        path: impl AsRef<Path>,
        subject: Option<&str>,
        folder: impl AsRef<Path>,
    ) -> Result<Calibrated> {
        let images = Folder::new(folder.as_ref());
        let support = support_in(path.as_ref(), subject, &Reading::default(), self.setup, &images)?;
        self.calibrate_on(support, &images)
    }

    fn calibrate_on(&mut self, support: Support, images: &Folder) -> Result<Calibrated> {
        let pipeline = block_on(self.engine.pipeline_for(&self.choice, &support))?;
        block_on(pipeline.calibrate(support, [images, &images.targets()], unreported)).map(Calibrated::of)
    }

    /// Makes later predictions searches for the thing in this picture.
    pub fn search_for_picture(&mut self, target: impl AsRef<Path>) -> Result<()> {
        self.search_for(SearchTarget::Picture(read_picture(target.as_ref())?))
    }

    /// The same for a named thing, with a model that was trained on such targets.
    pub fn search_for_text(&mut self, target: &str) -> Result<()> {
        self.search_for(SearchTarget::Text(target.into()))
    }

    fn search_for(&mut self, target: SearchTarget) -> Result<()> {
        block_on(block_on(self.engine.pipeline(&self.choice, None, target.is_pictured()))?.target(&target))?;
        self.target = target;
        Ok(())
    }

    /// The most representative scanpath on a picture shown for `seconds`.
    pub fn typical(
        &mut self,
        picture: impl AsRef<Path>,
        viewer: Option<&Profile>,
        seconds: f64,
    ) -> Result<Vec<Fixation>> {
        Ok(self.predict(picture.as_ref(), viewer, Draws::new(seconds, None, 0))?.concat())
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
        self.predict(picture.as_ref(), viewer, Draws::new(seconds, Some(count.into()), seed))
    }

    /// The attention that each of `areas` gets.
    pub fn areas(
        &mut self,
        picture: impl AsRef<Path>,
        viewer: Option<&Profile>,
        seconds: f64,
        areas: &[Area],
    ) -> Result<Vec<Attention>> {
        self.on(picture.as_ref(), viewer, |page, viewer| block_on(page.areas(viewer, areas, seconds, 0)))
    }

    /// The log-likelihood of real scanpaths, on the pictures that they name in `folder`.
    pub fn likelihood(
        &mut self,
        scanpaths: &[Scanpath],
        folder: impl AsRef<Path>,
        viewer: Option<&Profile>,
    ) -> Result<Likelihood> {
        let images = Folder::new(folder.as_ref());
        let scanpaths = block_on(Reading::default().place(checked(scanpaths)?, &images))?.for_a_model()?;
        let profiles = viewer.map_or(&[][..], |profile| std::slice::from_ref(&profile.0));
        let scoring = Scoring { profiles, setup: self.setup, keeps_fixations: false };
        let pictures = [&images, &images.targets()];
        let scored =
            block_on(self.engine.likelihood(&self.choice, scoring, scanpaths, pictures, unreported))?;
        let [viewer, average] = scored.totals();
        Ok(Likelihood { viewer, average, warnings: causes(scored.warnings) })
    }

    fn predict(
        &mut self,
        picture: &Path,
        viewer: Option<&Profile>,
        draws: Draws,
    ) -> Result<Vec<Vec<Fixation>>> {
        self.on(picture, viewer, |page, viewer| block_on(page.predict(viewer, draws, unreported)))
    }

    fn on<T>(
        &mut self,
        picture: &Path,
        viewer: Option<&Profile>,
        work: impl FnOnce(&Page, &[Viewer]) -> Result<T>,
    ) -> Result<T> {
        let (pipeline, screenfuls, target) = self.encode(picture, viewer)?;
        let viewer = pipeline.model.viewer(viewer.map(|profile| &profile.0))?;
        work(&Page::new(&pipeline.model, &screenfuls, &target)?, &[viewer])
    }

    /// The viewer's model, the picture's screenfuls, and what is searched for.
    pub(crate) fn encode(
        &mut self,
        picture: &Path,
        viewer: Option<&Profile>,
    ) -> Result<(Pipeline<Native>, Vec<Encoded>, Target)> {
        let model = viewer.map(|profile| &profile.0.model);
        let pipeline = block_on(self.engine.pipeline(&self.choice, model, self.target.is_pictured()))?;
        let target = block_on(pipeline.target(&self.target))?;
        let screenfuls = pipeline.encoder.encode_page(picture, self.screenful)?;
        Ok((pipeline, screenfuls, target))
    }
}

/// Scanpaths made in code have passed no reader's checks.
pub(crate) fn checked(scanpaths: &[Scanpath]) -> Result<Study> {
    let json = write_scanpaths(scanpaths)?;
    gazeprint_import::read(&[Source::from_bytes("", json.as_bytes())], &Default::default())
        .context("the list of scanpaths")
}

/// This API has none of the settings that remedies name.
fn causes(warnings: Vec<Problem>) -> Vec<String> {
    warnings.into_iter().map(|warning| warning.cause).collect()
}
