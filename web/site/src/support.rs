//! What a new profile is made from: files of gaze, how to read them, and their pictures.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result};
use gazeprint_core::{MAX_PICTURE_BYTES, Problem, Remedy, Scanpath, Setup, Subject};
use gazeprint_import::{Catalogue, Options, Placed, Placement, Study};
use gazeprint_logic::remedies;
use gazeprint_logic::support::{missing_pictures, used_files};
use gazeprint_page::{Photo, read, read_gaze};
use gazeprint_protocol::{CalibrateRequest, Calibrated, Gaze};
use leptos::prelude::*;
use web_sys::File;

use crate::reveal::reveal;
use crate::state::State;
use crate::store::new_id;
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
    /// The keys of those that took the place of a namesake, and so may be the next study's.
    replacements: StoredValue<Vec<String>>,
    /// The last study's pictures. The next has them only if the visitor says so.
    earlier: RwSignal<Vec<Photo>>,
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
            Some(place(&*study.get()?, &subject.get()?, placement.get(), &pictures.read()))
        });
        let (setup, notes) = (RwSignal::default(), RwSignal::default());
        // They are about the viewer and the settings that were calibrated.
        Effect::new(move || {
            placed.track();
            subject.track();
            setup.track();
            notes.set(Vec::new());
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
            setup,
            pictures,
            replacements: StoredValue::default(),
            earlier: RwSignal::default(),
            unopened: StoredValue::new_local(Vec::new()),
            placed,
            opening: Work::default(),
            reading: Work::default(),
            calibrating: Work::default(),
            notes,
        }
    }

    pub fn picture(self, name: &str) -> Option<Photo> {
        self.pictures.read_untracked().iter().find(|photo| photo.name == name).cloned()
    }

    /// The names of the pictures that the study shows, and of the chosen viewer's targets.
    fn wanted(self) -> BTreeSet<String> {
        let mut names =
            BTreeSet::from_iter(self.study.get().iter().flat_map(|study| study.names().map(String::from)));
        if let Some(Ok(placed)) = &*self.placed.read() {
            names.extend(placed.scanpaths.iter().filter_map(|path| path.search.target_image.clone()));
        }
        names
    }

    /// Which of `files` the study names, and has no picture for.
    fn lacking(self, files: impl Iterator<Item = String>) -> BTreeSet<String> {
        let (here, offered) = (catalogue_of(&self.pictures.read()), Catalogue::new(files));
        let lacking = self.wanted().into_iter().filter(|name| matches!(here.find(name), Ok(None)));
        lacking.filter_map(|name| Some(offered.find(&name).ok()??.to_owned())).collect()
    }

    pub fn is_waiting_for(self, pictures: impl Iterator<Item = String>) -> bool {
        !untrack(|| self.lacking(pictures)).is_empty()
    }

    /// Those of the last study's pictures that this one lacks.
    pub fn reusable(self) -> Vec<Photo> {
        let earlier = self.earlier.get();
        let lacking = self.lacking(earlier.iter().map(|photo| photo.name.clone()));
        earlier.into_iter().filter(|photo| lacking.contains(&photo.name)).collect()
    }

    /// New `gaze` starts afresh, without the last one's corrections and pictures.
    pub fn add(self, gaze: Vec<File>, pictures: Vec<File>) {
        self.is_open.set(true);
        reveal("[data-calibration]");
        if !gaze.is_empty() {
            self.retire_pictures();
            self.put_pictures(std::mem::take(&mut *self.state.gallery.unclaimed.write_value()));
            self.replacements.set_value(Vec::new());
            self.options.set(Options::default());
            self.placement.set(Placement::default());
            self.setup.set(Setup::default());
            self.titles.set(Vec::new());
            self.study.set(None);
            self.files.set(gaze);
            self.reading.start("Reading", self.read());
        }
        if !pictures.is_empty() {
            self.unopened.write_value().extend(pictures);
            self.opening.start("Opening the pictures", self.open_pictures());
        }
    }

    fn retire_pictures(self) {
        let (pictures, replacements) = (self.pictures.get_untracked(), self.replacements.get_value());
        let catalogue = catalogue_of(&pictures);
        let used = BTreeSet::from_iter(
            untrack(|| self.wanted()).iter().filter_map(|name| catalogue.find(name).ok()?),
        );
        let (earlier, kept): (Vec<_>, _) = pictures
            .into_iter()
            .partition(|photo| used.contains(&photo.name[..]) && !replacements.contains(&photo.key));
        self.pictures.set(kept);
        if !earlier.is_empty() {
            self.earlier.set(earlier);
        }
    }

    pub fn put_pictures(self, photos: Vec<Photo>) {
        let mut pictures = self.pictures.write();
        for photo in photos {
            if let Some(place) = pictures.iter().position(|old| old.name == photo.name) {
                pictures.remove(place);
                self.replacements.write_value().push(photo.key.clone());
            }
            pictures.push(photo);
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
        self.put_pictures(photos);
        outcome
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
            skips_missing: true,
        };
        let request =
            CalibrateRequest { gaze, setup: self.setup.get_untracked(), pictures: all.clone(), targets: all };
        let State { engine, models, library, .. } = self.state;
        let Calibrated { mut profile, warnings } = engine
            .get_value()
            .calibrate(untrack(|| models.offered()), request, self.calibrating.reporter())
            .await?;
        let file = self.files.read_untracked().first().map(File::name).unwrap_or_default();
        let name = match profile.subject.to_string() {
            name if name == Subject::UNNAMED => {
                file.rsplit_once('.').map_or(&file[..], |(stem, _)| stem).into()
            }
            name => name,
        };
        let name = library.unused_name(&name);
        if name != profile.subject.to_string() {
            profile.rename(name.as_str().into());
        }
        library.put(new_id(), *profile, photos);
        // The preview has already reported the missing pictures.
        let warnings = warnings
            .iter()
            .filter(|warning| warning.remedies != [Remedy::Pictures])
            .map(|warning| warning.message(remedies::site));
        self.notes.set(
            [format!("Calibrated. {name} is now the chosen viewer.")].into_iter().chain(warnings).collect(),
        );
        Ok(())
    }
}

/// One viewer's scanpaths. All their missing pictures are one problem.
fn place(
    study: &Study,
    subject: &Subject,
    placement: Placement,
    pictures: &[Photo],
) -> Result<Placed, Problem> {
    let (mut study, catalogue, mut missing) = (study.clone(), catalogue_of(pictures), BTreeSet::new());
    study.choose(subject);
    let mut find = |name: &str| {
        let file = catalogue.find(name)?;
        let photo = pictures.iter().find(|photo| Some(&photo.name[..]) == file).ok_or_else(|| {
            missing.insert(name.to_owned());
            Problem::new("", [Remedy::Pictures])
        })?;
        Ok((photo.name.clone(), photo.size))
    };
    let placed = study.place(placement, Some(&mut find));
    let joined = |problem: Problem| {
        if problem.remedies == [Remedy::Pictures] { missing_pictures(&missing) } else { problem }
    };
    let mut placed = placed.map_err(|error| joined(Problem::of(&error)))?;
    placed.missing = placed.missing.into_iter().take(1).map(joined).collect();
    Ok(placed)
}

fn catalogue_of(pictures: &[Photo]) -> Catalogue {
    Catalogue::new(pictures.iter().map(|photo| photo.name.clone()))
}
