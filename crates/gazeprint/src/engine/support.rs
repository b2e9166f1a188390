//! A viewer's support: the scanpaths that their profile is made from.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use gazeprint_core::{
    FoundSetup, ModelIdentity, Problem, Profile, Remedy, Scanpath, Setup, Size, StudyAverage, Subject,
};
use gazeprint_import::{Placed, Study};

use super::host::Pictures;
use super::placing::Reading;

pub struct Support {
    pub subject: Subject,
    /// Any starting fixations have become their starts.
    pub scanpaths: Vec<Scanpath>,
    /// With the webcam's quality, if the scanpaths are marked with one.
    pub(super) setup: Setup,
    /// Where it was found together with the other viewers'.
    pub(super) found: Option<FoundSetup>,
    /// `Placed::is_converted`
    pub(super) is_converted: bool,
    /// The model of a profile that is being rebuilt.
    pub(super) model: Option<ModelIdentity>,
    /// The study that it was one of.
    pub(super) study: Option<StudyAverage>,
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
    /// In the order of their ids.
    pub viewers: Vec<Support>,
    /// What was understood of the files, each as a label and a line.
    pub read: Vec<(&'static str, String)>,
    /// Why each file was left out.
    pub unreadable: Vec<Problem>,
    /// Why each picture was left out.
    pub missing: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl Support {
    /// `scanpaths` are all the viewer's, and in their pictures' pixels.
    pub fn new(subject: Subject, scanpaths: Vec<Scanpath>, setup: Setup) -> Self {
        Self::on_pictures(subject, scanpaths, setup, &HashMap::new())
    }

    /// With the pictures' `sizes`, starting fixations are known from their places too.
    pub(super) fn on_pictures(
        subject: Subject,
        mut scanpaths: Vec<Scanpath>,
        setup: Setup,
        sizes: &HashMap<String, Size>,
    ) -> Self {
        let trials = scanpaths.len();
        let setup = Setup { webcam: setup.webcam_of(&scanpaths), ..setup };
        setup.recording_of(&scanpaths, &|name| sizes.get(name).copied()).apply(&mut scanpaths);
        scanpaths.iter_mut().for_each(|path| path.webcam = None);
        Self {
            subject,
            setup,
            found: None,
            is_converted: false,
            model: None,
            study: None,
            hashes: HashMap::new(),
            skips_missing: false,
            had_trials: trials > 0,
            is_whole: scanpaths.len() == trials,
            scanpaths,
            warnings: Vec::new(),
        }
    }

    /// To rebuild it. What `setup` leaves unsaid stays as it was.
    pub fn of_profile(profile: Profile, setup: Setup, skips_missing: bool) -> Self {
        let FoundSetup { trusts_tracker, study, .. } = profile.setup.unwrap_or_default();
        let setup = Setup {
            starting_fixation: setup.starting_fixation.or(Some(false)),
            webcam: setup.webcam.or(profile.webcam.filter(|_| !setup.trusts_tracker)),
            trusts_tracker: setup.trusts_tracker || trusts_tracker,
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
            study,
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
        let Supports { mut viewers, missing, warnings, .. } =
            Supports::of(study, reading, setup, images).await?;
        let mut support = viewers.remove(0);
        support.warnings.splice(..0, missing.into_iter().chain(warnings));
        Ok(support)
    }

    /// Whether the viewer searched for pictured targets.
    pub(super) fn is_of_search(&self) -> bool {
        self.scanpaths.iter().any(Scanpath::has_pictured_target)
    }
}

impl Supports {
    /// Without the trials whose picture is missing or unreadable.
    pub async fn of_readable(
        study: Study,
        reading: &Reading,
        setup: Setup,
        images: &impl Pictures,
    ) -> Result<Self> {
        ensure!(!study.is_empty(), "there are no scanpaths in it");
        Self::of(study, &Reading { skips_missing: true, ..reading.clone() }, setup, images).await
    }

    pub async fn of(study: Study, reading: &Reading, setup: Setup, images: &impl Pictures) -> Result<Self> {
        let mut subjects = study.subjects();
        subjects.sort_by_cached_key(Subject::order);
        let notes = study.notes().iter().map(|note| ("Note", note.cause.clone()));
        let read =
            study.summary().into_iter().filter(|(label, _)| *label != "Viewers").chain(notes).collect();
        let unreadable = study.unreadable.clone();
        let Placed { scanpaths, missing, notes, sizes, is_converted, .. } =
            reading.place(study, images).await?;
        let mut trials: HashMap<_, Vec<_>> = HashMap::new();
        scanpaths.into_iter().for_each(|path| trials.entry(path.subject.clone()).or_default().push(path));
        let support_of = |subject: Subject| {
            let own = trials.remove(&subject).unwrap_or_default();
            let support = Support::on_pictures(subject, own, setup, &sizes);
            let is_whole = support.is_whole && missing.is_empty();
            Support {
                skips_missing: reading.skips_missing,
                had_trials: true,
                is_whole,
                is_converted,
                ..support
            }
        };
        Ok(Self {
            viewers: subjects.into_iter().map(support_of).collect(),
            read,
            unreadable,
            missing,
            warnings: notes,
        })
    }
}
