use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::gaze::Quality;
use gazeprint_core::{Recording, Scanpath, Subject};
use gazeprint_files::progress_bar;
use gazeprint_formats::{MAX_SCANPATH_BYTES, Profile, Report};
use gazeprint_model::{Calibration, support_of};
use gazeprint_train::picture_path;
use pollster::block_on;

use crate::models::ModelChoice;
use crate::output::{check_outputs, emit};
use crate::recording::{DetectionFlags, RecordingFlags};
use crate::runtime::Runtime;

#[derive(clap::Args)]
pub struct Arguments {
    /// The viewer's scanpaths as JSON, a table of their fixations or gaze samples, or a profile to rebuild for another model
    fixations: PathBuf,
    /// The folder of the pictures that the scanpaths name
    #[arg(long, value_name = "DIR")]
    images: PathBuf,
    /// Whose scanpaths to use, when the file holds several viewers'
    #[arg(long, value_name = "ID")]
    subject: Option<String>,
    #[command(flatten)]
    recording: RecordingFlags,
    #[command(flatten)]
    detection: DetectionFlags,
    /// The gaze comes from a webcam of this quality: `good`, `typical` or `poor`, for errors of
    /// about 4, 8 or 15% of the screen's diagonal
    #[arg(long, value_name = "QUALITY")]
    webcam: Option<Quality>,
    /// Where to write the profile [default: standard output]
    #[arg(short, long, value_name = "PROFILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    model: ModelChoice,
    #[command(flatten)]
    runtime: Runtime,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { fixations, images, output, runtime, .. } = arguments;
    let in_file = || fixations.display().to_string();
    let Input { scanpaths, subject, webcam, pointer, known_hashes } =
        read(&gazeprint_files::read(fixations, MAX_SCANPATH_BYTES)?, &arguments.detection)
            .with_context(in_file)?;
    let mut support = support_of(scanpaths, arguments.subject.as_deref(), "choose one with --subject")
        .with_context(in_file)?;
    let subject = support
        .first()
        .map(|path| path.subject.clone())
        .or(arguments.subject.as_deref().map(Subject::from))
        .or(subject);
    let webcam = arguments.webcam.or(webcam);
    // A webcam records from the picture's appearance.
    arguments
        .recording
        .over(Recording { seconds: None, starting_fixation: webcam.is_some() })
        .apply(&mut support);
    let would_be_lost =
        output.as_ref().filter(|output| support.is_empty() && output.exists() && *output != fixations);
    if let Some(output) = would_be_lost {
        bail!(
            "{} has no scanpaths, and an empty profile would replace {}; choose another -o",
            in_file(),
            output.display()
        );
    }
    let pictures = support
        .iter()
        .map(|path| picture_path(images, &path.name))
        .collect::<Result<Vec<_>>>()
        .with_context(in_file)?;
    // A profile may be rebuilt in place, since the new one keeps its support.
    check_outputs(output, pictures.iter().chain(known_hashes.is_none().then_some(fixations)))?;

    let device = runtime.device()?;
    let (model, folder) = arguments.model.load(None, &device)?;
    let mut encoder = runtime.encoder(&model, &device)?;
    let mut calibration = Calibration::new(&model, subject.unwrap_or_else(|| "unnamed".into()), webcam);
    for (scanpath, picture) in
        progress_bar("Calibrating", support.len()).wrap_iter(support.into_iter().zip(&pictures))
    {
        let (features, hash) = encoder.encode(picture)?;
        let is_same = known_hashes
            .as_ref()
            .and_then(|known| known.get(&scanpath.name))
            .is_none_or(|known| *known == hash);
        ensure!(
            is_same,
            "{} is not the picture that the profile was recorded on; give the original",
            picture.display()
        );
        block_on(calibration.add(scanpath, &features, hash)).with_context(in_file)?;
    }
    let (mut profile, warnings) = block_on(calibration.finish()).with_context(in_file)?;
    (profile.model.folder, profile.pointer) = (folder, pointer);
    for warning in warnings {
        eprintln!("warning: {warning}");
    }
    emit(output.as_deref(), &profile.write()?)?;
    eprintln!(
        "Calibrated viewer {} on {} scanpaths with {}",
        profile.subject,
        profile.support.len(),
        profile.model.name
    );
    profile.report.iter().for_each(tell);
    Ok(())
}

fn tell(report: &Report) {
    eprintln!("\nAgainst the average viewer on the same pictures (95% intervals):");
    for (label, description) in report.describe_traits() {
        eprintln!("  {label:20}{description}");
    }
    eprintln!("\nThe fixations that SE-Net weighed most:");
    for fixation in &report.telling_fixations {
        eprintln!("  {fixation}");
    }
    eprintln!("\n{}", report.verdict());
}

/// Scanpaths, or a profile to rebuild, which also knows its subject, its source and its pictures' hashes by name.
struct Input {
    scanpaths: Vec<Scanpath>,
    subject: Option<Subject>,
    webcam: Option<Quality>,
    pointer: bool,
    known_hashes: Option<HashMap<String, String>>,
}

fn read(bytes: &[u8], detection: &DetectionFlags) -> Result<Input> {
    if !Profile::is_profile(bytes) {
        return Ok(Input {
            scanpaths: detection.read(bytes)?,
            subject: None,
            webcam: None,
            pointer: false,
            known_hashes: None,
        });
    }
    let Profile { subject, webcam, pointer, support, .. } = Profile::read(bytes)?;
    let split = support.into_iter().map(|mut support| {
        support.scanpath.subject = subject.clone();
        let name = support.scanpath.name.clone();
        (support.scanpath, (name, support.picture_sha256))
    });
    let (scanpaths, hashes) = split.unzip();
    Ok(Input { scanpaths, subject: Some(subject), webcam, pointer, known_hashes: Some(hashes) })
}
