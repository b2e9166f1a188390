//! Loading and choosing a model.

use gazeprint_logic::remedies::{BUILT_IN, OWN_MODEL};
use leptos::prelude::*;

use crate::files::{FileButton, MODEL_TYPES};
use crate::state::State;
use crate::work::{Work, WorkView};

#[component]
pub fn ModelPanel(state: State) -> impl IntoView {
    let models = state.models;
    let work = Work::default();
    let load = move |files| work.start("Reading the model", state.add_model(files, work.reporter()));
    let choose = move |index: i32| {
        let model = usize::try_from(index - 1).ok().and_then(|index| models.own.read().get(index).cloned());
        models.choose(model.map(|model| model.weights_sha256));
        state.show_average();
    };
    let options = move || {
        let options = [None].into_iter().chain(models.own.get().into_iter().map(Some)).map(|model| {
            let label = model
                .as_ref()
                .map_or(BUILT_IN.into(), |model| format!("{} ({:.6})", model.name, model.weights_sha256));
            view! { <option prop:selected=move || models.chosen() == model>{label}</option> }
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
                <FileButton label="Choose the two files" kind="model" accept=MODEL_TYPES on_files=load />
                <Show when=move || !models.own.read().is_empty()>
                    <label class="field">
                        "Model"
                        <select data-models on:change:target=move |event| choose(event.target().selected_index())>{options}</select>
                    </label>
                </Show>
                {move || models.chosen().map(|model| view! {
                    <button class="link" on:click=move |_| work.start("Removing the model", models.remove(model.clone()))>"Remove this model"</button>
                })}
                <WorkView work />
            </div>
        </details>
    }
}
