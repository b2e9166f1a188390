use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::RangedU64ValueParser;
use gazeprint::engine::{Draws, Encoded, Page, Wanted};
use gazeprint::native::{Format, Output, check_all, encode_ahead, read_picture, read_profiles};
use gazeprint_core::draw::Layer;
use gazeprint_core::live::Density;
use gazeprint_core::{Setup, Viewing};
use gazeprint_model::Decode;
use gazeprint_report::Figure;
use pollster::block_on;

use crate::messages::warn;
use crate::models::ModelFlag;
use crate::numbers::pair;
use crate::pictures::ViewportFlag;
use crate::plot::plot;
use crate::runtime::Runtime;
use crate::targets::TargetFlags;
use crate::{batch, npy, pictures};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("map").multiple(true))]
pub struct Arguments {
    /// Pictures, or folders of them
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// A profile from `calibrate`, or a folder of them; repeat it for several viewers [default: the average viewer]
    #[arg(long, value_name = "PROFILE")]
    viewer: Vec<PathBuf>,
    /// `typical` is the most representative of many ordinary draws; `sample` draws from the model as it is;
    /// `paper` copies the paper's released sampler
    #[arg(long, default_value = "typical")]
    decode: Decode,
    /// How long the picture is shown, up to 60 [default: the profile's, else 3]
    #[arg(long, value_name = "S", value_parser = Setup::parse_seconds)]
    seconds: Option<f64>,
    /// Where the eye is when the picture appears, in pixels [default: the centre]
    #[arg(long, value_name = "X,Y", value_parser = pair)]
    start: Option<[f64; 2]>,
    #[command(flatten)]
    page: ViewportFlag,
    /// Scanpaths for each picture and viewer
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=10_000))]
    samples: usize,
    #[command(flatten)]
    target: TargetFlags,
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Draw the prediction into a .png or .svg. Several pictures give FILE-PICTURE.png each
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Draw where the viewers spend their time, all together, into a .png or .svg
    #[arg(long, value_name = "FILE", group = "map")]
    heatmap: Option<PathBuf>,
    /// Write each pixel's share of the viewers' fixations, all together, as a NumPy array
    #[arg(long, value_name = "FILE.npy", group = "map")]
    density: Option<PathBuf>,
    /// The seconds after the picture appears that the heatmap and the density cover, such as 0,1 [default: all]
    #[arg(long, value_name = "FROM,TO", value_parser = window, requires = "map")]
    window: Option<Range<f64>>,
    /// Draw where SE-Net's task attends, in search, into a .png or .svg
    #[arg(long, value_name = "FILE")]
    attention: Option<PathBuf>,
    /// Where to write the scanpaths, as .json or .csv [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    runtime: Runtime,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { decode, samples, seed, seconds, start, .. } = *arguments;
    let images = pictures::files(&arguments.images)?;
    let names = pictures::names(&images);
    let profiles = read_profiles(&arguments.viewer)?;
    let target = arguments.target.get()?;
    let viewing = Viewing { start, ..seconds.map_or_else(Viewing::default, Viewing::lasting) };
    viewing.check_predictable().context("--seconds")?;
    let own_seconds = profiles.iter().map(|profile| profile.seconds()).reduce(f64::max);
    let longest = seconds.or(own_seconds).unwrap_or(viewing.seconds);
    let window = arguments.window.clone().unwrap_or(Viewing::ALWAYS);
    ensure!(
        window.start < longest,
        "--window begins after the viewing time of {longest} seconds; raise --seconds"
    );
    let output = Output::new(arguments.output.as_deref(), Format::TABLES)?;
    let [plots, heatmaps, task_maps] = [&arguments.plot, &arguments.heatmap, &arguments.attention]
        .map(|file| Output::for_each(file, &names, Format::PLOTS));
    let [plots, heatmaps, task_maps] = [plots?, heatmaps?, task_maps?];
    let arrays = Output::for_each(&arguments.density, &names, &[Format::Npy])?;
    let outputs = plots.iter().chain(&heatmaps).chain(&task_maps).chain(&arrays).chain([&output]);
    check_all(outputs.clone())?;

    let wanted = Wanted { profiles: &profiles, seconds, ..Wanted::default() };
    let pipeline = arguments.model.load(&arguments.runtime, wanted, &target)?;
    let model = &*pipeline.model;
    let audiences = wanted.audiences(model)?;
    let target = block_on(pipeline.target(&target))?;
    // The model's files are inputs too.
    check_all(outputs)?;
    if viewing != Viewing::default() && !model.config().has_history() {
        warn(format!("{} reads neither --seconds nor --start", model.config().name));
    }

    let mut all = Vec::new();
    let predict_on = |(index, picture): (usize, Result<Vec<Encoded>>)| {
        let name = &names[index];
        let picture = picture?;
        pictures::note_screenfuls(name, &picture);
        let page = Page::new(model, &picture, &target)?;
        let mut scanpaths = Vec::new();
        for audience in &audiences {
            let draws = Draws { decode, count: samples, ..audience.draws(start, seed) };
            scanpaths.extend(block_on(page.scanpaths(name, audience, draws)).context(name.clone())?);
        }
        for scanpath in &mut scanpaths {
            scanpath.task.clone_from(&arguments.target.target);
            scanpath.search.target_image = arguments.target.file_name();
            scanpath.seconds.take_if(|whole| seconds.is_none() && *whole == Viewing::default().seconds);
        }
        if let Some(array) = arrays.get(index) {
            let densities =
                block_on(page.densities(&audiences, start, seed, &window)).context(name.clone())?;
            let size = page.viewport.size;
            array.write(&|output| npy::write(size, Density::mean_pixels(&densities, size), output))?;
        }
        if let Some(output) = heatmaps.get(index) {
            let (map, caption) =
                block_on(page.heatmap(&audiences, start, seed, &window)).context(name.clone())?;
            plot(output, &Figure::of_heatmap(&read_picture(&images[index])?, &map, caption)?)?;
        }
        if let Some(output) = task_maps.get(index) {
            let whole = page.whole().context("--attention is for one view; give --viewport whole")?;
            let map = block_on(whole.task_attention())?
                .context("--attention needs a model of search with a visual-task encoder")?;
            let caption = "Where the target draws SE-Net's attention".into();
            plot(output, &Figure::of_heatmap(&read_picture(&images[index])?, &map, caption)?)?;
        }
        if let Some(output) = plots.get(index) {
            let layers = audiences.iter().zip(scanpaths.chunks(samples)).map(|(audience, draws)| Layer {
                label: &audience.label,
                draws: draws.iter().map(|draw| &draw.fixations[..]).collect(),
            });
            plot(output, &Figure::of_scanpaths(&read_picture(&images[index])?, layers.collect()))?;
        }
        all.extend(scanpaths);
        Ok(())
    };
    let outcome = encode_ahead(&pipeline.encoder, &images, arguments.page.viewport, |encoded| {
        batch::each_picture(encoded.enumerate(), predict_on)
    })?;
    output.write_scanpaths(&all).and(outcome)
}

fn window(text: &str) -> Result<Range<f64>> {
    Viewing::window(pair(text)?)
}
