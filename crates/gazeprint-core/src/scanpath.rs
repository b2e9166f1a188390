use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize, Serializer};

use crate::gaze::{Quality, Sample, detect_fixations};
use crate::{Fixation, Search};

/// A picture's size in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Size {
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }

    pub fn sides(self) -> [f64; 2] {
        [self.width, self.height].map(f64::from)
    }

    pub fn centre(self) -> [f64; 2] {
        self.sides().map(|side| side / 2.0)
    }

    pub fn diagonal(self) -> f64 {
        f64::from(self.width).hypot(self.height.into())
    }

    /// A fixation's place from the centre, in diagonals.
    pub(crate) fn relative_place(self, Fixation { x, y, .. }: &Fixation) -> [f64; 2] {
        let centre = self.centre();
        [x - centre[0], y - centre[1]].map(|pixels| pixels / self.diagonal())
    }

    /// Whether any of a scanpath's fixations lies on the picture.
    pub fn shows(self, scanpath: &Scanpath) -> bool {
        scanpath.fixations.iter().any(|fixation| self.contains(fixation))
    }

    pub fn contains(self, fixation: &Fixation) -> bool {
        (0.0..=f64::from(self.width)).contains(&fixation.x)
            && (0.0..=f64::from(self.height)).contains(&fixation.y)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let side = |side: &str| side.trim().parse().ok().filter(|&pixels| pixels > 0);
        text.split_once(['x', 'X', '×'])
            .and_then(|(width, height)| Some(Self::new(side(width)?, side(height)?)))
            .context("expected WIDTHxHEIGHT in pixels, such as 800x600")
    }
}

/// A viewer's id, kept as it came. The number 7 and the text "7" are one viewer; "007" is another.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Subject {
    Number(i64),
    Text(String),
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl From<&str> for Subject {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl PartialEq for Subject {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            _ => self.to_string() == other.to_string(),
        }
    }
}

impl Eq for Subject {}

impl Hash for Subject {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_string().hash(state);
    }
}

impl Subject {
    /// The id of a viewer whom a file does not name.
    pub const UNNAMED: &str = "unnamed";

    /// The distinct ids, in order of first appearance.
    pub fn distinct<'a>(subjects: impl IntoIterator<Item = &'a Subject>) -> Vec<Subject> {
        let mut met = std::collections::HashSet::new();
        subjects.into_iter().filter(|&subject| met.insert(subject)).cloned().collect()
    }

    /// A key that sorts `P2` before `P10`, and ignores letter case.
    pub fn order(&self) -> impl Ord + use<> {
        let id = self.to_string().to_lowercase();
        let runs = id.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        Vec::from_iter(runs.map(|run| match run[0].is_ascii_digit() {
            true => {
                let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
                (digits.len(), digits.to_vec())
            }
            false => (usize::MAX, run.to_vec()),
        }))
    }

    /// A name that is safe on every file system. Other viewers may have the same.
    pub fn file_stem(&self) -> String {
        let safe = |mark: char| if mark.is_alphanumeric() || mark == '-' { mark } else { '_' };
        let stem = String::from_iter(self.to_string().chars().take(60).map(safe));
        if stem.is_empty() { "_".into() } else { stem }
    }

    /// Names for the viewer's file, to try in turn until one is free.
    pub fn file_names(&self, ending: &str) -> impl Iterator<Item = String> {
        let stem = self.file_stem();
        std::iter::once(format!("{stem}.{ending}"))
            .chain((2..).map(move |copy| format!("{stem}_{copy}.{ending}")))
    }

    /// The ids as a short list for a message.
    pub fn list(subjects: &[Subject]) -> String {
        const SHOWN: usize = 20;
        let shown: Vec<_> = subjects.iter().take(SHOWN).map(Self::to_string).collect();
        shown.join(", ") + if subjects.len() > SHOWN { ", …" } else { "" }
    }
}

/// The part of a data set that a picture belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    Train,
    Validation,
    Test,
}

impl FromStr for Split {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().as_str() {
            "train" | "training" => Ok(Self::Train),
            "validation" | "valid" | "val" => Ok(Self::Validation),
            "test" => Ok(Self::Test),
            _ => anyhow::bail!("the split {text:?} is none of train, validation and test"),
        }
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Train => "train",
            Self::Validation => "validation",
            Self::Test => "test",
        })
    }
}

