//! What the model makes of each scanpath in a viewer's support.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::{FoundSetup, Problem, Remedy, Scanpath, Size, SupportScanpath, Viewing, check_length};
use gazeprint_model::webcam::WebcamPicture;
use gazeprint_model::{Decode, DeviceFailure, Model, Observation, Scene, Target, random_for};

use super::checks::ScanpathChecks;
use super::encoder::Encoded;
use super::host::{Host, PictureFile, Pictures, unreported};
use super::pipeline::Pipeline;
use super::support::Support;
use super::traits::{self, Comparison, Measures};

/// Draws of the average viewer that each scanpath's traits are held against.
const TRAIT_DRAWS: usize = 32;
/// Those draws start at one of this many steps along each side, which include the centre.
const START_STEPS: f64 = 4.0;
const TIME_STEP: f64 = 0.25;

pub struct Example {
    /// As it was recorded.
    pub support: SupportScanpath,
    /// Without the tracker's offset, and with the fixations off the picture.
    pub corrected: Scanpath,
    pub picture: Size,
    pub observation: Observation,
    /// Only the history-aware model of free viewing gives a report, and so has one.
    pub comparison: Option<Comparison>,
    /// For a webcam's, whose comparison then comes from reading all the examples together.
    pub webcam: Option<WebcamPicture>,
}

