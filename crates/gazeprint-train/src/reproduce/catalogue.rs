//! What `tables.toml` says.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;

use crate::evaluation::Adaptation;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalogue {
    pub data_sets: BTreeMap<String, DataSet>,
    pub runs: BTreeMap<String, Variant>,
    pub tables: Vec<TableSpec>,
}

impl Catalogue {
    pub fn get() -> Result<Self> {
        Ok(toml::from_str(include_str!("tables.toml"))?)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataSet {
    pub preset: String,
    pub unseen: Vec<usize>,
    pub second_split: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Variant {
    pub set: toml::Table,
    pub viewers: Seen,
}

/// Who is trained on.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Seen {
    #[default]
    Usual,
    SecondSplit,
    All,
    First(usize),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TableSpec {
    pub title: String,
    pub measures: Vec<Measure>,
    pub rows: Vec<RowSpec>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Measure {
    Sm,
    Mm,
    Sed,
    Accuracy,
    SmInterval,
    Seconds,
}

#[derive(Deserialize)]
pub struct RowSpec {
    pub label: String,
    pub run: String,
    #[serde(flatten)]
    pub evaluation: EvaluationSpec,
    /// Each prediction is scored against the other viewers.
    #[serde(default)]
    pub swapped: bool,
    /// By data set, one for each measure. NaN where none was published.
    pub published: BTreeMap<String, Vec<f64>>,
}

/// One evaluation of a run's model.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct EvaluationSpec {
    pub adapt: Adaptation,
    pub who: Who,
    pub shots: usize,
    pub whole_support: bool,
}

impl Default for EvaluationSpec {
    fn default() -> Self {
        Self { adapt: Adaptation::Profile, who: Who::Unseen, shots: 10, whole_support: false }
    }
}

impl EvaluationSpec {
    pub fn has_whole_support(self) -> bool {
        self.whole_support || self.adapt == Adaptation::Stored
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Who {
    /// Those whom the run's split holds out. If it holds out none, those whom the usual one does.
    Unseen,
    Seen,
    Rank(usize),
}
