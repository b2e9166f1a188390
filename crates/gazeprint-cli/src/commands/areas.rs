use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use gazeprint::engine::{Comparison, Page, Population, Wanted};
use gazeprint::native::{Format, Output, check_all, read_picture, read_profiles};
use gazeprint_core::{AreaResult, Setup, Viewing, text, write_areas_json};
use gazeprint_import::{AreaFile, MAX_AREA_BYTES};
use pollster::block_on;

use crate::messages::warn;
use crate::models::ModelFlag;
use crate::pictures::ViewportFlag;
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
    /// Also predict a population: `prior` for new viewers who differ as people do, or a folder of a study's profiles
    #[arg(long, value_name = "prior|DIR")]
    population: Option<PathBuf>,
    /// How long the picture is shown, up to 60 [default: the profile's, else 3]
    #[arg(long, value_name = "S", value_parser = Setup::parse_seconds)]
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
    /// Write the share who have seen each area by each quarter of a second
    #[arg(long, value_name = "FILE.csv")]
    over_time: Option<PathBuf>,
    /// Write how each later picture differs from the first, for the areas of one name
    #[arg(long, value_name = "FILE.csv")]
    differences: Option<PathBuf>,
    /// Write a report with the areas drawn on the pictures
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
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
    let folder = arguments.population.clone().filter(|path| !path.as_os_str().eq_ignore_ascii_case("prior"));
    let members = read_profiles(folder.as_slice())?;
    let population = arguments.population.as_ref().map(|_| Population::or_prior(&members));
    let wanted = Wanted { profiles: &profiles, population, seconds, seed };
    let target = arguments.target.get()?;
    seconds.map_or_else(Viewing::default, Viewing::lasting).check_predictable().context("--seconds")?;
    let areas = gazeprint_files::read(&arguments.areas, MAX_AREA_BYTES)?;
    let areas = AreaFile::parse(&text(&areas), &pictures::with_neighbours(&images)).with_context(in_file)?;
    let formats: &[_] = if arguments.json { &[Format::Json] } else { &[Format::Csv, Format::Json] };
    let output = Output::new(arguments.output.as_deref(), formats)?;
    let over_time = Output::optional(&arguments.over_time, &[Format::Csv])?;
    let differences = Output::optional(&arguments.differences, &[Format::Csv])?;
    let report = Output::optional(&arguments.report, &[Format::Html])?;
    ensure!(differences.is_none() || images.len() > 1, "--differences needs two pictures or more");
    let outputs = [&over_time, &differences, &report].into_iter().flatten().chain([&output]);
    check_all(outputs.clone())?;

    let pipeline = arguments.model.load(&arguments.runtime, wanted, &target)?;
    let model = &*pipeline.model;
    let audiences = wanted.with_average(model)?;
    let target = block_on(pipeline.target(&target))?;
    // The model's files are inputs too.
    check_all(outputs)?;
    if seconds.is_some_and(|seconds| seconds != Viewing::default().seconds) && !model.config().has_history() {
        warn(format!("{} does not read --seconds", model.config().name));
    }
    let mut comparison =
        Comparison::new(&audiences, seed, arguments.target.target.clone().or(arguments.target.file_name()));
    let outcome = batch::each_picture(images.iter().zip(pictures::names(&images)), |(image, name)| {
        let areas = areas.on(&image.to_string_lossy()).with_context(in_file)?;
        let screenfuls = pipeline.encoder.encode_page(image, arguments.page.viewport)?;
        pictures::note_screenfuls(&name, &screenfuls);
        let picture = report.as_ref().map(|_| read_picture(image)).transpose()?;
        block_on(comparison.add(&name, &Page::new(model, &screenfuls, &target)?, &areas, picture.as_ref()))
    })?;

    let results = &comparison.results;
    match output.format {
        Format::Json => output.write_bytes(write_areas_json(results)?.as_bytes())?,
        _ => output.write(&|output| AreaResult::table(results).write_csv(output))?,
    }
    if let Some(file) = over_time {
        file.write(&|output| AreaResult::table_over_time(results).write_csv(output))?;
    }
    if let Some(file) = report {
        file.write_bytes(comparison.report(&model.config().name).as_bytes())?;
    }
    if let Some(file) = differences {
        let is_paired = !AreaResult::changes(results).is_empty();
        ensure!(
            is_paired,
            "--differences: no area of {} has a namesake on a later picture",
            results[0].image
        );
        file.write(&|output| AreaResult::table_of_changes(results).write_csv(output))?;
    }
    outcome
}
