use std::path::PathBuf;

use anyhow::Result;
use gazeprint_train::{Outcome, Run, TrainConfig, train};

use crate::reading::ReadingFlags;
use crate::runtime::Runtime;

#[derive(clap::Args)]
pub struct Arguments {
    /// A preset (`default`, `small` or `paper`) or a TOML file
    config: PathBuf,
    /// Data folders, each with fixations.json, or an export called fixations, beside images/
    #[arg(long, required = true, num_args = 1.., value_name = "DIR")]
    data: Vec<PathBuf>,
    /// The model's folder. Training resumes from the checkpoints in it
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Instead of the configuration's seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Save and stop after this many steps; the same command then goes on
    #[arg(long, value_name = "STEPS")]
    pause_after: Option<usize>,
    #[command(flatten)]
    runtime: Runtime,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { data, output, runtime, .. } = arguments;
    let mut config = TrainConfig::load(&arguments.config)?;
    config.seed = arguments.seed.unwrap_or(config.seed);
    let device = runtime.device()?;
    let run = Run {
        config: &config,
        data,
        reading: &arguments.reading.get(),
        output,
        backbone: runtime.backbone.as_deref(),
        device: &device,
        pause_after: arguments.pause_after,
    };
    match train(&run)? {
        Outcome::Finished => eprintln!("Done. Use the model with --model {}", output.display()),
        Outcome::Paused => eprintln!("Paused. Run the same command to go on"),
    }
    Ok(())
}
