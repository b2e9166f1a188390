//! From an experiment's messages to a timeline of displays.

mod displays;
pub mod messages;
mod trials;

use anyhow::{Result, ensure};

use self::displays::Context;
use self::messages::{Cue, Mark};
use crate::options::{Options, Role, Setting};
use crate::timeline::Display;

const MAX_CUES: usize = 1_000_000;

/// A recording's cues with their times, in the order in which they were sent.
#[derive(Clone, Default)]
pub struct Log {
    cues: Vec<(f64, Cue)>,
}

impl Log {
    pub fn len(&self) -> usize {
        self.cues.len()
    }

    pub fn is_empty(&self) -> bool {
        self.cues.is_empty()
    }

    pub fn insert(&mut self, index: usize, ms: f64, cue: Cue) {
        self.cues.insert(index, (ms, cue));
    }

    pub fn extend(&mut self, cues: impl IntoIterator<Item = (f64, Cue)>) -> Result<()> {
        self.cues.extend(cues);
        ensure!(self.cues.len() <= MAX_CUES, "it has over the limit of {MAX_CUES} messages; split it");
        Ok(())
    }

    pub fn append(&mut self, other: &Self) -> Result<()> {
        self.extend(other.cues.iter().cloned())
    }

    pub fn times(&self) -> Vec<f64> {
        let is_timed = |cue: &Cue| !matches!(cue, Cue::Mention(_) | Cue::Variable(_) | Cue::Chosen(_));
        self.cues.iter().filter(|(_, cue)| is_timed(cue)).map(|(ms, _)| *ms).collect()
    }

    /// Of messages between two recordings, takes those that are about the second.
    pub fn split_off_opening(&mut self) -> Self {
        let first = |is: fn(&Cue) -> bool| self.cues.iter().position(|(_, cue)| is(cue));
        let opening = first(|cue| matches!(cue, Cue::TrialId(_) | Cue::TrialStart))
            .or_else(|| first(|cue| matches!(cue, Cue::Show(..) | Cue::Onset(_))));
        Self { cues: self.cues.split_off(opening.unwrap_or(self.cues.len())) }
    }

    /// The user's settings that some message has matched.
    pub fn settings_used(&self) -> impl Iterator<Item = Setting> {
        self.cues.iter().filter_map(|(_, cue)| match cue {
            Cue::Chosen(_) => Some(Setting::Column(Role::Name)),
            Cue::Onset(Mark::Chosen) => Some(Setting::OnsetMessage),
            Cue::ChosenEnd => Some(Setting::OffsetMessage),
            _ => None,
        })
    }

    /// `activity` is when the tracker recorded something, in order of time. `name` is the picture of every trial,
    /// if a column gives it. This also gives the number of pictures that were covered at once.
    pub fn displays(
        &self,
        activity: &[[f64; 2]],
        name: Option<&str>,
        options: &Options,
    ) -> Result<(Vec<Display>, usize)> {
        let trials = trials::split(&self.cues);
        let is_marked =
            |trial: &&trials::Trial| trial.cues.iter().any(|(_, cue)| matches!(cue, Cue::Onset(_)));
        let needs_onset =
            options.onset_message.is_some() || 2 * trials.iter().filter(is_marked).count() > trials.len();
        let context = Context { activity, name, options, needs_onset };
        // An experiment that gives every trial the same number has not numbered them.
        let is_numbered = trials.len() == 1 || trials.iter().any(|trial| trial.number != trials[0].number);
        let mut all = Vec::new();
        let mut covered = 0;
        for (ordinal, trial) in (1..).zip(&trials) {
            let (mut displays, count) = displays::of(trial, &context)?;
            let is_own = trials.len() > 1 || trial.number.is_some();
            let number = trial.number.filter(|_| is_numbered).unwrap_or(ordinal);
            let has_parts = displays.len() > 1;
            for (part, display) in (1..).zip(&mut displays) {
                display.trial_id = match has_parts {
                    true => Some(format!("{number} {part}")),
                    false => is_own.then(|| number.to_string()),
                };
            }
            all.append(&mut displays);
            covered += count;
        }
        Ok((all, covered))
    }
}
