//! The pictures on the page, and which part of which is chosen.

use anyhow::{Context, Result, ensure};
use gazeprint_core::{MAX_PICTURE_BYTES, ManifestEntry, Screenful, Viewport};
use gazeprint_page::{Photo, SAMPLES_FOLDER, read};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::state::EngineHandle;

const MOST_OWN_PICTURES: usize = 500;

/// Why there is no picture to show.
#[derive(Clone, PartialEq)]
pub struct NoPicture {
    /// The file's, unless it is the samples that are missing.
    pub name: Option<String>,
    pub message: String,
}

#[derive(Clone, Copy)]
pub struct Gallery {
    engine: EngineHandle,
    pub own: RwSignal<Vec<Photo>>,
    pub samples: RwSignal<Vec<Photo>>,
    /// The samples that have not been asked for yet.
    waiting: RwSignal<Vec<ManifestEntry>>,
    pub chosen: RwSignal<Option<Result<Photo, NoPicture>>>,
    /// How often the visitor has chosen or added one.
    pub choices: RwSignal<u32>,
    pub screenful: RwSignal<Screenful>,
    pub screen: RwSignal<usize>,
    /// Why some of the last files were left out.
    pub refusals: RwSignal<Vec<String>>,
}

impl Gallery {
    pub fn new(engine: EngineHandle) -> Self {
        let gallery = Self {
            engine,
            own: RwSignal::default(),
            samples: RwSignal::default(),
            waiting: RwSignal::default(),
            chosen: RwSignal::default(),
            choices: RwSignal::default(),
            screenful: RwSignal::new(Screenful::Whole),
            screen: RwSignal::default(),
            refusals: RwSignal::default(),
        };
        gallery.load_samples();
        gallery
    }

    /// Downloads the first that can be had, and chooses it unless the visitor has already chosen a picture.
    pub fn load_samples(self) {
        self.chosen.set(None);
        self.samples.set(Vec::new());
        let host = self.engine.get_value().host;
        let is_idle = move || self.chosen.read_untracked().is_none();
        let loading = async move {
            let mut entries = host.manifest(SAMPLES_FOLDER).await?.into_iter();
            let mut failure = None;
            while let Some(entry) = entries.next() {
                match Photo::download(&host, SAMPLES_FOLDER, entry).await {
                    Ok(photo) => return Ok((photo, entries.collect())),
                    Err(error) => failure = failure.or(Some(error)),
                }
            }
            Err(failure.context("there are no sample pictures")?)
        };
        spawn_local(async move {
            match loading.await.map_err(|error: anyhow::Error| format!("{error:#}")) {
                Ok((photo, rest)) => {
                    self.samples.set(vec![photo.clone()]);
                    self.waiting.set(rest);
                    if is_idle() {
                        self.show(photo);
                    }
                }
                Err(message) if is_idle() => self.chosen.set(Some(Err(NoPicture { name: None, message }))),
                Err(message) => self.refusals.write().push(message),
            }
        });
    }

    /// The other samples wait until the first result `is_settled`, so that it has the connection to itself.
    pub fn load_the_rest_when(self, is_settled: impl Fn() -> bool + 'static) {
        Effect::new(move || {
            if !is_settled() || self.waiting.read().is_empty() {
                return;
            }
            let (entries, host) = (std::mem::take(&mut *self.waiting.write()), self.engine.get_value().host);
            spawn_local(async move {
                for entry in entries {
                    match Photo::download(&host, SAMPLES_FOLDER, entry).await {
                        Ok(photo) => self.samples.write().push(photo),
                        Err(error) => self.refusals.write().push(format!("{error:#}")),
                    }
                }
            });
        });
    }

    /// The first that can be read is chosen.
    pub fn add(self, files: Vec<web_sys::File>) {
        let Some(first_name) = files.first().map(web_sys::File::name) else { return };
        spawn_local(async move {
            let mut first = None;
            let mut refusals = Vec::new();
            for file in files {
                match self.take(&file).await {
                    Ok(photo) => first = first.or(Some(photo)),
                    Err(error) => refusals.push(format!("{error:#}")),
                }
            }
            match first {
                Some(photo) => self.choose(photo),
                None => {
                    self.chosen
                        .set(Some(Err(NoPicture { name: Some(first_name), message: refusals.remove(0) })));
                    *self.choices.write() += 1;
                }
            }
            self.refusals.set(refusals);
        });
    }

    async fn take(self, file: &web_sys::File) -> Result<Photo> {
        let has_room = self.own.read_untracked().len() < MOST_OWN_PICTURES;
        ensure!(has_room, "{}: the page holds {MOST_OWN_PICTURES} pictures; remove some first", file.name());
        let photo = Photo::new(read(file, MAX_PICTURE_BYTES).await?)?;
        self.own.write().push(photo.clone());
        Ok(photo)
    }

    pub fn choose(self, photo: Photo) {
        self.show(photo);
        *self.choices.write() += 1;
    }

    fn show(self, photo: Photo) {
        self.set_screenful(Screenful::usual_for(photo.size));
        self.chosen.set(Some(Ok(photo)));
    }

    pub fn remove(self, photo: &Photo) {
        self.own.write().retain(|own| own != photo);
        self.choose_any();
    }

    pub fn choose_any(self) {
        let next = self.own.get_untracked().pop().or(self.samples.read_untracked().first().cloned());
        next.map_or_else(|| self.load_samples(), |photo| self.choose(photo));
    }

    pub fn set_screenful(self, screenful: Screenful) {
        self.screenful.set(screenful);
        self.screen.set(0);
    }

    pub fn photo(self) -> Option<Photo> {
        self.chosen.get()?.ok()
    }

    pub fn viewports(self) -> Vec<Viewport> {
        self.photo().map(|photo| self.screenful.get().viewports(photo.size)).unwrap_or_default()
    }

    pub fn viewport(self) -> Option<Viewport> {
        self.viewports().get(self.screen.get()).copied()
    }
}
