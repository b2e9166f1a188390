//! The seen viewers' training and validation scanpaths, with their pictures' features in memory.
//! Unseen viewers and test pictures never get in.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::metrics::Rules;
use gazeprint_core::{Fixation, Recording, Scanpath, Size, Split, Subject, Viewing};
use gazeprint_files::progress_bar;
use gazeprint_model::{Features, ScanpathChecks, StimulusFeatures, Target, Tasks, TrainedOn};

use crate::config::{DataSettings, Recipe, Targets};
use crate::{DataFolder, Encoder, TrainConfig};

const NO_VALIDATION: &str =
    "training needs scanpaths of seen viewers in the validation split, to choose the best weights on";

/// One picture under one task, and how each viewer looked at it.
pub struct Stimulus {
    pub sight: StimulusFeatures<'static>,
    /// Its index in `Corpus::data`.
    pub folder: usize,
    pub rules: Rules,
    pub looks: Vec<Look>,
}

impl Stimulus {
    pub fn new(
        features: &Features,
        target: &Target,
        tasks: &Tasks,
        folder: usize,
        rules: Rules,
    ) -> Result<Self> {
        Ok(Self { sight: tasks.sight(features, target)?.into_owned(), folder, rules, looks: Vec::new() })
    }

    pub fn picture(&self) -> Size {
        self.sight.features.picture
    }

    /// `scanpath` has a fixation on the picture. Those off it are left out.
    pub fn add(&mut self, viewer: usize, scanpath @ Scanpath { fixations, search, .. }: &Scanpath) {
        let picture = self.picture();
        self.looks.push(Look {
            viewer,
            fixations: fixations.iter().copied().filter(|fixation| picture.contains(fixation)).collect(),
            viewing: Viewing::of(scanpath),
            missed: search.target_found.or(search.is_reached_by(fixations, 0.0)) == Some(false),
        });
    }
}

#[derive(Debug)]
pub struct Look {
    pub viewer: usize,
    pub fixations: Vec<Fixation>,
    pub viewing: Viewing,
    /// It is a search that did not find its target.
    pub missed: bool,
}

pub struct Corpus {
    pub data: Vec<TrainedOn>,
    pub viewers: Vec<Subject>,
    pub tasks: Tasks,
    pub train: Vec<Stimulus>,
    pub validation: Vec<Stimulus>,
    /// A hash of the scanpaths and pictures, by which a resumed run knows its data.
    pub digest: String,
}

/// A scanpath that training may use.
struct Chosen<'a> {
    scanpath: &'a Scanpath,
    folder: usize,
    viewer: usize,
    picture: PathBuf,
}

impl Corpus {
    /// Viewers of different folders are different people.
    pub fn load(mut folders: Vec<DataFolder>, config: &TrainConfig, encoder: &mut Encoder) -> Result<Self> {
        let count = folders.len();
        let data: Vec<_> = folders.iter_mut().map(|folder| prepare(folder, config, count)).collect();
        let viewers: Vec<_> = data.iter().flat_map(|data| data.seen_viewers.clone()).collect();
        ensure!(
            viewers.len() >= 2,
            "training needs at least two seen viewers in the train split, and the data has {}",
            viewers.len()
        );
        let chosen = choose(&folders, &data)?;
        let tasks = tasks_of(&chosen, &config.targets, encoder)?;

        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for chosen @ Chosen { picture, folder, scanpath, .. } in &chosen {
            groups.entry((picture, folder, scanpath.stimulus())).or_default().push(chosen);
        }
        eprintln!("Encoding {} pictures (cached after the first time)", groups.len());
        let (mut train, mut validation, mut hashes) = (Vec::new(), Vec::new(), String::new());
        let mut checks: Vec<_> = data.iter().map(|_| ScanpathChecks::default()).collect();
        for group in progress_bar("Encoding", groups.len()).wrap_iter(groups.into_values()) {
            let &Chosen { scanpath: first, folder, ref picture, .. } = group[0];
            let (features, hash) = encoder.encode(picture)?;
            let target = encoder.target_of(&tasks, first, &folders[folder].targets())?;
            let mut stimulus = Stimulus::new(&features, &target, &tasks, folder, data[folder].protocol)?;
            for chosen in group.iter().filter(|chosen| checks[folder].add(chosen.scanpath, features.picture))
            {
                stimulus.add(chosen.viewer, chosen.scanpath);
            }
            let contents = format!("{hash} {:?} {:?} {:?}", first.split, first.stimulus(), stimulus.looks);
            hashes += &gazeprint_core::sha256(contents.as_bytes());
            let split = if first.split == Some(Split::Train) { &mut train } else { &mut validation };
            split.extend((!stimulus.looks.is_empty()).then_some(stimulus));
        }
        let reads_time = matches!(config.recipe()?, Recipe::History(_)) && !tasks.is_search();
        for (checks, TrainedOn { name, .. }) in checks.iter().zip(&data) {
            for warning in checks.finish(reads_time).with_context(|| name.clone())? {
                eprintln!("warning: {name}: {warning}");
            }
        }
        let looking: BTreeSet<_> =
            train.iter().flat_map(|stimulus| &stimulus.looks).map(|look| look.viewer).collect();
        if let Some(absent) = (0..viewers.len()).find(|viewer| !looking.contains(viewer)) {
            bail!(
                "every training fixation of viewer {} lies off its picture; hold them out",
                viewers[absent]
            );
        }
        ensure!(!validation.is_empty(), NO_VALIDATION);
        Ok(Self {
            data,
            viewers,
            tasks,
            train,
            validation,
            digest: gazeprint_core::sha256(hashes.as_bytes()),
        })
    }
}

