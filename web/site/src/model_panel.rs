//! Loading and choosing a model.

use gazeprint_logic::remedies::{BUILT_IN, OWN_MODEL};
use gazeprint_logic::viewer::Viewer;
use leptos::prelude::*;

use crate::files::FileButton;
use crate::state::State;
use crate::work::{Work, WorkView};

#[component]
pub fn ModelPanel(state: State) -> impl IntoView {
    let models = state.models;
    let work = Work::default();
    // Only the average viewer uses the chosen model.
    let show_average = move || state.library.chosen.set(Some(Viewer::AVERAGE_ID.into()));
    let load = move |files| {
        work.start("Reading the model", async move {
            models.add(files, work.reporter()).await.inspect(|()| show_average())
        })
    };
    let choose = move |index: i32| {
        models
            .chosen
            .set(usize::try_from(index - 1).ok().and_then(|index| models.own.read().get(index).cloned()));
        show_average();
    };
    let options = move || {
        let options = [None].into_iter().chain(models.own.get().into_iter().map(Some)).map(|model| {
            let label = model
                .as_ref()
                .map_or(BUILT_IN.into(), |model| format!("{} ({:.6})", model.name, model.weights_sha256));
            view! { <option prop:selected=move || models.chosen.get() == model>{label}</option> }
        });
        options.collect_view()
    };
    view! {
        <details>
            <summary>{OWN_MODEL}</summary>
            <div class="stack">
                <p class="hint">
                    "Choose " <code>"model.json"</code> " and " <code>"weights.safetensors"</code> " from the folder that "
                    <code>"gazeprint train"</code> " made. It serves the average viewer and new tracker profiles."
                </p>
                <FileButton label="Choose the two files" kind="model" accept=".json,.safetensors" on_files=load />
                <Show when=move || !models.own.read().is_empty()>
                    <label class="field">
                        "Model"
                        <select data-models on:change:target=move |event| choose(event.target().selected_index())>{options}</select>
                    </label>
                </Show>
                {move || models.chosen.get().map(|model| view! {
                    <button class="link" on:click=move |_| work.start("Removing the model", models.remove(model.clone()))>"Remove this model"</button>
                })}
                <WorkView work />
            </div>
        </details>
    }
}
