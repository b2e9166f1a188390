use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::gaze::Quality;
use gazeprint_core::{Profile, Recording, Report, Scanpath, Subject};
use gazeprint_files::progress_bar;
use gazeprint_import::Placed;
use gazeprint_model::{Calibration, Model, support_of};
use gazeprint_train::{Encoder, picture_path};
use pollster::block_on;

use crate::batch;
use crate::models::ModelChoice;
use crate::output::{check_outputs, emit};
use crate::reading::ReadingFlags;
use crate::recording::RecordingFlags;
use crate::runtime::Runtime;
use crate::targets::TargetFolder;

#[derive(clap::Args)]
pub struct Arguments {
    /// A tracker's export, a table, scanpaths as JSON, a folder of any of these, or a profile to rebuild for another model
    fixations: PathBuf,
    /// The folder of the pictures that the scanpaths name
    #[arg(long, value_name = "DIR")]
    images: PathBuf,
    #[command(flatten)]
    targets: TargetFolder,
    /// Whose scanpaths to use, when the file holds several viewers'. It names a viewer whom the file does not
    #[arg(long, value_name = "ID")]
    subject: Option<String>,
    /// Make every viewer's profile, in the folder -o. What is wrong with a picture or a viewer stops no other
    #[arg(long, conflicts_with = "subject", requires = "output")]
    all: bool,
    #[command(flatten)]
    recording: RecordingFlags,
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
    #[command(flatten)]
    reading: ReadingFlags,
}

/// Scanpaths, or a profile to rebuild, which also knows its source and its pictures' hashes by name.
#[derive(Default)]
struct Input {
    scanpaths: Vec<Scanpath>,
    subjects: Vec<Subject>,
    webcam: Option<Quality>,
    pointer: bool,
    known_hashes: Option<HashMap<String, String>>,
    /// Why each picture was left out.
    missing: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { fixations, images, output, runtime, .. } = arguments;
    let in_file = || fixations.display().to_string();
    let mut input = read(arguments)?;
    input.webcam = arguments.webcam.or(input.webcam);
    // A webcam records from the picture's appearance.
    let usual = Recording { seconds: None, starting_fixation: input.webcam.is_some() };
    arguments.recording.over(usual).apply(&mut input.scanpaths);
    let files = match output.as_ref().filter(|_| arguments.all) {
        Some(folder) => file_names(&input.subjects).map(|name| folder.join(name)).collect(),
        None => Vec::from_iter(output.clone()),
    };
    if let Some(file) =
        files.iter().find(|file| input.scanpaths.is_empty() && file.exists() && *file != fixations)
    {
        bail!(
            "{} has no scanpaths, and an empty profile would replace {}; choose another -o",
            in_file(),
            file.display()
        );
    }
    let pictures = input.scanpaths.iter().map(|path| picture_path(images, &path.name));
    let mut inputs = pictures.collect::<Result<Vec<_>>>().with_context(in_file)?;
    // A profile may be rebuilt in place, since the new one keeps its support.
    if input.known_hashes.is_none() {
        inputs.push(fixations.clone());
    }
    check_outputs(&files, inputs)?;

    let device = runtime.device()?;
    let (model, folder) = arguments.model.load(None, &device)?;
    let mut encoder = runtime.encoder(&model, &device)?;
    let mut make = |subject: &Subject, file: Option<&PathBuf>, input: &mut Input| {
        let mut profile = calibrate(subject, input, &model, &mut encoder, arguments)?;
        profile.model.folder = folder.clone();
        emit(file.map(PathBuf::as_path), &profile.write()?)?;
        eprintln!(
            "Calibrated viewer {subject} on {} scanpaths with {}",
            profile.support.len(),
            profile.model.name
        );
        anyhow::Ok(profile.report)
    };
    let subjects = input.subjects.clone();
    if !arguments.all {
        return make(&subjects[0], files.first(), &mut input)
            .with_context(in_file)
            .map(|report| report.iter().for_each(tell));
    }
    batch::each("Calibrating", "viewers", subjects.iter().zip(&files), |(subject, file)| {
        let report = make(subject, Some(file), &mut input).with_context(|| format!("viewer {subject}"))?;
        report.iter().for_each(|report| eprintln!("  {}", report.verdict()));
        Ok(())
    })??;
    match input.missing.first().filter(|_| !arguments.reading.get().skips_missing) {
        Some(first) => bail!(
            "{} pictures were left out, and every profile is made without them. The first: {first}",
            input.missing.len()
        ),
        None => Ok(()),
    }
}

