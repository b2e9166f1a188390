//! Choosing how long a picture is shown, and which part of that time a heatmap covers.

use gazeprint_core::Viewing;
use leptos::prelude::*;

use crate::state::State;

const MOST_SECONDS: f64 = Viewing::MAX_PREDICTED_SECONDS;

/// `on_change` hears a time within range, or `None` when the field is emptied.
#[component]
pub fn SecondsField(
    label: &'static str,
    #[prop(optional)] value: Option<f64>,
    on_change: impl Fn(Option<f64>) + 'static,
) -> impl IntoView {
    let changed = move |input: web_sys::HtmlInputElement| {
        let seconds = Some(input.value_as_number()).filter(|seconds| seconds.is_finite());
        let seconds = seconds.map(|seconds| seconds.clamp(0.5, MOST_SECONDS));
        input.set_value(&seconds.map(|seconds| seconds.to_string()).unwrap_or_default());
        on_change(seconds);
    };
    view! {
        <label class="field">
            {label}
            <input type="number" min="0.5" max=MOST_SECONDS step="any" value=value placeholder=Viewing::default().seconds data-seconds on:change:target=move |event| changed(event.target()) />
            "s"
        </label>
    }
}

#[component]
pub fn WindowSliders(state: State) -> impl IntoView {
    const STEP: f64 = 1.0 / 30.0;
    let slider = |end: usize, label: &'static str| {
        let words = move || format!("{:.1} s", state.window.get()[end] * state.seconds.get());
        // Each end pushes the other ahead of it.
        let moved = move |steps: f64| {
            let (share, [from, to]) = (steps * STEP, state.window.get());
            state.window.set(if end == 0 {
                [share.min(1.0 - STEP), to.max(share + STEP).min(1.0)]
            } else {
                [from.min(share - STEP).max(0.0), share.max(STEP)]
            });
        };
        view! {
            <label class="slider">
                {label}
                <input
                    type="range"
                    data-window=end
                    max=(1.0 / STEP).round()
                    aria-valuetext=words
                    prop:value=move || (state.window.get()[end] / STEP).round()
                    on:input:target=move |event| moved(event.target().value_as_number())
                />
                <span aria-hidden="true">{words}</span>
            </label>
        }
    };
    view! { <div class="pair">{slider(0, "From")} {slider(1, "To")}</div> }
}
