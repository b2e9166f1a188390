//! The two lengths that turn pixels into degrees, which a browser cannot know.

use gazeprint_webcam::Geometry;
use leptos::prelude::*;

#[derive(Clone, Copy, Default)]
pub struct Ruler {
    inches: RwSignal<Option<f64>>,
    distance_cm: RwSignal<Option<f64>>,
}

impl Ruler {
    pub fn geometry(self) -> Option<Geometry> {
        let screen = window().screen().ok()?;
        Some(Geometry {
            screen_diagonal_inches: self.inches.get()?,
            distance_cm: self.distance_cm.get()?,
            screen_diagonal_px: f64::from(screen.width().ok()?).hypot(screen.height().ok()?.into()),
        })
    }
}

#[component]
pub fn RulerFields(ruler: Ruler) -> impl IntoView {
    let field = |label: &'static str, unit: &'static str, length: RwSignal<Option<f64>>| {
        let changed =
            move |value: f64| length.set(Some(value).filter(|value| value.is_finite() && *value > 0.0));
        view! {
            <label class="field">
                {label}
                <input type="number" min="1" step="any" name=unit value=length.get_untracked() on:input:target=move |event| changed(event.target().value_as_number()) />
                {unit}
            </label>
        }
    };
    view! {
        <details class="hint">
            <summary>"Show it in degrees"</summary>
            <div class="actions">
                {field("The screen's diagonal", "inches", ruler.inches)}
                {field("Your distance from it", "cm", ruler.distance_cm)}
            </div>
        </details>
    }
}
