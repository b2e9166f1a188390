//! A table's rows, from its runs' results.

use std::path::PathBuf;

use anyhow::{Context, Result};
use gazeprint_files::write_atomically;

use super::catalogue::Measure;
use super::job::Results;
use super::plan::Plan;
use crate::evaluation::{Figures, Row};
use crate::outputs::check_replaceable;

const CSV_HEADER: &str = "data,method,shots,measure,ours,ci95,average_viewer,published\n";

pub struct Table {
    /// The first line of its Markdown.
    pub heading: String,
    measures: Vec<Measure>,
    lines: Vec<Line>,
}

struct Line {
    /// The data set, the label and the shots.
    heading: [String; 3],
    /// One for each measure.
    cells: Vec<Cell>,
}

struct Cell {
    ours: Option<f64>,
    ci95: Option<f64>,
    average_viewer: Option<f64>,
    published: Option<f64>,
}

impl Measure {
    /// Its key in CSV, its title, and its digits.
    fn style(self) -> (&'static str, &'static str, usize) {
        match self {
            Self::Sm => ("sm", "SM ↑", 3),
            Self::Mm => ("mm", "MM ↑", 3),
            Self::Sed => ("sed", "SED ↓", 2),
            Self::Accuracy => ("accuracy", "Accuracy % ↑", 1),
            Self::SmInterval => ("sm_interval", "±", 3),
            Self::Seconds => ("seconds", "Seconds to adapt", 2),
        }
    }

    fn among(self, figures: &Figures) -> Option<f64> {
        match self {
            Self::Sm => Some(figures.sm),
            Self::Mm => Some(figures.mm),
            Self::Sed => Some(figures.sed),
            Self::Accuracy => figures.r_at_1,
            Self::SmInterval | Self::Seconds => None,
        }
    }

    fn cell(
        self,
        row: &Row,
        Results { rows: [average, _], adaptation, .. }: &Results,
        published: f64,
    ) -> Cell {
        let ours = match self {
            Self::SmInterval => Some(row.ci95.sm),
            Self::Seconds => adaptation.first().map(|adapting| adapting.seconds),
            _ => self.among(&row.mean),
        };
        let published = Some(published).filter(|published| !published.is_nan());
        Cell { ours, ci95: self.among(&row.ci95), average_viewer: self.among(&average.mean), published }
    }
}

impl Plan<'_> {
    /// Markdown and CSV.
    fn table_files(&self, number: usize) -> [PathBuf; 2] {
        ["md", "csv"].map(|ending| self.request.output.join(format!("table-{number}.{ending}")))
    }

    /// A table may replace only an earlier one.
    pub fn check_table_files(&self, number: usize) -> Result<()> {
        let [markdown_file, csv_file] = self.table_files(number);
        check_replaceable(&markdown_file, &format!("## Table {number}: "))?;
        check_replaceable(&csv_file, CSV_HEADER)
    }

    pub fn save_table(&self, number: usize, table: &Table, markdown: &str) -> Result<()> {
        self.check_table_files(number)?;
        let [markdown_file, csv_file] = self.table_files(number);
        write_atomically(&markdown_file, markdown.as_bytes())?;
        write_atomically(&csv_file, &table.csv()?)
    }

    /// `None` while any of its runs is not done, or if it has no row on the data sets at hand.
    pub fn table(&self, number: usize) -> Result<Option<Table>> {
        let spec = &self.catalogue.tables[number - 1];
        let mut lines = Vec::new();
        for (data, row) in self.rows(number) {
            let name = &self.data[data].0;
            let job = self.job_for(data, row)?;
            if !job.is_done() {
                return Ok(None);
            }
            let results = job.results()?;
            let figures = if row.swapped { results.swapped.first() } else { results.rows.last() };
            let figures = figures.with_context(|| format!("no two viewers of {name} saw one picture"))?;
            let shots = if row.evaluation.has_whole_support() {
                "all".into()
            } else {
                row.evaluation.shots.to_string()
            };
            let cells = spec.measures.iter().zip(&row.published[name]);
            lines.push(Line {
                heading: [name.clone(), row.label.clone(), shots],
                cells: cells
                    .map(|(measure, &published)| measure.cell(figures, &results, published))
                    .collect(),
            });
        }
        Ok((!lines.is_empty()).then(|| Table {
            heading: format!("## Table {number}: {}", spec.title),
            measures: spec.measures.clone(),
            lines,
        }))
    }
}

impl Table {
    /// The header and the rows, for people. Published figures are in brackets.
    pub fn for_reading(&self) -> (Vec<String>, Vec<Vec<String>>) {
        let titles = self.measures.iter().map(|measure| format!("{} (paper)", measure.style().1));
        let header = ["Data", "Method", "Shots"]
            .map(String::from)
            .into_iter()
            .chain(titles)
            .chain(["Average viewer".into()]);
        let row = |Line { heading, cells }: &Line| {
            let cells = || cells.iter().zip(&self.measures).map(|(cell, measure)| (cell, measure.style().2));
            let figure = |value: Option<f64>, digits: usize| value.map(|value| format!("{value:.digits$}"));
            let beside = cells().map(|(cell, digits)| {
                let published = figure(cell.published, digits).map(|published| format!(" ({published})"));
                figure(cell.ours, digits).unwrap_or("-".into()) + &published.unwrap_or_default()
            });
            let average =
                Vec::from_iter(cells().filter_map(|(cell, digits)| figure(cell.average_viewer, digits)));
            heading.iter().cloned().chain(beside).chain([average.join(" / ")]).collect()
        };
        (header.collect(), self.lines.iter().map(row).collect())
    }

    /// A record for each figure.
    fn csv(&self) -> Result<Vec<u8>> {
        let mut csv = csv::Writer::from_writer(Vec::from(CSV_HEADER));
        for Line { heading, cells } in &self.lines {
            for (cell, measure) in cells.iter().zip(&self.measures) {
                csv.serialize((
                    heading,
                    measure.style().0,
                    cell.ours,
                    cell.ci95,
                    cell.average_viewer,
                    cell.published,
                ))?;
            }
        }
        Ok(csv.into_inner()?)
    }
}
