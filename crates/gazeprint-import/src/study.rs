//! What was read, and its summary.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use gazeprint_core::gaze::{Quality, Sample};
use gazeprint_core::{Fixation, Problem, Search, Split, Subject};
use serde::{Deserialize, Serialize};

use crate::options::{Choice, Role};
use crate::space::Space;
use crate::strings::{is_same_text, listed, printable};

/// The name of the format that Gazeprint writes.
pub const OWN_FORMAT: &str = "JSON scanpaths";

/// A scanpath that is still in its file's `space`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub name: String,
    /// The file names no one picture, and `name` is a number.
    pub is_numbered: bool,
    /// The pictures that it could then be, in words.
    pub rivals: Option<Box<str>>,
    pub subject: Subject,
    pub space: Space,
    pub fixations: Vec<Fixation>,
    /// One for each fixation, or they count as unknown.
    pub onsets: Vec<f64>,
    pub seconds: Option<f64>,
    pub start: Option<[f64; 2]>,
    pub start_ms: Option<f64>,
    pub task: Option<String>,
    pub search: Search,
    pub split: Option<Split>,
    pub webcam: Option<Quality>,
    /// Only a webcam's are kept.
    pub samples: Vec<Sample>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Study {
    pub(crate) trials: Vec<Trial>,
    pub(crate) formats: BTreeSet<String>,
    /// The title of the column that was read for each role.
    pub columns: Vec<(Role, String)>,
    pub(crate) time_units: BTreeSet<String>,
    /// Counts of what was left out, by description.
    pub(crate) left_out: BTreeMap<String, u64>,
    pub(crate) notes: Vec<Problem>,
    pub(crate) are_units_given: bool,
    /// Why `read_readable` left out each file that it did.
    pub unreadable: Vec<Problem>,
}

impl Study {
    pub fn is_empty(&self) -> bool {
        self.trials.is_empty()
    }

    /// Whether it is scanpaths as Gazeprint writes them, which need no summary.
    pub fn is_plain_json(&self) -> bool {
        self.formats.iter().all(|format| format == OWN_FORMAT) && self.notes.is_empty()
    }

    pub fn subjects(&self) -> Vec<Subject> {
        Subject::distinct(self.trials.iter().map(|trial| &trial.subject))
    }

    /// Each trial's picture, as the files name it.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.trials.iter().map(|trial| &trial.name[..])
    }

    /// Keeps one viewer's trials. If the files name nobody, all become theirs.
    pub fn choose(&mut self, subject: &Subject) {
        if self.subjects() == [Subject::UNNAMED.into()] {
            self.trials.iter_mut().for_each(|trial| trial.subject = subject.clone());
        }
        let id = subject.to_string();
        self.trials.retain(|trial| is_same_text(&id, &trial.subject.to_string()));
    }

    /// Facts about what was read, each as a label and a line.
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        let subjects = self.subjects();
        let trials = &self.trials;
        let named = trials.iter().filter(|trial| !trial.is_numbered);
        let pictures = match HashSet::<_>::from_iter(named.clone().map(|trial| &trial.name)).len() {
            0 if trials.iter().any(|trial| trial.rivals.is_some()) => {
                "numbered, since several pictures are named".into()
            }
            0 => "numbered, since no picture is named".into(),
            1 => format!("on {}", named.clone().next().map_or("", |trial| &trial.name)),
            count => format!("on {count} pictures"),
        };
        let fixations: usize = trials.iter().map(|trial| trial.fixations.len()).sum();
        let spaces = trials.chunk_by(|a, b| a.space == b.space).map(|alike| alike[0].space.describe());
        let columns = self.columns.iter().map(|(role, title)| format!("{} = {title}", role.word()));
        let mut lines = vec![
            ("Format", listed(self.formats.clone())),
            ("Viewers", format!("{} ({})", subjects.len(), Subject::list(&subjects))),
            ("Trials", format!("{}, {pictures}", trials.len())),
            ("Fixations", fixations.to_string()),
            ("Columns", listed(columns)),
            ("Places", listed(BTreeSet::from_iter(spaces))),
            ("Times", listed(self.time_units.clone())),
        ];
        lines.push(("Left out", listed(self.reasons())));

        lines.retain(|(_, line)| !line.is_empty());
        lines.iter_mut().for_each(|(_, line)| *line = printable(line));
        lines
    }

    /// Warnings and remarks on how the files were read.
    pub fn notes(&self) -> &[Problem] {
        &self.notes
    }

    pub(crate) fn reasons(&self) -> impl Iterator<Item = String> {
        self.left_out.iter().map(|(what, count)| format!("{what}: {count}"))
    }
}