pub struct Examples {
    pub examples: Vec<Example>,
    /// Why each picture that would not decode was left out.
    pub unreadable: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl<H: Host> Pipeline<H> {
    /// Of the first `most` scanpaths. They go in one by one, so only one picture is held at a time. The `known`
    /// ones, which are in the same order, are used again if their set-up is unchanged.
    pub(super) async fn examples<P: Pictures>(
        &self,
        support: &Support,
        most: usize,
        setup: &FoundSetup,
        known: Vec<Example>,
        [images, targets]: [&P; 2],
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Examples> {
        let scanpaths = &support.scanpaths[..most.min(support.scanpaths.len())];
        for Scanpath { subject, name, fixations, .. } in scanpaths {
            check_length(fixations).with_context(|| format!("viewer {subject} on {name}"))?;
        }
        let seconds = scanpaths.len() as f64 * setup.viewing_time.map_or(0.0, |timing| timing.seconds);
        let people = support.setup.webcam.map(|_| self.model.config().simulated_people(seconds));
        let mut checks = ScanpathChecks::default();
        let mut examples = Vec::new();
        let mut unreadable = Vec::new();
        let mut known = known.into_iter().peekable();
        for (index, recorded) in scanpaths.iter().enumerate() {
            let same = known.next_if(|known| known.support.scanpath == *recorded);
            let holds = |known: &Example| {
                known.corrected == setup.corrected(recorded, known.picture)
                    && known.webcam.is_some() == people.is_some()
            };
            if let Some(example) = same.filter(holds) {
                checks.add(&example.corrected, example.picture);
                examples.push(example);
                continue;
            }
            let progress = async |share| progress((index as f64 + share) / scanpaths.len() as f64).await;
            progress(0.0).await?;
            let encoded = async {
                let (_, file) = images.find(&recorded.name)?;
                anyhow::Ok((self.encoder.encode(&file, None, &progress).await?, file))
            };
            let (picture, file) = match encoded.await {
                Ok(encoded) => encoded,
                Err(error) if error.is::<DeviceFailure>() => return Err(error),
                Err(error) if !support.skips_missing => bail!(Problem::of(&error).or(Remedy::SkipMissing)),
                Err(error) => {
                    // The failure may be a cancellation, which this then repeats.
                    progress(1.0).await?;
                    unreadable.push(Problem::of(&error));
                    continue;
                }
            };
            ensure!(
                support.hashes.get(&recorded.name).is_none_or(|known| *known == picture.sha256),
                "{} is not the picture that the profile was recorded on; give the original",
                file.label()
            );
            let target = self.target_of(recorded, targets).await?;
            let scanpath = setup.corrected(recorded, picture.features.picture);
            if checks.add(&scanpath, picture.features.picture) {
                let example = measure(&self.model, &[(recorded, scanpath)], &picture, &target, people).await;
                examples.extend(example.with_context(|| format!("the scanpath on {}", recorded.name))?);
            }
        }
        Ok(Examples { examples, unreadable, warnings: checks.finish(self.model.config())? })
    }

    /// What `examples` will find `known`, for each viewer whose set-up is found. It goes picture by picture, so that
    /// viewers share the work on each. What fails is left for `examples` to report.
    pub(super) async fn examples_of_all<P: Pictures>(
        &self,
        viewers: &[Support],
        most: usize,
        [images, targets]: [&P; 2],
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Vec<Vec<Example>>> {
        let mut stimuli: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (viewer, Support { scanpaths, found, .. }) in viewers.iter().enumerate() {
            let Some(setup) = found else { continue };
            for (place, path) in scanpaths.iter().enumerate().take(most) {
                stimuli.entry(path.stimulus()).or_default().push(((viewer, place), (path, setup)));
            }
        }
        let mut measured = BTreeMap::new();
        for (done, ((name, ..), trials)) in stimuli.iter().enumerate() {
            progress(done as f64 / stimuli.len() as f64).await?;
            let work = async {
                let picture = self.encoder.encode(&images.find(name)?.1, None, unreported).await?;
                let size = picture.features.picture;
                let (_, (first, _)) = trials[0];
                let target = self.target_of(first, targets).await?;
                let corrected =
                    trials.iter().map(|&(key, (path, setup))| (key, (path, setup.corrected(path, size))));
                let (keys, paths): (Vec<_>, Vec<_>) = corrected
                    .filter(|(_, (_, path))| size.shows(path) && check_length(&path.fixations).is_ok())
                    .unzip();
                anyhow::Ok(keys.into_iter().zip(measure(&self.model, &paths, &picture, &target, None).await?))
            };
            match work.await {
                Err(error) if error.is::<DeviceFailure>() => return Err(error),
                examples => measured.extend(examples.into_iter().flatten()),
            }
        }
        let mut each = Vec::from_iter(viewers.iter().map(|_| Vec::new()));
        measured.into_iter().for_each(|((viewer, _), example)| each[viewer].push(example));
        Ok(each)
    }
}

/// Each scanpath is given as it was recorded, and corrected. `people` is how many to simulate, for a webcam's.
async fn measure(
    model: &Model,
    scanpaths: &[(&Scanpath, Scanpath)],
    picture: &Encoded,
    target: &Target,
    people: Option<usize>,
) -> Result<Vec<Example>> {
    let scene = Scene::new(model, &picture.features, target)?;
    let size = picture.features.picture;
    let random = || random_for(0, &picture.sha256, 0);
    let mut usuals: Vec<(Viewing, Measures)> = Vec::new();
    let mut examples = Vec::new();
    for (recorded, corrected) in scanpaths {
        // One at a time, since a batch would round each embedding by its neighbours.
        let observation = scene.observe(corrected).await?;
        let viewing = Viewing::of(corrected);
        let webcam =
            people.map(|people| scene.for_webcam(viewing.seconds, people, &mut random())).transpose()?;
        let mut comparison = None;
        if webcam.is_none() && model.config().reads_time() {
            let like = coarsely(viewing, size);
            let known = usuals.iter().position(|(known, _)| *known == like).unwrap_or(usuals.len());
            if known == usuals.len() {
                let draws = scene
                    .predict(&[&model.average_viewer()], like, Decode::Sample, TRAIT_DRAWS, &mut random())
                    .await?;
                usuals.push((like, traits::of_draws(&draws, size, like)));
            }
            comparison = Some(Comparison::with_usual(&observation.fixations, usuals[known].1, size, viewing));
        }
        let support =
            SupportScanpath { scanpath: Scanpath::clone(recorded), picture_sha256: picture.sha256.clone() };
        examples.push(Example {
            support,
            corrected: corrected.clone(),
            picture: size,
            observation,
            comparison,
            webcam,
        });
    }
    Ok(examples)
}

/// Viewers who began near one place and looked for about one time then share the average viewer's draws.
fn coarsely(viewing: Viewing, picture: Size) -> Viewing {
    let stepped = |value: f64, step: f64| (value / step).round() * step;
    let start = viewing.start.unwrap_or(picture.centre());
    let start = [0, 1].map(|axis| stepped(start[axis], picture.sides()[axis] / START_STEPS));
    let seconds = stepped(viewing.seconds, TIME_STEP).clamp(TIME_STEP, Viewing::MAX_PREDICTED_SECONDS);
    Viewing { start: Some(start), ..Viewing::lasting(seconds) }
}
