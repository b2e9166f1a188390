use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::RangedU64ValueParser;
use gazeprint_core::Split;
use gazeprint_train::Outcome;
use gazeprint_train::reproduce::{Plan, Request, TABLES, Table};

use crate::messages::say;
use crate::printing::{markdown, print};
use crate::reading::ReadingFlags;
use crate::runtime::Runtime;
use crate::training::TrainingFlags;

#[derive(clap::Args)]
pub struct Arguments {
    /// The paper's tables, from 1 to 15, or `all`
    #[arg(required = true, value_name = "TABLE", value_delimiter = ',', value_parser = tables)]
    tables: Vec<BTreeSet<usize>>,
    /// Data folders called osie, coco-search18 or coco-freeview, or any folder as NAME=DIR
    #[arg(long, required = true, num_args = 1.., value_name = "DIR", value_parser = named_folder)]
    data: Vec<(String, PathBuf)>,
    /// `small` for a CPU, `paper` for the published settings on a GPU, or a TOML file
    #[arg(long, default_value = "small")]
    size: PathBuf,
    /// The folder of the runs and the tables. Whatever is already done there is kept
    #[arg(short, long, default_value = "results", value_name = "DIR")]
    output: PathBuf,
    /// Print each run's number, name and state, and run nothing
    #[arg(long, conflicts_with = "run")]
    list: bool,
    /// Make only this run, by its name or its number in --list
    #[arg(long, value_name = "RUN")]
    run: Option<String>,
    /// Disjoint support draws
    #[arg(long, default_value_t = 10, value_parser = RangedU64ValueParser::<usize>::new().range(2..=100))]
    draws: usize,
    /// The query pictures: `test`, or `validation` where the test labels are not public
    #[arg(long, default_value = "test")]
    split: Split,
    #[command(flatten)]
    training: TrainingFlags,
    #[command(flatten)]
    runtime: Runtime,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { data, size, output, training, runtime, .. } = arguments;
    let Arguments { draws, split, .. } = *arguments;
    let tables = &Vec::from_iter(BTreeSet::from_iter(arguments.tables.iter().flatten().copied()));
    let reading = &arguments.reading.get();
    let settings = &training.settings;
    let request = Request { tables, data, reading, size, settings, draws, split, output };
    let plan = Plan::new(&request)?;
    ensure!(!plan.jobs.is_empty(), "Table {} needs {}", tables[0], plan.lacking(tables[0]).join(" or "));
    let mut jobs = Vec::from_iter((1..).zip(&plan.jobs));
    if arguments.list {
        let lines = jobs.iter().map(|(number, job)| format!("{number}\t{}\t{}\n", job.name, job.status()));
        return print(&String::from_iter(lines));
    }
    if let Some(wanted) = arguments.run.as_deref().map(str::trim) {
        jobs.retain(|(number, job)| wanted.parse() == Ok(*number) || job.name.eq_ignore_ascii_case(wanted));
        ensure!(
            !jobs.is_empty(),
            "these tables have no run {wanted}; --list shows their {}",
            plan.jobs.len()
        );
    }

    tables.iter().try_for_each(|&number| plan.check_table_files(number))?;
    let devices = &runtime.devices(training.replicas)?;
    let sources = &runtime.sources();
    let runtime = gazeprint_train::Runtime { sources, devices, pause_after: training.pause_after };
    for (number, job) in jobs.into_iter().filter(|(_, job)| !job.is_done()) {
        say!("Run {number} of {}: {}", plan.jobs.len(), job.name);
        if let Outcome::Paused = plan.run(job, runtime)? {
            say!("Paused. Run the same command to go on");
            break;
        }
    }
    for &number in tables {
        if let Some(table) = plan.table(number)? {
            let text = as_markdown(&table, arguments);
            plan.save_table(number, &table, &text)?;
            print(&(text + "\n"))?;
        }
        if let lacking @ [_, ..] = &plan.lacking(number)[..] {
            say!("note: Table {number} also has rows for {}", lacking.join(" and "));
        }
    }
    match plan.jobs.iter().filter(|job| !job.is_done()).count() {
        0 => say!("Done. The tables are in {}", output.display()),
        left => say!("{left} runs are left, and a table is written when its last is done"),
    }
    Ok(())
}

fn as_markdown(table: &Table, Arguments { size, draws, split, .. }: &Arguments) -> String {
    let (header, rows) = table.for_reading();
    format!(
        "{}\n\n{}\nSize `{}`, {draws} support draws, {split} pictures, `--decode paper`.\n",
        table.heading,
        markdown(&header, rows),
        size.display()
    )
}

fn tables(text: &str) -> Result<BTreeSet<usize>> {
    let text = text.trim().to_lowercase();
    if text == "all" {
        return Ok((1..=TABLES).collect());
    }
    let number = text.trim_start_matches("table").trim_start_matches(['-', ' ']).parse().ok();
    let number = number.filter(|number| (1..=TABLES).contains(number));
    number
        .map(|number| [number].into())
        .with_context(|| format!("expected a number from 1 to {TABLES}, or all"))
}

fn named_folder(text: &str) -> Result<(String, PathBuf)> {
    if let Some((name, folder)) = text.split_once('=').filter(|_| !Path::new(text).exists()) {
        return Ok((name.trim().into(), folder.into()));
    }
    Ok((std::path::absolute(text)?.file_name().unwrap_or_default().to_string_lossy().into(), text.into()))
}
