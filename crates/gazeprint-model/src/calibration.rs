//! From a viewer's scanpaths to their profile, with no gradient steps.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use gazeprint_core::gaze::Quality;
use gazeprint_core::{
    Estimate, Fixation, Profile, Report, Scanpath, Subject, SupportScanpath, TellingFixation, Viewing,
};

use crate::history::Halves;
use crate::traits::{self, Comparison};
use crate::{Bits, Decode, Features, Model, Observation, ScanpathChecks, Scene, Target, Viewer, random_for};

/// Draws of the average viewer that each scanpath's traits are held against.
const TRAIT_DRAWS: usize = 32;
const TELLING_FIXATIONS: usize = 5;
/// With more pictures than this, several are left out at once, so that the cost stays linear.
const MOST_FOLDS: usize = 20;

/// The scanpaths of `subject`, or all of them if they are one viewer's. `how_to_choose` ends the
/// message when they are several viewers'.
pub fn support_of(
    mut scanpaths: Vec<Scanpath>,
    subject: Option<&str>,
    how_to_choose: &str,
) -> Result<Vec<Scanpath>> {
    if scanpaths.is_empty() {
        return Ok(scanpaths);
    }
    let viewers = Subject::distinct(scanpaths.iter().map(|path| &path.subject));
    let listed = Subject::list(&viewers);
    match subject.map(Subject::from) {
        Some(subject) => {
            ensure!(viewers.contains(&subject), "it has no subject {subject}; its subjects are {listed}");
            scanpaths.retain(|path| path.subject == subject);
        }
        None => ensure!(viewers.len() == 1, "it holds {} viewers ({listed}); {how_to_choose}", viewers.len()),
    }
    Ok(scanpaths)
}

/// A profile in the making. Scanpaths go in one by one, so only one picture is held at a time.
pub struct Calibration<'a> {
    model: &'a Model,
    subject: Subject,
    webcam: Option<Quality>,
    examples: Vec<Example>,
    checks: ScanpathChecks,
}

struct Example {
    support: SupportScanpath,
    observation: Observation,
    /// Only the history-aware model of free viewing gives a report, and so has one.
    comparison: Option<Comparison>,
}

impl<'a> Calibration<'a> {
    /// `webcam` is the recording's quality, unless it comes from an eye tracker.
    pub fn new(model: &'a Model, subject: Subject, webcam: Option<Quality>) -> Self {
        Self { model, subject, webcam, examples: Vec::new(), checks: ScanpathChecks::default() }
    }

    pub async fn add(
        &mut self,
        scanpath: Scanpath,
        features: &Features,
        target: &Target,
        picture_sha256: String,
    ) -> Result<()> {
        if !self.checks.add(&scanpath, features.picture) {
            return Ok(());
        }
        let measured = self.measure(&scanpath, features, target, &picture_sha256).await;
        let (observation, comparison) =
            measured.with_context(|| format!("the scanpath on {}", scanpath.name))?;
        self.examples.push(Example {
            support: SupportScanpath { scanpath, picture_sha256 },
            observation,
            comparison,
        });
        Ok(())
    }

    async fn measure(
        &self,
        scanpath: &Scanpath,
        features: &Features,
        target: &Target,
        picture_sha256: &str,
    ) -> Result<(Observation, Option<Comparison>)> {
        let (model, mut viewing) = (self.model, Viewing::of(scanpath));
        let scene = Scene::new(model, features, target)?;
        let mut random = random_for(0, picture_sha256, 0);
        if let Some(quality) = self.webcam {
            let baseline = scene.webcam_baseline(quality, viewing.seconds, &mut random)?;
            let observation = scene.observe_webcam(scanpath, &baseline).await?;
            let comparison = Comparison::with_recordings(
                &observation.fixations,
                &baseline.recordings,
                features.picture,
                viewing,
            );
            return Ok((observation, comparison));
        }
        let observation = scene.observe(scanpath).await?;
        if !model.config().reads_time() {
            return Ok((observation, None));
        }
        viewing.seconds = viewing.seconds.min(Viewing::MAX_PREDICTED_SECONDS);
        let draws =
            scene.predict(&model.average_viewer(), viewing, Decode::Sample, TRAIT_DRAWS, &mut random).await?;
        let comparison = Comparison::with_draws(&observation.fixations, &draws, features.picture, viewing);
        Ok((observation, Some(comparison)))
    }

