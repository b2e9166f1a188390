use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::RangedU64ValueParser;
use gazeprint_core::draw::Layer;
use gazeprint_core::{Heatmap, Picture, Scanpath, Size, Viewing, stream_scanpaths};
use gazeprint_files::write_atomically;
use gazeprint_model::{AVERAGE_VIEWER, Decode, Features, Scene, random_for};
use gazeprint_train::read_picture_file;
use pollster::block_on;

use crate::batch;
use crate::models::{ModelChoice, profile_files};
use crate::output::{check_outputs, stream, warn_of_a_long_page};
use crate::plot::{PlotFormat, plot_files};
use crate::recording::seconds;
use crate::runtime::Runtime;
use crate::targets::TargetFlags;

/// For each viewer. The map then barely depends on the seed.
const HEATMAP_DRAWS: usize = 1024;

#[derive(clap::Args)]
pub struct Arguments {
    /// JPEG, PNG or WebP pictures, or folders of them
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// A profile from `calibrate`, or a folder of them; repeat it for several viewers [default: the average viewer]
    #[arg(long, value_name = "PROFILE")]
    viewer: Vec<PathBuf>,
    /// `typical` is the most representative of many draws; `sample` draws from the model as it is;
    /// `paper` copies the paper's released sampler
    #[arg(long, default_value = "typical")]
    decode: Decode,
    /// How long the picture is shown, up to 60 [default: 3]
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<f64>,
    /// Where the eye is when the picture appears, in pixels [default: the centre]
    #[arg(long, value_name = "X,Y", value_parser = pair)]
    start: Option<[f64; 2]>,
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
    #[arg(long, value_name = "FILE")]
    heatmap: Option<PathBuf>,
    /// The seconds after the picture appears that the heatmap covers, such as 0,1 [default: all]
    #[arg(long, value_name = "FROM,TO", value_parser = window, requires = "heatmap")]
    window: Option<Range<f64>>,
    /// Draw where SE-Net's task attends, in search, into a .png or .svg
    #[arg(long, value_name = "FILE")]
    attention: Option<PathBuf>,
    /// Where to write the scanpaths [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    model: ModelChoice,
    #[command(flatten)]
    runtime: Runtime,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { target, output, runtime, .. } = arguments;
    let images = &batch::pictures(&arguments.images)?;
    let profile_files = &profile_files(&arguments.viewer)?;
    let Arguments { decode, samples, seed, seconds, start, .. } = *arguments;
    let viewing = Viewing { start, ..seconds.map_or_else(Viewing::default, Viewing::lasting) };
    viewing.check_predictable().context("--seconds")?;
    let window = arguments.window.clone().unwrap_or(0.0..viewing.seconds);
    ensure!(
        window.start < viewing.seconds,
        "--window begins after the viewing time of {} seconds; raise --seconds",
        viewing.seconds
    );
    let [plots, heatmaps, task_maps] = [&arguments.plot, &arguments.heatmap, &arguments.attention]
        .map(|file| file.as_deref().map_or(Ok(Vec::new()), |file| plot_files(file, images)));
    let (plots, heatmaps, task_maps) = (plots?, heatmaps?, task_maps?);
    let outputs: Vec<_> =
        plots.iter().chain(&heatmaps).chain(&task_maps).map(|(file, _)| file).chain(output).collect();
    ensure!(
        HashSet::<&PathBuf>::from_iter(outputs.clone()).len() == outputs.len(),
        "--plot, --heatmap, --attention and -o must not name the same file"
    );
    check_outputs(outputs, images.iter().chain(profile_files).chain(&target.target_image))?;

    let device = runtime.device()?;
    let (model, mut viewers) =
        arguments.model.load_with_viewers(profile_files, target.usual_model(), &device)?;
    if viewing != Viewing::default() && !model.config().has_history() {
        eprintln!("warning: {} reads neither --seconds nor --start", model.config().name);
    }
    if viewers.is_empty() {
        viewers.push((AVERAGE_VIEWER.into(), model.average_viewer()));
    }

