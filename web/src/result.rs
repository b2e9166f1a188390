//! The picture with its predicted scanpath, or the wait or error in its place.

use gazeprint_core::draw::{Layer, svg};
use gazeprint_messages::{Backend, Progress};
use leptos::either::EitherOf3;
use leptos::prelude::*;

use crate::pictures::Samples;
use crate::state::{Outcome, Prediction, ShownPicture, State};
use crate::viewing::SecondsField;

#[component]
pub fn ResultView(state: State, samples: Samples) -> impl IntoView {
    let prediction = Memo::new(move |_| match &*state.outcome.read() {
        Outcome::Done(prediction) => Some(prediction.clone()),
        _ => None,
    });
    let phase = move || match *state.outcome.read() {
        Outcome::Working(_) => "working",
        Outcome::Done(_) => "done",
        Outcome::Failed(_) => "error",
    };
    let backend = move || {
        prediction
            .get()
            .map(|prediction| if prediction.backend == Backend::WebGpu { "webgpu" } else { "cpu" })
    };
    let picture = move |get: fn(ShownPicture) -> Option<String>| state.picture.get().and_then(get);
    let url = move || picture(|picture| Some(picture.url?.0.clone()));
    let name = move || picture(|picture| Some(picture.name));
    // The drawing holds numbers only, so it is safe as markup.
    let drawing = move || {
        let draw = |Prediction { size, fixations, .. }| {
            svg(size, None, &[Layer { label: "", draws: vec![&fixations] }])
        };
        prediction.get().map(draw).unwrap_or_default()
    };
    let draw_again = move |_| {
        state.draw.update(|draw| *draw = Some(draw.map_or(0, |seed| seed + 1)));
        state.predict();
    };
    let show_typical = move |_| {
        state.draw.set(None);
        state.predict();
    };
    let set_seconds = move |seconds| {
        state.seconds.set(seconds);
        state.predict();
    };
    let try_again = move |_| {
        if state.source.read_untracked().is_some() { state.predict() } else { samples.reload(state) }
    };
    let status = move || match state.outcome.get() {
        Outcome::Working(progress) => EitherOf3::A(view! { <ProgressView progress /> }),
        Outcome::Done(prediction) => EitherOf3::B(view! { <p>{summary(state, &prediction)}</p> }),
        Outcome::Failed(message) => EitherOf3::C(view! {
            <p class="error" role="alert">{message}</p>
            <button on:click=try_again>"Try again"</button>
        }),
    };

    view! {
        <figure class="card" data-state=phase data-backend=backend data-image=name>
            <div class="frame">
                <Show when=move || url().is_some()>
                    <img src=url alt=name />
                </Show>
                <div inner_html=drawing></div>
            </div>
            <figcaption class="stack">
                <div class="status" role="status">{status}</div>
                <div class="row">
                    <SecondsField label="Viewing time" on_change=set_seconds />
                    <div class="row">
                        <button on:click=show_typical aria-pressed=move || state.draw.get().is_none().to_string() data-typical>"Most typical"</button>
                        <button on:click=draw_again data-draw-again>"Draw one at random"</button>
                    </div>
                </div>
                <span class="hint">{move || picture(|picture| picture.credit.or(Some(picture.name)))}</span>
            </figcaption>
        </figure>
    }
}

fn summary(state: State, Prediction { backend, fixations, .. }: &Prediction) -> String {
    let viewer = &state.viewers.read_untracked()[state.chosen_viewer.get_untracked()].label;
    let seconds = fixations.iter().map(|fixation| fixation.ms).sum::<f64>() / 1000.0;
    let count =
        if fixations.len() == 1 { "1 fixation".into() } else { format!("{} fixations", fixations.len()) };
    let kind = if state.draw.read_untracked().is_some() { "a random" } else { "their most typical" };
    let place = if *backend == Backend::WebGpu { "GPU" } else { "CPU" };
    format!(
        "{viewer}, {kind} scanpath: {count} lasting {seconds:.1}\u{a0}s, computed on your {place}. Numbers give the order, and a larger ring is a longer look."
    )
}

#[component]
pub fn ProgressView(progress: Progress) -> impl IntoView {
    let Progress { doing, share } = progress;
    view! {
        <p>{format!("{doing}…")}</p>
        <progress value=share aria-label=doing></progress>
    }
}
