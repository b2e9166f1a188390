use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use gazeprint_core::Size;
use gazeprint_core::metrics::{Scores, score};
use gazeprint_train::{Reading, picture_path, picture_size};

use crate::output::emit;
use crate::reading::ReadingFlags;

const OSIE_PICTURE: Size = Size::new(800, 600);

#[derive(clap::Args)]
pub struct Arguments {
    /// Predicted scanpaths. Repeated draws are averaged
    predicted: PathBuf,
    /// True scanpaths, paired with the predictions by name, subject and task. The flags for reading are for these
    #[arg(value_name = "TRUE")]
    truth: PathBuf,
    /// A benchmark's rules. `osie` also says that the pictures are 800x600
    #[arg(long, value_enum, ignore_case = true)]
    protocol: Option<Protocol>,
    /// The pictures, for their sizes [default: images/ beside TRUE]
    #[arg(long, value_name = "DIR", conflicts_with = "size")]
    images: Option<PathBuf>,
    /// The size of every picture
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    /// Print JSON, with the parts of each score
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadingFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Protocol {
    Osie,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let protocol_size =
        arguments.protocol.filter(|_| arguments.images.is_none()).map(|Protocol::Osie| OSIE_PICTURE);
    let size = arguments.size.or(protocol_size);
    let folder = arguments.images.clone().unwrap_or_else(|| arguments.truth.with_file_name("images"));
    ensure!(
        size.is_some() || folder.is_dir(),
        "the pictures' size is unknown, as there is no {}; give --images, --size or --protocol",
        folder.display()
    );
    let read = |file: &Path, reading: Reading| {
        reading.scanpaths(file, |study| match size {
            Some(size) => study.place(reading.placement, Some(&mut |name| Ok((name.into(), size)))),
            None => reading.place(study, &folder),
        })
    };
    let (predicted, truth) =
        (read(&arguments.predicted, Reading::default())?, read(&arguments.truth, arguments.reading.get())?);
    let mut sizes = HashMap::new();
    let scores = score(&predicted, &truth, |name| match size.or(sizes.get(name).copied()) {
        Some(size) => Ok(size),
        None => picture_size(&picture_path(&folder, name)?)
            .inspect(|&size| _ = sizes.insert(name.to_owned(), size)),
    })
    .with_context(|| {
        format!("cannot score {} against {}", arguments.predicted.display(), arguments.truth.display())
    })?;
    if scores.unmatched > 0 {
        eprintln!(
            "warning: {} predictions have no true scanpath with their name, subject and task, and were left out",
            scores.unmatched
        );
    }
    emit(None, &if arguments.json { serde_json::to_string_pretty(&scores)? + "\n" } else { table(&scores) })
}

fn table(Scores { sm, mm, sed, r_at_1, pairs, .. }: &Scores) -> String {
    let recall = r_at_1.map(|percent| format!("R@1    {percent:.1}%\n")).unwrap_or_default();
    format!("SM     {sm:.4}\nMM     {mm:.4}\nSED    {sed:.3}\n{recall}Pairs  {pairs}\n")
}
