use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::RangedU64ValueParser;
use gazeprint_core::{MAX_SET_PICTURES, Subject};
use gazeprint_train::evaluation::{Known, as_in_training};
use gazeprint_train::{DataFolder, choose_pictures};

use crate::models::ModelChoice;
use crate::output::emit;
use crate::reading::ReadingFlags;
use crate::recording::RecordingFlags;
use crate::runtime::Runtime;

#[derive(clap::Args)]
pub struct Arguments {
    /// A data folder, with fixations.json beside images/
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    #[arg(long, default_value_t = 20, value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_SET_PICTURES as u64))]
    count: usize,
    /// Whom to tell apart [default: those whom the model was trained on]
    #[arg(long, value_delimiter = ',', value_name = "IDS")]
    viewers: Vec<String>,
    #[command(flatten)]
    recording: RecordingFlags,
    #[command(flatten)]
    model: ModelChoice,
    #[command(flatten)]
    runtime: Runtime,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut data = DataFolder::open(&arguments.data, &arguments.reading.get())?;
    let device = arguments.runtime.device()?;
    let (model, _) = arguments.model.load(None, &device)?;
    let Known { unseen, recording: usual, .. } = as_in_training(&model, &data);
    arguments.recording.over(usual).apply(&mut data.scanpaths);
    let named: Vec<Subject> = arguments.viewers.iter().map(|id| id.trim().into()).collect();
    let seen = data.scanpaths.iter().map(|path| &path.subject).filter(|id| !unseen.contains(id));
    let viewers = if named.is_empty() { Subject::distinct(seen) } else { Subject::distinct(&named) };
    ensure!(viewers.len() > 1, "there are not two viewers to tell apart; name them with --viewers");
    eprintln!("Choosing pictures for viewers {}", Subject::list(&viewers));
    let mut encoder = arguments.runtime.encoder(&model, &device)?;
    let manifest = choose_pictures(&model, &mut encoder, &data, &viewers, arguments.count)?;
    emit(None, &(serde_json::to_string_pretty(&manifest)? + "\n"))
}
