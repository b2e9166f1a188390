use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use gazeprint::engine::{Likelihood, Pairing, Scoring};
use gazeprint::native::{Folder, Format, Output, check_all, place, read_profiles, read_recordings};
use gazeprint_core::{Bits, Scanpath};
use gazeprint_train::evaluation::PerFixation;
use pollster::block_on;
use serde_json::{Value, json};

use crate::batch;
use crate::messages::{say, tell_setup, warn};
use crate::models::ModelFlag;
use crate::printing::{markdown, print};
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
    /// A profile from `calibrate`, or a folder of them; repeat it for several. Several give a row for each viewer
    /// under each profile [default: the average viewer]
    #[arg(long, value_name = "PROFILE")]
    viewer: Vec<PathBuf>,
    #[command(flatten)]
    recording: RecordingFlags,
    /// Also write a row for each fixation under each profile
    #[arg(long, value_name = "FILE.csv")]
    each: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Write a row for each viewer under each profile, in place of printing
    #[arg(short, long, value_name = "FILE.csv", conflicts_with = "json")]
    output: Option<PathBuf>,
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
    let profiles = read_profiles(&arguments.viewer)?;
    let each = Output::optional(&arguments.each, &[Format::Csv])?;
    let output = Output::optional(&arguments.output, &[Format::Csv])?;
    check_all(each.iter().chain(&output))?;
    let progress =
        batch::progress("Scoring", HashSet::<_>::from_iter(scanpaths.iter().map(Scanpath::stimulus)).len());
    let scored = block_on(arguments.runtime.engine()?.likelihood(
        &arguments.model.choice(),
        Scoring { profiles: &profiles, setup: arguments.recording.setup(), keeps_fixations: each.is_some() },
        scanpaths,
        [&images, &arguments.targets.beside(&images)],
        progress,
    ));
    let scored = scored.with_context(|| arguments.fixations.display().to_string())?;
    if !scored.setup.is_empty() {
        say!("The recording's set-up:");
        tell_setup(&scored.setup);
    }
    scored.warnings.iter().cloned().for_each(warn);

    if let Some(each) = each {
        each.write(&|output| scored.of_fixations().write_csv(output))?;
    }
    // A script gets one shape of result from a folder, however many profiles are in it.
    let is_several = arguments.viewer.len() > 1 || arguments.viewer.iter().any(|path| path.is_dir());
    match (output, is_several, arguments.json) {
        (Some(output), ..) => output.write(&|output| scored.of_pairings().write_csv(output)),
        (None, true, true) => {
            print(&format!("{:#}\n", Value::from_iter(scored.pairings().iter().map(pairing))))
        }
        (None, true, false) => print(&scored.of_pairings().csv()?),
        (None, false, true) => print(&format!("{:#}\n", report(scored.totals()))),
        (None, false, false) => print(&table(&scored, !profiles.is_empty())),
    }
}

fn report([own, average]: [Bits; 2]) -> Value {
    let [location, duration, stop, total] = own.per_fixation();
    json!({
        "fixations": own.fixations,
        "bits": { "location": location, "duration": duration, "stop": stop },
        "total": total,
        "average_viewer": PerFixation::from(average),
        "gain": own.gain_over(average),
    })
}

fn pairing(&Pairing { subject, profile, own, average }: &Pairing) -> Value {
    let mut report = report([own, average]);
    (report["subject"], report["profile"]) = (subject.into(), profile.into());
    report
}

fn table(scored: &Likelihood, has_profile: bool) -> String {
    let totals = scored.totals();
    let [own, average] = totals.map(Bits::per_fixation);
    let row = |label: &str, bits: [f64; 4]| {
        [label.to_owned()].into_iter().chain(bits.map(|bits| format!("{bits:.3}"))).collect()
    };
    let mut rows = vec![row("Average viewer", average)];
    if has_profile {
        rows.extend([
            row("Profile", own),
            row("Gain", std::array::from_fn(|part| own[part] - average[part])),
        ]);
    }
    let table = markdown(&["Bits per fixation", "Location", "Duration", "Stop", "Total"], rows);
    format!("{table}\n{} fixations\n", totals[0].fixations)
}
