use std::path::PathBuf;

use anyhow::{Context, Result};
use gazeprint::engine::Page;
use gazeprint_core::{AreaResult, Viewing, text, write_areas_csv, write_areas_json};
use gazeprint_import::{AreaFile, MAX_AREA_BYTES};
use pollster::block_on;

use crate::messages::warn;
use crate::models::{ModelFlag, Predicted, read_profiles};
use crate::output::{Format, Output};
use crate::pictures::ViewportFlag;
use crate::recording::seconds;
use crate::runtime::Runtime;
use crate::targets::TargetFlags;
use crate::{batch, pictures};

#[derive(clap::Args)]
pub struct Arguments {
    /// Pictures, or folders of them
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// A table or a JSON list of rectangles: name, x, y, width, height and, if they differ between pictures, image
    #[arg(long, value_name = "FILE")]
    areas: PathBuf,
    /// A profile from `calibrate`, or a folder of them; repeat it for several viewers. The average viewer is always included
    #[arg(long, value_name = "PROFILE")]
    viewer: Vec<PathBuf>,
    /// How long the picture is shown, up to 60 [default: the profile's, else 3]
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<f64>,
    #[command(flatten)]
    page: ViewportFlag,
    #[command(flatten)]
    target: TargetFlags,
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Write JSON instead of CSV
    #[arg(long)]
    json: bool,
    /// Where to write the table, as .csv or .json [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    runtime: Runtime,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { seconds, seed, .. } = *arguments;
    let in_file = || arguments.areas.display().to_string();
    let images = pictures::files(&arguments.images)?;
    let profiles = read_profiles(&arguments.viewer)?;
    let target = arguments.target.get()?;
    seconds.map_or_else(Viewing::default, Viewing::lasting).check_predictable().context("--seconds")?;
    let areas = gazeprint_files::read(&arguments.areas, MAX_AREA_BYTES)?;
    let areas = AreaFile::parse(&text(&areas), &pictures::with_neighbours(&images)).with_context(in_file)?;
    let formats: &[_] = if arguments.json { &[Format::Json] } else { &[Format::Csv, Format::Json] };
    let output = Output::new(arguments.output.as_deref(), formats)?;
    output.check()?;

    let (pipeline, mut viewers) =
        arguments.model.load(&mut arguments.runtime.engine()?, profiles, &target)?;
    let model = &*pipeline.model;
    let target = block_on(pipeline.target(&target))?;
    // The model's files are inputs too.
    output.check()?;
    viewers.push(Predicted::average(model, &viewers));
    if seconds.is_some_and(|seconds| seconds != Viewing::default().seconds) && !model.config().has_history() {
        warn(format!("{} does not read --seconds", model.config().name));
    }
    let mut results = Vec::new();
    let outcome = batch::each(
        "Predicting",
        "pictures",
        images.iter().zip(pictures::names(&images)),
        |(image, name)| {
            let areas = areas.on(&image.to_string_lossy()).with_context(in_file)?;
            let picture = pipeline.encoder.encode_page(image, arguments.page.viewport)?;
            pictures::note_screenfuls(&name, &picture);
            let page = Page::new(model, &picture, &target)?;
            for Predicted { subject, viewer, seconds: own } in &viewers {
                let seconds = seconds.unwrap_or(*own);
                let attention = block_on(page.areas(viewer, &areas, seconds, seed)).context(name.clone())?;
                results.extend(areas.iter().zip(attention).map(|(area, attention)| AreaResult {
                    image: name.clone(),
                    area: area.clone(),
                    subject: subject.clone(),
                    seconds,
                    attention,
                }));
            }
            Ok(())
        },
    )?;
    let table =
        if output.format == Format::Json { write_areas_json(&results) } else { write_areas_csv(&results) };
    output.write_bytes(table?.as_bytes()).and(outcome)
}
