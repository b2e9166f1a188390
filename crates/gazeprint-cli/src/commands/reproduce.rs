use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::RangedU64ValueParser;
use gazeprint_core::Split;
use gazeprint_files::write_atomically;
use gazeprint_train::reproduce::{Machine, Plan, Request, TABLES, Table};

use crate::output::{emit, markdown};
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
    ensure!(
        split != Split::Train,
        "support comes from the train split, so queries cannot; use validation or test"
    );
    let tables = &Vec::from_iter(BTreeSet::from_iter(arguments.tables.iter().flatten().copied()));
    let (reading, settings) = (&arguments.reading.get(), &training.settings);
    let request = Request { tables, data, reading, size, settings, draws, split, output };
    let plan = Plan::new(&request)?;
    ensure!(!plan.jobs.is_empty(), "Table {} needs {}", tables[0], plan.lacking(tables[0]).join(" or "));
    let mut jobs = Vec::from_iter((1..).zip(&plan.jobs));
    if arguments.list {
        let lines = jobs.iter().map(|(number, job)| format!("{number}\t{}\t{}\n", job.name, job.status()));
        return emit(None, &String::from_iter(lines));
    }
    if let Some(wanted) = arguments.run.as_deref().map(str::trim) {
        jobs.retain(|(number, job)| wanted.parse() == Ok(*number) || job.name.eq_ignore_ascii_case(wanted));
        ensure!(
            !jobs.is_empty(),
            "these tables have no run {wanted}; --list shows their {}",
            plan.jobs.len()
        );
    }

    let devices = runtime.devices(training.replicas)?;
    let machine =
        Machine { sources: &runtime.sources(), devices: &devices, pause_after: training.pause_after };
    for (number, job) in jobs.into_iter().filter(|(_, job)| !job.is_done()) {
        eprintln!("Run {number} of {}: {}", plan.jobs.len(), job.name);
        if !plan.run(job, &machine)? {
            eprintln!("Paused. Run the same command to go on");
            break;
        }
    }
    for &number in tables {
        if let Some(table) = plan.table(number)? {
            save(number, &table, arguments)?;
        }
        if let lacking @ [_, ..] = &plan.lacking(number)[..] {
            eprintln!("note: Table {number} also has rows for {}", lacking.join(" and "));
        }
    }
    match plan.jobs.iter().filter(|job| !job.is_done()).count() {
        0 => eprintln!("Done. The tables are in {}", output.display()),
        left => eprintln!("{left} runs are left, and a table is written when its last is done"),
    }
    Ok(())
}

fn save(
    number: usize,
    table: &Table,
    Arguments { size, draws, split, output, .. }: &Arguments,
) -> Result<()> {
    let (header, rows) = table.for_reading();
    let text = format!(
        "## Table {number}: {}\n\n{}\nSize `{}`, {draws} support draws, {split} pictures, `--decode paper`.\n",
        table.title,
        markdown(&header, rows),
        size.display()
    );
    write_atomically(&output.join(format!("table-{number}.md")), text.as_bytes())?;
    write_atomically(&output.join(format!("table-{number}.csv")), &table.csv()?)?;
    emit(None, &(text + "\n"))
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
