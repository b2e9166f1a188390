//! From a viewer's support to their profile, with no gradient steps.

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::gaze::Quality;
use gazeprint_core::{Problem, Profile, Remedy, Scanpath, SupportScanpath, Viewing, check_length};
use gazeprint_model::history::Estimator;
use gazeprint_model::{Decode, DeviceFailure, Model, Observation, Scene, Target, Viewer, random_for};

use super::checks::ScanpathChecks;
use super::encoder::Encoded;
use super::host::{Host, PictureFile, Pictures};
use super::pipeline::Pipeline;
use super::report::{Example, report};
use super::support::Support;
use super::traits::Comparison;

/// Draws of the average viewer that each scanpath's traits are held against.
const TRAIT_DRAWS: usize = 32;

pub struct Calibrated {
    pub profile: Profile,
    /// No trial was left out.
    pub is_whole: bool,
    /// Why each picture that would not decode was left out. They are among the warnings too.
    pub unreadable: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl<H: Host> Pipeline<H> {
    /// Scanpaths go in one by one, so only one picture is held at a time.
    pub async fn calibrate<P: Pictures>(
        &self,
        support: Support,
        [images, targets]: [&P; 2],
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Calibrated> {
        let Support { subject, scanpaths, setup, hashes, skips_missing, had_trials, .. } = support;
        for Scanpath { name, fixations, .. } in &scanpaths {
            check_length(fixations).with_context(|| format!("viewer {subject} on {name}"))?;
        }
        let model = &*self.model;
        let trials = scanpaths.len();
        let mut checks = ScanpathChecks::default();
        let mut examples = Vec::new();
        let mut unreadable = Vec::new();
        for (index, scanpath) in scanpaths.into_iter().enumerate() {
            let progress = async |share| progress((index as f64 + share) / trials as f64).await;
            progress(0.0).await?;
            let encoded = async {
                let (_, file) = images.find(&scanpath.name)?;
                anyhow::Ok((self.encoder.encode(&file, None, &progress).await?, file))
            };
            let (picture, file) = match encoded.await {
                Ok(encoded) => encoded,
                Err(error) if error.is::<DeviceFailure>() => return Err(error),
                Err(error) if !skips_missing => bail!(Problem::of(&error).or(Remedy::SkipMissing)),
                Err(error) => {
                    // The failure may be a cancellation, which this then repeats.
                    progress(1.0).await?;
                    unreadable.push(Problem::of(&error));
                    continue;
                }
            };
            ensure!(
                hashes.get(&scanpath.name).is_none_or(|known| *known == picture.sha256),
                "{} is not the picture that the profile was recorded on; give the original",
                file.label()
            );
            let target = self.target_of(&scanpath, targets).await?;
            if checks.add(&scanpath, picture.features.picture) {
                let measured = measure(model, &scanpath, &picture, &target, setup.webcam).await;
                let (observation, comparison) =
                    measured.with_context(|| format!("the scanpath on {}", scanpath.name))?;
                let support = SupportScanpath { scanpath, picture_sha256: picture.sha256 };
                examples.push(Example { support, observation, comparison });
            }
        }

        let mut warnings = [support.warnings, unreadable.clone(), checks.finish(model.config())?].concat();
        if examples.is_empty() && had_trials {
            let why = unreadable.first().map(|first| format!(": {first}")).unwrap_or_default();
            bail!("no scanpath is of use, as none has a chosen fixation on a picture that can be read{why}");
        }
        warnings.extend(limits(model, &examples).map(Problem::from));
        let infer = |examples: &[&Example]| infer(model, examples, setup.webcam);
        let Viewer { embedding, tilt } = infer(&Vec::from_iter(&examples))?;
        let report = report(&examples, setup.webcam.is_some(), infer)?;
        let is_whole = support.is_whole && examples.len() == trials;
        let support = examples.into_iter().map(|example| example.support).collect();
        let mut profile = Profile::new(subject, self.identity.clone(), embedding, support);
        profile.tilt = tilt;
        profile.webcam = setup.webcam;
        profile.pointer = setup.pointer;
        profile.report = report;
        Ok(Calibrated { profile, is_whole, unreadable, warnings })
    }
}

async fn measure(
    model: &Model,
    scanpath: &Scanpath,
    picture: &Encoded,
    target: &Target,
    webcam: Option<Quality>,
) -> Result<(Observation, Option<Comparison>)> {
    let size = picture.features.picture;
    let scene = Scene::new(model, &picture.features, target)?;
    let mut viewing = Viewing::of(scanpath);
    let mut random = random_for(0, &picture.sha256, 0);
    if let Some(quality) = webcam {
        let baseline = scene.webcam_baseline(quality, viewing.seconds, &mut random)?;
        let observation = scene.observe_webcam(scanpath, &baseline).await?;
        let comparison =
            Comparison::with_recordings(&observation.fixations, &baseline.recordings, size, viewing);
        return Ok((observation, comparison));
    }
    let observation = scene.observe(scanpath).await?;
    if !model.config().reads_time() {
        return Ok((observation, None));
    }
    viewing.seconds = viewing.seconds.min(Viewing::MAX_PREDICTED_SECONDS);
    let draws =
        scene.predict(&model.average_viewer(), viewing, Decode::Sample, TRAIT_DRAWS, &mut random).await?;
    let comparison = Comparison::with_draws(&observation.fixations, &draws, size, viewing);
    Ok((observation, Some(comparison)))
}

fn infer(model: &Model, examples: &[&Example], webcam: Option<Quality>) -> Result<Viewer> {
    let observations = Vec::from_iter(examples.iter().map(|example| &example.observation));
    match webcam {
        Some(quality) => model.infer_from_webcam(&observations, quality),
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
