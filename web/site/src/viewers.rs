//! Choosing whose gaze to predict.

use anyhow::Context;
use gazeprint_core::{MAX_SCANPATH_BYTES, Profile};
use gazeprint_logic::viewer::Viewer;
use gazeprint_page::{alert, read_text};
use leptos::prelude::*;

use crate::announce::announce;
use crate::files::FileButton;
use crate::keyed::keyed_rows;
use crate::missing_model::MissingModel;
use crate::reveal::reveal;
use crate::state::State;
use crate::work::{Work, WorkView};

#[component]
pub fn Viewers(state: State) -> impl IntoView {
    let library = state.library;
    let work = Work::default();
    let has_own = move || library.viewers.read().iter().any(|viewer| viewer.is_own);
    announce("profiled", has_own);
    let option = move |viewer: Viewer| {
        let id = StoredValue::new(viewer.id.clone());
        let origin = viewer.origin().filter(|_| viewer.is_own);
        view! {
            <label data-viewer=viewer.id.clone()>
                <input
                    type="radio"
                    name="viewer"
                    prop:checked=move || library.chosen.get() == Some(id.get_value())
                    on:change:target=move |event| {
                        library.chosen.set(Some(id.get_value()));
                        // The arrow keys go through the list, which must stay in sight.
                        if event.target().matches(":focus-visible") != Ok(true) {
                            reveal(".result");
                        }
                    }
                />
                <span>{viewer.name()} {origin.map(|origin| view! { <small>{origin}</small> })}</span>
            </label>
        }
    };
    let key =
        |viewer: &Viewer| [viewer.id.clone(), viewer.name(), viewer.origin().unwrap_or_default()].join("\n");
    let import = move |files: Vec<web_sys::File>| {
        work.start("Reading", async move {
            let mut outcome = Ok(());
            for file in files {
                let profile = read_text(&file, MAX_SCANPATH_BYTES)
                    .await
                    .and_then(|text| Profile::parse(&text).context(file.name()));
                outcome = outcome.and(profile.map(|profile| library.import(profile)));
            }
            outcome
        })
    };
    let unsaved = move || {
        let alerts = library.unsaved.get().into_iter().map(|(id, message)| {
            view! {
                {alert(message + ". Free some space, or delete a profile.")}
                <button data-save-again on:click=move |_| library.save(id.clone())>"Try saving again"</button>
            }
        });
        alerts.collect_view()
    };
    view! {
        <section class="card">
            <h2 id="viewer-heading">"Viewer"</h2>
            <div class="viewers" role="radiogroup" aria-labelledby="viewer-heading">
                {keyed_rows(move || library.viewers.get(), key, option)}
            </div>
            <MissingModel state />
            {unsaved}
            <Show when=has_own>
                <p class="hint unprotected">"This browser has not agreed to keep your profiles, and may clear them after a week. Export any that matter."</p>
            </Show>
            {move || library.problems.get().into_iter().map(alert).collect_view()}
            <p class="hint">"The sample viewers are real people, known from ten pictures each."</p>
            <FileButton label="Import profiles" kind="import" accept=".json" on_files=import />
            <WorkView work />
        </section>
    }
}
