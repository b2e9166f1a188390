use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use gazeprint::engine::Likelihood;
use gazeprint::native::{Folder, place, read_recordings};
use gazeprint_core::Scanpath;
use gazeprint_train::evaluation::PerFixation;
use pollster::block_on;
use serde_json::json;

use crate::batch;
use crate::messages::{say, tell_setup, warn};
use crate::models::{ModelFlag, read_profile};
use crate::output::{markdown, print};
use crate::reading::ReadingFlags;
use crate::recording::RecordingFlags;
use crate::runtime::Runtime;
use crate::targets::TargetFolder;

#[derive(clap::Args)]
pub struct Arguments {
    /// Real scanpaths: a file or a folder of them. All are scored, whatever their `subject`
    fixations: PathBuf,
    /// The folder of the pictures that the scanpaths name
    #[arg(long, value_name = "DIR")]
    images: PathBuf,
    #[command(flatten)]
    targets: TargetFolder,
    /// A profile from `calibrate` [default: the average viewer]
    #[arg(long, value_name = "PROFILE")]
    viewer: Option<PathBuf>,
    #[command(flatten)]
    recording: RecordingFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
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
    let scanpaths = read_recordings(&arguments.fixations, &reading, |study| place(study, &reading, &images))?;
    let profile = arguments.viewer.as_deref().map(read_profile).transpose()?;
    let progress =
        batch::progress("Scoring", HashSet::<_>::from_iter(scanpaths.iter().map(Scanpath::stimulus)).len());
    let scored = block_on(arguments.runtime.engine()?.likelihood(
        &arguments.model.choice(),
        profile.as_ref(),
        scanpaths,
        arguments.recording.setup(),
        [&images, &arguments.targets.beside(&images)],
        progress,
    ));
    let Likelihood { viewer: own, average, setup, warnings } =
        scored.with_context(|| arguments.fixations.display().to_string())?;
    if !setup.is_empty() {
        say!("The recording's set-up:");
        tell_setup(&setup);
    }
    warnings.into_iter().for_each(warn);

    if arguments.json {
        let report = json!({
            "fixations": own.fixations,
            "bits": { "location": own.per_fixation()[0], "duration": own.per_fixation()[1], "stop": own.per_fixation()[2] },
            "total": own.per_fixation()[3],
            "average_viewer": PerFixation::from(average),
            "gain": own.gain_over(average),
        });
        return print(&format!("{report:#}\n"));
    }
    let row = |label: &str, bits: [f64; 4]| {
        [label.to_owned()].into_iter().chain(bits.map(|bits| format!("{bits:.3}"))).collect()
    };
    let mut rows = vec![row("Average viewer", average.per_fixation())];
    if profile.is_some() {
        rows.push(row("Profile", own.per_fixation()));
        rows.push(row(
            "Gain",
            std::array::from_fn(|part| own.per_fixation()[part] - average.per_fixation()[part]),
        ));
    }
    let table = markdown(&["Bits per fixation", "Location", "Duration", "Stop", "Total"], rows);
    print(&format!("{table}\n{} fixations\n", own.fixations))
}
