//! The picture with its prediction, and the controls of the view that it is shown in.

use std::sync::Arc;

use gazeprint_core::Viewing;
use gazeprint_logic::live::LiveSource;
use gazeprint_logic::view::Mode;
use gazeprint_protocol::Backend;
use leptos::prelude::*;

use crate::announce::announce;
use crate::area_table::AreaTable;
use crate::canvas::Canvas;
use crate::designs::{Designs, DesignsView};
use crate::export::Exports;
use crate::figure::panels;
use crate::forecast::{Forecast, Forecaster, Outcome};
use crate::live::{LiveStatus, LiveView, Sitting};
use crate::pictures::Screens;
use crate::replay::{Replay, ReplayControls};
use crate::reveal::reveal;
use crate::search::{SearchBar, SearchButton};
use crate::state::State;
use crate::status::Status;
use crate::viewing::{SecondsField, WindowSliders};
use crate::work::{Work, WorkView};

#[component]
pub fn ResultView(state: State, sitting: Sitting) -> impl IntoView {
    let forecaster = Forecaster::new(state);
    let forecast = Memo::new(move |_| forecaster.forecast());
    let panels = Memo::new(move |_| {
        let Some(selection) = forecaster.selection.get() else { return Vec::new() };
        let forecast = forecast.get();
        let [from, to] = state.window_seconds();
        let areas = state.areas.get().into_iter().filter(|area| area.overlaps(selection.viewport)).collect();
        panels(&selection, forecast.as_ref().map_or(&[], |forecast| &forecast.predictions), from..to, areas)
    });
    let replay = replay_of(forecast);
    let saving = Work::default();
    let loading_areas = Work::default();
    let live = LiveStatus::default();
    let is_live = Memo::new(move |_| state.live.read().is_some());
    let designs = Designs::new(state);
    let is_of_designs = Memo::new(move |_| state.mode.get() == Mode::Designs);
    let progress = Memo::new(move |_| match (is_live.get(), forecaster.outcome(), forecast.get()) {
        (true, ..) => live.state(),
        _ if is_of_designs.get() => designs.phase(),
        (_, Outcome::Failed(_), _) => ("error", None),
        (_, _, Some(forecast)) => ("done", Some(forecast.backend)),
        _ => ("working", None),
    });
    let phase = move || progress.get().0;
    let has_failed = Memo::new(move |_| phase() == "error");
    Effect::new(move || {
        if state.gallery.choices.get() > 0 {
            reveal(".result");
        }
    });
    let backend =
        move || progress.get().1.map(|backend| if backend == Backend::WebGpu { "webgpu" } else { "cpu" });
    load_samples_as_needed(state, move || phase() != "working");
    announce("predicted", move || backend().is_some());
    let name = move || match is_live.get() {
        true => live.image.get(),
        false => state.gallery.chosen.get()?.map_or_else(|failure| failure.name, |photo| Some(photo.name)),
    };
    let credit = move || {
        let photo = state.gallery.photo()?;
        let title = photo.title.unwrap_or(photo.name);
        Some(photo.credit.map_or(title.clone(), |credit| format!("{title}. Photo: {credit}.")))
    };
    let modes = Mode::ALL.map(|mode| {
        let label = mode.label();
        let is_chosen = move || (!is_live.get() && state.mode.get() == mode).to_string();
        let choose = move |_| {
            state.mode.set(mode);
            state.choose_view(None);
        };
        view! { <button data-mode=label.to_lowercase() aria-pressed=is_chosen on:click=choose>{label}</button> }
    });
    let mode = Memo::new(move |_| state.mode.get());
    let controls = move || match mode.get() {
        Mode::Scanpath => view! { <ReplayControls replay /> }.into_any(),
        Mode::Compare => view! { <ReplayControls replay /> <RivalField state forecaster /> }.into_any(),
        Mode::Heatmap => view! { <WindowSliders state /> }.into_any(),
        Mode::Draws | Mode::Areas | Mode::Designs => ().into_any(),
    };
    let prediction = move || {
        view! {
                <Screens gallery=state.gallery />
                <Canvas state forecaster panels replay />
                {controls}
                <Status state forecaster panels />
                <div class="row tools">
                    <SecondsField label="Viewing time" placeholder=Signal::derive(move || state.seconds().to_string()) value=state.typed_seconds on_change=move |seconds| state.typed_seconds.set(seconds) />
                    <Show when=move || mode.get().has_numbered_scanpath()>
                        <div class="field">
                            <button class="small" data-typical aria-pressed=move || state.draw.get().is_none().to_string() on:click=move |_| state.draw.set(None)>"Most typical"</button>
                            <button class="small" data-draw-again on:click=move |_| state.draw.update(|draw| *draw = Some(draw.map_or(0, |seed| seed + 1)))>"Draw at random"</button>
                        </div>
                    </Show>
                    <Exports state forecast panels has_failed work=saving />
                </div>
                <WorkView work=saving />
                <Show when=move || mode.get() == Mode::Areas>
                    <AreaTable state forecast work=loading_areas />
                </Show>
                <p class="hint">{credit}</p>
        }
    };
    let still = move || view! { <Show when=move || is_of_designs.get() fallback=prediction><DesignsView designs /></Show> };
    let go_live = move |_| {
        // Someone who has chosen a picture or a target wants to see that one.
        let has_chosen = state.gallery.choices.get() > 0 || state.search.target.read().is_some();
        state.choose_view(state.live.get().or(Some(if has_chosen {
            LiveSource::Clicks
        } else {
            LiveSource::Recording
        })));
    };
    view! {
        <section class="card result" aria-label="Prediction" data-state=phase data-backend=backend data-image=name>
            <div class="top">
                <div class="modes" role="group" aria-label="View">
                    <button data-mode="live" aria-pressed=move || is_live.get().to_string() on:click=go_live>"Live"</button>
                    {modes}
                </div>
                <SearchButton state />
            </div>
            <SearchBar search=state.search />
            <Show when=move || is_live.get() fallback=still>
                <LiveView state sitting status=live />
            </Show>
        </section>
    }
}

