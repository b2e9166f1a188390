//! A profile whose model is not on this page, and the two ways on.

use anyhow::Context;
use gazeprint_core::{MAX_PICTURE_BYTES, Problem, Remedy};
use gazeprint_page::{Photo, Task, alert, read};
use gazeprint_protocol::PrepareRequest;
use leptos::prelude::*;

use crate::files::{FileButton, MODEL_TYPES, PICTURE_TYPES};
use crate::profile::rebuild;
use crate::state::State;
use crate::work::{Work, WorkView};

#[component]
pub fn MissingModel(state: State) -> impl IntoView {
    let work = Work::default();
    let needed = Memo::new(move |_| {
        Some(state.library.viewer().filter(|viewer| viewer.is_own)?.profile?.model.clone())
    });
    let missing = RwSignal::new(None);
    Effect::new(move |_: Option<Option<Task>>| {
        missing.set(None);
        let (model, models) = (needed.get()?, state.models.offered());
        Some(Task::spawn(async move {
            let request = PrepareRequest { model: Some(model.clone()), ..Default::default() };
            let failure = state.engine.get_value().prepare(models, request, |_| {}).await.err();
            missing.set(
                failure.filter(|error| Problem::of(error).remedies.contains(&Remedy::Model)).map(|_| model),
            );
        }))
    });
    let load = move |files| work.start("Reading the model", state.models.add(files, work.reporter()));
    let make_again = move |files: Vec<web_sys::File>| {
        work.start("Rebuilding", async move {
            let viewer = untrack(|| state.library.viewer()).context("choose a viewer first")?;
            let mut pictures = Vec::new();
            for file in files {
                pictures.push(Photo::new(read(&file, MAX_PICTURE_BYTES).await?)?);
            }
            rebuild(state, viewer, pictures, work).await
        })
    };
    move || {
        let model = missing.get()?;
        Some(view! {
            <div class="stack" data-missing-model>
                {alert(format!("this profile was made with the model {model}, which is not on this page."))}
                <FileButton label="Choose that model's two files" kind="its-model" accept=MODEL_TYPES on_files=load />
                <FileButton label="Or rebuild it from its pictures" kind="its-pictures" accept=PICTURE_TYPES on_files=make_again />
                <WorkView work />
            </div>
        })
    }
}