fn tasks_of(chosen: &[Chosen], targets: &Targets, encoder: &mut Encoder) -> Result<Tasks> {
    let names: BTreeSet<_> = chosen.iter().filter_map(|chosen| chosen.scanpath.task.as_deref()).collect();
    match targets {
        Targets::Names => {
            if names.is_empty() && chosen.iter().any(|chosen| chosen.scanpath.search.target_image.is_some()) {
                eprintln!(
                    "warning: the data has pictured targets, and is taken as free viewing; train `search`, or give --set targets.kind=pictures"
                );
            }
            Ok(Tasks::Named(names.into_iter().map(String::from).collect()))
        }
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

/// Applies the configuration's section for one of `count` folders, and says who in it is seen.
fn prepare(folder: &mut DataFolder, config: &TrainConfig, count: usize) -> TrainedOn {
    let (name, pictures_sha256) = (folder.name(), folder.training_pictures_sha256());
    let DataSettings { unseen_viewers, seconds, starting_fixation, protocol } =
        config.settings_for(&name, count).cloned().unwrap_or_else(|| {
            eprintln!(
                "warning: the configuration has no [data.{name}] section, so none of its viewers is held out"
            );
            DataSettings::default()
        });
    let recording = Recording { seconds, starting_fixation };
    recording.apply(&mut folder.scanpaths);
    let viewers = Subject::distinct(folder.in_split(Split::Train).map(|path| &path.subject));
    let (held_out, seen_viewers): (Vec<_>, Vec<_>) =
        viewers.into_iter().partition(|viewer| unseen_viewers.contains(viewer));
    eprintln!(
        "Seen viewers of {name}: {}. Held out: {}",
        Subject::list(&seen_viewers),
        if held_out.is_empty() { "none".into() } else { Subject::list(&held_out) }
    );
    TrainedOn { name, pictures_sha256, seen_viewers, recording, protocol }
}

fn choose<'a>(folders: &'a [DataFolder], data: &[TrainedOn]) -> Result<Vec<Chosen<'a>>> {
    let (mut chosen, mut viewers) = (Vec::new(), 0..);
    for (index, (folder, data)) in folders.iter().zip(data).enumerate() {
        let index_of: HashMap<_, _> = data.seen_viewers.iter().zip(&mut viewers).collect();
        for scanpath in folder.in_split(Split::Train).chain(folder.in_split(Split::Validation)) {
            if let Some(&viewer) = index_of.get(&scanpath.subject) {
                chosen.push(Chosen {
                    scanpath,
                    folder: index,
                    viewer,
                    picture: folder.picture(&scanpath.name)?,
                });
            }
        }
    }
    ensure!(chosen.iter().any(|chosen| chosen.scanpath.split == Some(Split::Validation)), NO_VALIDATION);
    Ok(chosen)
}
