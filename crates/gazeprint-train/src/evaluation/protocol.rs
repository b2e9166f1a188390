//! What an evaluation measures: as it is asked for, and with the model's defaults filled in.

use std::collections::BTreeSet;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use gazeprint_core::gaze::Quality;
use gazeprint_core::metrics::Rules;
use gazeprint_core::{Problem, Recording, Remedy, Setup, Split, Subject};
use gazeprint_model::{Decode, Model};
use serde::{Deserialize, Serialize};

use crate::data::DataFolder;

/// The fields are those of `Protocol`. Whatever is left unsaid follows from how the model was trained.
#[derive(Clone)]
pub struct Options {
    pub viewers: Vec<Subject>,
    pub split: Split,
    pub shots: Vec<usize>,
    pub decodes: Vec<Decode>,
    pub draws: usize,
    pub seed: u64,
    pub halves: bool,
    pub webcams: Vec<Quality>,
    pub pictures: Vec<String>,
    pub setup: Setup,
    pub rules: Option<Rules>,
    pub adaptation: Option<Adaptation>,
    pub whole_support: bool,
}

impl Options {
    /// With no shots and no decoding.
    pub fn new(viewers: Vec<Subject>, split: Split, draws: usize) -> Self {
        Self {
            viewers,
            split,
            shots: Vec::new(),
            decodes: Vec::new(),
            draws,
            seed: 0,
            halves: false,
            webcams: Vec::new(),
            pictures: Vec::new(),
            setup: Setup::default(),
            rules: None,
            adaptation: None,
            whole_support: false,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Protocol {
    pub viewers: Vec<Subject>,
    /// Where the query pictures come from. Support always comes from the train split.
    pub split: Split,
    /// Rising, and without 0: the average viewer is always evaluated.
    pub shots: Vec<usize>,
    pub decodes: Vec<Decode>,
    pub draws: usize,
    pub seed: u64,
    /// Also measure each half of calibration alone.
    pub halves: bool,
    /// Also calibrate through simulated webcams of these qualities, at the most shots.
    pub webcams: Vec<Quality>,
    /// The support of every draw, unless it is empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<String>,
    /// What was applied to the data.
    #[serde(flatten)]
    pub recording: Recording,
    pub rules: Rules,
    pub adaptation: Adaptation,
    /// Every draw has all the training pictures as its support. It is not for `Adaptation::Profile`.
    pub whole_support: bool,
}

impl Protocol {
    /// Also applies its `recording` to `data`.
    pub(super) fn new(options: Options, model: &Model, data: &mut DataFolder) -> Result<Self> {
        let Options { split, draws, seed, halves, pictures, .. } = options;
        let config = model.config();
        check_query_split(split)?;
        ensure!(
            !halves || config.has_history(),
            "{} has no tilt, so it has no halves to compare",
            config.name
        );
        let usual = if config.senet.is_some() { Adaptation::Profile } else { Adaptation::Table };
        let adaptation = options.adaptation.unwrap_or(usual);
        ensure!(
            adaptation == Adaptation::Profile || options.webcams.is_empty(),
            Problem::new("simulated webcams are for profiles", [Remedy::Adaptation])
        );
        let trained = data.as_in_training(model);
        let unseen = data.viewers().into_iter().filter(|id| !trained.seen_viewers.contains(id)).collect();
        let recording = data.apply_setup(options.setup, model);

        let is_stored = adaptation == Adaptation::Stored;
        let viewers = match &options.viewers[..] {
            [] if is_stored => trained.seen_viewers,
            [] => unseen,
            named => Subject::distinct(named),
        };
        let share = if is_stored { "none" } else { "all" };
        ensure!(
            !viewers.is_empty(),
            Problem::new(
                format!("the model was trained on viewers with {share} of this data's ids"),
                [Remedy::Viewers]
            )
        );
        let whole_support = is_stored || options.whole_support;
        let shots = match whole_support {
            true => BTreeSet::from([data.by_stimulus(Split::Train, &viewers).len()]),
            false => options.shots.into_iter().filter(|&shots| shots > 0).collect(),
        };
        let mut decodes = Vec::new();
        for decode in options.decodes {
            decodes.extend((!decodes.contains(&decode)).then_some(decode));
        }
        Ok(Self {
            viewers,
            split,
            shots: shots.into_iter().collect(),
            decodes,
            draws,
            seed,
            halves,
            webcams: Quality::ALL.into_iter().filter(|quality| options.webcams.contains(quality)).collect(),
            pictures,
            recording,
            rules: options.rules.unwrap_or(trained.protocol),
            adaptation,
            whole_support,
        })
    }

    pub(super) fn most_shots(&self) -> usize {
        self.shots.last().copied().unwrap_or(0)
    }

    pub(super) fn index_of(&self, subject: &Subject) -> Result<usize> {
        self.viewers.iter().position(|viewer| viewer == subject).context("an unknown viewer")
    }
}

pub fn check_query_split(split: Split) -> Result<()> {
    ensure!(
        split != Split::Train,
        Problem::new(
            "support comes from the train split, so queries must come from validation or test",
            [Remedy::Split]
        )
    );
    Ok(())
}

/// How a model is fitted to the viewers who are evaluated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Adaptation {
    /// A profile, with no gradient steps.
    #[default]
    Profile,
    /// Fine-tuning of every weight.
    Full,
    /// Fine-tuning of the table of viewers alone: the paper's -S.
    Table,
    /// None: they are seen viewers, and the model keeps their embeddings.
    Stored,
}

impl Adaptation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Profile => "profile",
            Self::Full => "full",
            Self::Table => "table",
            Self::Stored => "stored",
        }
    }
}

impl FromStr for Adaptation {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        [Self::Profile, Self::Full, Self::Table, Self::Stored]
            .into_iter()
            .find(|known| known.name().eq_ignore_ascii_case(text.trim()))
            .context("expected profile, full, table or stored")
    }
}
