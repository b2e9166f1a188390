//! Taking a tracker's errors out of anyone's gaze, as calibration does before it learns from it.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use gazeprint_core::gaze::Quality;
use gazeprint_core::{FoundSetup, Scanpath, Setup, Size, Subject, Viewing};
use gazeprint_model::webcam::{Expectation, Recalibration};
use gazeprint_model::{Scene, Target, random_for};

use super::host::{Host, Pictures, unreported};
use super::pipeline::Pipeline;
use super::setup::SetupFinder;
use super::support::Support;

impl<H: Host> Pipeline<H> {
    /// A webcam's gaze loses its distortion and drift, and an eye tracker's any clear offset. `sizes` has every
    /// picture's. It returns a line about each viewer's tracker.
    pub async fn recalibrate(
        &self,
        scanpaths: &mut [Scanpath],
        sizes: &HashMap<String, Size>,
        setup: Setup,
        images: &impl Pictures,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Vec<(Subject, String)>> {
        self.model.webcam_prior()?;
        ensure!(
            scanpaths.iter().all(|path| path.task.is_none() && !path.has_pictured_target()),
            "only free viewing can be recalibrated, since a search takes the eye away from what stands out"
        );
        let subjects = Subject::distinct(scanpaths.iter().map(|path| &path.subject));
        let mut by_viewer: HashMap<_, Vec<_>> = HashMap::new();
        scanpaths.iter_mut().for_each(|path| by_viewer.entry(path.subject.clone()).or_default().push(path));
        let mut finder = SetupFinder::new(self, images);
        let mut expectations = HashMap::new();
        let mut lines = Vec::new();
        for (index, subject) in subjects.iter().enumerate() {
            progress(index as f64 / subjects.len() as f64).await?;
            let mut own = by_viewer.remove(subject).unwrap_or_default();
            let copies = Vec::from_iter(own.iter().map(|path| Scanpath::clone(path)));
            let support = Support::on_pictures(subject.clone(), copies, setup, sizes);
            let support = Support { is_converted: true, ..support };
            let mut found =
                finder.find(&support, unreported).await.with_context(|| format!("viewer {subject}"))?;
            if let Some(quality) = support.setup.webcam {
                for Scanpath { name, .. } in own.iter().map(|path| &**path) {
                    if !expectations.contains_key(name) {
                        expectations.insert(name.clone(), self.expectation(name, images).await?);
                    }
                }
                found.recalibration = Some(recalibrate(&mut own, &expectations, &found, quality));
            } else if let Some(offset) = found.offset {
                own.iter_mut().for_each(|path| offset.remove_from(path, sizes[&path.name]));
            }
            lines.push((subject.clone(), found.tracker(support.setup.webcam)));
        }
        Ok(lines)
    }

    /// Later looks are all alike to it, so the usual viewing time serves for any.
    async fn expectation(&self, name: &str, images: &impl Pictures) -> Result<Expectation> {
        let picture = self.encoder.encode(&images.find(name)?.1, None, unreported).await?;
        let scene = Scene::new(&self.model, &picture.features, &Target::Nothing)?;
        Ok(scene
            .for_webcam(Viewing::default().seconds, 0, &mut random_for(0, &picture.sha256, 0))?
            .expectation)
    }
}

/// Returns how far the gaze was moved.
fn recalibrate(
    scanpaths: &mut [&mut Scanpath],
    expectations: &HashMap<String, Expectation>,
    setup: &FoundSetup,
    quality: Quality,
) -> f64 {
    let shown = Vec::from_iter(scanpaths.iter().map(|path| &expectations[&path.name]));
    let timed = Vec::from_iter(
        scanpaths.iter().zip(&shown).map(|(path, shown)| setup.corrected(path, shown.picture)),
    );
    let fit = Recalibration::fit(&Vec::from_iter(shown.iter().copied().zip(&timed)), quality);
    for (trial, (path, shown)) in scanpaths.iter_mut().zip(shown).enumerate() {
        fit.apply(path, shown.picture, Some(trial));
        path.webcam = Some(quality);
    }
    fit.moved
}
