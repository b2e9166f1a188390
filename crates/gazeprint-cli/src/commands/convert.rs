use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gazeprint::native::{Folder, open_study, place, read_picture};
use gazeprint_core::Scanpath;
use gazeprint_core::draw::Layer;
use gazeprint_import::Placed;

use crate::messages::warn;
use crate::output::{Format, Output, check_all};
use crate::pictures;
use crate::plot::Plot;
use crate::reading::ReadingFlags;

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
    /// Where to write the scanpaths, as .json or .csv [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub fn run(Arguments { file, images, plot, output, reading }: &Arguments) -> Result<()> {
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
    let Placed { scanpaths, off_picture, .. } = placed.with_context(|| file.display().to_string())?;
    if off_picture > 0 {
        let count: usize = scanpaths.iter().map(|path| path.fixations.len()).sum();
        warn(format!(
            "{off_picture} of {count} fixations lie off their pictures. They are kept, and no model reads them"
        ));
    }
    if let Some((plot, folder)) = plot.as_ref().zip(images.as_ref()) {
        draw(&scanpaths, folder, plot, &output)?;
    }
    output.write_scanpaths(&scanpaths)
}

fn draw(scanpaths: &[Scanpath], folder: &Path, plot: &Path, output: &Output) -> Result<()> {
    let mut names = Vec::new();
    for path in scanpaths {
        if names.len() < PLOTTED_PICTURES && !names.contains(&&path.name) {
            names.push(&path.name);
        }
    }
    let files = Vec::from_iter(names.iter().map(|name| folder.join(name)));
    let plots = Plot::for_each(plot, &pictures::names(&files))?;
    // Those that this recording does not use are the study's too.
    Folder::new(folder).names().for_each(|name| gazeprint_files::note_input(&folder.join(name)));
    check_all(plots.iter().map(|plot| &plot.0).chain([output]))?;
    for ((name, file), plot) in names.into_iter().zip(&files).zip(plots) {
        let trials = scanpaths.iter().filter(|path| path.name == *name).take(PLOTTED_TRIALS);
        let draws =
            trials.map(|path| &path.fixations[..path.fixations.len().min(PLOTTED_FIXATIONS)]).collect();
        plot.scanpaths(&read_picture(file)?, &[Layer { label: "", draws }])?;
    }
    Ok(())
}
