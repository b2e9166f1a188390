//! Measures the webcam's path on real faces and real gaze, for docs/evaluation.md.

mod costs;
mod faces;
mod saxena;

use std::path::PathBuf;

use anyhow::Result;
use burn::prelude::Device;
use clap::Parser;
use gazeprint::engine::{ModelChoice, Pipeline};
use gazeprint::native::{Native, Sources};
use gazeprint_core::Estimate;
use pollster::block_on;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
enum Arguments {
    /// The tracker's error, on the folders faces_four and faces_one in this one
    Faces { folder: PathBuf },
    /// Recalibrating and profiles, on one tracker's gaze in Saxena, Fink and Lange's data
    Saxena { folder: PathBuf, tracker: String },
    /// What each fault of a webcam costs, on a data folder's validation pictures
    Costs {
        data: PathBuf,
        #[arg(long, value_delimiter = ',')]
        viewers: Vec<String>,
        #[arg(long)]
        starting_fixation: bool,
    },
}

fn main() -> Result<()> {
    match Arguments::parse() {
        Arguments::Faces { folder } => faces::run(&folder),
        Arguments::Saxena { folder, tracker } => saxena::run(&folder, &tracker),
        Arguments::Costs { data, viewers, starting_fixation } => {
            costs::run(&data, &viewers, starting_fixation)
        }
    }
}

fn default_pipeline() -> Result<Pipeline<Native>> {
    block_on(Sources::default().engine(&Device::flex())?.pipeline(&ModelChoice::default(), None, false))
}

fn print_row(label: &str, values: impl IntoIterator<Item = f64>) {
    if let Some(Estimate { mean, ci95 }) = Estimate::of(values) {
        println!("{label}\t{mean:.3} ± {:.3}", ci95.unwrap_or(0.0));
    }
}
