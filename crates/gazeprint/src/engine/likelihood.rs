//! How well a profile explains real scanpaths.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Picture, Problem, Profile, Scanpath, Setup, Subject};
use gazeprint_model::{Bits, Scene};

use super::checks::ScanpathChecks;
use super::host::{Host, PictureFile, Pictures, unreported};
use super::models::{Engine, ModelChoice};
use super::setup::SetupFinder;
use super::support::Support;

pub struct Likelihood {
    pub viewer: Bits,
    pub average: Bits,
    /// `FoundSetup::summary`, if the scanpaths are one viewer's.
    pub setup: Vec<(&'static str, String)>,
    pub warnings: Vec<Problem>,
}

impl<H: Host> Engine<H> {
    /// All the scanpaths are scored, whoever's they are, each under its own viewer's set-up. Without a profile, the viewer is the average one.
    pub async fn likelihood<P: Pictures>(
        &mut self,
        choice: &ModelChoice,
        profile: Option<&Profile>,
        scanpaths: Vec<Scanpath>,
        setup: Setup,
        [images, targets]: [&P; 2],
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Likelihood> {
        let mut sizes = HashMap::new();
        for Scanpath { name, .. } in &scanpaths {
            if !sizes.contains_key(name) {
                let (_, file) = images.find(name)?;
                sizes.insert(
                    name.clone(),
                    Picture::size_of(&file.read().await?).with_context(|| file.label())?,
                );
            }
        }
        let is_search = scanpaths.iter().any(Scanpath::has_pictured_target);
        let pipeline = self.pipeline(choice, profile.map(|profile| &profile.model), is_search).await?;

        let subjects = Subject::distinct(scanpaths.iter().map(|path| &path.subject));
        let mut by_viewer: HashMap<_, Vec<_>> = HashMap::new();
        scanpaths.into_iter().for_each(|path| by_viewer.entry(path.subject.clone()).or_default().push(path));
        let mut finder = SetupFinder::new(&pipeline, images);
        let mut summary = Vec::new();
        // Each as it was recorded, and as it is scored.
        let mut stimuli: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for subject in &subjects {
            let own = by_viewer.remove(subject).unwrap_or_default();
            let support =
                Support { is_converted: true, ..Support::on_pictures(subject.clone(), own, setup, &sizes) };
            let found =
                finder.find(&support, unreported).await.with_context(|| format!("viewer {subject}"))?;
            summary = found.summary(support.setup.webcam);
            for path in support.scanpaths {
                let corrected = found.corrected(&path, sizes[&path.name]);
                stimuli
                    .entry((path.name, path.task, path.search.target_image))
                    .or_default()
                    .push((path.fixations, corrected));
            }
        }
        ensure!(!stimuli.is_empty(), "no scanpath has more than its starting fixation");
        let mut warnings = Vec::new();
        if subjects.len() > 1 {
            summary.clear();
            let (count, listed) = (subjects.len(), Subject::list(&subjects));
            warnings.push(
                format!("the scanpaths of {count} viewers ({listed}) are pooled under one profile").into(),
            );
        }

        let model = &*pipeline.model;
        let viewers = [&model.viewer(profile)?, &model.average_viewer()];
        let mut checks = ScanpathChecks::default();
        let mut totals = [Bits::default(); 2];
        let mut in_support = 0;
        for (index, ((name, ..), trials)) in stimuli.iter().enumerate() {
            progress(index as f64 / stimuli.len() as f64).await?;
            let picture = pipeline.encoder.encode(&images.find(name)?.1, None, unreported).await?;
            let mut paths = Vec::from_iter(trials.iter().map(|(_, corrected)| corrected));
            let target = pipeline.target_of(paths[0], targets).await?;
            paths.retain(|path| checks.add(path, picture.features.picture));
            let scored = Scene::new(model, &picture.features, &target)?.likelihoods(&viewers, &paths).await?;
            for (total, bits) in totals.iter_mut().zip(scored) {
                *total = bits.into_iter().chain([*total]).sum();
            }
            in_support += profile
                .iter()
                .flat_map(|profile| &profile.support)
                .filter(|support| support.picture_sha256 == picture.sha256)
                .filter(|support| trials.iter().any(|(recorded, _)| *recorded == support.scanpath.fixations))
                .count();
        }
        warnings.extend(checks.finish(model.config())?);
        if in_support > 0 {
            warnings.push(
                format!("the profile was made from {in_support} of these scanpaths, which flatters it")
                    .into(),
            );
        }
        let [viewer, average] = totals;
        Ok(Likelihood { viewer, average, setup: summary, warnings })
    }
}
