//! A new viewer in the making: their files of gaze, how to read them, and their pictures.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use gazeprint_core::gaze::Quality;
use gazeprint_core::{MAX_PICTURE_BYTES, Profile, Recording, Subject, write_scanpaths};
use gazeprint_import::{Catalogue, Options, Placed, Placement, Study};
use gazeprint_page::{Photo, read, read_gaze, read_text};
use gazeprint_protocol::Lesson;
use leptos::prelude::*;
use web_sys::File;

use crate::library::Library;
use crate::state::State;
use crate::work::Work;

#[derive(Clone, Copy)]
pub struct Support {
    state: State,
    pub is_open: RwSignal<bool>,
    pub files: RwSignal<Vec<File>, LocalStorage>,
    pub options: RwSignal<Options>,
    pub placement: RwSignal<Placement>,
    /// Of the first file's columns.
    pub titles: RwSignal<Vec<String>>,
    pub study: RwSignal<Option<Arc<Study>>>,
    pub subject: RwSignal<Option<Subject>>,
    pub recording: RwSignal<Recording>,
    /// By name. They may arrive before or after their scanpaths.
    pub pictures: RwSignal<BTreeMap<String, Photo>>,
    /// Still to be opened. Choosing more starts that work again, with these too.
    unopened: StoredValue<Vec<File>, LocalStorage>,
    /// The chosen viewer's scanpaths, on the pictures that are here.
    pub placed: Memo<Option<Result<Placed, String>>>,
    pub opening: Work,
    pub reading: Work,
    pub calibrating: Work,
    pub notes: RwSignal<Vec<String>>,
}

impl Support {
    pub fn new(state: State) -> Self {
        let (study, subject) =
            (RwSignal::<Option<Arc<Study>>>::default(), RwSignal::<Option<Subject>>::default());
        let (pictures, placement) = (RwSignal::<BTreeMap<String, Photo>>::default(), RwSignal::default());
        let placed = Memo::new(move |_| {
            let (mut study, pictures) = (Study::clone(&*study.get()?), pictures.read());
            study.choose(&subject.get()?);
            let catalogue = Catalogue::new(pictures.keys().cloned());
            let mut find = |name: &str| {
                let file = catalogue
                    .find(name)?
                    .with_context(|| format!("the picture {name} is missing; add it"))?;
                Ok((file.to_owned(), pictures[file].size))
            };
            Some(study.place(placement.get(), Some(&mut find)).map_err(|error| format!("{error:#}")))
        });
        Self {
            state,
            is_open: RwSignal::default(),
            files: RwSignal::new_local(Vec::new()),
            options: RwSignal::default(),
            placement,
            titles: RwSignal::default(),
            study,
            subject,
            recording: RwSignal::default(),
            pictures,
            unopened: StoredValue::new_local(Vec::new()),
            placed,
            opening: Work::default(),
            reading: Work::default(),
            calibrating: Work::default(),
            notes: RwSignal::default(),
        }
    }

    pub fn is_waiting_for(self, picture: &str) -> bool {
        let catalogue = Catalogue::new([picture.to_owned()]);
        let is_named =
            |study: Arc<Study>| study.names().any(|name| matches!(catalogue.find(name), Ok(Some(_))));
        !self.pictures.read_untracked().contains_key(picture)
            && self.study.get_untracked().is_some_and(is_named)
    }

    pub fn add(self, files: Vec<File>) {
        let (pictures, others): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.type_().starts_with("image/"));
        self.is_open.set(true);
        self.notes.set(Vec::new());
        if !others.is_empty() {
            self.reading.start("Reading", self.open(others));
        }
        if !pictures.is_empty() {
            self.unopened.write_value().extend(pictures);
            self.opening.start("Opening the pictures", self.open_pictures());
        }
    }

    /// A bad one stops no other.
    async fn open_pictures(self) -> Result<()> {
        let (mut photos, mut outcome) = (Vec::new(), Ok(()));
        for file in self.unopened.get_value() {
            let photo = read(&file, MAX_PICTURE_BYTES).await.and_then(Photo::new);
            outcome = outcome.and(photo.map(|photo| photos.push((photo.name.clone(), photo))));
        }
        self.unopened.set_value(Vec::new());
        self.pictures.write().extend(photos);
        outcome
    }

    async fn open(self, files: Vec<File>) -> Result<()> {
        if let [file] = &files[..]
            && let Ok(file) = read_text(file, Profile::LARGEST_BYTES).await
            && Profile::is_profile(&file.bytes)
        {
            return Profile::read(&file.bytes)
                .map(|profile| self.state.library.import(profile))
                .context(file.name);
        }
        self.options.set(Options::default());
        self.placement.set(Placement::default());
        self.titles.set(Vec::new());
        self.files.set(files);
        self.read().await
    }

    pub fn read_with(self, change: impl FnOnce(&mut Options)) {
        self.options.update(change);
        self.reading.start("Reading", self.read());
    }

    async fn read(self) -> Result<()> {
        self.study.set(None);
        let (files, host) = (self.files.get_untracked(), self.state.engine.get_value().host);
        let (titles, study) =
            read_gaze(&host, &files, self.options.get_untracked(), self.reading.reporter()).await?;
        if *self.titles.read_untracked() != titles {
            self.titles.set(titles);
        }
        let study = study.and_then(|study| {
            Some(study).filter(|study| !study.is_empty()).context("there are no scanpaths in it")
        });
        let study = if let [file] = &files[..] { study.context(file.name())? } else { study? };
        let subjects = study.subjects();
        let kept = self.subject.get_untracked().filter(|subject| subjects.contains(subject));
        self.subject.set(kept.or(subjects.into_iter().next()));
        self.recording.write().starting_fixation = study.is_from_webcam || study.has_starting_fixations();
        self.study.set(Some(study.into()));
        Ok(())
    }

    pub async fn calibrate(self, placed: Placed) -> Result<()> {
        let scanpaths = placed.for_a_model()?;
        let names = BTreeSet::from_iter(scanpaths.iter().map(|path| &path.name));
        let photos =
            Vec::from_iter(names.into_iter().map(|name| self.pictures.read_untracked()[name].clone()));
        let is_from_webcam = self.study.get_untracked().is_some_and(|study| study.is_from_webcam);
        let lesson = Lesson {
            scanpaths: write_scanpaths(&scanpaths)?,
            subject: None,
            recording: self.recording.get_untracked(),
            pictures: photos.iter().map(|photo| photo.link(None)).collect(),
            webcam: is_from_webcam.then_some(Quality::Typical),
            pointer: false,
        };
        let State { engine, models, library, .. } = self.state;
        let calibrated = engine
            .get_value()
            .calibrate(untrack(|| models.current()), lesson, self.calibrating.reporter())
            .await?;
        library.put(Library::new_id(), Profile::read(calibrated.json.as_bytes())?, photos);
        self.notes
            .set([vec!["Calibrated. The new viewer is now chosen.".into()], calibrated.warnings].concat());
        Ok(())
    }
}
