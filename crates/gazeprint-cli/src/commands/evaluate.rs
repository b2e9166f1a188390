use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::RangedU64ValueParser;
use gazeprint_core::gaze::Quality;
use gazeprint_core::metrics::Rules;
use gazeprint_core::{MAX_MANIFEST_BYTES, Split, Subject, read_manifest};
use gazeprint_model::Decode;
use gazeprint_train::DataFolder;
use gazeprint_train::evaluation::{Adaptation, Protocol, as_in_training, evaluate, whole_support};

use crate::models::ModelChoice;
use crate::output::emit;
use crate::reading::ReadingFlags;
use crate::recording::RecordingFlags;
use crate::runtime::Runtime;
use crate::tables;

#[derive(clap::Args)]
pub struct Arguments {
    /// A data folder, with fixations.json beside images/
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// Support scanpaths for each viewer. The average viewer, 0, is always evaluated
    #[arg(long, value_delimiter = ',', default_value = "1,5,10", value_parser = RangedU64ValueParser::<usize>::new().range(0..=10_000))]
    shots: Vec<usize>,
    /// One or more of `typical`, `sample` and `paper`
    #[arg(long, value_delimiter = ',', default_value = "typical,sample,paper")]
    decode: Vec<Decode>,
    /// Predict no scanpaths, which is far quicker
    #[arg(long, conflicts_with = "decode")]
    likelihood_only: bool,
    /// Also measure SE-Net alone and the tilt alone
    #[arg(long)]
    halves: bool,
    /// Also calibrate through simulated webcams, at the most shots: any of `good`, `typical` and `poor`
    #[arg(long, value_delimiter = ',', value_name = "QUALITY")]
    webcam: Vec<Quality>,
    /// Calibrate on the first pictures of this manifest in every draw, and vary only the webcams
    #[arg(long, value_name = "MANIFEST", requires = "webcam")]
    pictures: Option<PathBuf>,
    /// Another model, whose average viewer stands for one trained without profiles
    #[arg(long, value_name = "NAME|DIR")]
    control: Option<String>,
    /// How the model comes to know a viewer: by a `profile`; by fine-tuning in `full` or its `table` alone; or from
    /// the embedding `stored` for a seen viewer [default: `profile`, or `table` for a model that has one]
    #[arg(long, value_name = "HOW")]
    adapt: Option<Adaptation>,
    /// A benchmark's rules for scoring: `osie`, `coco-search18` or `coco-freeview` [default: as in training, else `osie`]
    #[arg(long)]
    protocol: Option<Rules>,
    /// Disjoint support draws
    #[arg(long, default_value_t = 10, value_parser = RangedU64ValueParser::<usize>::new().range(2..=100))]
    draws: usize,
    /// The query pictures: `test`, or `validation` for choosing settings
    #[arg(long, default_value = "test")]
    split: Split,
    /// Whom to evaluate [default: those whom the model was not trained on]
    #[arg(long, value_delimiter = ',', value_name = "IDS")]
    viewers: Vec<String>,
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    #[command(flatten)]
    recording: RecordingFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelChoice,
    #[command(flatten)]
    runtime: Runtime,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut data = DataFolder::open(&arguments.data, &arguments.reading.get())?;
    let device = arguments.runtime.device()?;
    let (model, _) = arguments.model.load(None, &device)?;
    let control = arguments
        .control
        .as_deref()
        .map(|source| gazeprint_train::load_model(source, &device))
        .transpose()?
        .map(|(control, _)| control);
    ensure!(
        control.as_ref().is_none_or(|control| {
            let [ours, theirs] = [&model, control]
                .map(|model| (&model.config().backbone, &model.config().backbone_fingerprint));
            ours == theirs
        }),
        "the control must use the same backbone as the model"
    );
    ensure!(
        !arguments.halves || model.config().has_history(),
        "{} has no tilt, so --halves has nothing to compare",
        model.config().name
    );
    let adaptation = arguments.adapt.unwrap_or(Adaptation::usual_for(&model));
    ensure!(adaptation == Adaptation::Profile || arguments.webcam.is_empty(), "--webcam is for profiles");
    let (known, is_stored) = (as_in_training(&model, &data), adaptation == Adaptation::Stored);
    let recording = arguments.recording.over(known.recording);
    recording.apply(&mut data.scanpaths);
    let named: Vec<Subject> = arguments.viewers.iter().map(|id| id.trim().into()).collect();
    let viewers = if named.is_empty() {
        if is_stored { known.seen } else { known.unseen }
    } else {
        Subject::distinct(&named)
    };
    ensure!(
        !viewers.is_empty(),
        "the model was trained on viewers with {} of this data's ids; name some with --viewers",
        if is_stored { "none" } else { "all" }
    );
    let Arguments { split, draws, seed, halves, .. } = *arguments;
    eprintln!(
        "Evaluating {} on viewers {} and the {split} pictures",
        model.config().name,
        Subject::list(&viewers)
    );
    let mut decodes = Vec::new();
    for &decode in arguments.decode.iter().filter(|_| !arguments.likelihood_only) {
        decodes.extend((!decodes.contains(&decode)).then_some(decode));
    }
    let shots = match is_stored {
        true => [whole_support(&data, &viewers)].into(),
        false => BTreeSet::from_iter(arguments.shots.iter().copied().filter(|&shots| shots > 0)),
    };
    let protocol = Protocol {
        viewers,
        split,
        shots: shots.into_iter().collect(),
        decodes,
        draws,
        seed,
        halves,
        webcams: Quality::ALL.into_iter().filter(|quality| arguments.webcam.contains(quality)).collect(),
        pictures: arguments.pictures.as_deref().map(named_in).transpose()?.unwrap_or_default(),
        recording,
        rules: arguments.protocol.unwrap_or(known.protocol),
        adaptation,
        whole_support: is_stored,
    };
    let mut encoder = arguments.runtime.encoder(&model, &device)?;
    let evaluation = evaluate(&model, control.as_ref(), &mut encoder, &data, &protocol)?;
    emit(
        None,
        &if arguments.json { evaluation.report(&model, &protocol)? } else { tables::evaluation(&evaluation) },
    )
}

fn named_in(manifest: &Path) -> Result<Vec<String>> {
    let entries = read_manifest(&gazeprint_files::read(manifest, MAX_MANIFEST_BYTES)?)
        .with_context(|| manifest.display().to_string())?;
    Ok(entries.into_iter().map(|entry| entry.file).collect())
}
