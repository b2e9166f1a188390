use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::RangedU64ValueParser;
use gazeprint::engine::{Wanted, Watch};
use gazeprint::native::{Format, Output, check_all, read_picture, read_profiles};
use gazeprint_core::live::{Forecast, GazeSoFar};
use gazeprint_core::{Fixation, Setup, Viewing};
use gazeprint_model::Bits;
use gazeprint_model::live::Situation;
use gazeprint_report::Figure;
use pollster::block_on;
use serde_json::{Value, json};

use crate::messages::warn;
use crate::models::ModelFlag;
use crate::npy;
use crate::numbers::{numbers, pair};
use crate::pictures::{self, ViewportFlag};
use crate::plot::plot;
use crate::printing::{markdown, print};
use crate::runtime::Runtime;
use crate::targets::TargetFlags;

#[derive(clap::Args)]
pub struct Arguments {
    /// A picture
    image: PathBuf,
    /// A fixation so far, in pixels and milliseconds; repeat it for each, in order
    #[arg(long, value_name = "X,Y,MS", value_parser = fixation, allow_hyphen_values = true)]
    after: Vec<Fixation>,
    /// A profile from `calibrate` [default: the average viewer]
    #[arg(long, value_name = "PROFILE")]
    viewer: Option<PathBuf>,
    /// How long the picture is shown, up to 60 [default: the profile's, else 3]
    #[arg(long, value_name = "S", value_parser = Setup::parse_seconds)]
    seconds: Option<f64>,
    /// Where the eye was when the picture appeared, in pixels [default: the centre]
    #[arg(long, value_name = "X,Y", value_parser = pair)]
    start: Option<[f64; 2]>,
    #[command(flatten)]
    page: ViewportFlag,
    #[command(flatten)]
    target: TargetFlags,
    /// Also draw the rest of the scanpath, this many times
    #[arg(long, value_name = "N", requires = "json", value_parser = RangedU64ValueParser::<usize>::new().range(1..=10_000))]
    continuations: Option<usize>,
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Draw the forecast and the fixations so far into a .png or .svg
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Write each pixel's probability as a NumPy array
    #[arg(long, value_name = "FILE.npy")]
    density: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    runtime: Runtime,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { image, after, .. } = arguments;
    let picture = read_picture(image)?;
    let profiles = read_profiles(arguments.viewer.as_slice())?;
    ensure!(profiles.len() < 2, "--viewer takes one profile here, and that folder has {}", profiles.len());
    let wanted = Wanted { profiles: &profiles, seconds: arguments.seconds, ..Wanted::default() };
    let target = arguments.target.get()?;
    arguments
        .seconds
        .map_or_else(Viewing::default, Viewing::lasting)
        .check_predictable()
        .context("--seconds")?;
    let (gaze, warning) = GazeSoFar::on_picture(after, picture.size()).context("--after")?;
    warning.into_iter().for_each(warn);
    let figure = Output::optional(&arguments.plot, Format::PLOTS)?;
    let array = Output::optional(&arguments.density, &[Format::Npy])?;
    check_all(figure.iter().chain(&array))?;

    let pipeline = arguments.model.load(&arguments.runtime, wanted, &target)?;
    let model = &*pipeline.model;
    let target = block_on(pipeline.target(&target))?;
    // The model's files are inputs too.
    check_all(figure.iter().chain(&array))?;
    let audience = wanted.audiences(model)?.remove(0);
    let screenfuls = pipeline.encoder.encode_page(image, arguments.page.viewport)?;
    pictures::note_screenfuls(&image.to_string_lossy(), &screenfuls);
    let mut watch = Watch::new(model, &screenfuls, &target)?;
    let viewing = Viewing { start: arguments.start, ..Viewing::lasting(audience.seconds) };
    watch.check_start(viewing)?;
    let situation = Situation { tilt: &audience.viewers[0].tilt, viewing, gaze: &gaze, webcam: None };
    let forecast = watch.forecast(situation)?;
    let likelihood = watch.likelihood(situation, false)?;

    if let Some(array) = array {
        array.write(&|output| npy::write(picture.size(), forecast.density.pixels(picture.size()), output))?;
    }
    if let Some(output) = figure {
        plot(&output, &Figure::of_forecast(&picture, &forecast, after, &audience.label)?)?;
    }
    if !arguments.json {
        return print(&table(&forecast, likelihood));
    }
    let mut report = report(&forecast, likelihood);
    if let Some(count) = arguments.continuations {
        report["continuations"] = json!(watch.continuations(situation, count, arguments.seed)?);
    }
    print(&format!("{report:#}\n"))
}

fn report(Forecast { peaks, duration_ms, stop, .. }: &Forecast, [own, average]: [Bits; 2]) -> Value {
    let parts = |Bits { location, duration, stop, .. }| json!({"location": location, "duration": duration, "stop": stop});
    json!({
        "stop": stop,
        "duration_ms": duration_ms,
        "peaks": peaks,
        "so_far": {"fixations": own.fixations, "viewer": parts(own), "average_viewer": parts(average)},
    })
}

fn table(Forecast { peaks, duration_ms, stop, .. }: &Forecast, [own, average]: [Bits; 2]) -> String {
    let percent = |share: f64| format!("{:.1}%", 100.0 * share);
    let rows = peaks
        .iter()
        .map(|peak| vec![format!("{:.0}", peak.x), format!("{:.0}", peak.y), percent(peak.probability)]);
    let mut text = markdown(&["X", "Y", "Chance of landing near"], rows.collect());
    text += &format!("\nMedian duration     {duration_ms} ms\nChance of stopping  {}\n", percent(*stop));
    if own.fixations > 0 {
        let [own, average] = [own, average].map(|bits| bits.per_fixation()[3]);
        text += &format!("Bits per fixation   {own:.3} so far, and {average:.3} for the average viewer\n");
    }
    text
}

fn fixation(text: &str) -> Result<Fixation> {
    let [x, y, ms] =
        numbers(text, &[',', ';', ':']).context("expected X,Y,MS: three numbers with commas between them")?;
    Ok(Fixation { x, y, ms })
}
