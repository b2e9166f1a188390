//! The pictures on the page, and which part of which is chosen.

use gazeprint_core::{Screenful, Viewport};
use gazeprint_page::Photo;
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::notes::Notes;
use crate::own_pictures::OwnPictures;
use crate::samples::Samples;
use crate::state::EngineHandle;

/// Why there is no picture to show.
#[derive(Clone, PartialEq)]
pub struct NoPicture {
    /// The file's, unless it is the samples that are missing.
    pub name: Option<String>,
    pub message: String,
}

#[derive(Clone, Copy)]
pub struct Gallery {
    pub own: OwnPictures,
    pub samples: Samples,
    pub notes: Notes,
    pub chosen: RwSignal<Option<Result<Photo, NoPicture>>>,
    /// How often the visitor has chosen or added one.
    pub choices: RwSignal<u32>,
    pub screen: RwSignal<usize>,
    /// Those added in this visit that no file of gaze has taken yet.
    pub unclaimed: StoredValue<Vec<Photo>>,
    /// What went wrong with the last files.
    pub refusals: RwSignal<Vec<String>>,
}

impl Gallery {
    pub fn new(engine: EngineHandle) -> Self {
        let gallery = Self {
            own: OwnPictures::new(),
            samples: Samples::new(engine),
            notes: Notes::new(),
            chosen: RwSignal::default(),
            choices: RwSignal::default(),
            screen: RwSignal::default(),
            unclaimed: StoredValue::default(),
            refusals: RwSignal::default(),
        };
        // This tab or another may remove the chosen one.
        Effect::new(move || {
            if gallery.photo().is_some_and(|photo| !gallery.all().contains(&photo)) {
                untrack(|| gallery.choose_any());
            }
        });
        gallery
    }

    /// The visitor's own come first.
    pub fn all(self) -> Vec<Photo> {
        [self.own.get(), self.samples.get()].concat()
    }

    pub fn load_samples(self) {
        self.chosen.set(None);
        self.load_first_sample();
    }

    /// It is chosen, unless the visitor has chosen a picture by then.
    pub fn load_first_sample(self) {
        spawn_local(async move {
            let first = self.samples.load_first().await.map_err(|error| format!("{error:#}"));
            match (first, self.chosen.get_untracked().is_none()) {
                (first, true) => {
                    self.chosen.set(Some(first.map_err(|message| NoPicture { name: None, message })))
                }
                (first, false) => self.refusals.write().extend(first.err()),
            }
        });
    }

    /// The first that can be read is chosen.
    pub async fn add(self, files: Vec<web_sys::File>) {
        let Some(first_name) = files.first().map(web_sys::File::name) else { return };
        let (mut added, mut refusals) = (Vec::new(), Vec::new());
        for file in files {
            let outcome = self.own.add(&file).await.and_then(|(photo, stored)| {
                added.push(photo);
                stored
            });
            refusals.extend(outcome.err().map(|error| format!("{error:#}")));
        }
        match added.first() {
            Some(photo) => self.choose(photo.clone()),
            None => {
                self.chosen.set(Some(Err(NoPicture { name: Some(first_name), message: refusals.remove(0) })));
                *self.choices.write() += 1;
            }
        }
        self.unclaimed.write_value().extend(added);
        self.refusals.set(refusals);
    }

    pub fn choose(self, photo: Photo) {
        self.screen.set(0);
        self.chosen.set(Some(Ok(photo)));
        *self.choices.write() += 1;
    }

    /// With its areas.
    pub fn remove(self, photo: Photo) {
        self.unclaimed.write_value().retain(|other| *other != photo);
        spawn_local(async move {
            let removed = self.own.remove(&photo).await;
            if removed.is_ok() {
                // Areas that could not be stored are not there to delete.
                let _ = self.notes.forget(&photo).await;
            }
            self.refusals.set(Vec::from_iter(removed.err().map(|error| format!("{error:#}"))));
        });
    }

    pub fn choose_any(self) {
        let next = untrack(|| self.own.get().pop().or(self.samples.get().into_iter().next()));
        next.map_or_else(|| self.load_samples(), |photo| self.choose(photo));
    }

    pub fn photo(self) -> Option<Photo> {
        self.chosen.get()?.ok()
    }

    /// How the chosen picture is seen.
    pub fn screenful(self) -> Option<Screenful> {
        self.photo().map(|photo| self.notes.on(&photo).screenful.unwrap_or(Screenful::usual_for(photo.size)))
    }

    pub fn set_screenful(self, screenful: Screenful) {
        self.screen.set(0);
        self.photo()
            .iter()
            .for_each(|photo| self.notes.edit(photo, |notes| notes.screenful = Some(screenful)));
    }

    pub fn viewports(self) -> Vec<Viewport> {
        self.photo()
            .zip(self.screenful())
            .map(|(photo, screenful)| screenful.viewports(photo.size))
            .unwrap_or_default()
    }

    pub fn viewport(self) -> Option<Viewport> {
        let viewports = self.viewports();
        viewports.get(self.screen.get()).or(viewports.first()).copied()
    }
}
