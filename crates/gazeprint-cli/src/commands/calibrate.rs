use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gazeprint::engine::Support;
use gazeprint::native::{Folder, Format, Output, profile_outputs, support_in, supports_in};
use gazeprint_core::Report;
use pollster::block_on;

use crate::batch;
use crate::every_viewer::EveryViewer;
use crate::messages::{say, tell_calibrated, warn};
use crate::models::ModelFlag;
use crate::reading::ReadingFlags;
use crate::recording::CalibrationFlags;
use crate::runtime::Runtime;
use crate::targets::TargetFolder;

#[derive(clap::Args)]
pub struct Arguments {
    /// A tracker's export, a table, scanpaths as JSON, a folder of any of these, or a profile to rebuild
    fixations: PathBuf,
    /// The folder of the pictures that the scanpaths name
    #[arg(long, value_name = "DIR")]
    images: PathBuf,
    #[command(flatten)]
    targets: TargetFolder,
    /// Whose scanpaths to use, when the file holds several viewers'. It names a viewer whom the file does not
    #[arg(long, value_name = "ID")]
    subject: Option<String>,
    /// Make every viewer's profile, in the folder -o, against the study's other viewers. What is wrong with a picture or a viewer stops no other
    #[arg(long, conflicts_with = "subject", requires = "output")]
    all: bool,
    #[command(flatten)]
    recording: CalibrationFlags,
    /// Where to write the profile [default: standard output]
    #[arg(short, long, value_name = "PROFILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    runtime: Runtime,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { fixations, subject, output, recording, reading, .. } = arguments;
    let images = Folder::new(&arguments.images);
    if let Some(folder) = output.as_ref().filter(|_| arguments.all) {
        return calibrate_all(arguments, &images, folder);
    }
    let output = Output::new(output.as_deref(), &[Format::Json])?;
    let support = support_in(fixations, subject.as_deref(), &reading.get(), recording.setup(), &images)?;
    output.check_for_profile(&support.subject, support.scanpaths.iter())?;
    calibrate(arguments, support, &images, &output).with_context(|| fixations.display().to_string())
}

fn calibrate(arguments: &Arguments, support: Support, images: &Folder, output: &Output) -> Result<()> {
    let pipeline = block_on(arguments.runtime.engine()?.pipeline_for(&arguments.model.choice(), &support))?;
    // The model's files are inputs too.
    output.check_for_profile(&support.subject, support.scanpaths.iter())?;
    let progress = batch::progress("Calibrating", support.scanpaths.len());
    let made = block_on(pipeline.calibrate(support, [images, &arguments.targets.beside(images)], progress))?;
    made.warnings.into_iter().for_each(warn);
    output.write_profile(&made.profile, made.is_whole)?;
    tell_calibrated(&made.profile);
    made.profile.report.iter().for_each(tell);
    Ok(())
}

fn calibrate_all(arguments: &Arguments, images: &Folder, folder: &Path) -> Result<()> {
    let reading = arguments.reading.get();
    let supports = supports_in(&arguments.fixations, &reading, arguments.recording.setup(), images)?;
    let outputs = profile_outputs(folder, &supports.viewers)?;
    let mut engine = arguments.runtime.engine()?;
    let mut every = EveryViewer::new(&supports, &outputs);
    block_on(engine.calibrate_all(
        &arguments.model.choice(),
        supports.viewers,
        [images, &arguments.targets.beside(images)],
        batch::progress_on(every.bar.clone()),
        |index, made| every.take(index, made),
    ))?;
    every.finish(reading.skips_missing)
}

fn tell(report: &Report) {
    say!("\nAgainst {} (95% intervals):", report.reference());
    for (label, description) in report.describe_traits() {
        say!("  {label:20}{description}");
    }
    if report.evidence().next().is_some() {
        say!("\nThe strongest evidence for the profile:");
        report.evidence().for_each(|(_, line)| say!("  {line}"));
    }
    say!("\n{}", report.verdict());
}
