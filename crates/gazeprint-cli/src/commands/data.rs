use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use gazeprint_train::osie;

#[derive(Subcommand)]
pub enum Command {
    /// Download the pinned original, check its checksums and apply the paper's split
    Fetch {
        #[command(flatten)]
        target: Target,
        /// A mirror of the original's `data` folder
        #[arg(long, value_name = "URL")]
        from: Option<String>,
    },
    /// The same, from a copy of the original on this machine
    Import {
        #[command(flatten)]
        target: Target,
        /// The authors' repository, or its `data` folder
        source: PathBuf,
    },
}

#[derive(Args)]
pub struct Target {
    #[arg(value_enum, ignore_case = true)]
    data_set: DataSet,
    /// The data folder to make [default: data/osie]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum DataSet {
    Osie,
}

pub fn run(command: &Command) -> Result<()> {
    let (Command::Fetch { target, .. } | Command::Import { target, .. }) = command;
    let Target { data_set: DataSet::Osie, output } = target;
    let output = output.clone().unwrap_or_else(|| "data/osie".into());
    match command {
        Command::Fetch { from, .. } => {
            let origin = from.as_deref().unwrap_or(osie::ORIGIN);
            eprintln!("Downloading OSIE from {origin}");
            osie::fetch(origin, &output)
        }
        Command::Import { source, .. } => osie::import(source, &output),
    }
}
