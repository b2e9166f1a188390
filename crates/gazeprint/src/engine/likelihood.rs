//! How well a profile explains real scanpaths.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use gazeprint_core::{Problem, Profile, Scanpath, Setup};
use gazeprint_model::{Bits, Scene};

use super::checks::ScanpathChecks;
use super::host::{Host, Pictures, unreported};
use super::models::{Engine, ModelChoice};
use super::support::apply;

pub struct Likelihood {
    pub viewer: Bits,
    pub average: Bits,
    pub warnings: Vec<Problem>,
}

impl<H: Host> Engine<H> {
    /// All the scanpaths are scored, whoever's they are. Without a profile, the viewer is the average one.
    pub async fn likelihood<P: Pictures>(
        &mut self,
        choice: &ModelChoice,
        profile: Option<&Profile>,
        mut scanpaths: Vec<Scanpath>,
        setup: Setup,
        [images, targets]: [&P; 2],
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Likelihood> {
        let mut warnings = Vec::from_iter(apply(setup, &mut scanpaths));
        ensure!(!scanpaths.is_empty(), "no scanpath has more than its starting fixation");
        let mut stimuli: BTreeMap<_, Vec<_>> = BTreeMap::new();
        scanpaths.iter().for_each(|path| stimuli.entry(path.stimulus()).or_default().push(path));
        let files = stimuli.keys().map(|(name, ..)| images.find(name)).collect::<Result<Vec<_>>>()?;

        let is_search = stimuli.keys().any(|(.., pictured)| pictured.is_some());
        let pipeline = self.pipeline(choice, profile.map(|profile| &profile.model), is_search).await?;
        let model = &*pipeline.model;
        let viewers = [&model.viewer(profile)?, &model.average_viewer()];
        let mut checks = ScanpathChecks::default();
        let mut totals = [Bits::default(); 2];
        let mut in_support = 0;
        for (index, (mut paths, (_, file))) in stimuli.into_values().zip(&files).enumerate() {
            progress(index as f64 / files.len() as f64).await?;
            let picture = pipeline.encoder.encode(file, None, unreported).await?;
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
                .filter(|support| paths.iter().any(|path| path.fixations == support.scanpath.fixations))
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
        Ok(Likelihood { viewer, average, warnings })
    }
}
