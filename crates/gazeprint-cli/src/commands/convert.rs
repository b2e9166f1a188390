use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gazeprint::native::{Folder, Format, Output, check_all, open_study, place, read_picture};
use gazeprint_core::draw::Layer;
use gazeprint_core::gaze::Quality;
use gazeprint_core::{Scanpath, Setup};
use gazeprint_import::Placed;
use gazeprint_report::Figure;
use pollster::block_on;

use crate::batch;
use crate::messages::{say, warn};
use crate::models::ModelFlag;
use crate::pictures;
use crate::plot::plot;
use crate::reading::ReadingFlags;
use crate::runtime::Runtime;

/// Enough to judge the alignment by.
const PLOTTED_PICTURES: usize = 12;
const PLOTTED_TRIALS: usize = 30;
const PLOTTED_FIXATIONS: usize = 40;

#[derive(clap::Args)]
pub struct Arguments {
    /// A tracker's export, a table of fixations or samples, scanpaths as JSON, or a folder of any of these
    file: PathBuf,
    /// The pictures, so that places end in their pixels [default: places stay in the screen's]
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
    /// Draw the gaze over the first pictures, to check the alignment. Several give FILE-PICTURE.png each
    #[arg(long, value_name = "FILE", requires = "images")]
    plot: Option<PathBuf>,
    /// Take out the tracker's errors, judging by where the model expects people to look. The result must not be used to test such expectations
    #[arg(long, requires = "images")]
    recalibrate: bool,
    /// The gaze comes from a webcam of this quality: `good`, `typical` or `poor` [default: as the file or its samples show]
    #[arg(long, value_name = "QUALITY", requires = "recalibrate")]
    webcam: Option<Quality>,
    /// Where to write the scanpaths, as .json or .csv [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    runtime: Runtime,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { file, images, plot, output, reading, recalibrate, .. } = arguments;
    ensure!(
        *recalibrate || arguments.model.choice().chosen.is_none(),
        "--model has no effect without --recalibrate"
    );
    let output = Output::new(output.as_deref(), Format::TABLES)?;
    gazeprint_files::note_input(file);
    output.check()?;
    let reading = reading.get();
    ensure!(images.is_some() || !reading.skips_missing, "--skip-missing has no effect without --images");
    let study = open_study(file, &reading)?;
    ensure!(!study.is_empty(), "{}: there are no scanpaths in it", file.display());
    let placed = match images {
        Some(folder) => place(study, &reading, &Folder::new(folder)),
        None => {
            study.place(reading.placement, None).inspect(|placed| placed.notes.iter().cloned().for_each(warn))
        }
    };
    let mut placed = placed.with_context(|| file.display().to_string())?;
    if let Some(folder) = images.as_ref().filter(|_| *recalibrate) {
        take_out_errors(arguments, &mut placed, &Folder::new(folder))
            .with_context(|| file.display().to_string())?;
        // The model's files are inputs too.
        output.check()?;
    }
    let Placed { scanpaths, off_picture, .. } = placed;
    if off_picture > 0 {
        let count: usize = scanpaths.iter().map(|path| path.fixations.len()).sum();
        warn(format!(
            "{off_picture} of {count} fixations lie off their pictures. They are kept, and no model reads them"
        ));
    }
    if let Some(folder) = images.as_ref().filter(|_| plot.is_some()) {
        draw(&scanpaths, folder, plot, &output)?;
    }
    output.write_scanpaths(&scanpaths)
}

fn take_out_errors(arguments: &Arguments, placed: &mut Placed, images: &Folder) -> Result<()> {
    let Placed { scanpaths, sizes, off_picture, .. } = placed;
    let pipeline = block_on(arguments.runtime.engine()?.pipeline(&arguments.model.choice(), None, false))?;
    let setup = Setup { webcam: arguments.webcam, ..Setup::default() };
    let progress = batch::progress("Recalibrating", scanpaths.len());
    for (subject, line) in block_on(pipeline.recalibrate(scanpaths, sizes, setup, images, progress))? {
        say!("Viewer {subject}: {line}");
    }
    say!(
        "Recalibrating draws gaze towards where the model expects it, so do not test saliency or scanpath models on the result."
    );
    let off = |path: &Scanpath| path.fixations.iter().filter(|at| !sizes[&path.name].contains(at)).count();
    *off_picture = scanpaths.iter().map(off).sum();
    Ok(())
}

fn draw(scanpaths: &[Scanpath], folder: &Path, file: &Option<PathBuf>, output: &Output) -> Result<()> {
    let mut names = Vec::new();
    for path in scanpaths {
        if names.len() < PLOTTED_PICTURES && !names.contains(&&path.name) {
            names.push(&path.name);
        }
    }
    let files = Vec::from_iter(names.iter().map(|name| folder.join(name)));
    let plots = Output::for_each(file, &pictures::names(&files), Format::PLOTS)?;
    // Those that this recording does not use are the study's too.
    Folder::new(folder).names().for_each(|name| gazeprint_files::note_input(&folder.join(name)));
    check_all(plots.iter().chain([output]))?;
    for ((name, file), output) in names.into_iter().zip(&files).zip(plots) {
        let trials = scanpaths.iter().filter(|path| path.name == *name).take(PLOTTED_TRIALS);
        let draws =
            trials.map(|path| &path.fixations[..path.fixations.len().min(PLOTTED_FIXATIONS)]).collect();
        plot(&output, &Figure::of_scanpaths(&read_picture(file)?, vec![Layer { label: "", draws }]))?;
    }
    Ok(())
}
