//! From a viewer's support to their profile, with no gradient steps.

use anyhow::{Result, bail};
use gazeprint_core::{FoundSetup, Problem, Profile, StudyAverage};
use gazeprint_model::history::Estimator;
use gazeprint_model::{Model, Viewer};

use super::examples::{Example, Examples};
use super::host::{Host, Pictures, part_of};
use super::pipeline::Pipeline;
use super::report::report;
use super::setup::{SaliencyMaps, SetupFinder};
use super::support::Support;
use super::webcam::WebcamReading;

/// The share of a scanpath's work that is encoding its picture.
const ENCODING_SHARE: f64 = 0.8;
/// The share of the work on a webcam's that comes after the last picture.
const READING_SHARE: f64 = 0.3;

pub struct Calibrated {
    pub profile: Profile,
    /// No trial was left out.
    pub is_whole: bool,
    /// Why each picture that would not decode was left out. They are among the warnings too.
    pub unreadable: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

/// The work on each scanpath, which calibrating again with more of them need not repeat.
#[derive(Default)]
pub(super) struct Memory {
    /// Of the last fit.
    pub examples: Vec<Example>,
    pub maps: SaliencyMaps,
}

/// A profile that has no report yet.
pub(super) struct Fit {
    pub calibrated: Calibrated,
    pub reading: Option<WebcamReading>,
}

impl<H: Host> Pipeline<H> {
    pub async fn calibrate<P: Pictures>(
        &self,
        support: Support,
        pictures: [&P; 2],
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Calibrated> {
        self.calibrate_with(support, &mut Memory::default(), pictures, progress).await
    }

    pub(super) async fn calibrate_with<P: Pictures>(
        &self,
        support: Support,
        memory: &mut Memory,
        pictures: [&P; 2],
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Calibrated> {
        let Fit { mut calibrated, reading } = self.fit(support, memory, pictures, progress).await?;
        let Profile { tilt, webcam, pointer, setup, report: own, .. } = &mut calibrated.profile;
        let study = setup.as_ref().and_then(|setup| setup.study.as_ref()).filter(|_| webcam.is_none());
        reading.iter().for_each(|reading| reading.compare(&mut memory.examples));
        let infer = |examples: &[&Example]| infer(&self.model, examples, study);
        *own = report(&memory.examples, tilt, webcam.is_some(), study, infer)?;
        if let Some((report, reading)) = own.as_mut().zip(reading).filter(|_| !*pointer) {
            report.certainty = Some((100.0 * reading.certainty).round() / 100.0);
        }
        Ok(calibrated)
    }

    pub(super) async fn fit<P: Pictures>(
        &self,
        mut support: Support,
        memory: &mut Memory,
        pictures @ [images, _]: [&P; 2],
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Fit> {
        let model = &*self.model;
        let trials = support.scanpaths.len();
        let is_found_here = support.found.is_none() && model.config().reads_time();
        let judged = if is_found_here { support.judged().count() } else { 0 };
        let early = ENCODING_SHARE * judged as f64 / trials.max(1) as f64;
        let mut setup = match support.found.take() {
            Some(found) => found,
            None => {
                let mut finder = SetupFinder::new(self, images);
                finder.maps = std::mem::take(&mut memory.maps);
                let found = finder.find(&support, part_of(&progress, 0.0..early)).await?;
                memory.maps = finder.maps;
                // A study's tilt means nothing under other weights.
                let is_same_model = support
                    .model
                    .as_ref()
                    .is_some_and(|old| old.weights_sha256 == self.identity.weights_sha256);
                FoundSetup { study: support.study.take().filter(|_| is_same_model), ..found }
            }
        };
        let webcam = support.setup.webcam;
        let late = if webcam.is_some() { 1.0 - READING_SHARE } else { 1.0 };
        let each = part_of(&progress, early..late);
        let known = std::mem::take(&mut memory.examples);
        let Examples { examples, unreadable, warnings } =
            self.examples(&support, trials, &setup, known, pictures, each).await?;
        memory.examples = examples;
        let examples = &memory.examples;
        if examples.is_empty() && support.had_trials {
            let why = unreadable.first().map(|first| format!(": {first}")).unwrap_or_default();
            bail!("no scanpath is of use, as none has a chosen fixation on a picture that can be read{why}");
        }
        let mut warnings = [support.warnings, unreadable.clone(), warnings].concat();
        warnings.extend(limits(model, examples).map(Problem::from));

        let mut read = None;
        if let Some(quality) = webcam.filter(|_| !examples.is_empty()) {
            let progress = part_of(&progress, late..1.0);
            let reading = WebcamReading::of_examples(model, examples, quality, progress).await?;
            setup.recalibration = Some((1000.0 * reading.recalibration.moved).round() / 1000.0);
            read = Some(reading);
        }
        let study = setup.study.as_ref().filter(|_| webcam.is_none());
        let Viewer { embedding, tilt } = match &read {
            Some(reading) => reading.viewer.clone(),
            None => infer(model, &Vec::from_iter(examples), study)?,
        };
        let is_whole = support.is_whole && examples.len() == trials;
        let scanpaths = examples.iter().map(|example| example.support.clone()).collect();
        let mut profile = Profile::new(support.subject, self.identity.clone(), embedding, scanpaths);
        profile.tilt = tilt;
        profile.webcam = webcam;
        profile.pointer = support.setup.pointer;
        profile.setup = Some(setup);
        Ok(Fit { calibrated: Calibrated { profile, is_whole, unreadable, warnings }, reading: read })
    }
}

/// With no examples, it is whom the viewer is compared with.
pub(super) fn infer(model: &Model, examples: &[&Example], study: Option<&StudyAverage>) -> Result<Viewer> {
    let observations = Vec::from_iter(examples.iter().map(|example| &example.observation));
    match study {
        Some(study) => model.infer_in_group(&observations, &study.tilt),
        None => model.infer(&observations, Estimator::Combined),
    }
}

/// What the profile could not take from its support.
fn limits(model: &Model, examples: &[Example]) -> Option<String> {
    if examples.is_empty() {
        return Some("there are no scanpaths, so the profile is the average viewer's".into());
    }
    let longest = model.config().senet.as_ref().filter(|_| !model.config().has_history())?.max_fixations;
    let too_long = examples.iter().filter(|example| example.observation.fixations.len() > longest).count();
    (too_long > 0).then(|| {
        format!("only the first {longest} fixations of a scanpath are read, and {too_long} had more")
    })
}
