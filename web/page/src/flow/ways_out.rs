//! Leaving a calibration for a new one: the next person's, or the pointer's.

use leptos::html::Button;
use leptos::prelude::*;

use crate::flow::state::Flow;

/// For the pages on which a recording waits.
#[component]
pub fn WaysOut(flow: Flow) -> impl IntoView {
    let recording = untrack(|| flow.recording());
    let has_trials = recording.as_ref().is_some_and(|recording| !recording.trials.is_empty());
    let has_begun = has_trials || recording.is_some_and(|recording| !recording.validations.is_empty());
    let use_pointer = move |_| {
        flow.start_over();
        flow.recorder.close();
        flow.options().on_pointer.iter().for_each(|open| open());
    };
    let offers_pointer = flow.options().on_pointer.is_some() && !has_trials;
    (has_begun || offers_pointer).then(|| {
        view! {
            <div class="actions ways-out">
                {offers_pointer.then(|| view! { <button class="small" data-use-pointer on:click=use_pointer>"Try the pointer instead"</button> })}
                {has_begun.then(|| view! { <StartOver flow /> })}
            </div>
        }
    })
}

#[component]
pub fn StartOver(flow: Flow) -> impl IntoView {
    let is_asking = RwSignal::new(None);
    let first = NodeRef::<Button>::new();
    // The button that had the focus has been removed.
    Effect::new(move || {
        if let Some(button) = first.get().filter(|_| is_asking.read().is_some()) {
            let _ = button.focus();
        }
    });
    move || {
        match is_asking.get() {
        Some(true) => view! {
            <span role="status">"Discard this recording?"</span>
            <button class="small" node_ref=first on:click=move |_| is_asking.set(Some(false))>"Keep it"</button>
            <button class="small danger" data-discard on:click=move |_| flow.start_over()>"Discard it"</button>
        }
        .into_any(),
        _ => view! {
            <button class="small" node_ref=first data-start-over disabled=move || flow.is_building() on:click=move |_| is_asking.set(Some(true))>"Start over"</button>
        }
        .into_any(),
    }
    }
}
