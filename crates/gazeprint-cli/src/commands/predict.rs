use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::RangedU64ValueParser;
use gazeprint_core::Scanpath;
use gazeprint_core::draw::Layer;
use gazeprint_files::{progress_bar, write_atomically};
use gazeprint_formats::{MAX_SCANPATH_BYTES, Picture, Profile, write_scanpaths};
use gazeprint_model::{AVERAGE_VIEWER, Decode, Sampler};
use gazeprint_train::read_picture_file;
use pollster::block_on;

use crate::models::ModelChoice;
use crate::output::{check_outputs, emit};
use crate::plot::PlotFormat;
use crate::runtime::Runtime;

#[derive(clap::Args)]
pub struct Arguments {
    /// JPEG, PNG or WebP pictures
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// A profile from `calibrate`; repeat it for several viewers [default: the average viewer]
    #[arg(long, value_name = "PROFILE")]
    viewer: Vec<PathBuf>,
    /// `sample` draws from the model as it is; `paper` copies the paper's released sampler
    #[arg(long, default_value = "sample")]
    decode: Decode,
    /// Scanpaths for each picture and viewer
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=10_000))]
    samples: usize,
    /// What the viewer searches for, with a model trained on search
    #[arg(long, value_name = "TEXT")]
    target: Option<String>,
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Draw the prediction into a .png or .svg. Several pictures give FILE-PICTURE.png each
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Where to write the scanpaths [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    model: ModelChoice,
    #[command(flatten)]
    runtime: Runtime,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { images, viewer: profile_files, target, output, runtime, .. } = arguments;
    let format = arguments.plot.as_deref().map(PlotFormat::of).transpose()?;
    let plots = arguments.plot.as_deref().map_or(Ok(Vec::new()), |plot| plot_files(plot, images))?;
    ensure!(
        !output.as_ref().is_some_and(|output| plots.contains(output)),
        "--plot and -o name the same file"
    );
    check_outputs(plots.iter().chain(output), images.iter().chain(profile_files))?;
    for image in images {
        ensure!(image.exists(), "there is no picture {}", image.display());
    }
    let profiles = profile_files.iter().map(|file| read_profile(file)).collect::<Result<Vec<_>>>()?;

    let device = runtime.device()?;
    let (model, _) = arguments.model.load(profiles.first().map(|profile| &profile.model), &device)?;
    model.config().tasks.vector(target.as_deref())?;
    let mut viewers = Vec::new();
    for (profile, file) in profiles.iter().zip(profile_files) {
        viewers.push((
            profile.subject.clone(),
            model.viewer(Some(profile)).with_context(|| file.display().to_string())?,
        ));
    }
    if viewers.is_empty() {
        viewers.push((AVERAGE_VIEWER.into(), model.viewer(None)?));
    }
    let (subjects, embeddings): (Vec<_>, Vec<_>) = viewers.into_iter().unzip();

    let mut encoder = runtime.encoder(&model, &device)?;
    let mut scanpaths = Vec::new();
    for image in progress_bar("Predicting", images.len()).wrap_iter(images.iter()) {
        let (features, hash) = encoder.encode(image)?;
        let name = image.file_name().unwrap_or_default().to_string_lossy();
        for (subject, forecast) in
            subjects.iter().zip(block_on(model.forecast(&features, target.as_deref(), &embeddings))?)
        {
            let mut sampler = Sampler::for_picture(arguments.decode, arguments.seed, &hash);
            scanpaths.extend((0..arguments.samples).map(|_| {
                let mut scanpath = Scanpath::new(name.clone(), subject.clone(), sampler.draw(&forecast));
                scanpath.task.clone_from(target);
                scanpath
            }));
        }
    }

    // Nothing is written until every picture has been read.
    if let Some(format) = format {
        for ((image, plot), scanpaths) in
            images.iter().zip(&plots).zip(scanpaths.chunks(subjects.len() * arguments.samples))
        {
            write_atomically(plot, &draw(format, image, scanpaths.chunks(arguments.samples).collect())?)?;
        }
    }
    emit(output.as_deref(), &write_scanpaths(&scanpaths)?)
}

fn read_profile(file: &Path) -> Result<Profile> {
    let bytes = gazeprint_files::read(file, MAX_SCANPATH_BYTES)?;
    Profile::read(&bytes)
        .with_context(|| format!("{} is no profile that `gazeprint calibrate` made", file.display()))
}

/// A plot's file for each picture.
fn plot_files(plot: &Path, images: &[PathBuf]) -> Result<Vec<PathBuf>> {
    if images.len() == 1 {
        return Ok(vec![plot.to_owned()]);
    }
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let extension = plot.extension().unwrap_or_default().to_string_lossy();
    let mut taken = HashSet::new();
    let file = |image: &PathBuf| {
        let file = plot.with_file_name(format!("{}-{}.{extension}", stem(plot), stem(image)));
        ensure!(
            taken.insert(file.clone()),
            "two pictures would both be plotted to {}; predict them apart",
            file.display()
        );
        Ok(file)
    };
    images.iter().map(file).collect()
}

/// `viewers` holds each viewer's draws on `image`.
fn draw(format: PlotFormat, image: &Path, viewers: Vec<&[Scanpath]>) -> Result<Vec<u8>> {
    let labels: Vec<_> = viewers.iter().map(|draws| format!("Viewer {}", draws[0].subject)).collect();
    let layers: Vec<_> = labels
        .iter()
        .zip(viewers)
        .map(|(label, draws)| Layer { label, draws: draws.iter().map(|draw| &draw.fixations[..]).collect() })
        .collect();
    format.plot(&Picture::decode(&read_picture_file(image)?)?, &layers)
}
