use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gazeprint_core::draw::Layer;
use gazeprint_core::{Picture, Scanpath, stream_scanpaths};
use gazeprint_files::write_atomically;
use gazeprint_import::Placed;
use gazeprint_train::{DEEPEST, files_in, read_picture_file};

use crate::output::{check_outputs, stream};
use crate::plot::plot_files;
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
    /// Where to write the scanpaths [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub fn run(Arguments { file, images, plot, output, reading }: &Arguments) -> Result<()> {
    let pictures = images.iter().flat_map(|folder| {
        files_in(folder, DEEPEST)
            .filter(|name| gazeprint_import::is_picture(name))
            .map(|name| folder.join(name))
    });
    let inputs = Vec::from_iter(pictures.chain([file.clone()]));
    check_outputs(output, &inputs)?;
    let reading = reading.get();
    let study = reading.open(file)?;
    ensure!(!study.is_empty(), "{}: there are no scanpaths in it", file.display());
    let placed = match images {
        Some(folder) => reading.place(study, folder),
        None => study.place(reading.placement, None),
    };
    let Placed { scanpaths, off_picture, notes, .. } = placed.with_context(|| file.display().to_string())?;
    notes.iter().filter(|_| images.is_none()).for_each(|note| eprintln!("note: {note}"));
    if off_picture > 0 {
        let count: usize = scanpaths.iter().map(|path| path.fixations.len()).sum();
        eprintln!(
            "warning: {off_picture} of {count} fixations lie off their pictures. They are kept, and no model reads them"
        );
    }
    if let Some((plot, folder)) = plot.as_ref().zip(images.as_ref()) {
        draw(&scanpaths, folder, plot, &inputs)?;
    }
    stream(output.as_deref(), &|output| stream_scanpaths(&scanpaths, output))
}

fn draw(scanpaths: &[Scanpath], folder: &Path, plot: &Path, inputs: &[PathBuf]) -> Result<()> {
    let mut names = Vec::new();
    for path in scanpaths {
        if names.len() < PLOTTED_PICTURES && !names.contains(&&path.name) {
            names.push(&path.name);
        }
    }
    let pictures = Vec::from_iter(names.iter().map(|name| folder.join(name)));
    let plots = plot_files(plot, &pictures)?;
    check_outputs(plots.iter().map(|(file, _)| file), inputs.iter().chain(&pictures))?;
    for ((name, picture), (file, format)) in names.into_iter().zip(&pictures).zip(plots) {
        let trials = scanpaths.iter().filter(|path| path.name == *name).take(PLOTTED_TRIALS);
        let draws =
            trials.map(|path| &path.fixations[..path.fixations.len().min(PLOTTED_FIXATIONS)]).collect();
        let decoded =
            Picture::decode(&read_picture_file(picture)?).with_context(|| picture.display().to_string())?;
        write_atomically(&file, &format.plot(&decoded, &[Layer { label: "", draws }])?)?;
    }
    Ok(())
}
