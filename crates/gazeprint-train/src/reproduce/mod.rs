//! The paper's tables, each as a set of runs that can be made one at a time, and in any order.

mod catalogue;
mod job;
mod table;

pub use job::Job;
pub use table::Table;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::prelude::Device;
use gazeprint_core::{Split, Subject};

use crate::config::layers;
use crate::{DataFolder, Reading, Sources, TrainConfig};
use catalogue::{Catalogue, DataSet, RowSpec, Seen, Variant};

pub const TABLES: usize = 15;

pub struct Request<'a> {
    /// From 1.
    pub tables: &'a [usize],
    /// Folders, each with the name of the data set that it is.
    pub data: &'a [(String, PathBuf)],
    pub reading: &'a Reading,
    /// A preset or a file. `paper` stands for each data set's published settings.
    pub size: &'a Path,
    pub settings: &'a [String],
    pub draws: usize,
    pub split: Split,
    pub output: &'a Path,
}

/// Where jobs compute.
pub struct Machine<'a> {
    pub sources: &'a Sources,
    pub devices: &'a [Device],
    /// Each job's training stops after this many steps, to be resumed.
    pub pause_after: Option<usize>,
}

pub struct Plan<'a> {
    request: &'a Request<'a>,
    catalogue: Catalogue,
    data: Vec<(String, DataFolder)>,
    pub jobs: Vec<Job>,
}

impl<'a> Plan<'a> {
    pub fn new(request: &'a Request<'a>) -> Result<Self> {
        let catalogue = Catalogue::get()?;
        let mut data: Vec<(String, DataFolder)> = Vec::new();
        for (name, folder) in request.data {
            let name = name.to_lowercase().replace('_', "-");
            ensure!(
                catalogue.data_sets.contains_key(&name),
                "the paper has no data set called {name}; give one of {} before the folder, as in osie={}",
                Vec::from_iter(catalogue.data_sets.keys().cloned()).join(", "),
                folder.display()
            );
            ensure!(data.iter().all(|(other, _)| *other != name), "{name} is given twice");
            let opened = DataFolder::open(folder, request.reading)?;
            ensure!(
                opened.in_split(request.split).next().is_some(),
                "{} has no {} split; choose another with --split",
                folder.display(),
                request.split
            );
            data.push((name, opened));
        }
        let mut plan = Self { request, catalogue, data, jobs: Vec::new() };
        plan.jobs = plan.jobs()?;
        Ok(plan)
    }

    /// A table's rows on the data sets at hand, each with its data set's index.
    fn rows(&self, table: usize) -> impl Iterator<Item = (usize, &RowSpec)> {
        self.data.iter().enumerate().flat_map(move |(index, (name, _))| {
            let rows = self.catalogue.tables[table - 1].rows.iter();
            rows.filter(move |row| row.published.contains_key(name)).map(move |row| (index, row))
        })
    }

    /// The data sets that a table has rows for, and that are not at hand.
    pub fn lacking(&self, table: usize) -> Vec<&str> {
        let rows = &self.catalogue.tables[table - 1].rows;
        let is_lacking = |name: &&String| {
            rows.iter().any(|row| row.published.contains_key(*name))
                && self.data.iter().all(|(given, _)| given != *name)
        };
        self.catalogue.data_sets.keys().filter(is_lacking).map(String::as_str).collect()
    }

    fn jobs(&self) -> Result<Vec<Job>> {
        let mut jobs: Vec<Job> = Vec::new();
        for (data, row) in self.request.tables.iter().flat_map(|&table| self.rows(table)) {
            let job = self.job_for(data, row)?;
            match jobs.iter_mut().find(|other| other.name == job.name) {
                Some(other) => other.add_trials_of(job),
                None => jobs.push(job),
            }
        }
        Ok(jobs)
    }

    /// A variant that changes nothing at this size is the plain ISP-SENet's run, and is not trained again.
    fn job_for(&self, data: usize, row: &RowSpec) -> Result<Job> {
        let (name, folder) = &self.data[data];
        let (data_set, variant) = (&self.catalogue.data_sets[name], &self.catalogue.runs[&row.run]);
        let viewers = Viewers::new(folder, data_set, variant.viewers).with_context(|| name.clone())?;
        let config = self.config(name, variant, &viewers)?;
        let plain = self.config(name, &Variant::default(), &Viewers::new(folder, data_set, Seen::Usual)?)?;
        let run = if serde_json::to_value(&config)? == serde_json::to_value(plain)? {
            "isp-senet"
        } else {
            &row.run
        };
        Job::new(format!("{name}-{run}"), data, config, row.trial, &viewers, self.request)
    }

    fn config(&self, name: &str, variant: &Variant, viewers: &Viewers) -> Result<TrainConfig> {
        let Request { size, settings, .. } = *self.request;
        let mut table = layers::read(Path::new(&self.catalogue.data_sets[name].preset))?;
        if size != Path::new("paper") {
            // Any other size keeps only what describes the data.
            table.retain(|key, _| key == "data" || key == "targets");
            table.extend(layers::read(size)?.into_iter().filter(|(key, _)| key != "data"));
        }
        for setting in settings {
            layers::merge(&mut table, layers::setting(setting)?);
        }
        layers::merge(&mut table, variant.set.clone());
        let mut config = TrainConfig::from_table(table).with_context(|| size.display().to_string())?;
        let unseen = viewers.all.iter().filter(|viewer| !viewers.seen.contains(viewer));
        config.data.values_mut().for_each(|data| data.unseen_viewers = unseen.clone().cloned().collect());
        Ok(config)
    }

    /// Returns whether it finished, and did not pause.
    pub fn run(&self, job: &Job, machine: &Machine) -> Result<bool> {
        job.run(&self.data[job.data].1, machine).with_context(|| job.name.clone())
    }
}

/// A data set's viewers, as one run divides them.
struct Viewers {
    /// By rank.
    all: Vec<Subject>,
    seen: Vec<Subject>,
    evaluated: Vec<Subject>,
}

impl Viewers {
    fn new(folder: &DataFolder, data_set: &DataSet, seen: Seen) -> Result<Self> {
        let mut all = Subject::distinct(folder.scanpaths.iter().map(|path| &path.subject));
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