/// One viewer's fixations on one picture, without the starting fixation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scanpath {
    /// The picture's file name.
    pub name: String,
    pub subject: Subject,
    #[serde(flatten, serialize_with = "as_columns")]
    pub fixations: Vec<Fixation>,
    /// The name of what the viewer was searching for; `None` in free viewing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    #[serde(flatten)]
    pub search: Search,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<Split>,
    /// How long the picture was shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// Where the eye was when the picture appeared, in pixels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<[f64; 2]>,
    /// How long it stayed there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_ms: Option<f64>,
    /// Each fixation's start, in milliseconds.
    #[serde(rename = "onset", skip_serializing_if = "Option::is_none")]
    pub onsets: Option<Vec<f64>>,
    /// The recording's quality, if it came from a webcam.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webcam: Option<Quality>,
    /// A webcam's, in order of time. The fixations were detected in them.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "samples_as_columns")]
    pub samples: Vec<Sample>,
    /// Its `seconds` is only its own length, so it does not show when the viewer would stop.
    #[serde(skip)]
    pub(crate) is_untimed: bool,
}

fn as_columns<S: Serializer>(fixations: &[Fixation], serializer: S) -> Result<S::Ok, S::Error> {
    let column = |get: fn(&Fixation) -> f64| Vec::from_iter(fixations.iter().map(get));
    serializer.collect_map([("X", column(|at| at.x)), ("Y", column(|at| at.y)), ("T", column(|at| at.ms))])
}

fn samples_as_columns<S: Serializer>(samples: &[Sample], serializer: S) -> Result<S::Ok, S::Error> {
    let column = |get: fn(&Sample) -> f64| Vec::from_iter(samples.iter().map(get));
    serializer.collect_map([("time", column(|at| at.ms)), ("x", column(|at| at.x)), ("y", column(|at| at.y))])
}

impl Scanpath {
    pub fn new(name: impl Into<String>, subject: Subject, fixations: Vec<Fixation>) -> Self {
        Self {
            name: name.into(),
            subject,
            fixations,
            task: None,
            search: Search::default(),
            split: None,
            seconds: None,
            start: None,
            start_ms: None,
            onsets: None,
            webcam: None,
            samples: Vec::new(),
            is_untimed: false,
        }
    }

    /// The fixations in a webcam's samples, with the first as the start. `None` if there is no other.
    pub fn from_samples(name: &str, subject: Subject, samples: Vec<Sample>, jitter: f64) -> Option<Self> {
        let found = detect_fixations(&samples, jitter);
        let (first, rest) = found.split_first().filter(|(_, rest)| !rest.is_empty())?;
        Some(Self {
            start: Some([first.fixation.x, first.fixation.y]),
            onsets: Some(rest.iter().map(|each| each.onset_ms).collect()),
            samples,
            ..Self::new(name, subject, rest.iter().map(|each| each.fixation).collect())
        })
    }

    /// Moves its fixations, its start and its samples.
    pub fn move_gaze(&mut self, to: impl Fn([f64; 2]) -> [f64; 2]) {
        self.fixations.iter_mut().for_each(|at| [at.x, at.y] = to([at.x, at.y]));
        self.samples.iter_mut().for_each(|sample| *sample = sample.moved(&to));
        self.start = self.start.map(to);
    }

    pub fn has_pictured_target(&self) -> bool {
        self.search.target_image.is_some()
    }

    /// The picture and the search target, which scanpaths must share to be compared.
    pub fn stimulus(&self) -> (&str, Option<&str>, Option<&str>) {
        (&self.name, self.task.as_deref(), self.search.target_image.as_deref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_and_its_spelling_are_one_viewer() {
        let ids = [Subject::Number(7), "7".into(), "007".into()];
        assert_eq!(Subject::list(&Subject::distinct(&ids)), "7, 007");
    }

    #[test]
    fn viewers_sort_as_people_count() {
        let mut ids = ["p10", "10", "P2", "Ada", "2", "p009", "0"].map(Subject::from);
        ids.sort_by_key(Subject::order);
        assert_eq!(Subject::list(&ids), "0, 2, 10, Ada, P2, p009, p10");
    }

    #[test]
    fn sizes_parse_as_people_type_them() {
        for text in ["800x600", "800X600", "800 × 600"] {
            assert_eq!(text.parse::<Size>().unwrap(), Size::new(800, 600));
        }
        for text in ["800", "0x600", "800x-1", "axb"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }
}
