//! Saving and telling each profile of a study as it is made.

use std::collections::HashSet;

use anyhow::{Result, bail};
use gazeprint::engine::{Calibrated, Supports};
use gazeprint::native::Output;
use gazeprint_core::{Problem, Subject, counted};
use gazeprint_files::{ProgressBar, progress_bar};

use crate::batch::Failures;
use crate::messages::{say, tell_calibrated, warn};

pub struct EveryViewer<'a> {
    subjects: Vec<Subject>,
    outputs: &'a [Output],
    pub bar: ProgressBar,
    /// Viewers share their pictures and their set-up, and so most warnings.
    told: HashSet<String>,
    /// Why each picture was left out.
    missing: Vec<String>,
    unreadable: Vec<Problem>,
    failures: Failures,
}

impl<'a> EveryViewer<'a> {
    /// There is an output for each viewer.
    pub fn new(
        Supports { viewers, unreadable, missing, warnings, .. }: &Supports,
        outputs: &'a [Output],
    ) -> Self {
        let scanpaths = viewers.iter().map(|support| support.scanpaths.len()).sum();
        let mut this = Self {
            subjects: viewers.iter().map(|support| support.subject.clone()).collect(),
            outputs,
            bar: progress_bar("Calibrating", scanpaths),
            told: HashSet::new(),
            missing: missing.iter().map(|problem| problem.cause.clone()).collect(),
            unreadable: unreadable.clone(),
            failures: Failures::among(viewers.len(), "viewers"),
        };
        unreadable.iter().chain(missing).chain(warnings).for_each(|warning| this.warn_once(warning));
        say!("Calibrating {} on {}", counted(viewers.len(), "viewer"), counted(scanpaths, "scanpath"));
        this
    }

    pub fn take(&mut self, index: usize, made: Result<Calibrated, Problem>) {
        self.bar.clone().suspend(|| {
            let saved = made.map_err(anyhow::Error::new).and_then(|made| {
                made.warnings.iter().for_each(|warning| self.warn_once(warning));
                self.outputs[index].write_profile(&made.profile, made.is_whole)?;
                tell_calibrated(&made.profile);
                made.profile.report.iter().for_each(|report| say!("  {}", report.verdict()));
                self.missing.extend(made.unreadable.into_iter().map(|problem| problem.cause));
                Ok(())
            });
            if let Err(error) = saved {
                self.failures.add(error.context(format!("viewer {}", self.subjects[index])));
            }
        })
    }

    /// It is an error if a viewer or a file was left out, or a picture that the user did not allow to be.
    pub fn finish(self, skips_missing: bool) -> Result<()> {
        self.bar.finish_and_clear();
        self.failures.outcome()??;
        if let Some(first) = self.unreadable.first() {
            let cause = format!(
                "{} could not be read, and the rest are done. {first}",
                counted(self.unreadable.len(), "file")
            );
            bail!(Problem::new(cause, first.remedies.clone()));
        }
        match self.missing.first().filter(|_| !skips_missing) {
            Some(first) => bail!(
                "{} pictures were left out, and every profile is made without them. The first: {first}",
                HashSet::<_>::from_iter(&self.missing).len()
            ),
            None => Ok(()),
        }
    }

    fn warn_once(&mut self, warning: &Problem) {
        if self.told.insert(warning.cause.clone()) {
            warn(warning.clone());
        }
    }
}