    /// The profile, and any warnings about its scanpaths.
    pub fn finish(self) -> Result<(Profile, Vec<String>)> {
        let config = self.model.config();
        let mut warnings = self.checks.finish(config.reads_time())?;
        let longest = config.senet.as_ref().map_or(usize::MAX, |senet| senet.max_fixations);
        let too_long =
            self.examples.iter().filter(|example| example.observation.fixations.len() > longest).count();
        if too_long > 0 && !config.has_history() {
            warnings.push(format!(
                "only the first {longest} fixations of a scanpath are read, and {too_long} had more"
            ));
        }
        if self.examples.is_empty() {
            warnings.push("there are no scanpaths, so the profile is the average viewer's".into());
        }

        let Viewer { embedding, tilt } = self.infer(self.examples.iter())?;
        let report = self.report()?;
        let support = self.examples.into_iter().map(|example| example.support).collect();
        let mut profile = Profile::new(self.subject, self.model.identity(), embedding, support);
        (profile.tilt, profile.webcam, profile.report) = (tilt, self.webcam, report);
        Ok((profile, warnings))
    }

    fn infer<'e>(&self, examples: impl Iterator<Item = &'e Example>) -> Result<Viewer> {
        let support: Vec<_> = examples.map(|example| &example.observation).collect();
        match self.webcam {
            Some(quality) => self.model.infer_from_webcam(&support, quality),
            None => self.model.infer(&support, Halves::Both),
        }
    }

    fn report(&self) -> Result<Option<Report>> {
        let mut by_picture: BTreeMap<_, Vec<&Example>> = BTreeMap::new();
        for example in self.examples.iter().filter(|example| example.comparison.is_some()) {
            by_picture.entry(&example.support.picture_sha256).or_default().push(example);
        }
        let pictures: Vec<_> = by_picture.into_values().collect();
        let comparisons: Vec<_> = pictures
            .iter()
            .map(|examples| examples.iter().filter_map(|example| example.comparison.as_ref()).collect())
            .collect();
        let Some(traits) = traits::summarise(&comparisons) else { return Ok(None) };

        let mut telling_fixations: Vec<_> =
            self.examples.iter().flat_map(Example::weighed_fixations).collect();
        telling_fixations.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        telling_fixations.truncate(TELLING_FIXATIONS);
        let from_webcam = self.webcam.is_some();
        let held_out_gain =
            if pictures.len() > 1 && !from_webcam { self.held_out_gain(&pictures)? } else { None };
        Ok(Some(Report { traits, telling_fixations, held_out_gain, from_webcam }))
    }

    fn held_out_gain(&self, pictures: &[Vec<&Example>]) -> Result<Option<Estimate>> {
        let (folds, average) = (pictures.len().min(MOST_FOLDS), self.model.average_viewer());
        let mut gains = Vec::new();
        for fold in 0..folds {
            let others = pictures.iter().enumerate().filter(|(index, _)| index % folds != fold);
            let viewer = self.infer(others.flat_map(|(_, examples)| examples).copied())?;
            for examples in pictures.iter().skip(fold).step_by(folds) {
                let replays = || examples.iter().filter_map(|example| example.observation.replay.as_ref());
                let bits = |viewer: &Viewer| replays().map(|replay| replay.bits(&viewer.tilt)).sum::<Bits>();
                gains.push(bits(&viewer).gain_over(bits(&average)));
            }
        }
        Ok(Estimate::of(gains))
    }
}

impl Example {
    fn weighed_fixations(&self) -> impl Iterator<Item = TellingFixation> {
        let (Observation { fixations, weights, .. }, scanpath) = (&self.observation, &self.support.scanpath);
        // Numbers count the fixations off the picture too, as the viewer's own file does.
        let numbered = (1..).zip(&scanpath.fixations).filter(|(_, fixation)| fixations.contains(fixation));
        numbered.zip(weights).map(|((number, &Fixation { x, y, ms }), &weight)| TellingFixation {
            name: scanpath.name.clone(),
            number,
            x,
            y,
            ms,
            weight: f64::from(weight) * weights.len() as f64,
        })
    }
}
