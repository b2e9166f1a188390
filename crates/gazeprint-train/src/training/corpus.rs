//! The seen viewers' training and validation scanpaths, with their pictures' features in memory.
//! Unseen viewers and test pictures never get in.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Fixation, Scanpath, Split, Subject};
use gazeprint_files::progress_bar;
use gazeprint_model::senet::Example;
use gazeprint_model::{Features, Tasks};

use crate::{DataFolder, PictureEncoder};

/// One picture under one task, and how each viewer looked at it.
pub struct Stimulus {
    picture: usize,
    pub task: Vec<f32>,
    pub looks: Vec<Look>,
}

pub struct Look {
    pub viewer: usize,
    pub fixations: Vec<Fixation>,
}

pub struct Corpus {
    pictures: Vec<Features>,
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
    viewer: usize,
    picture: PathBuf,
}

impl Corpus {
    /// `unseen` has a list of viewers for each folder. Viewers of different folders are different people.
    pub fn load(
        folders: &[DataFolder],
        unseen: &[Vec<Subject>],
        encoder: &mut PictureEncoder,
    ) -> Result<Self> {
        let (viewers, chosen) = choose(folders, unseen)?;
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
        let mut off_picture = 0;
        for Chosen { scanpath, viewer, picture: file } in &chosen {
            let picture: usize = index_of[file];
            let place = || format!("the scanpath of viewer {} on {}", scanpath.subject, file.display());
            let size = pictures[picture].picture;
            let fixations: Vec<_> =
                scanpath.fixations.iter().copied().filter(|fixation| size.contains(fixation)).collect();
            ensure!(
                !fixations.is_empty(),
                "{} lies off the {size} picture; X and Y must be in its pixels",
                place()
            );
            off_picture += scanpath.fixations.len() - fixations.len();
            contents +=
                &serde_json::to_string(&(picture, viewer, scanpath.split, &scanpath.task, &fixations))?;
            let task = tasks.vector(scanpath.task.as_deref()).with_context(place)?;
            let split = if scanpath.split == Some(Split::Train) { &mut train } else { &mut validation };
            let stimulus = split.entry((picture, &scanpath.task)).or_insert(Stimulus {
                picture,
                task,
                looks: Vec::new(),
            });
            stimulus.looks.push(Look { viewer: *viewer, fixations });
        }
        if off_picture > 0 {
            eprintln!("warning: {off_picture} fixations lie off their pictures and were left out");
        }
        Ok(Self {
            pictures,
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

fn choose<'a>(folders: &'a [DataFolder], unseen: &[Vec<Subject>]) -> Result<(Vec<Subject>, Vec<Chosen<'a>>)> {
    ensure!(
        folders.len() == unseen.len(),
        "unseen_viewers has {} lists for {} data folders; give one for each, empty if need be",
        unseen.len(),
        folders.len()
    );
    let (mut viewers, mut chosen) = (Vec::new(), Vec::new());
    for (folder, unseen) in folders.iter().zip(unseen) {
        let (held_out, seen): (Vec<_>, Vec<_>) =
            Subject::distinct(folder.in_split(Split::Train).map(|path| &path.subject))
                .into_iter()
                .partition(|viewer| unseen.contains(viewer));
        eprintln!(
            "Seen viewers: {}. Held out: {}",
            Subject::list(&seen),
            if held_out.is_empty() { "none".into() } else { Subject::list(&held_out) }
        );
        let index_of: HashMap<_, _> = seen.iter().zip(viewers.len()..).collect();
        for scanpath in folder.in_split(Split::Train).chain(folder.in_split(Split::Validation)) {
            if let Some(&viewer) = index_of.get(&scanpath.subject) {
                chosen.push(Chosen { scanpath, viewer, picture: folder.picture(&scanpath.name)? });
            }
        }
        viewers.extend(seen);
    }
    ensure!(
        viewers.len() >= 2,
        "training needs at least two seen viewers in the train split, and the data has {}",
        viewers.len()
    );
    ensure!(
        chosen.iter().any(|chosen| chosen.scanpath.split == Some(Split::Validation)),
        "training needs scanpaths of seen viewers in the validation split, to choose the best weights on"
    );
    Ok((viewers, chosen))
}
