//! A viewer's support: the scanpaths that their profile is made from.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use gazeprint_core::{ModelIdentity, Problem, Profile, Recording, Remedy, Scanpath, Setup, Subject};
use gazeprint_import::{Placed, Study};

use super::host::Pictures;
use super::placing::Reading;

pub struct Support {
    pub subject: Subject,
    /// Any starting fixations have become their starts.
    pub scanpaths: Vec<Scanpath>,
    pub(super) setup: Setup,
    /// The model of a profile that is being rebuilt.
    pub(super) model: Option<ModelIdentity>,
    /// Its pictures' SHA-256, by name.
    pub(super) hashes: HashMap<String, String>,
    pub(super) skips_missing: bool,
    /// There were trials, even if none is left.
    pub(super) had_trials: bool,
    /// No trial has been left out so far.
    pub(super) is_whole: bool,
    pub(super) warnings: Vec<Problem>,
}

/// Each viewer's in a study.
#[derive(Default)]
pub struct Supports {
    pub viewers: Vec<Support>,
    /// Why each picture was left out.
    pub missing: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl Support {
    /// `scanpaths` are all the viewer's, and in their pictures' pixels.
    pub fn new(subject: Subject, mut scanpaths: Vec<Scanpath>, setup: Setup) -> Self {
        let trials = scanpaths.len();
        let warnings = Vec::from_iter(apply(setup, &mut scanpaths));
        Self {
            subject,
            setup,
            model: None,
            hashes: HashMap::new(),
            skips_missing: false,
            had_trials: trials > 0,
            is_whole: scanpaths.len() == trials,
            scanpaths,
            warnings,
        }
    }

    /// To rebuild it. What `setup` leaves unsaid stays as it was.
    pub fn of_profile(profile: Profile, setup: Setup, skips_missing: bool) -> Self {
        let setup = Setup {
            starting_fixation: Some(setup.over(Recording::default()).starting_fixation),
            webcam: setup.webcam.or(profile.webcam),
            pointer: profile.pointer,
            ..setup
        };
        let each = profile.support.into_iter().map(|mut support| {
            support.scanpath.subject = profile.subject.clone();
            ((support.scanpath.name.clone(), support.picture_sha256), support.scanpath)
        });
        let (hashes, scanpaths) = each.unzip();
        Self {
            model: Some(profile.model),
            hashes,
            skips_missing,
            ..Self::new(profile.subject, scanpaths, setup)
        }
    }

    /// The trials of `subject`, who may be left out if the study has one viewer. It names a viewer whom
    /// the study does not.
    pub async fn of_viewer(
        mut study: Study,
        subject: Option<&str>,
        reading: &Reading,
        setup: Setup,
        images: &impl Pictures,
    ) -> Result<Self> {
        if study.is_empty() {
            return Ok(Self::new(subject.unwrap_or(Subject::UNNAMED).into(), Vec::new(), setup));
        }
        let everyone = study.subjects();
        let listed = Subject::list(&everyone);
        match subject {
            Some(id) => {
                study.choose(&id.into());
                ensure!(!study.is_empty(), "it has no subject {id}; its subjects are {listed}");
            }
            None if everyone.len() > 1 => {
                bail!(Problem::new(
                    format!("it holds {} viewers ({listed})", everyone.len()),
                    [Remedy::Subject]
                ))
            }
            None => {}
        }
        let Supports { mut viewers, missing, warnings } = Supports::of(study, reading, setup, images).await?;
        let mut support = viewers.remove(0);
        support.warnings.splice(..0, missing.into_iter().chain(warnings));
        Ok(support)
    }

    /// Whether the viewer searched for pictured targets.
    pub(super) fn is_of_search(&self) -> bool {
        self.scanpaths.iter().any(|path| path.search.target_image.is_some())
    }
}

impl Supports {
    pub async fn of(study: Study, reading: &Reading, said: Setup, images: &impl Pictures) -> Result<Self> {
        let subjects = study.subjects();
        let setup = study.setup(said);
        let mut warnings = Vec::from_iter(setup.webcam.filter(|_| said.webcam.is_none()).map(|quality| {
            Problem::new(
                format!("it is a webcam's gaze, and is taken to be of {quality} quality"),
                [Remedy::WebcamQuality],
            )
        }));
        let Placed { scanpaths, missing, notes, .. } = reading.place(study, images).await?;
        warnings.extend(notes);
        let mut trials: HashMap<_, Vec<_>> = HashMap::new();
        scanpaths.into_iter().for_each(|path| trials.entry(path.subject.clone()).or_default().push(path));
        let support_of = |subject: Subject| {
            let support = Support::new(subject.clone(), trials.remove(&subject).unwrap_or_default(), setup);
            let is_whole = support.is_whole && missing.is_empty();
            Support { skips_missing: reading.skips_missing, had_trials: true, is_whole, ..support }
        };
        Ok(Self { viewers: subjects.into_iter().map(support_of).collect(), missing, warnings })
    }
}

/// Returns a warning if starting fixations were known from their onsets alone.
pub(super) fn apply(setup: Setup, scanpaths: &mut Vec<Scanpath>) -> Option<Problem> {
    let recording = setup.recording_of(scanpaths);
    recording.apply(scanpaths);
    let is_inferred =
        recording.starting_fixation && setup.starting_fixation.is_none() && setup.webcam.is_none();
    is_inferred.then(|| {
        Problem::new(
            "most trials begin with a fixation that was already under way, which is taken as where the eye started",
            [Remedy::NoStartingFixation],
        )
    })
}
