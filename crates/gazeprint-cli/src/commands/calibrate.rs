use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gazeprint::engine::{Calibrated, Engine, Reading, Support, Supports};
use gazeprint::native::{Folder, Native, open_study, read_profile, support_in};
use gazeprint_core::gaze::Quality;
use gazeprint_core::{Problem, Report, Setup};
use pollster::block_on;

use crate::batch;
use crate::messages::{say, tell_setup, warn};
use crate::models::ModelFlag;
use crate::output::{Format, Output, is_same_viewer};
use crate::reading::ReadingFlags;
use crate::recording::RecordingFlags;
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
    recording: RecordingFlags,
    /// The gaze comes from a webcam of this quality: `good`, `typical` or `poor`, for errors of
    /// about 4, 8 or 15% of the screen's diagonal [default: as the file or its samples show]
    #[arg(long, value_name = "QUALITY")]
    webcam: Option<Quality>,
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
    let Arguments { fixations, subject, output, .. } = arguments;
    let images = Folder::new(&arguments.images);
    let setup = Setup { webcam: arguments.webcam, ..arguments.recording.setup() };
    if let Some(folder) = output.as_ref().filter(|_| arguments.all) {
        return calibrate_all(arguments, setup, &images, folder);
    }
    let output = Output::new(output.as_deref(), &[Format::Json])?;
    let support = support_in(fixations, subject.as_deref(), &arguments.reading.get(), setup, &images)?;
    output.check_for_profile(&support.subject, support.scanpaths.iter())?;
    let mut engine = arguments.runtime.engine()?;
    let made = calibrate(arguments, &mut engine, support, &images, &output, &mut |warning| warn(warning));
    made.with_context(|| fixations.display().to_string())?.profile.report.iter().for_each(tell);
    Ok(())
}

fn calibrate_all(arguments: &Arguments, setup: Setup, images: &Folder, folder: &Path) -> Result<()> {
    let fixations = &arguments.fixations;
    let reading = Reading { skips_missing: true, ..arguments.reading.get() };
    let Supports { mut viewers, missing, warnings } = if read_profile(fixations)?.is_some() {
        Supports {
            viewers: vec![support_in(fixations, None, &reading, setup, images)?],
            ..Supports::default()
        }
    } else {
        let study = open_study(fixations, &reading)?;
        ensure!(!study.is_empty(), "{}: there are no scanpaths in it", fixations.display());
        block_on(Supports::of(study, &reading, setup, images))
            .with_context(|| fixations.display().to_string())?
    };
    // Viewers share their pictures and their set-up, and so most warnings.
    let mut told = HashSet::new();
    let mut warn_once = |warning: Problem| {
        if told.insert(warning.cause.clone()) {
            warn(warning);
        }
    };
    missing.iter().cloned().chain(warnings).for_each(&mut warn_once);
    let mut missing = Vec::from_iter(missing.into_iter().map(|problem| problem.cause));

    let mut taken = HashSet::new();
    let outputs =
        viewers.iter().map(|support| output_in(folder, support, &mut taken)).collect::<Result<Vec<_>>>()?;
    let mut engine = arguments.runtime.engine()?;
    if let Some(first) = viewers.first() {
        let pipeline = block_on(engine.pipeline_for(&arguments.model.choice(), first))?;
        let progress = batch::progress("Averaging the study", viewers.len());
        block_on(pipeline.share_study(&mut viewers, images, progress))?;
    }
    batch::each("Calibrating", "viewers", viewers.into_iter().zip(&outputs), |(support, output)| {
        let label = format!("viewer {}", support.subject);
        let made =
            calibrate(arguments, &mut engine, support, images, output, &mut warn_once).context(label)?;
        made.profile.report.iter().for_each(|report| say!("  {}", report.verdict()));
        missing.extend(made.unreadable.into_iter().map(|problem| problem.cause));
        Ok(())
    })??;
    match missing.first().filter(|_| !arguments.reading.get().skips_missing) {
        Some(first) => bail!(
            "{} pictures were left out, and every profile is made without them. The first: {first}",
            HashSet::<_>::from_iter(&missing).len()
        ),
        None => Ok(()),
    }
}

fn calibrate(
    arguments: &Arguments,
    engine: &mut Engine<Native>,
    support: Support,
    images: &Folder,
    output: &Output,
    warn: &mut dyn FnMut(Problem),
) -> Result<Calibrated> {
    let pipeline = block_on(engine.pipeline_for(&arguments.model.choice(), &support))?;
    // The model's files are inputs too.
    output.check_for_profile(&support.subject, support.scanpaths.iter())?;
    let progress = batch::progress("Calibrating", support.scanpaths.len());
    let made = block_on(pipeline.calibrate(support, [images, &arguments.targets.beside(images)], progress))?;
    made.warnings.iter().cloned().for_each(warn);
    output.write_profile(&made)?;
    let profile = &made.profile;
    say!(
        "Calibrated viewer {} on {} scanpaths with {}",
        profile.subject,
        profile.support.len(),
        profile.model.name
    );
    tell_setup(&profile.setup_summary());
    Ok(made)
}

/// A name that is safe on every file system, is no other viewer's, and is not `taken` in any letter case.
fn output_in(folder: &Path, support: &Support, taken: &mut HashSet<String>) -> Result<Output> {
    let safe = |mark: char| if mark.is_alphanumeric() || mark == '-' { mark } else { '_' };
    let stem = String::from_iter(support.subject.to_string().chars().take(60).map(safe));
    let stem = if stem.is_empty() { "_".into() } else { stem };
    let mut name = format!("{stem}.json");
    for copy in 2.. {
        let old = read_profile(&folder.join(&name))?;
        let is_free = old.is_none_or(|old| is_same_viewer(&old, &support.subject, support.scanpaths.iter()));
        if is_free && taken.insert(name.to_lowercase()) {
            break;
        }
        name = format!("{stem}_{copy}.json");
    }
    let output = Output::new(Some(&folder.join(name)), &[Format::Json])?;
    output.check_for_profile(&support.subject, support.scanpaths.iter()).map(|_| output)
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
