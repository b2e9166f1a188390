//! The seen viewers' training and validation scanpaths, with their pictures' features in memory.
//! Unseen viewers and test pictures never get in.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::{Fixation, Recording, Scanpath, Split, Subject, Viewing};
use gazeprint_files::progress_bar;
use gazeprint_model::senet::Example;
use gazeprint_model::{Features, ScanpathChecks, Tasks, TrainedOn};

use crate::config::{DataSettings, Recipe};
use crate::{DataFolder, PictureEncoder, TrainConfig};

const NO_VALIDATION: &str =
    "training needs scanpaths of seen viewers in the validation split, to choose the best weights on";

/// One picture under one task, and how each viewer looked at it.
pub struct Stimulus {
    picture: usize,
    /// Its index in `Corpus::data`.
    pub folder: usize,
    pub task: Vec<f32>,
    pub looks: Vec<Look>,
}

pub struct Look {
    pub viewer: usize,
    pub fixations: Vec<Fixation>,
    pub viewing: Viewing,
}

pub struct Corpus {
    pictures: Vec<Features>,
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
    pub fn load(
        mut folders: Vec<DataFolder>,
        config: &TrainConfig,
        encoder: &mut PictureEncoder,
    ) -> Result<Self> {
        let count = folders.len();
        let data: Vec<_> = folders.iter_mut().map(|folder| prepare(folder, config, count)).collect();
        let viewers: Vec<_> = data.iter().flat_map(|data| data.seen_viewers.clone()).collect();
        ensure!(
            viewers.len() >= 2,
            "training needs at least two seen viewers in the train split, and the data has {}",
            viewers.len()
        );
        let chosen = choose(&folders, &data)?;
        let tasks: BTreeSet<_> = chosen.iter().filter_map(|chosen| chosen.scanpath.task.clone()).collect();
        let tasks = Tasks(tasks.into_iter().collect());

        let files: BTreeSet<_> = chosen.iter().map(|chosen| &chosen.picture).collect();
        eprintln!("Encoding {} pictures (cached after the first time)", files.len());
        let (mut pictures, mut contents) = (Vec::new(), String::new());
        for file in progress_bar("Encoding", files.len()).wrap_iter(files.iter()) {
            let (features, hash) = encoder.encode(file)?;
            pictures.push(features);
            contents += &hash;
        }
        let index_of: HashMap<_, _> = files.into_iter().zip(0..).collect();

        let (mut train, mut validation) = (BTreeMap::new(), BTreeMap::new());
        let mut checks: Vec<_> = data.iter().map(|_| ScanpathChecks::default()).collect();
        for Chosen { scanpath, folder, viewer, picture: file } in &chosen {
            let picture: usize = index_of[file];
            let place = || format!("the scanpath of viewer {} on {}", scanpath.subject, file.display());
            let size = pictures[picture].picture;
            if !checks[*folder].add(scanpath, size) {
                continue;
            }
            let viewing = Viewing::of(scanpath);
            let fixations: Vec<_> =
                scanpath.fixations.iter().copied().filter(|fixation| size.contains(fixation)).collect();
            contents += &serde_json::to_string(&(
                picture,
                viewer,
                scanpath.split,
                &scanpath.task,
                &fixations,
                viewing.seconds,
                viewing.start,
            ))?;
            let task = tasks.vector(scanpath.task.as_deref()).with_context(place)?;
            let split = if scanpath.split == Some(Split::Train) { &mut train } else { &mut validation };
            let stimulus = split.entry((picture, &scanpath.task)).or_insert(Stimulus {
                picture,
                folder: *folder,
                task,
                looks: Vec::new(),
            });
            stimulus.looks.push(Look { viewer: *viewer, fixations, viewing });
        }
        for (checks, TrainedOn { name, .. }) in checks.iter().zip(&data) {
            for warning in
                checks.finish(matches!(config.recipe()?, Recipe::History(_))).with_context(|| name.clone())?
            {
                eprintln!("warning: {name}: {warning}");
            }
        }
        let looking: BTreeSet<_> =
            train.values().flat_map(|stimulus| &stimulus.looks).map(|look| look.viewer).collect();
        if let Some(absent) = (0..viewers.len()).find(|viewer| !looking.contains(viewer)) {
            bail!(
                "every training fixation of viewer {} lies off its picture; hold them out",
                viewers[absent]
            );
        }
        ensure!(!validation.is_empty(), NO_VALIDATION);
        Ok(Self {
            pictures,
            data,
            viewers,
            tasks,
            train: train.into_values().collect(),
            validation: validation.into_values().collect(),
            digest: gazeprint_formats::sha256(contents.as_bytes()),
        })
    }

    pub fn features(&self, stimulus: &Stimulus) -> &Features {
        &self.pictures[stimulus.picture]
    }

    /// Every scanpath of `stimuli` as SE-Net reads it, with its viewer.
    pub fn examples<'a>(&'a self, stimuli: &'a [Stimulus]) -> Vec<(usize, Example<'a>)> {
        let examples_on = |stimulus: &'a Stimulus| {
            let (features, task) = (self.features(stimulus), &stimulus.task[..]);
            stimulus
                .looks
                .iter()
                .map(move |look| (look.viewer, Example { features, fixations: &look.fixations, task }))
        };
        stimuli.iter().flat_map(examples_on).collect()
    }
}

/// Applies the configuration's section for one of `count` folders, and says who in it is seen.
fn prepare(folder: &mut DataFolder, config: &TrainConfig, count: usize) -> TrainedOn {
    let (name, pictures_sha256) = (folder.name(), folder.training_pictures_sha256());
    let DataSettings { unseen_viewers, seconds, starting_fixation } =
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
    TrainedOn { name, pictures_sha256, seen_viewers, recording }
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
