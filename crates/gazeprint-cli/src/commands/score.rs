use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gazeprint::engine::Reading;
use gazeprint::native::{Folder, picture_path, picture_size, place, read_recordings};
use gazeprint_core::metrics::{Rules, Scores, score, score_swapped};
use gazeprint_core::{Scanpath, Setup, Size};

use crate::messages::{say, warn};
use crate::printing::print;
use crate::reading::ReadingFlags;
use crate::recording::StartFlag;

const OSIE_PICTURE: Size = Size::new(800, 600);
const COCO_PICTURE: Size = Size::new(1680, 1050);
/// A fixation is at the centre if it is within this share of the width and height. In COCO-Search18,
/// 81% of first fixations are, and 15% of second ones.
const CENTRAL: f64 = 0.1;

#[derive(clap::Args)]
pub struct Arguments {
    /// Predicted scanpaths. Repeated draws are averaged
    predicted: PathBuf,
    /// True scanpaths, paired with the predictions by name, subject and task. The flags for reading are for these
    #[arg(value_name = "TRUE")]
    truth: PathBuf,
    /// A benchmark's rules: `osie`, which also says that the pictures are 800x600, or `coco-search18` or
    /// `coco-freeview`, whose pictures are 1680x1050 where none are found
    #[arg(long)]
    protocol: Option<Rules>,
    /// Score each prediction against the other viewers. With one file given twice, this is human consistency
    #[arg(long)]
    swap: bool,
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
    start: StartFlag,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let folder = arguments.images.clone().unwrap_or_else(|| arguments.truth.with_file_name("images"));
    let size = arguments.size.or(match arguments.protocol.filter(|_| arguments.images.is_none()) {
        Some(Rules::Osie) => Some(OSIE_PICTURE),
        Some(Rules::Coco) if !folder.is_dir() => Some(COCO_PICTURE),
        _ => None,
    });
    ensure!(
        size.is_some() || folder.is_dir(),
        "the pictures' size is unknown, as there is no {}; give --images, --size or --protocol",
        folder.display()
    );
    let read = |file: &Path, reading: Reading| {
        read_recordings(file, &reading, |study| match size {
            Some(size) => study.place(reading.placement, Some(&mut |name| Ok((name.into(), size)))),
            None => place(study, &reading, &Folder::new(&folder)),
        })
    };
    let mut predicted = read(&arguments.predicted, Reading::default())?;
    let mut truth = read(&arguments.truth, arguments.reading.get())?;
    let rules = arguments.protocol.unwrap_or_default();
    let said = Setup { starting_fixation: arguments.start.starting_fixation, ..Setup::default() };
    // A benchmark's rules say how its scanpaths are read.
    if arguments.protocol.is_none() || said.starting_fixation.is_some() {
        let size_of = |name: &str| size.or_else(|| picture_size(&picture_path(&folder, name).ok()?).ok());
        let recording = said.recording_of(&truth, &size_of);
        if recording.starting_fixation {
            say!("note: each true scanpath's first fixation is where the eye started, and is not scored");
            recording.apply(&mut truth);
            Setup::default().recording_of(&predicted, &size_of).apply(&mut predicted);
            ensure!(
                !truth.is_empty() && !predicted.is_empty(),
                "no scanpath has more than its starting fixation"
            );
        }
    }
    let mut sizes = HashMap::new();
    let mut size_of = |name: &str| match size.or(sizes.get(name).copied()) {
        Some(size) => Ok(size),
        None => picture_size(&picture_path(&folder, name)?)
            .inspect(|&size| _ = sizes.insert(name.to_owned(), size)),
    };
    if rules == Rules::Coco {
        // COCO's pictures are all of one size.
        let picture = size_of(&predicted[0].name)?;
        start_at_the_centre(&mut predicted, picture, &arguments.predicted);
        start_at_the_centre(&mut truth, picture, &arguments.truth);
    }
    let scores = match arguments.swap {
        true => score_swapped(&predicted, &truth, rules, size_of),
        false => score(&predicted, &truth, rules, size_of),
    };
    let scores = scores.with_context(|| {
        format!("cannot score {} against {}", arguments.predicted.display(), arguments.truth.display())
    })?;
    if scores.unmatched > 0 {
        warn(format!(
            "{} predictions have no true scanpath with their name, subject and task, and were left out",
            scores.unmatched
        ));
    }
    if scores.unpredicted > 0 {
        warn(format!("{} true scanpaths have no prediction, and were left out", scores.unpredicted));
    }
    if let [off @ (1..), all] = scores.off_picture {
        warn(format!("{off} of {all} true fixations lie off their pictures, and are scored as they are"));
    }
    print(&if arguments.json { serde_json::to_string_pretty(&scores)? + "\n" } else { table(&scores) })
}

/// COCO's scores include the starting fixation, which the history-aware model's predictions leave out.
fn start_at_the_centre(scanpaths: &mut [Scanpath], picture: Size, file: &Path) {
    let [width, height] = [picture.width, picture.height].map(f64::from);
    let has_one = |path: &&Scanpath| {
        let first = path.fixations[0];
        path.start.is_some() || (first.x / width - 0.5).abs().max((first.y / height - 0.5).abs()) < CENTRAL
    };
    if 2 * scanpaths.iter().filter(has_one).count() < scanpaths.len() {
        say!(
            "note: most scanpaths in {} do not start at the centre, so each is given a fixation there",
            file.display()
        );
        scanpaths.iter_mut().for_each(|path| path.start = path.start.or(Some([width / 2.0, height / 2.0])));
    }
}

fn table(Scores { sm, mm, sed, r_at_1, pairs, .. }: &Scores) -> String {
    let recall = r_at_1.map(|percent| format!("R@1    {percent:.1}%\n")).unwrap_or_default();
    format!("SM     {sm:.4}\nMM     {mm:.4}\nSED    {sed:.3}\n{recall}Pairs  {pairs}\n")
}
