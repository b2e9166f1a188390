//! The prediction in words, or the wait or the failure in its place.

use gazeprint_core::Area;
use gazeprint_core::counted;
use gazeprint_core::draw::scale_svg;
use gazeprint_logic::view::{Mode, OVERLAID_DRAWS};
use gazeprint_page::alert;
use gazeprint_page::flow::ProgressView;
use gazeprint_protocol::Backend;
use leptos::prelude::*;

use crate::figure::Panel;
use crate::forecast::{Forecast, Forecaster, Outcome};
use crate::gallery::NoPicture;
use crate::state::State;

#[component]
pub fn Status(state: State, forecaster: Forecaster, panels: Memo<Vec<Panel>>) -> impl IntoView {
    let recovery = move || match state.gallery.chosen.get() {
        Some(Err(NoPicture { name: Some(_), .. })) => {
            view! { <button on:click=move |_| state.gallery.choose_any()>"Show another picture"</button> }
                .into_any()
        }
        Some(Err(_)) => {
            view! { <button on:click=move |_| state.gallery.load_samples()>"Try again"</button> }.into_any()
        }
        _ => view! { <button on:click=move |_| forecaster.try_again()>"Try again"</button> }.into_any(),
    };
    let status = move || match forecaster.outcome() {
        // A screen reader announces the result, and not the progress.
        Outcome::Working(progress) => {
            view! { <div aria-live="off"><ProgressView progress /></div> }.into_any()
        }
        Outcome::Failed(message) => view! { <div class="wait">{alert(message)} {recovery}</div> }.into_any(),
        Outcome::Done(forecast) => {
            let problem = panels.read().iter().find_map(|panel| panel.problem.clone());
            let scale = panels
                .read()
                .first()
                .and_then(Panel::scale)
                .filter(|_| forecast.selection.mode == Mode::Heatmap);
            let key = scale.map(|scale| view! { <div class="key" role="img" aria-label="From purple for little time to yellow for the most" inner_html=scale_svg(scale)></div> });
            let stand_in = forecast
                .selection
                .viewers
                .stand_in
                .map(|why| view! { <p class="hint" data-stand-in>{why}</p> });
            view! { <p class="sentence">{problem.unwrap_or_else(|| summary(&forecast))}</p> {key} {stand_in} }
                .into_any()
        }
    };
    view! { <div class="status" role="status">{status}</div> }
}

fn summary(Forecast { selection, backend, predictions }: &Forecast) -> String {
    let name = selection.name(0);
    let viewings = if selection.target.is_some() { "searches" } else { "viewings" };
    let ending = match selection.search().is_reached_by(&predictions[0].numbered, 0.0) {
        Some(false) => ", and never lands on the thing",
        _ => "",
    };
    let draws = Area::DRAWS;
    let kind = if selection.draw.is_some() { "a random" } else { "the most typical" };
    match selection.mode {
        Mode::Scanpath => format!(
            "{name}: {kind} scanpath has {}{ending}. Numbers give the order, and a larger ring is a longer look. Computed on your {}.",
            counted(predictions[0].numbered.len(), "fixation"),
            if *backend == Backend::WebGpu { "GPU" } else { "CPU" }
        ),
        Mode::Heatmap => format!("{name}: where the time goes, over {draws} predicted {viewings}."),
        Mode::Draws => format!(
            "{name}: nobody looks the same way twice. Here are {OVERLAID_DRAWS} predicted {viewings}, under {kind} one."
        ),
        Mode::Compare if selection.viewers.all.len() == 1 => {
            format!("{name}. There is nobody to compare with, since no profile here is of this task.")
        }
        Mode::Compare => format!(
            "The map's colour shows who spends more of their time in each place, over {draws} predicted {viewings} each. It is grey where chance could explain the difference."
        ),
        Mode::Areas | Mode::Designs => format!(
            "Drag over the picture to mark an area. Figures come from {draws} predicted {viewings}. Their 95% intervals cover the chance in those, and not the model's own error."
        ),
    }
}
