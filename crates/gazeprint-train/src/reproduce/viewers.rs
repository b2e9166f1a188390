use anyhow::{Result, ensure};
use gazeprint_core::Subject;

use super::catalogue::{DataSet, Seen};
use crate::data::DataFolder;

/// A data set's viewers, as one run divides them.
pub struct Viewers {
    /// By rank.
    pub all: Vec<Subject>,
    pub seen: Vec<Subject>,
    pub evaluated: Vec<Subject>,
}

impl Viewers {
    pub fn new(folder: &DataFolder, data_set: &DataSet, seen: Seen) -> Result<Self> {
        let mut all = folder.viewers();
        all.sort_by_cached_key(|viewer| (viewer.to_string().parse::<i64>().ok(), viewer.to_string()));
        let needed = 1 + data_set.unseen.iter().chain(&data_set.second_split).max().unwrap_or(&0);
        ensure!(all.len() == needed, "the paper's splits are of {needed} viewers, and it has {}", all.len());
        let held_out = if seen == Seen::SecondSplit { &data_set.second_split } else { &data_set.unseen };
        let is_seen = |rank: &usize| match seen {
            Seen::Usual | Seen::SecondSplit => !held_out.contains(rank),
            Seen::All => true,
            Seen::First(count) => *rank < count,
        };
        Ok(Self {
            seen: (0..all.len()).filter(is_seen).map(|rank| all[rank].clone()).collect(),
            evaluated: held_out.iter().map(|&rank| all[rank].clone()).collect(),
            all,
        })
    }
}
