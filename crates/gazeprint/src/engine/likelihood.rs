//! How well profiles explain real scanpaths.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Fixation, Picture, Problem, Profile, Scanpath, Setup, Size, Subject};
use gazeprint_model::{AVERAGE_VIEWER, Scene};

use super::checks::ScanpathChecks;
use super::host::{Host, PictureFile, Pictures, unreported};
use super::models::{Engine, ModelChoice};
use super::pipeline::Pipeline;
use super::scored::{Likelihood, ScoredTrial};
use super::setup::SetupFinder;
use super::support::Support;

#[derive(Clone, Copy)]
pub struct Scoring<'a> {
    /// With none, the viewer is the average one.
    pub profiles: &'a [Profile],
    pub setup: Setup,
    /// For `Likelihood::of_fixations`.
    pub keeps_fixations: bool,
}

struct Trial {
    /// Its place among the scanpaths, from 1.
    number: usize,
    /// As they were recorded, without any starting fixation.
    recorded: Vec<Fixation>,
    /// The place of the first of them in its record, from 1.
    first: usize,
    corrected: Scanpath,
}

impl<H: Host> Engine<H> {
    /// All the scanpaths are scored under every profile, whoever's they are, each with its own viewer's set-up.
    pub async fn likelihood<P: Pictures>(
        &mut self,
        choice: &ModelChoice,
        Scoring { profiles, setup, keeps_fixations }: Scoring<'_>,
        scanpaths: Vec<Scanpath>,
        [images, targets]: [&P; 2],
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Likelihood> {
        let sizes = sizes(&scanpaths, images).await?;
        let is_search = scanpaths.iter().any(Scanpath::has_pictured_target);
        let pipeline =
            self.pipeline(choice, profiles.first().map(|profile| &profile.model), is_search).await?;
        let model = &*pipeline.model;
        let own = |profile: &Profile| {
            model.viewer(Some(profile)).with_context(|| format!("the profile of {}", profile.subject))
        };
        let mut viewers = profiles.iter().map(own).collect::<Result<Vec<_>>>()?;
        viewers.push(model.average_viewer());

        let subjects = Subject::distinct(scanpaths.iter().map(|path| &path.subject));
        let (trials, summary) = pipeline.corrected(scanpaths, &subjects, setup, &sizes, images).await?;
        let mut stimuli: BTreeMap<_, Vec<_>> = BTreeMap::new();
        trials.iter().for_each(|trial| stimuli.entry(trial.corrected.stimulus()).or_default().push(trial));
        ensure!(!stimuli.is_empty(), "no scanpath has more than its starting fixation");

        let supports = profiles.iter().flat_map(|profile| &profile.support);
        let known =
            HashSet::<_>::from_iter(supports.map(|each| key(&each.picture_sha256, &each.scanpath.fixations)));
        let mut checks = ScanpathChecks::default();
        let mut scored = Vec::new();
        let mut in_support = 0;
        for (index, ((name, ..), trials)) in stimuli.iter().enumerate() {
            progress(index as f64 / stimuli.len() as f64).await?;
            let picture = pipeline.encoder.encode(&images.find(name)?.1, None, unreported).await?;
            let size = picture.features.picture;
            let target = pipeline.target_of(&trials[0].corrected, targets).await?;
            let trials = Vec::from_iter(trials.iter().filter(|trial| checks.add(&trial.corrected, size)));
            let paths = Vec::from_iter(trials.iter().map(|trial| &trial.corrected));
            let scene = Scene::new(model, &picture.features, &target)?;
            let mut bits = scene.likelihoods_of_each(&Vec::from_iter(&viewers), &paths).await?;
            for (place, Trial { number, recorded, first, corrected }) in trials.into_iter().enumerate() {
                in_support += usize::from(known.contains(&key(&picture.sha256, recorded)));
                let each = Vec::from_iter(bits.iter_mut().map(|bits| std::mem::take(&mut bits[place])));
                let on_picture =
                    (*first..).zip(recorded).zip(&corrected.fixations).filter(|(_, at)| size.contains(at));
                scored.push(ScoredTrial {
                    name: corrected.name.clone(),
                    subject: corrected.subject.clone(),
                    number: *number,
                    totals: each.iter().map(|bits| bits.iter().copied().sum()).collect(),
                    fixations: on_picture.map(|((index, &at), _)| (index, at)).collect(),
                    each: if keeps_fixations { each } else { Vec::new() },
                });
            }
        }
        scored.sort_by_key(|trial| trial.number);

        let mut warnings: Vec<Problem> = Vec::new();
        if subjects.len() > 1 && profiles.len() < 2 {
            let (count, listed) = (subjects.len(), Subject::list(&subjects));
            warnings.push(
                format!("the scanpaths of {count} viewers ({listed}) are pooled under one profile").into(),
            );
        }
        warnings.extend(checks.finish(model.config())?);
        if in_support > 0 {
            let which = if profiles.len() > 1 { "a" } else { "the" };
            warnings.push(
                format!("{which} profile was made from {in_support} of these scanpaths, which flatters it")
                    .into(),
            );
        }
        let mut profiles = Vec::from_iter(profiles.iter().map(|profile| profile.subject.clone()));
        profiles.extend(profiles.is_empty().then(|| AVERAGE_VIEWER.into()));
        Ok(Likelihood {
            profiles,
            trials: scored,
            setup: summary.filter(|_| subjects.len() == 1).unwrap_or_default(),
            warnings,
        })
    }
}

impl<H: Host> Pipeline<H> {
    /// Also returns the last viewer's `FoundSetup::summary`.
    async fn corrected(
        &self,
        scanpaths: Vec<Scanpath>,
        subjects: &[Subject],
        setup: Setup,
        sizes: &HashMap<String, Size>,
        images: &impl Pictures,
    ) -> Result<(Vec<Trial>, Option<Vec<(&'static str, String)>>)> {
        let mut by_viewer: HashMap<_, Vec<_>> = HashMap::new();
        (1..).zip(scanpaths).for_each(|(number, path)| {
            by_viewer.entry(path.subject.clone()).or_default().push((number, path))
        });
        let mut finder = SetupFinder::new(self, images);
        let mut summary = None;
        let mut trials = Vec::new();
        for subject in subjects {
            let own = by_viewer.remove(subject).unwrap_or_default();
            let copies = own.iter().map(|(_, path)| path.clone()).collect();
            let support =
                Support { is_converted: true, ..Support::on_pictures(subject.clone(), copies, setup, sizes) };
            let found =
                finder.find(&support, unreported).await.with_context(|| format!("viewer {subject}"))?;
            summary = Some(found.summary(support.setup.webcam));
            // The support has lost the records with only a starting fixation.
            let mut records = own.iter();
            for path in support.scanpaths {
                let is_it = |record: &Scanpath| {
                    record.name == path.name && record.fixations.ends_with(&path.fixations)
                };
                let (number, record) =
                    records.find(|(_, record)| is_it(record)).context("a scanpath has no record")?;
                let (first, corrected) = (
                    1 + record.fixations.len() - path.fixations.len(),
                    found.corrected(&path, sizes[&path.name]),
                );
                trials.push(Trial { number: *number, recorded: path.fixations, first, corrected });
            }
        }
        Ok((trials, summary))
    }
}

async fn sizes(scanpaths: &[Scanpath], images: &impl Pictures) -> Result<HashMap<String, Size>> {
    let mut sizes = HashMap::new();
    for Scanpath { name, .. } in scanpaths {
        if !sizes.contains_key(name) {
            let (_, file) = images.find(name)?;
            sizes.insert(name.clone(), Picture::size_of(&file.read().await?).with_context(|| file.label())?);
        }
    }
    Ok(sizes)
}

/// Tells one scanpath on a picture from any other.
fn key(sha256: &str, fixations: &[Fixation]) -> (String, Vec<[u64; 3]>) {
    (sha256.into(), fixations.iter().map(|at| [at.x, at.y, at.ms].map(f64::to_bits)).collect())
}
