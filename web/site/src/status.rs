//! The prediction in words, or the wait or the failure in its place.

use gazeprint_core::Area;
use gazeprint_page::flow::ProgressView;
use gazeprint_protocol::Backend;
use leptos::prelude::*;

use crate::figure::Panel;
use crate::forecast::{Forecast, Forecaster, OVERLAID_DRAWS, Outcome};
use crate::gallery::Problem;
use crate::state::{Mode, State};
use crate::viewer::counted;

#[component]
pub fn Status(state: State, forecaster: Forecaster, panels: Memo<Vec<Panel>>) -> impl IntoView {
    let way_on = move || match state.gallery.chosen.get() {
        Some(Err(Problem { name: Some(_), .. })) => {
            view! { <button on:click=move |_| state.gallery.choose_any()>"Show another picture"</button> }
                .into_any()
        }
        Some(Err(_)) => {
            view! { <button on:click=move |_| state.gallery.load_samples()>"Try again"</button> }.into_any()
        }
        _ => view! { <button on:click=move |_| forecaster.try_again()>"Try again"</button> }.into_any(),
    };
    let status = move || match forecaster.outcome() {
        // A screen reader hears the result, and not every megabyte on the way to it.
        Outcome::Working(progress) => {
            view! { <div aria-live="off"><ProgressView progress /></div> }.into_any()
        }
        Outcome::Failed(message) => {
            view! { <div class="wait"><p class="error" role="alert">{message}</p> {way_on}</div> }.into_any()
        }
        Outcome::Done(forecast) => {
            let problem = panels.read().iter().find_map(|panel| panel.problem.clone());
            let key = (forecast.ask.mode == Mode::Heatmap)
                .then(|| view! { <p class="key hint">"Less time" <span></span> "More time"</p> });
            let stand_in = forecast.ask.is_stand_in.then(|| {
                view! { <p class="hint" data-stand-in>"The chosen viewer's profile is of free viewing, so this is the average searcher."</p> }
            });
            view! { <p class="sentence">{problem.unwrap_or_else(|| summary(&forecast))}</p> {key} {stand_in} }
                .into_any()
        }
    };
    view! { <div class="status" role="status">{status}</div> }
}

fn summary(Forecast { ask, backend, gazes }: &Forecast) -> String {
    let (name, draws) =
        (ask.viewers[0].0.name() + if ask.target.is_some() { ", searching" } else { "" }, Area::DRAWS);
    let kind = if ask.draw.is_some() { "a random" } else { "the most typical" };
    match ask.mode {
        Mode::Scanpath => format!(
            "{name}: {kind} scanpath has {}. Numbers give the order, and a larger ring is a longer look. Computed on your {}.",
            counted(gazes[0].scanpath.len(), "fixation"),
            if *backend == Backend::WebGpu { "GPU" } else { "CPU" }
        ),
        Mode::Heatmap => format!("{name}: where the time goes, over {draws} predicted viewings."),
        Mode::Draws => format!(
            "{name}: nobody looks the same way twice. Here are {OVERLAID_DRAWS} predicted viewings, under {kind} one."
        ),
        Mode::Compare => format!(
            "The map's colour shows who spends more of their time in each place, over {draws} predicted viewings each. It is grey where chance could explain the difference."
        ),
        Mode::Areas => format!(
            "Drag over the picture to mark an area. Figures come from {draws} predicted viewings. Their 95% intervals cover the chance in those, and not the model's own error."
        ),
    }
}
