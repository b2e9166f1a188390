//! Which runs the requested tables need.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Problem, Remedy};

use super::catalogue::{Catalogue, RowSpec, Seen, Variant};
use super::job::Job;
use super::request::Request;
use super::viewers::Viewers;
use crate::config::{TrainConfig, layers};
use crate::data::DataFolder;
use crate::evaluation::check_query_split;
use crate::training::{Outcome, Runtime};

pub struct Plan<'a> {
    pub(super) request: &'a Request<'a>,
    pub(super) catalogue: Catalogue,
    pub(super) data: Vec<(String, DataFolder)>,
    pub jobs: Vec<Job>,
}

impl<'a> Plan<'a> {
    pub fn new(request: &'a Request<'a>) -> Result<Self> {
        check_query_split(request.split)?;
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
                Problem::new(format!("{} has no {} split", folder.display(), request.split), [Remedy::Split])
            );
            data.push((name, opened));
        }
        let mut plan = Self { request, catalogue, data, jobs: Vec::new() };
        plan.jobs = plan.jobs()?;
        Ok(plan)
    }

    /// A table's rows on the data sets at hand, each with its data set's index.
    pub(super) fn rows(&self, table: usize) -> impl Iterator<Item = (usize, &RowSpec)> {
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
                Some(other) => other.add_evaluations_of(job),
                None => jobs.push(job),
            }
        }
        Ok(jobs)
    }

    /// A variant that changes nothing at this size is the plain ISP-SENet's run, and is not trained again.
    pub(super) fn job_for(&self, data: usize, row: &RowSpec) -> Result<Job> {
        let (name, folder) = &self.data[data];
        let data_set = &self.catalogue.data_sets[name];
        let variant = &self.catalogue.runs[&row.run];
        let viewers = Viewers::new(folder, data_set, variant.viewers).with_context(|| name.clone())?;
        let config = self.config(name, variant, &viewers)?;
        let plain = self.config(name, &Variant::default(), &Viewers::new(folder, data_set, Seen::Usual)?)?;
        let run = if serde_json::to_value(&config)? == serde_json::to_value(plain)? {
            "isp-senet"
        } else {
            &row.run
        };
        Job::new(format!("{name}-{run}"), data, config, row.evaluation, &viewers, self.request)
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

    pub fn run(&self, job: &Job, runtime: Runtime) -> Result<Outcome> {
        job.run(&self.data[job.data].1, runtime).with_context(|| job.name.clone())
    }
}
