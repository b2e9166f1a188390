use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Area, AreaResult, Viewing, write_areas_csv, write_areas_json};
use gazeprint_import::{AreaFile, MAX_AREA_BYTES};
use gazeprint_model::{AVERAGE_VIEWER, Decode, Scene, random_for};
use pollster::block_on;

use crate::batch;
use crate::models::{ModelChoice, profile_files};
use crate::output::{check_outputs, emit, warn_of_a_long_page};
use crate::recording::seconds;
use crate::runtime::Runtime;
use crate::targets::TargetFlags;

#[derive(clap::Args)]
pub struct Arguments {
    /// JPEG, PNG or WebP pictures, or folders of them
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// A table or a JSON list of rectangles: name, x, y, width, height and, if they differ between pictures, image
    #[arg(long, value_name = "FILE")]
    areas: PathBuf,
    /// A profile from `calibrate`, or a folder of them; repeat it for several viewers. The average viewer is always included
    #[arg(long, value_name = "PROFILE")]
    viewer: Vec<PathBuf>,
    /// How long the picture is shown, up to 60
    #[arg(long, value_name = "S", value_parser = seconds, default_value_t = Viewing::default().seconds)]
    seconds: f64,
    #[command(flatten)]
    target: TargetFlags,
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Write JSON instead of CSV
    #[arg(long)]
    json: bool,
    /// Where to write the table [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    model: ModelChoice,
    #[command(flatten)]
    runtime: Runtime,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { areas: file, target, output, runtime, .. } = arguments;
    let images = &batch::pictures(&arguments.images)?;
    let profiles = &profile_files(&arguments.viewer)?;
    let (viewing, in_file) = (Viewing::lasting(arguments.seconds), || file.display().to_string());
    viewing.check_predictable().context("--seconds")?;
    check_outputs(output, images.iter().chain(profiles).chain([file]).chain(&target.target_image))?;
    let areas = AreaFile::read(&gazeprint_files::read(file, MAX_AREA_BYTES)?).with_context(in_file)?;

    let device = runtime.device()?;
    let (model, mut viewers) = arguments.model.load_with_viewers(profiles, target.usual_model(), &device)?;
    viewers.push((AVERAGE_VIEWER.into(), model.average_viewer()));
    if viewing != Viewing::default() && !model.config().has_history() {
        eprintln!("warning: {} does not read --seconds", model.config().name);
    }
    let (mut encoder, mut results) = (runtime.encoder(&model, &device)?, Vec::new());
    let target = target.get(&model, &mut encoder)?;
    let outcome = batch::each("Predicting", "pictures", images.iter(), |image| {
        let name = image.file_name().unwrap_or_default().to_string_lossy();
        let areas = areas.on(&name).with_context(in_file)?;
        let (features, hash) = encoder.encode(image)?;
        let size = features.picture;
        warn_of_a_long_page(&name, size);
        for area in &areas {
            ensure!(
                area.overlaps(size.into()),
                "{}: {} lies off {name}, which is {size}",
                in_file(),
                area.name
            );
        }
        let scene = Scene::new(&model, &features, &target)?;
        for (subject, viewer) in &viewers {
            let mut random = random_for(arguments.seed, &hash, 0);
            let draws = block_on(scene.predict(viewer, viewing, Decode::Sample, Area::DRAWS, &mut random))?;
            results.extend(areas.iter().map(|area| AreaResult {
                image: name.to_string(),
                area: area.clone(),
                subject: subject.clone(),
                seconds: viewing.seconds,
                attention: area.attention(&draws),
            }));
        }
        Ok(())
    })?;
    let is_json = arguments.json
        || output.as_ref().is_some_and(|file| file.extension().is_some_and(|end| end == "json"));
    emit(output.as_deref(), &if is_json { write_areas_json(&results) } else { write_areas_csv(&results) }?)
        .and(outcome)
}