/// The opening recording shows none, and has the connection to itself until its result `is_settled`.
fn load_samples_as_needed(state: State, is_settled: impl Fn() -> bool + Copy + 'static) {
    let State { gallery, live, mode, .. } = state;
    Effect::new(move |has_begun: Option<bool>| {
        let is_due = has_begun != Some(true) && (live.get() != Some(LiveSource::Recording) || is_settled());
        if is_due {
            gallery.load_first_sample();
        }
        is_due || has_begun == Some(true)
    });
    let needs_all = move || live.get().map_or(mode.get() == Mode::Designs, |live| live == LiveSource::Webcam);
    gallery.samples.load_the_rest_when(move || is_settled() || needs_all());
    Effect::new(move || {
        if needs_all() {
            gallery.samples.are_wanted.set(true);
        }
    });
}

/// It plays by itself once for each new picture.
fn replay_of(forecast: Memo<Option<Arc<Forecast>>>) -> Replay {
    let replay = Replay::new(move || {
        let ends = |forecast: Arc<Forecast>| {
            let times =
                forecast.predictions.iter().flat_map(|predicted| Viewing::timeline(&predicted.numbered));
            times.map(|(_, time)| time.end).fold(0.0, f64::max)
        };
        forecast.get().map_or(0.0, ends)
    });
    Effect::new(move |played: Option<Option<String>>| {
        replay.pause_at(None);
        let Some(forecast) = forecast.get() else { return played.flatten() };
        let picture = Some(forecast.selection.photo.url.0.clone());
        if played.flatten() != picture && forecast.selection.mode == Mode::Scanpath {
            replay.autoplay();
        }
        picture
    });
    replay
}

#[component]
fn RivalField(state: State, forecaster: Forecaster) -> impl IntoView {
    let library = state.library;
    let options = move || {
        let (shown, is_search) = forecaster
            .selection
            .get()
            .map(|selection| (selection.viewers.all, selection.target.is_some()))?;
        let first = shown.first()?;
        let last = shown.last()?;
        let options = library.viewers.get().into_iter().filter(|viewer| viewer.id != first.id && viewer.suits(is_search)).map(|viewer| {
            view! { <option value=viewer.id.clone() prop:selected=viewer.id == last.id>{viewer.name()}</option> }
        });
        Some(options.collect_view())
    };
    let is_alone = move || {
        forecaster.selection.read().as_ref().is_some_and(|selection| selection.viewers.all.len() == 1)
    };
    view! {
        <label class="field" hidden=is_alone>
            "Compare with"
            <select data-rival on:change:target=move |event| library.rival.set(Some(event.target().value()))>{options}</select>
        </label>
    }
}
