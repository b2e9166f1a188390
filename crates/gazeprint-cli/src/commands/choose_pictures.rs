use std::path::PathBuf;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use gazeprint_core::{MAX_SET_PICTURES, Subject};
use gazeprint_train::{DataFolder, choose_pictures};
use pollster::block_on;

use crate::models::ModelFlag;
use crate::printing::print;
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
    model: ModelFlag,
    #[command(flatten)]
    runtime: Runtime,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let data = DataFolder::open(&arguments.data, &arguments.reading.get())?;
    let pipeline = block_on(arguments.runtime.engine()?.pipeline(&arguments.model.choice(), None, false))?;
    let viewers: Vec<Subject> = arguments.viewers.iter().map(|id| id.trim().into()).collect();
    let manifest = choose_pictures(&pipeline, data, arguments.recording.setup(), &viewers, arguments.count)?;
    print(&(serde_json::to_string_pretty(&manifest)? + "\n"))
}
