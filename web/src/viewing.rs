//! Choosing how long a picture is shown.

use gazeprint_core::Viewing;
use leptos::prelude::*;

const MOST_SECONDS: f64 = Viewing::MAX_PREDICTED_SECONDS;

/// `on_change` hears a time within range, or `None` when the field is emptied.
#[component]
pub fn SecondsField(label: &'static str, on_change: impl Fn(Option<f64>) + 'static) -> impl IntoView {
    let changed = move |input: web_sys::HtmlInputElement| {
        let seconds = Some(input.value_as_number()).filter(|seconds| seconds.is_finite());
        let seconds = seconds.map(|seconds| seconds.clamp(0.5, MOST_SECONDS));
        input.set_value(&seconds.map(|seconds| seconds.to_string()).unwrap_or_default());
        on_change(seconds);
    };
    view! {
        <label class="field">
            {label}
            <input type="number" min="0.5" max=MOST_SECONDS step="any" placeholder=Viewing::default().seconds data-seconds on:change:target=move |event| changed(event.target()) />
            "s"
        </label>
    }
}
