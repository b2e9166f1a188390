use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::RangedU64ValueParser;
use gazeprint_core::{Split, Subject};
use gazeprint_model::Decode;
use gazeprint_train::DataFolder;
use gazeprint_train::evaluation::{Protocol, Row, evaluate, unseen_viewers};
use serde_json::json;

use crate::models::ModelChoice;
use crate::output::emit;
use crate::runtime::Runtime;

#[derive(clap::Args)]
pub struct Arguments {
    /// A data folder, with fixations.json beside images/
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// Support scanpaths for each viewer
    #[arg(long, value_delimiter = ',', default_value = "1,5,10", value_parser = RangedU64ValueParser::<usize>::new().range(1..=10_000))]
    shots: Vec<usize>,
    /// One or more of `paper` and `sample`
    #[arg(long, value_delimiter = ',', default_value = "paper,sample")]
    decode: Vec<Decode>,
    /// Disjoint support draws
    #[arg(long, default_value_t = 10, value_parser = RangedU64ValueParser::<usize>::new().range(2..=100))]
    draws: usize,
    /// The query pictures: `test`, or `validation` for choosing settings
    #[arg(long, default_value = "test")]
    split: Split,
    /// Whom to evaluate [default: those whose ids the model was not trained on]
    #[arg(long, value_delimiter = ',', value_name = "IDS")]
    viewers: Vec<String>,
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelChoice,
    #[command(flatten)]
    runtime: Runtime,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let data = DataFolder::open(&arguments.data)?;
    let device = arguments.runtime.device()?;
    let (model, _) = arguments.model.load(None, &device)?;
    let named: Vec<Subject> = arguments.viewers.iter().map(|id| id.trim().into()).collect();
    let viewers = if named.is_empty() { unseen_viewers(&model, &data) } else { Subject::distinct(&named) };
    ensure!(
        !viewers.is_empty(),
        "the model was trained on viewers with all of this data's ids; name some with --viewers"
    );
    let Arguments { split, draws, seed, .. } = *arguments;
    eprintln!(
        "Evaluating {} on viewers {} and the {split} pictures",
        model.config().name,
        Subject::list(&viewers)
    );
    let protocol = Protocol {
        viewers,
        split,
        shots: arguments.shots.clone(),
        decodes: arguments.decode.clone(),
        draws,
        seed,
    };
    let rows = evaluate(&model, &mut arguments.runtime.encoder(&model, &device)?, &data, &protocol)?;
    let report = json!({ "model": model.identity(), "protocol": protocol, "rows": rows });
    emit(None, &if arguments.json { format!("{report:#}\n") } else { table(&rows) })
}

/// Markdown, which also reads well as it is.
fn table(rows: &[Row]) -> String {
    let line = |Row { decode, shots, mean, ci95, .. }: &Row| {
        let viewer = if *shots == 0 { "average".into() } else { format!("{shots}-shot") };
        let recall =
            mean.r_at_1.zip(ci95.r_at_1).map_or("-".into(), |(mean, ci95)| format!("{mean:.1} ± {ci95:.1}"));
        format!(
            "| {decode:6} | {viewer:8} | {:.3} ± {:.3} | {:.3} ± {:.3} | {:5.2} ± {:.2} | {recall:10} |\n",
            mean.sm, ci95.sm, mean.mm, ci95.mm, mean.sed, ci95.sed
        )
    };
    let header = "| Decode | Viewer   | SM ↑          | MM ↑          | SED ↓        | R@1 % ↑    |\n\
                  |--------|----------|---------------|---------------|--------------|------------|\n";
    header.to_owned() + &rows.iter().map(line).collect::<String>()
}
