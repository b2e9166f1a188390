//! The seen viewers' training and validation scanpaths, with their pictures' features in memory.
//! Unseen viewers and test pictures never get in.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use gazeprint::engine::{Encoder, Pipeline, ScanpathChecks};
use gazeprint::native::{Native, warn};
use gazeprint_core::metrics::Rules;
use gazeprint_core::{
    Fixation, Problem, Recording, Remedy, Scanpath, Setup, Size, Split, Subject, Viewing, sha256,
};
use gazeprint_files::progress_bar;
use gazeprint_model::{Features, ModelConfig, StimulusFeatures, Target, Tasks, TrainedOn};

use crate::config::{DataSettings, Targets, TrainConfig};
use crate::data::DataFolder;
use crate::data_offsets::Offsets;
use crate::data_setup::DataSetup;
use crate::stable_text::{float, list, optional, quoted};

const NO_VALIDATION: &str =
    "training needs scanpaths of seen viewers in the validation split, to choose the best weights on";

/// One picture under one task, and how each viewer looked at it.
pub struct Stimulus {
    pub input: StimulusFeatures<'static>,
    /// Its index in `ModelConfig::data`.
    pub folder: usize,
    pub rules: Rules,
    pub trials: Vec<Trial>,
}

impl Stimulus {
    pub fn new(
        features: &Features,
        target: &Target,
        tasks: &Tasks,
        folder: usize,
        rules: Rules,
    ) -> Result<Self> {
        Ok(Self { input: tasks.stimulus(features, target)?.into_owned(), folder, rules, trials: Vec::new() })
    }

    pub fn picture(&self) -> Size {
        self.input.features.picture
    }

    /// `scanpath` has a fixation on the picture. Those off it are left out.
    pub fn add(&mut self, viewer: usize, scanpath: &Scanpath) {
        self.trials.push(Trial::new(viewer, scanpath, self.picture()));
    }
}

pub struct Trial {
    pub viewer: usize,
    pub fixations: Vec<Fixation>,
    pub viewing: Viewing,
    /// It is a search that did not find its target.
    pub missed: bool,
}

impl Trial {
    fn new(viewer: usize, scanpath @ Scanpath { fixations, search, .. }: &Scanpath, picture: Size) -> Self {
        Self {
            viewer,
            fixations: fixations.iter().copied().filter(|fixation| picture.contains(fixation)).collect(),
            viewing: Viewing::of(scanpath),
            missed: search.target_found.or(search.is_reached_by(fixations, 0.0)) == Some(false),
        }
    }
}

pub struct Corpus {
    /// With the data, the seen viewers and the tasks, and nothing that training learns.
    pub model: ModelConfig,
    pub train: Vec<Stimulus>,
    pub validation: Vec<Stimulus>,
    /// A hash of the scanpaths and pictures, which a resumed run checks.
    pub digest: String,
}

/// A scanpath that training may use.
struct Selected<'a> {
    scanpath: &'a Scanpath,
    folder: usize,
    viewer: usize,
    picture: PathBuf,
}