    let mut encoder = runtime.encoder(&model, &device)?;
    let sought = target.get(&model, &mut encoder)?;
    let target_name =
        target.target_image.as_ref().and_then(|file| Some(file.file_name()?.to_string_lossy().into_owned()));
    let mut all = Vec::new();
    let predict_on = |(index, encoded): (usize, Result<(Features, String)>)| {
        let (image, (features, hash)) = (&images[index], encoded?);
        let name = image.file_name().unwrap_or_default().to_string_lossy();
        warn_of_a_long_page(&name, features.picture);
        if let Some([x, y]) = start {
            let is_on_it = (0.0..=features.picture.width.into()).contains(&x)
                && (0.0..=features.picture.height.into()).contains(&y);
            ensure!(is_on_it, "--start lies off {name}, which is {}", features.picture);
        }
        let scene = Scene::new(&model, &features, &sought)?;
        // The random numbers are the picture's own, so its prediction does not depend on what else
        // is asked for, and viewers' scanpaths differ only as the viewers do.
        let predict = |viewer, decode, count| {
            block_on(scene.predict(viewer, viewing, decode, count, &mut random_for(seed, &hash, 0)))
        };
        let (mut scanpaths, mut attention) = (Vec::new(), Vec::new());
        for (subject, viewer) in &viewers {
            scanpaths.extend(predict(viewer, decode, samples)?.into_iter().map(|fixations| {
                let mut scanpath = Scanpath::new(name.clone(), subject.clone(), fixations);
                (scanpath.task, scanpath.seconds, scanpath.start) = (target.target.clone(), seconds, start);
                scanpath.search.target_image.clone_from(&target_name);
                scanpath
            }));
            if !heatmaps.is_empty() {
                attention.extend(predict(viewer, Decode::Sample, HEATMAP_DRAWS)?);
            }
        }
        let picture = || Picture::decode(&read_picture_file(image)?);
        if let Some((file, format)) = heatmaps.get(index) {
            let heatmap = Heatmap::new(features.picture.into(), &attention, window.clone())?;
            write_atomically(file, &format.heatmap(&picture()?, &heatmap)?)?;
        }
        if let Some((file, format)) = task_maps.get(index) {
            let (grid, weights) = block_on(scene.task_attention())?
                .context("--attention needs a model of search with a visual-task encoder")?;
            let map = Heatmap::of_weights(Size::new(grid.columns as u32, grid.rows as u32), weights);
            write_atomically(file, &format.heatmap(&picture()?, &map)?)?;
        }
        if let Some((file, format)) = plots.get(index) {
            write_atomically(file, &draw(*format, &picture()?, scanpaths.chunks(samples).collect())?)?;
        }
        all.extend(scanpaths);
        Ok(())
    };
    let outcome = encoder.encode_all(images, |encoded| {
        batch::each("Predicting", "pictures", encoded.enumerate(), predict_on)
    })?;
    stream(output.as_deref(), &|output| stream_scanpaths(&all, output)).and(outcome)
}

fn pair(text: &str) -> Result<[f64; 2]> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let pair =
        text.split_once([',', '-', ':']).and_then(|(first, second)| Some([number(first)?, number(second)?]));
    pair.context("expected two numbers with a comma between them")
}

fn window(text: &str) -> Result<Range<f64>> {
    let [from, to] = pair(text)?;
    ensure!(0.0 <= from && from < to, "the window must end after it begins");
    Ok(from..to)
}

/// `viewers` holds each viewer's draws on `picture`.
fn draw(format: PlotFormat, picture: &Picture, viewers: Vec<&[Scanpath]>) -> Result<Vec<u8>> {
    let labels: Vec<_> = viewers.iter().map(|draws| format!("Viewer {}", draws[0].subject)).collect();
    let layers: Vec<_> = labels
        .iter()
        .zip(viewers)
        .map(|(label, draws)| Layer { label, draws: draws.iter().map(|draw| &draw.fixations[..]).collect() })
        .collect();
    format.plot(picture, &layers)
}
