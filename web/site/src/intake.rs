//! Any mix of files, in any order. Each goes where its contents belong.

use anyhow::{Context, Result};
use gazeprint_core::{MAX_PICTURE_BYTES, Picture, Profile};
use gazeprint_import::{AreaFile, ENDINGS, MAX_AREA_BYTES, names_a_picture};
use gazeprint_logic::view::Mode;
use gazeprint_page::{read, read_text};
use leptos::prelude::*;
use web_sys::File;

use crate::reveal::reveal;
use crate::state::State;
use crate::support::Support;
use crate::work::Work;

#[derive(Clone, Copy)]
pub struct Intake {
    state: State,
    support: Support,
    pub work: Work,
    /// One of a model's two files, until the other comes.
    half_model: StoredValue<Vec<File>, LocalStorage>,
    /// The name and text of the last file of areas that failed, whose pictures may be yet to come.
    waiting_areas: StoredValue<Option<(String, String)>>,
}

#[derive(Default)]
struct Sorted {
    pictures: Vec<File>,
    gaze: Vec<File>,
    model: Vec<File>,
    /// Names and texts, as are the `areas`.
    profiles: Vec<(String, String)>,
    areas: Vec<(String, String)>,
}

impl Intake {
    pub fn new(state: State, support: Support) -> Self {
        let (half_model, waiting_areas) = (StoredValue::new_local(Vec::new()), StoredValue::default());
        Self { state, support, work: Work::default(), half_model, waiting_areas }
    }

    /// Pictures are to predict on, unless they `are_for_gaze`, or come with or after gaze that names them.
    pub fn take(self, files: Vec<File>, are_for_gaze: bool) {
        if !files.is_empty() {
            self.work.add("Reading the files", async move {
                let outcome = self.place(sorted(files).await, are_for_gaze).await;
                outcome.inspect_err(|_| reveal("[data-intake]"))
            });
        }
    }

    async fn place(
        self,
        Sorted { pictures, gaze, model, profiles, areas }: Sorted,
        are_for_gaze: bool,
    ) -> Result<()> {
        let Self { state, support, .. } = self;
        let are_for_gaze =
            are_for_gaze || !gaze.is_empty() || support.is_waiting_for(pictures.iter().map(File::name));
        if !are_for_gaze {
            state.gallery.add(pictures).await;
        } else if !gaze.is_empty() || !pictures.is_empty() {
            support.add(gaze, pictures);
        }
        // A profile may need the model that came with it.
        let mut outcome = self.add_model(model).await;
        for (name, text) in profiles {
            outcome =
                outcome.and(Profile::parse(&text).map(|profile| state.library.import(profile)).context(name));
        }
        let waiting = self.waiting_areas.write_value().take();
        for (name, text) in waiting.into_iter().chain(areas) {
            match state.areas.load(&text) {
                Ok(()) => {
                    state.mode.set(Mode::Areas);
                    state.choose_view(None);
                }
                Err(error) => {
                    outcome = outcome.and(Err(error.context(name.clone())));
                    self.waiting_areas.set_value(Some((name, text)));
                }
            }
        }
        outcome
    }

    async fn add_model(self, mut files: Vec<File>) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        if files.len() == 1 {
            let other = self
                .half_model
                .get_value()
                .into_iter()
                .filter(|other| is_weights(other) != is_weights(&files[0]));
            files.extend(Vec::from_iter(other));
        }
        self.half_model.set_value(if files.len() == 1 { files.clone() } else { Vec::new() });
        self.state.add_model(files, self.work.reporter()).await
    }
}

fn is_weights(file: &File) -> bool {
    file.name().to_lowercase().ends_with(".safetensors")
}

/// Its name may have no ending.
async fn is_picture(file: &File) -> bool {
    names_a_picture(&file.name())
        || read(file, MAX_PICTURE_BYTES).await.is_ok_and(|file| Picture::size_of(&file.bytes).is_ok())
}

async fn sorted(files: Vec<File>) -> Sorted {
    let mut sorted = Sorted::default();
    for file in files {
        let name = file.name();
        let is_known = ENDINGS.iter().any(|ending| name.to_lowercase().ends_with(ending));
        if is_weights(&file) {
            sorted.model.push(file);
        } else if file.type_().starts_with("image/") || !is_known && is_picture(&file).await {
            sorted.pictures.push(file);
        } else {
            let limit =
                if name.to_lowercase().ends_with(".json") { Profile::LARGEST_BYTES } else { MAX_AREA_BYTES };
            match read_text(&file, limit).await {
                Ok(text) if Profile::is_profile(&text) => sorted.profiles.push((name, text)),
                Ok(text) if text.contains("\"gazeprint-model\"") => sorted.model.push(file),
                Ok(text) if AreaFile::is_in(&text) => sorted.areas.push((name, text)),
                _ => sorted.gaze.push(file),
            }
        }
    }
    sorted
}
