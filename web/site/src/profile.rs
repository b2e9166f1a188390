//! The chosen viewer's profile: reading, renaming, exporting, rebuilding and deleting it.

use anyhow::{Context, Result};
use gazeprint_core::{Profile, Setup};
use gazeprint_logic::viewer::Viewer;
use gazeprint_page::{ObjectUrl, Photo, Task};
use gazeprint_protocol::{CalibrateRequest, Gaze, Models, PrepareRequest};
use leptos::prelude::*;

use crate::library::Library;
use crate::report::ReportView;
use crate::state::State;
use crate::store::new_id;
use crate::work::{Work, WorkView};

#[component]
pub fn ProfileCard(state: State) -> impl IntoView {
    let library = state.library;
    let work = Work::default();
    let viewer = Memo::new(move |_| library.viewer());
    let id = Memo::new(move |_| library.chosen.get());
    let profile = move || viewer.get()?.profile;
    let support = Memo::new(move |_| Some((id.get()?, profile()?.support.len())));
    // Without its pictures a profile is still whole, and its fixations are listed in words.
    let pictures = RwSignal::new(Vec::new());
    Effect::new(move |_: Option<Option<Task>>| {
        pictures.set(Vec::new());
        let (id, _) = support.get()?;
        Some(Task::spawn(async move { pictures.set(library.pictures(&id).await.unwrap_or_default()) }))
    });
    let export = move || {
        let viewer = viewer.get()?;
        let url = StoredValue::new(ObjectUrl::new(viewer.profile.as_ref()?.write().ok()?.as_bytes()).ok()?)
            .read_value()
            .0
            .clone();
        Some(
            view! { <a class="button small" href=url download=format!("{}.gazeprint.json", viewer.name()) data-profile=viewer.is_own.then_some("")>"Export"</a> },
        )
    };
    let rebuildable =
        Memo::new(move |_| viewer.get().filter(|viewer| viewer.is_own && !pictures.read().is_empty()));
    let has_other_model = RwSignal::new(false);
    Effect::new(move |_: Option<Option<Task>>| {
        has_other_model.set(false);
        let profile = rebuildable.get()?.profile?;
        let models = state.models.offered();
        Some(Task::spawn(async move {
            // The engine says which model a new profile would get.
            let request = PrepareRequest { is_search: profile.is_of_search(), ..Default::default() };
            let prepared = state.engine.get_value().prepare(models, request, |_| {}).await;
            has_other_model
                .set(prepared.is_ok_and(|new| new.model.weights_sha256 != profile.model.weights_sha256));
        }))
    });
    let rebuild = move || {
        let viewer = rebuildable.get().filter(|_| has_other_model.get())?;
        let start = move |_| work.start("Rebuilding", rebuild(state, viewer.clone(), pictures.get(), work));
        Some(
            view! { <button class="small" data-rebuild on:click=start>"Rebuild for the current model"</button> },
        )
    };
    let own_controls = move || {
        let viewer = id.get().and_then(|id| untrack(|| library.find(&id))).filter(|viewer| viewer.is_own)?;
        Some(view! { <OwnControls library viewer work /> })
    };
    let setup = move || {
        let lines = Some(profile()?.setup_summary()).filter(|lines| !lines.is_empty())?;
        let lines = lines.into_iter().map(|(label, line)| view! { <dt>{label}</dt><dd>{line}</dd> });
        Some(view! { <dl class="understood" data-setup>{lines.collect_view()}</dl> })
    };
    view! {
        <Show when=move || profile().is_some()>
            <section class="card profile">
                <div class="row">
                    <div>
                        <h2>{move || viewer.get().map(|viewer| viewer.name())}</h2>
                        <p class="hint">"Made from " {move || viewer.get()?.origin()}</p>
                    </div>
                    <div class="actions">{rebuild} {export} {own_controls}</div>
                </div>
                <WorkView work />
                {setup}
                {move || profile().and_then(|profile| Some((profile.report.clone()?, profile.pointer))).map(|(report, is_pointer)| view! { <ReportView report is_pointer pictures /> })}
            </section>
        </Show>
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Idle,
    Renaming,
    Deleting,
}

#[component]
fn OwnControls(library: Library, viewer: Viewer, work: Work) -> impl IntoView {
    let id = StoredValue::new(viewer.id.clone());
    let step = RwSignal::new(Step::Idle);
    let name = RwSignal::new(viewer.subject().to_string());
    let field = NodeRef::<leptos::html::Input>::new();
    let first = NodeRef::<leptos::html::Button>::new();
    let has_begun = StoredValue::new(false);
    // The button that had the focus has been removed.
    Effect::new(move || {
        let field = field.get();
        let first = first.get();
        let _ = match step.get() {
            Step::Renaming => field.map(|field| field.focus().map(|()| field.select())),
            _ => first.filter(|_| has_begun.get_value()).map(|button| button.focus()),
        };
    });
    let go = move |next| {
        has_begun.set_value(true);
        step.set(next);
    };
    let rename = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let Some(profile) = library.find(&id.read_value()).and_then(|viewer| viewer.profile) else { return };
        let mut profile = Profile::clone(&profile);
        profile.rename(name.read().trim().into());
        library.put(id.get_value(), profile, Vec::new());
        go(Step::Idle);
    };
    move || {
        match step.get() {
        Step::Idle => view! {
            <button class="small" node_ref=first data-rename on:click=move |_| go(Step::Renaming)>"Rename"</button>
            <button class="small" data-delete on:click=move |_| go(Step::Deleting)>"Delete"</button>
        }
        .into_any(),
        Step::Renaming => view! {
            <form class="field" on:submit=rename>
                <input type="text" node_ref=field aria-label="New name" required pattern=".*\\S.*" maxlength="100" value=name.get_untracked() on:input:target=move |event| name.set(event.target().value()) />
                <button class="small primary">"Save"</button>
                <button class="small" type="button" on:click=move |_| go(Step::Idle)>"Cancel"</button>
            </form>
        }
        .into_any(),
        Step::Deleting => view! {
            <button class="small" node_ref=first on:click=move |_| go(Step::Idle)>"Keep it"</button>
            <button class="small danger" data-really-delete on:click=move |_| work.start("Deleting", library.delete(id.get_value()))>"Delete for good"</button>
        }
        .into_any(),
    }
    }
}

/// The old profile is kept.
pub async fn rebuild(state: State, viewer: Viewer, pictures: Vec<Photo>, work: Work) -> Result<()> {
    let old = viewer.profile.as_ref().context("the average viewer has no profile")?;
    let request = CalibrateRequest {
        gaze: Gaze::Profile(Profile::clone(old).into()),
        setup: Setup::default(),
        pictures: Photo::links(&pictures),
        targets: Photo::links(&pictures),
    };
    let models = Models { is_required: true, ..untrack(|| state.models.offered()) };
    let mut profile = *state.engine.get_value().calibrate(models, request, work.reporter()).await?.profile;
    profile.rename(format!("{} ({})", viewer.name(), profile.model.name).as_str().into());
    state.library.put(new_id(), profile, pictures);
    Ok(())
}
