use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use gazeprint_core::Recording;
use gazeprint_files::progress_bar;
use gazeprint_model::{Bits, ScanpathChecks, Scene};
use gazeprint_train::evaluation::PerFixation;
use gazeprint_train::picture_path;
use pollster::block_on;
use serde_json::json;

use crate::models::{ModelChoice, read_profile};
use crate::output::{emit, markdown};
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
    model: ModelChoice,
    #[command(flatten)]
    runtime: Runtime,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { fixations, images, runtime, .. } = arguments;
    let in_file = || fixations.display().to_string();
    let reading = arguments.reading.get();
    let mut scanpaths = reading.scanpaths(fixations, |study| {
        arguments.recording.warn_of_starting_fixations(&study);
        reading.place(study, images)
    })?;
    arguments.recording.over(Recording::default()).apply(&mut scanpaths);
    ensure!(!scanpaths.is_empty(), "{}: no scanpath has more than its starting fixation", in_file());
    let mut stimuli: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for path in &scanpaths {
        stimuli
            .entry((picture_path(images, &path.name).with_context(in_file)?, path.stimulus()))
            .or_default()
            .push(path);
    }
    let profile = arguments.viewer.as_deref().map(read_profile).transpose()?;

    let device = runtime.device()?;
    let (model, _) = arguments.model.load(profile.as_ref().map(|profile| &profile.model), &device)?;
    let viewers = [&model.viewer(profile.as_ref())?, &model.average_viewer()];
    let mut encoder = runtime.encoder(&model, &device)?;
    let (mut checks, mut totals, mut learnt_from) = (ScanpathChecks::default(), [Bits::default(); 2], 0);
    for ((picture, _), mut paths) in progress_bar("Scoring", stimuli.len()).wrap_iter(stimuli.into_iter()) {
        let (features, hash) = encoder.encode(&picture)?;
        let target = encoder
            .target_of(&model.config().tasks, paths[0], &arguments.targets.beside(images))
            .with_context(in_file)?;
        paths.retain(|path| checks.add(path, features.picture));
        let scene = Scene::new(&model, &features, &target).with_context(in_file)?;
        for (total, bits) in totals.iter_mut().zip(block_on(scene.likelihoods(&viewers, &paths))?) {
            *total = bits.into_iter().chain([*total]).sum();
        }
        let support = profile
            .iter()
            .flat_map(|profile| &profile.support)
            .filter(|support| support.picture_sha256 == hash);
        learnt_from += support
            .filter(|support| paths.iter().any(|path| path.fixations == support.scanpath.fixations))
            .count();
    }
    let mut warnings = checks.finish(model.config().reads_time()).with_context(in_file)?;
    if learnt_from > 0 {
        warnings
            .push(format!("the profile was made from {learnt_from} of these scanpaths, which flatters it"));
    }
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));

    let [own, average] = totals;
    if arguments.json {
        let report = json!({
            "fixations": own.fixations,
            "bits": { "location": own.per_fixation()[0], "duration": own.per_fixation()[1], "stop": own.per_fixation()[2] },
            "total": own.per_fixation()[3],
            "average_viewer": PerFixation::from(average),
            "gain": own.gain_over(average),
        });
        return emit(None, &format!("{report:#}\n"));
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
    emit(None, &format!("{table}\n{} fixations\n", own.fixations))
}