fn calibrate(
    subject: &Subject,
    input: &mut Input,
    model: &Model,
    encoder: &mut Encoder,
    arguments: &Arguments,
) -> Result<Profile> {
    let scanpaths = Vec::from_iter(input.scanpaths.extract_if(.., |path| path.subject == *subject));
    let support = Placed { scanpaths, ..Placed::default() }.for_a_model()?;
    let (mut calibration, bar) =
        (Calibration::new(model, subject.clone(), input.webcam), progress_bar("Calibrating", support.len()));
    for scanpath in bar.wrap_iter(support.into_iter()) {
        let picture = picture_path(&arguments.images, &scanpath.name)?;
        let (features, hash) = match encoder.encode(&picture) {
            Err(error) if arguments.all || arguments.reading.get().skips_missing => {
                let cause = format!("{error:#}");
                if !input.missing.contains(&cause) {
                    bar.suspend(|| eprintln!("warning: {cause}"));
                    input.missing.push(cause);
                }
                continue;
            }
            result => result?,
        };
        let known = input.known_hashes.as_ref().and_then(|known| known.get(&scanpath.name));
        ensure!(
            known.is_none_or(|known| *known == hash),
            "{} is not the picture that the profile was recorded on; give the original",
            picture.display()
        );
        let target = encoder.target_of(
            &model.config().tasks,
            &scanpath,
            &arguments.targets.beside(&arguments.images),
        )?;
        block_on(calibration.add(scanpath, &features, &target, hash))?;
    }
    let (mut profile, warnings) = calibration.finish()?;
    ensure!(!arguments.all || !profile.support.is_empty(), "none of their scanpaths is of use");
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    profile.pointer = input.pointer;
    Ok(profile)
}

/// Safe on every file system, and distinct even where letter case is not.
fn file_names(subjects: &[Subject]) -> impl Iterator<Item = String> {
    let mut taken = HashSet::new();
    subjects.iter().map(move |subject| {
        let safe = |mark: char| if mark.is_alphanumeric() || mark == '-' { mark } else { '_' };
        let stem = String::from_iter(subject.to_string().chars().take(60).map(safe));
        let stem = if stem.is_empty() { "_".into() } else { stem };
        let mut names = std::iter::once(format!("{stem}.json"))
            .chain((2_u64..).map(|copy| format!("{stem}_{copy}.json")));
        names.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default()
    })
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

fn read(arguments: &Arguments) -> Result<Input> {
    let Arguments { fixations, all, .. } = arguments;
    let (chosen, in_file) = (arguments.subject.as_deref(), || fixations.display().to_string());
    if let Some(Profile { subject, webcam, pointer, support, .. }) =
        as_profile(fixations).with_context(in_file)?
    {
        let split = support.into_iter().map(|mut support| {
            support.scanpath.subject = subject.clone();
            let name = support.scanpath.name.clone();
            (support.scanpath, (name, support.picture_sha256))
        });
        let (scanpaths, hashes) = split.unzip();
        let scanpaths = support_of(scanpaths, chosen, "").with_context(in_file)?;
        return Ok(Input {
            scanpaths,
            subjects: vec![subject],
            webcam,
            pointer,
            known_hashes: Some(hashes),
            missing: Vec::new(),
        });
    }
    let mut reading = arguments.reading.get();
    reading.skips_missing |= all;
    let mut study = reading.open(fixations)?;
    let (everyone, was_empty) = (study.subjects(), study.is_empty());
    if let Some(id) = chosen {
        study.choose(&id.into());
        ensure!(
            was_empty || !study.is_empty(),
            "{}: it has no subject {id}; its subjects are {}",
            in_file(),
            Subject::list(&everyone)
        );
    }
    let mut subjects = study.subjects();
    ensure!(
        *all || subjects.len() <= 1,
        "{}: it holds {} viewers ({}); choose one with --subject, or give --all",
        in_file(),
        subjects.len(),
        Subject::list(&subjects)
    );
    subjects.extend(was_empty.then(|| chosen.unwrap_or("unnamed").into()));
    let webcam = study.is_from_webcam.then_some(Quality::Typical);
    match (arguments.webcam, webcam) {
        (None, Some(_)) => eprintln!(
            "warning: it is a webcam's gaze, and is taken as `typical`; give its quality with --webcam"
        ),
        (None, None) => arguments.recording.warn_of_starting_fixations(&study),
        _ => {}
    }
    let Placed { scanpaths, missing, .. } = reading.place(study, &arguments.images).with_context(in_file)?;
    Ok(Input { scanpaths, subjects, webcam, missing, ..Input::default() })
}

fn as_profile(file: &Path) -> Result<Option<Profile>> {
    if !file
        .metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.len() <= Profile::LARGEST_BYTES as u64)
    {
        return Ok(None);
    }
    let bytes = std::fs::read(file)?;
    Profile::is_profile(&bytes).then(|| Profile::read(&bytes)).transpose()
}
