//! The picture with its prediction, and the controls of the view that it is shown in.

use std::sync::Arc;

use gazeprint_core::Viewing;
use gazeprint_protocol::Backend;
use leptos::prelude::*;

use crate::area_table::AreaTable;
use crate::canvas::Canvas;
use crate::export::Exports;
use crate::figure::panels;
use crate::forecast::{Forecast, Forecaster, Outcome};
use crate::pictures::Screens;
use crate::replay::{Replay, ReplayControls};
use crate::state::{Mode, State};
use crate::status::Status;
use crate::viewing::{SecondsField, WindowSliders};
use crate::work::{Work, WorkView};

#[component]
pub fn ResultView(state: State) -> impl IntoView {
    let forecaster = Forecaster::new(state);
    let forecast = Memo::new(move |_| forecaster.forecast());
    let panels = Memo::new(move |_| {
        let (Some(ask), forecast) = (forecaster.ask.get(), forecast.get()) else { return Vec::new() };
        let [from, to] = state.window.get().map(|share| share * ask.seconds);
        let areas = state.areas.shown().into_iter().map(|(_, area)| area).collect();
        panels(&ask, forecast.as_ref().map_or(&[], |forecast| &forecast.gazes), from..to, areas)
    });
    let (replay, saving, loading_areas) = (replay_of(forecast), Work::default(), Work::default());
    announce_the_first(forecast);

    let phase = move || match (forecaster.outcome(), forecast.get()) {
        (Outcome::Failed(_), _) => "error",
        (_, Some(_)) => "done",
        _ => "working",
    };
    let backend = move || {
        forecast.get().map(|forecast| if forecast.backend == Backend::WebGpu { "webgpu" } else { "cpu" })
    };
    let name =
        move || state.gallery.chosen.get()?.map_or_else(|problem| problem.name, |photo| Some(photo.name));
    let credit = move || {
        let photo = state.gallery.photo()?;
        let title = photo.title.unwrap_or(photo.name);
        Some(photo.credit.map_or(title.clone(), |credit| format!("{title}. Photo: {credit}.")))
    };
    let modes = [Mode::Scanpath, Mode::Heatmap, Mode::Draws, Mode::Compare, Mode::Areas].map(|mode| {
        let label = format!("{mode:?}");
        let is_chosen = move || (state.mode.get() == mode).to_string();
        view! { <button data-mode=label.to_lowercase() aria-pressed=is_chosen on:click=move |_| state.mode.set(mode)>{label.clone()}</button> }
    });
    let mode = Memo::new(move |_| state.mode.get());
    let controls = move || match mode.get() {
        Mode::Scanpath => view! { <ReplayControls replay /> }.into_any(),
        Mode::Compare => view! { <ReplayControls replay /> <RivalField state forecaster /> }.into_any(),
        Mode::Heatmap => view! { <WindowSliders state /> }.into_any(),
        Mode::Draws | Mode::Areas => ().into_any(),
    };
    let set_seconds =
        move |seconds: Option<f64>| state.seconds.set(seconds.unwrap_or(Viewing::default().seconds));
    view! {
        <section class="card result" aria-label="Prediction" data-state=phase data-backend=backend data-image=name>
            <div class="modes" role="group" aria-label="View">{modes}</div>
            <Screens gallery=state.gallery />
            <Canvas state forecaster panels replay />
            {controls}
            <Status state forecaster panels />
            <Show when=move || mode.get() == Mode::Areas>
                <AreaTable state forecast work=loading_areas />
            </Show>
            <div class="row tools">
                <SecondsField label="Viewing time" value=Viewing::default().seconds on_change=set_seconds />
                <Show when=move || !matches!(mode.get(), Mode::Heatmap | Mode::Areas)>
                    <div class="field">
                        <button class="small" data-typical aria-pressed=move || state.draw.get().is_none().to_string() on:click=move |_| state.draw.set(None)>"Most typical"</button>
                        <button class="small" data-draw-again on:click=move |_| state.draw.update(|draw| *draw = Some(draw.map_or(0, |seed| seed + 1)))>"Draw at random"</button>
                    </div>
                </Show>
                <Exports state forecast panels work=saving />
            </div>
            <WorkView work=saving />
            <p class="hint">{credit}</p>
        </section>
    }
}

/// It plays by itself once for each new picture.
fn replay_of(forecast: Memo<Option<Arc<Forecast>>>) -> Replay {
    let replay = Replay::new(move || {
        let ends = |forecast: Arc<Forecast>| {
            let times = forecast.gazes.iter().flat_map(|gaze| Viewing::timeline(&gaze.scanpath));
            times.map(|(_, time)| time.end).fold(0.0, f64::max)
        };
        forecast.get().map_or(0.0, ends)
    });
    Effect::new(move |played: Option<Option<String>>| {
        replay.pause_at(None);
        let Some(forecast) = forecast.get() else { return played.flatten() };
        let picture = Some(forecast.ask.photo.url.0.clone());
        if played.flatten() != picture && forecast.ask.mode == Mode::Scanpath {
            replay.play_unasked();
        }
        picture
    });
    replay
}

/// `start.js` then has the rest of the site kept for offline use.
fn announce_the_first(forecast: Memo<Option<Arc<Forecast>>>) {
    Effect::new(move || {
        if forecast.read().is_some() {
            let _ = web_sys::Event::new("predicted").and_then(|event| window().dispatch_event(&event));
        }
    });
}

#[component]
fn RivalField(state: State, forecaster: Forecaster) -> impl IntoView {
    let library = state.library;
    let options = move || {
        let (shown, is_search) = forecaster.ask.get().map(|ask| (ask.viewers, ask.target.is_some()))?;
        let (first, last) = (&shown[0].0, &shown[shown.len() - 1].0);
        let options = library.viewers.get().into_iter().filter(|viewer| viewer.id != first.id && (!is_search || viewer.may_search())).map(|viewer| {
            view! { <option value=viewer.id.clone() prop:selected=viewer.id == last.id>{viewer.name()}</option> }
        });
        Some(options.collect_view())
    };
    view! {
        <label class="field">
            "Compare with"
            <select data-rival on:change:target=move |event| library.rival.set(Some(event.target().value()))>{options}</select>
        </label>
    }
}
