//! Editing an area without a pointer. A change that is refused is undone in its field.

use gazeprint_core::Area;
use leptos::prelude::*;

type Side = (&'static str, fn(&mut Area) -> &mut f64);
const SIDES: [Side; 4] = [
    ("Left", |area| &mut area.x),
    ("Top", |area| &mut area.y),
    ("Width", |area| &mut area.width),
    ("Height", |area| &mut area.height),
];

/// Its own name is among the `taken` ones.
#[component]
pub fn NameField(
    name: Signal<String>,
    taken: Signal<Vec<String>>,
    on_change: Callback<String>,
) -> impl IntoView {
    let changed = move |input: web_sys::HtmlInputElement| {
        let typed = input.value().trim().to_owned();
        input.set_value(&name.get());
        let is_taken = typed != name.get() && taken.read().contains(&typed);
        input.set_custom_validity(&if is_taken {
            format!("Another area is called {typed}.")
        } else {
            String::new()
        });
        if input.report_validity() && !typed.is_empty() {
            on_change.run(typed);
        }
    };
    view! { <label>"Name" <input type="text" maxlength="100" prop:value=name on:change:target=move |event| changed(event.target()) /></label> }
}

#[component]
pub fn SideFields(area: Memo<Option<Area>>, on_change: Callback<Area>) -> impl IntoView {
    SIDES.map(|(label, side)| {
        let value = move || area.get().map_or(0.0, |mut area| *side(&mut area));
        let changed = move |input: web_sys::HtmlInputElement| {
            if let Some(mut area) = area.get() {
                *side(&mut area) = input.value_as_number();
                if area.width > 0.0 && area.height > 0.0 && (area.x + area.y).is_finite() {
                    on_change.run(area);
                }
            }
            input.set_value_as_number(value());
        };
        view! { <label>{label} <input type="number" step="any" prop:value=value on:change:target=move |event| changed(event.target()) /></label> }
    })
}
