use std::path::PathBuf;

use anyhow::Result;
use gazeprint::native::{Folder, StudyFolder, supports_in};
use pollster::block_on;

use crate::batch;
use crate::every_viewer::EveryViewer;
use crate::messages::say;
use crate::models::ModelFlag;
use crate::reading::ReadingFlags;
use crate::recording::CalibrationFlags;
use crate::runtime::Runtime;
use crate::targets::TargetFolder;

#[derive(clap::Args)]
pub struct Arguments {
    /// A tracker's export, a table, scanpaths as JSON, or a folder of any of these
    recordings: PathBuf,
    /// The folder of the pictures that the recordings name
    #[arg(long, value_name = "DIR")]
    images: PathBuf,
    /// The folder for report.html, the tables and the profiles
    #[arg(short, long, value_name = "DIR", default_value = "study-results")]
    output: PathBuf,
    #[command(flatten)]
    targets: TargetFolder,
    #[command(flatten)]
    recording: CalibrationFlags,
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    runtime: Runtime,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let images = Folder::new(&arguments.images);
    let reading = arguments.reading.get();
    let supports = supports_in(&arguments.recordings, &reading, arguments.recording.setup(), &images)?;
    let folder = StudyFolder::new(&arguments.output, &supports.viewers)?;
    let mut engine = arguments.runtime.engine()?;
    let mut every = EveryViewer::new(&supports, &folder.profiles);
    let findings = block_on(engine.study(
        &arguments.model.choice(),
        supports,
        [&images, &arguments.targets.beside(&images)],
        batch::progress_on(every.bar.clone()),
        |index, made| every.take(index, made),
    ))?;
    folder.write(&findings)?;
    let outcome = every.finish(reading.skips_missing);
    say!(
        "\n{}\nThe report is {}",
        findings.headlines().join("\n"),
        arguments.output.join("report.html").display()
    );
    outcome
}
