use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Subcommand, ValueEnum};
use gazeprint_train::coco::{self, Coco};
use gazeprint_train::osie;

use crate::messages::say;

#[derive(Subcommand)]
pub enum Command {
    /// Download OSIE's pinned original, check its checksums and apply the paper's split
    Fetch {
        #[command(flatten)]
        target: Target,
        /// A mirror of the original's `data` folder
        #[arg(long, value_name = "URL")]
        from: Option<String>,
    },
    /// Convert a copy of the original on this machine
    Import {
        #[command(flatten)]
        target: Target,
        /// OSIE's repository or its `data` folder, or the folder where a COCO data set's downloads are unpacked
        source: PathBuf,
    },
}

#[derive(Args)]
pub struct Target {
    #[arg(value_enum, ignore_case = true)]
    data_set: DataSet,
    /// The data folder to make [default: data/DATA_SET]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum DataSet {
    Osie,
    CocoSearch18,
    CocoFreeview,
}

pub fn run(command: &Command) -> Result<()> {
    let (Command::Fetch { target, .. } | Command::Import { target, .. }) = command;
    let name =
        target.data_set.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
    let output = target.output.clone().unwrap_or_else(|| PathBuf::from("data").join(&name));
    match (command, target.data_set) {
        (Command::Fetch { from, .. }, DataSet::Osie) => {
            let origin = from.as_deref().unwrap_or(osie::ORIGIN);
            say!("Downloading OSIE from {origin}");
            osie::fetch(origin, &output)
        }
        (Command::Fetch { .. }, _) => {
            bail!(
                "{name} has terms of its own; download it from its authors, unpack it, and run `data import {name} DIR`"
            )
        }
        (Command::Import { source, .. }, DataSet::Osie) => osie::import(source, &output),
        (Command::Import { source, .. }, DataSet::CocoSearch18) => {
            coco::import(Coco::Search18, source, &output)
        }
        (Command::Import { source, .. }, DataSet::CocoFreeview) => {
            coco::import(Coco::FreeView, source, &output)
        }
    }
}