impl Corpus {
    /// Viewers of different folders are different people.
    pub fn load(
        mut folders: Vec<DataFolder>,
        name: &str,
        config: &TrainConfig,
        encoder: &Encoder<Native>,
        judge: Option<Pipeline<Native>>,
    ) -> Result<Self> {
        let count = folders.len();
        let (data, setups): (Vec<_>, Vec<_>) =
            folders.iter_mut().map(|folder| prepare(folder, config, count)).unzip();
        let viewers: Vec<_> = data.iter().flat_map(|data| data.seen_viewers.clone()).collect();
        ensure!(
            viewers.len() >= 2,
            "training needs at least two seen viewers in the train split, and the data has {}",
            viewers.len()
        );
        let selected = select(&folders, &data)?;
        let tasks = tasks_of(&selected, &config.targets, encoder)?;
        let offsets = (0..count).map(|index| match &judge {
            Some(judge) => folders[index].offsets(judge, setups[index], &data[index].seen_viewers),
            None => Ok(Offsets::new()),
        });
        let offsets = offsets.collect::<Result<Vec<_>>>()?;

        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for selected @ Selected { picture, folder, scanpath, .. } in &selected {
            groups.entry((picture, folder, scanpath.stimulus())).or_default().push(selected);
        }
        status!("Encoding {} pictures (cached after the first time)", groups.len());
        let mut train = Vec::new();
        let mut validation = Vec::new();
        let mut hashes = String::new();
        let mut checks: Vec<_> = data.iter().map(|_| ScanpathChecks::default()).collect();
        for group in progress_bar("Encoding", groups.len()).wrap_iter(groups.into_values()) {
            let &Selected { scanpath: first, folder, ref picture, .. } = group[0];
            let encoded = encoder.encode_file(picture)?;
            let features = &encoded.features;
            let target = folders[folder].target(encoder, &tasks, first)?;
            let mut stimulus = Stimulus::new(features, &target, &tasks, folder, data[folder].protocol)?;
            let mut as_configured = Vec::new();
            for &&Selected { scanpath, viewer, .. } in &group {
                as_configured.extend(
                    features.picture.shows(scanpath).then(|| Trial::new(viewer, scanpath, features.picture)),
                );
                let mut found = vec![scanpath.clone()];
                setups[folder].apply(&mut found);
                if let Some(offset) = offsets[folder].get(&scanpath.subject) {
                    found.iter_mut().for_each(|path| offset.remove_from(path, features.picture));
                }
                found.retain(|path| checks[folder].add(path, features.picture));
                found.iter().for_each(|path| stimulus.add(viewer, path));
            }
            hashes += &sha256(digest_text(&encoded.sha256, first, &as_configured).as_bytes());
            let split = if first.split == Some(Split::Train) { &mut train } else { &mut validation };
            split.extend((!stimulus.trials.is_empty()).then_some(stimulus));
        }
        let backbone = encoder.backbone();
        let model = ModelConfig {
            name: name.into(),
            backbone: config.backbone.clone(),
            backbone_fingerprint: backbone.fingerprint().to_owned(),
            channels: backbone.channels(),
            senet: config.senet().cloned(),
            architecture: config.architecture()?,
            tasks,
            duration_edges_ms: Default::default(),
            seen_viewers: viewers.clone(),
            data,
            seen_embeddings: Vec::new(),
            average_viewer: Vec::new(),
            simulated_webcams: config.simulated_webcams(),
            training: Default::default(),
        };
        for (checks, TrainedOn { name, .. }) in checks.iter().zip(&model.data) {
            for Problem { cause, remedies } in checks.finish(&model).with_context(|| name.clone())? {
                let remedies = remedies.into_iter().map(|remedy| as_setting(remedy, name));
                warn(Problem::new(format!("{name}: {cause}"), remedies));
            }
        }
        let with_trials: BTreeSet<_> =
            train.iter().flat_map(|stimulus| &stimulus.trials).map(|trial| trial.viewer).collect();
        if let Some(absent) = (0..viewers.len()).find(|viewer| !with_trials.contains(viewer)) {
            bail!(
                "every training fixation of viewer {} lies off its picture; hold them out",
                viewers[absent]
            );
        }
        ensure!(!validation.is_empty(), NO_VALIDATION);
        Ok(Self { model, train, validation, digest: sha256(hashes.as_bytes()) })
    }
}

/// In training, the configuration chooses the kind of model and the viewing time.
fn as_setting(remedy: Remedy, folder: &str) -> Remedy {
    match remedy {
        Remedy::Model => Remedy::Configuration("targets.kind=pictures".into()),
        Remedy::Seconds => Remedy::Configuration(format!("data.{folder}.seconds=S")),
        other => other,
    }
}

