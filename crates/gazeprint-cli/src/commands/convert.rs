use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use gazeprint_formats::{MAX_SCANPATH_BYTES, write_scanpaths};

use crate::output::{check_outputs, emit};
use crate::recording::DetectionFlags;

#[derive(clap::Args)]
pub struct Arguments {
    /// A table of gaze samples or of fixations, or scanpaths as JSON
    file: PathBuf,
    #[command(flatten)]
    detection: DetectionFlags,
    /// Where to write the scanpaths [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(Arguments { file, detection, output }: &Arguments) -> Result<()> {
    check_outputs(output, [file])?;
    let scanpaths = detection
        .read(&gazeprint_files::read(file, MAX_SCANPATH_BYTES)?)
        .with_context(|| file.display().to_string())?;
    ensure!(!scanpaths.is_empty(), "{}: there are no scanpaths in it", file.display());
    emit(output.as_deref(), &write_scanpaths(&scanpaths)?)
}
