//! What a new profile is made from: files of gaze, how to read them, and their pictures.

use std::sync::Arc;

use anyhow::{Context, Result};
use gazeprint_core::{MAX_PICTURE_BYTES, Problem, Profile, Remedy, Scanpath, Setup, Subject};
use gazeprint_import::{Catalogue, Options, Placed, Placement, Study};
use gazeprint_logic::remedies;
use gazeprint_logic::support::used_files;
use gazeprint_page::{Photo, read, read_gaze, read_text};
use gazeprint_protocol::{CalibrateRequest, Calibrated, Gaze};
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
    /// Only what the visitor has said.
    pub setup: RwSignal<Setup>,
    /// With those of any targets, and each name once. They may arrive before or after their scanpaths.
    pub pictures: RwSignal<Vec<Photo>>,
    /// Still to be opened. Choosing more starts that work again, with these too.
    unopened: StoredValue<Vec<File>, LocalStorage>,
    /// The chosen viewer's scanpaths, on the pictures that are here, for the preview.
    pub placed: Memo<Option<Result<Placed, Problem>>>,
    pub opening: Work,
    pub reading: Work,
    pub calibrating: Work,
    pub notes: RwSignal<Vec<String>>,
}

impl Support {
    pub fn new(state: State) -> Self {
        let study = RwSignal::<Option<Arc<Study>>>::default();
        let subject = RwSignal::<Option<Subject>>::default();
        let pictures = RwSignal::<Vec<Photo>>::default();
        let placement = RwSignal::default();
        let placed = Memo::new(move |_| {
            let mut study = Study::clone(&*study.get()?);
            let pictures = pictures.read();
            study.choose(&subject.get()?);
            let catalogue = catalogue_of(&pictures);
            let mut find = |name: &str| {
                let missing = || Problem::new(format!("the picture {name} is missing"), [Remedy::Pictures]);
                let file = catalogue.find(name)?;
                let photo =
                    pictures.iter().find(|photo| Some(&photo.name[..]) == file).ok_or_else(missing)?;
                Ok((photo.name.clone(), photo.size))
            };
            Some(study.place(placement.get(), Some(&mut find)).map_err(|error| Problem::of(&error)))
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
            setup: RwSignal::default(),
            pictures,
            unopened: StoredValue::new_local(Vec::new()),
            placed,
            opening: Work::default(),
            reading: Work::default(),
            calibrating: Work::default(),
            notes: RwSignal::default(),
        }
    }

    pub fn picture(self, name: &str) -> Option<Photo> {
        self.pictures.read_untracked().iter().find(|photo| photo.name == name).cloned()
    }

    pub fn is_waiting_for(self, picture: &str) -> bool {
        let catalogue = Catalogue::new([picture.to_owned()]);
        let is_it = |name: &str| matches!(catalogue.find(name), Ok(Some(_)));
        let is_searched_for = |path: &Scanpath| path.search.target_image.as_deref().is_some_and(is_it);
        let is_shown = self.study.get_untracked().is_some_and(|study| study.names().any(is_it));
        let is_target = matches!(&*self.placed.read_untracked(), Some(Ok(placed)) if placed.scanpaths.iter().any(is_searched_for));
        (is_shown || is_target) && self.picture(picture).is_none()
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

    /// The readable ones are kept even if another fails.
    async fn open_pictures(self) -> Result<()> {
        let mut photos = Vec::new();
        let mut outcome = Ok(());
        for file in self.unopened.get_value() {
            let photo = read(&file, MAX_PICTURE_BYTES).await.and_then(Photo::new);
            outcome = outcome.and(photo.map(|photo| photos.push(photo)));
        }
        self.unopened.set_value(Vec::new());
        let mut pictures = self.pictures.write();
        for photo in photos {
            pictures.retain(|old| old.name != photo.name);
            pictures.push(photo);
        }
        outcome
    }

    async fn open(self, files: Vec<File>) -> Result<()> {
        if let [file] = &files[..]
            && let Ok(text) = read_text(file, Profile::LARGEST_BYTES).await
            && Profile::is_profile(&text)
        {
            return Profile::parse(&text)
                .map(|profile| self.state.library.import(profile))
                .context(file.name());
        }
        self.options.set(Options::default());
        self.placement.set(Placement::default());
        self.setup.update(|setup| *setup = Setup { seconds: setup.seconds, ..Setup::default() });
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
        let files = self.files.get_untracked();
        let host = self.state.engine.get_value().host;
        let (titles, study) =
            read_gaze(&host, &files, self.options.get_untracked(), self.reading.reporter()).await?;
        if *self.titles.read_untracked() != titles {
            self.titles.set(titles);
        }
        let study = study.map_err(anyhow::Error::new).and_then(|study| {
            Some(study).filter(|study| !study.is_empty()).context("there are no scanpaths in it")
        });
        let study = if let [file] = &files[..] { study.context(file.name())? } else { study? };
        let subjects = study.subjects();
        let kept = self.subject.get_untracked().filter(|subject| subjects.contains(subject));
        self.subject.set(kept.or(subjects.into_iter().next()));
        self.study.set(Some(study.into()));
        Ok(())
    }

    pub async fn calibrate(self, scanpaths: Vec<Scanpath>) -> Result<()> {
        let pictures = self.pictures.get_untracked();
        let used = used_files(&scanpaths, &catalogue_of(&pictures))?;
        let photos = Vec::from_iter(used.iter().filter_map(|name| self.picture(name)));
        let all = Photo::links(&pictures);
        let gaze = Gaze::Study {
            study: Study::clone(&*self.study.get_untracked().context("there is no file of gaze")?).into(),
            subject: self.subject.get_untracked().map(|subject| subject.to_string()),
            placement: self.placement.get_untracked(),
            // The preview has already reported the missing pictures.
            skips_missing: true,
        };
        let request =
            CalibrateRequest { gaze, setup: self.setup.get_untracked(), pictures: all.clone(), targets: all };
        let State { engine, models, library, .. } = self.state;
        let Calibrated { profile, warnings } = engine
            .get_value()
            .calibrate(untrack(|| models.offered()), request, self.calibrating.reporter())
            .await?;
        library.put(Library::new_id(), *profile, photos);
        let warnings = warnings.iter().map(|warning| warning.message(remedies::site));
        self.notes
            .set(["Calibrated. The new viewer is now chosen.".into()].into_iter().chain(warnings).collect());
        Ok(())
    }
}

fn catalogue_of(pictures: &[Photo]) -> Catalogue {
    Catalogue::new(pictures.iter().map(|photo| photo.name.clone()))
}
