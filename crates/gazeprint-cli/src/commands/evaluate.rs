use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::RangedU64ValueParser;
use gazeprint::engine::ModelChoice;
use gazeprint_core::gaze::Quality;
use gazeprint_core::metrics::Rules;
use gazeprint_core::{MAX_MANIFEST_BYTES, Scanpath, Split, read_manifest, text};
use gazeprint_model::Decode;
use gazeprint_train::DataFolder;
use gazeprint_train::evaluation::{Adaptation, Options, evaluate};
use pollster::block_on;

use crate::models::ModelFlag;
use crate::printing::print;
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
    /// Predict no scanpaths and no maps, which is far quicker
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
    /// How the model adapts to a viewer: by a `profile`; by fine-tuning in `full` or its `table` alone; or from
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
    model: ModelFlag,
    #[command(flatten)]
    runtime: Runtime,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { split, draws, seed, halves, .. } = *arguments;
    let options = Options {
        viewers: arguments.viewers.iter().map(|id| id.trim().into()).collect(),
        split,
        shots: arguments.shots.clone(),
        decodes: if arguments.likelihood_only { Vec::new() } else { arguments.decode.clone() },
        draws,
        seed,
        halves,
        webcams: arguments.webcam.clone(),
        pictures: arguments.pictures.as_deref().map(named_in).transpose()?.unwrap_or_default(),
        setup: arguments.recording.setup(),
        rules: arguments.protocol,
        adaptation: arguments.adapt,
        whole_support: false,
    };
    let data = DataFolder::open(&arguments.data, &arguments.reading.get())?;
    let mut engine = arguments.runtime.engine()?;
    let is_search = data.scanpaths.iter().any(Scanpath::has_pictured_target);
    let mut load = |choice: ModelChoice| block_on(engine.pipeline(&choice, None, is_search));
    let pipeline = load(arguments.model.choice())?;
    let control =
        arguments.control.clone().map(|name| load(ModelChoice { chosen: Some(name), is_required: true }));
    let control = control.transpose()?.map(|control| control.model);
    let evaluation = evaluate(&pipeline, control.as_deref(), data, options)?;
    print(&if arguments.json { evaluation.to_json()? } else { tables::evaluation(&evaluation) })
}

fn named_in(manifest: &Path) -> Result<Vec<String>> {
    let entries = read_manifest(&text(&gazeprint_files::read(manifest, MAX_MANIFEST_BYTES)?))
        .with_context(|| manifest.display().to_string())?;
    Ok(entries.into_iter().map(|entry| entry.file).collect())
}