/// Checkpoints hold a hash of this text, so it is part of their format, names included.
fn digest_text(picture_sha256: &str, first: &Scanpath, trials: &[Trial]) -> String {
    let split = if first.split == Some(Split::Train) { "Train" } else { "Validation" };
    let (name, task, target) = first.stimulus();
    let [task, target] = [task, target].map(|text| optional(text.map(quoted)));
    let trials = list(trials.iter().map(|Trial { viewer, fixations, viewing, missed }| {
        let fixations = list(fixations.iter().map(|at| {
            format!("Fixation {{ x: {}, y: {}, ms: {} }}", float(at.x), float(at.y), float(at.ms))
        }));
        let viewing = format!(
            "Viewing {{ seconds: {}, start: {}, most_fixations: {}, was_cut: {} }}",
            float(viewing.seconds),
            optional(viewing.start.map(|start| list(start.map(float)))),
            optional(viewing.most_fixations.map(|most| most.to_string())),
            viewing.was_cut
        );
        format!("Look {{ viewer: {viewer}, fixations: {fixations}, viewing: {viewing}, missed: {missed} }}")
    }));
    format!("{picture_sha256} Some({split}) ({}, {task}, {target}) {trials}", quoted(name))
}

fn tasks_of(selected: &[Selected], targets: &Targets, encoder: &Encoder<Native>) -> Result<Tasks> {
    let names: BTreeSet<_> =
        selected.iter().filter_map(|selected| selected.scanpath.task.as_deref()).collect();
    match targets {
        Targets::Names => Ok(Tasks::Named(names.into_iter().map(String::from).collect())),
        Targets::Text { encoder: name } => {
            ensure!(!names.is_empty(), "the configuration is for text targets, and no scanpath has a task");
            encoder.text_tasks(name, names.into_iter())
        }
        Targets::Pictures => {
            let backbone = encoder.backbone();
            Ok(Tasks::Pictured { layers: backbone.config().layers.len(), channels: backbone.channels() })
        }
    }
}

/// Applies the configuration's section for one of `count` folders. Says who in it is seen, and what else its scanpaths show.
fn prepare(folder: &mut DataFolder, config: &TrainConfig, count: usize) -> (TrainedOn, DataSetup) {
    let name = folder.name();
    let pictures_sha256 = folder.training_pictures_sha256();
    let DataSettings { unseen_viewers, seconds, starting_fixation, protocol } =
        config.settings_for(&name, count).cloned().unwrap_or_else(|| {
            warn(format!(
                "the configuration has no [data.{name}] section, so none of its viewers is held out"
            ));
            DataSettings::default()
        });
    // COCO's benchmark has the starting fixation predicted like any other.
    let starting_fixation = starting_fixation.or((protocol == Rules::Coco).then_some(false));
    let said = Setup { seconds, starting_fixation, ..Setup::default() };
    said.over(Recording::default()).apply(&mut folder.scanpaths);
    let setup = DataSetup::of(folder, said);
    let viewers = Subject::distinct(folder.in_split(Split::Train).map(|path| &path.subject));
    let (held_out, seen_viewers): (Vec<_>, Vec<_>) =
        viewers.into_iter().partition(|viewer| unseen_viewers.contains(viewer));
    status!(
        "Seen viewers of {name}: {}. Held out: {}",
        Subject::list(&seen_viewers),
        if held_out.is_empty() { "none".into() } else { Subject::list(&held_out) }
    );
    (TrainedOn { name, pictures_sha256, seen_viewers, recording: setup.recording, protocol }, setup)
}

fn select<'a>(folders: &'a [DataFolder], data: &[TrainedOn]) -> Result<Vec<Selected<'a>>> {
    let mut selected = Vec::new();
    let mut viewers = 0..;
    for (index, (folder, data)) in folders.iter().zip(data).enumerate() {
        let index_of: HashMap<_, _> = data.seen_viewers.iter().zip(&mut viewers).collect();
        for scanpath in folder.in_split(Split::Train).chain(folder.in_split(Split::Validation)) {
            if let Some(&viewer) = index_of.get(&scanpath.subject) {
                selected.push(Selected {
                    scanpath,
                    folder: index,
                    viewer,
                    picture: folder.picture(&scanpath.name)?,
                });
            }
        }
    }
    ensure!(
        selected.iter().any(|selected| selected.scanpath.split == Some(Split::Validation)),
        NO_VALIDATION
    );
    Ok(selected)
}
