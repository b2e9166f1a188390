//! Choosing how long a picture is shown, and which part of that time a heatmap covers.

use gazeprint_core::Viewing;
use gazeprint_logic::view::{WINDOW_STEPS, moved_window};
use leptos::prelude::*;

use crate::state::State;

const MOST_SECONDS: f64 = Viewing::MAX_PREDICTED_SECONDS;

/// `on_change` gets a time within range, or `None` when the field is emptied.
#[component]
pub fn SecondsField(
    label: &'static str,
    placeholder: Signal<String>,
    #[prop(into)] value: Signal<Option<f64>>,
    on_change: impl Fn(Option<f64>) + 'static,
) -> impl IntoView {
    let text = Memo::new(move |_| value.get().map(|seconds| seconds.to_string()).unwrap_or_default());
    let changed = move |input: web_sys::HtmlInputElement| {
        let seconds = Some(input.value_as_number()).filter(|seconds| seconds.is_finite());
        let seconds = seconds.map(|seconds| seconds.clamp(0.5, MOST_SECONDS));
        input.set_value(&seconds.map(|seconds| seconds.to_string()).unwrap_or_default());
        on_change(seconds);
    };
    view! {
        <label class="field">
            {label}
            <input type="number" min="0.5" max=MOST_SECONDS step="any" placeholder=placeholder prop:value=text data-seconds on:change:target=move |event| changed(event.target()) />
            "s"
        </label>
    }
}

#[component]
pub fn WindowSliders(state: State) -> impl IntoView {
    let slider = |end: usize, label: &'static str| {
        let words = move || format!("{:.1} s", state.window_seconds()[end]);
        let moved = move |step: f64| state.window.set(moved_window(state.window.get(), end, step as u32));
        view! {
            <label class="slider">
                {label}
                <input
                    type="range"
                    data-window=end
                    max=f64::from(WINDOW_STEPS)
                    aria-valuetext=words
                    prop:value=move || f64::from(state.window.get()[end])
                    on:input:target=move |event| moved(event.target().value_as_number())
                />
                <span aria-hidden="true">{words}</span>
            </label>
        }
    };
    view! { <div class="pair">{slider(0, "From")} {slider(1, "To")}</div> }
}
