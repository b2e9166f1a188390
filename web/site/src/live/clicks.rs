//! Laying down fixations by hand, and watching the forecast of the next one move.

use std::sync::Arc;

use gazeprint_core::gaze::tenths;
use gazeprint_core::live::{Forecast, GazeSoFar};
use gazeprint_core::{Fixation, Setup, Viewport};
use gazeprint_logic::live::{continued, forecast_in_words, moved_by_key};
use gazeprint_logic::view::Mode;
use gazeprint_logic::viewer::ShownViewers;
use gazeprint_page::Task;
use gazeprint_protocol::{NextRequest, Viewer, ViewingRequest, Wants};
use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::html::Div;
use leptos::prelude::*;

use super::board::{Board, ForecastScale, Scene};
use super::status::{LiveStatus, LiveStatusView, Phase};
use crate::frame::shares_of;
use crate::pictures::Screens;
use crate::search::Target;
use crate::state::State;
use crate::viewing::SecondsField;

const CONTINUATIONS: usize = 16;
const MOST_FIXATIONS: usize = 200;
/// For a click that comes before its forecast.
const USUAL_MS: f64 = 220.0;

#[derive(Clone, Copy, Default)]
struct Clicks {
    laid: RwSignal<Vec<Fixation>>,
    /// The seed of the continuations on show.
    continuing: RwSignal<Option<u32>>,
    /// The keyboard's place, once a key has moved it.
    cursor: RwSignal<Option<[f64; 2]>>,
    forecast: RwSignal<Option<Arc<Forecast>>>,
    continuations: RwSignal<Vec<Vec<Fixation>>>,
}

impl Clicks {
    fn edit(self, change: impl FnOnce(&mut Vec<Fixation>)) {
        self.continuing.set(None);
        self.continuations.set(Vec::new());
        self.cursor.set(None);
        self.laid.update(change);
    }

    /// It lasts as long as the forecast said.
    fn lay(self, place: [f64; 2]) {
        let ([x, y], ms) =
            (place.map(tenths), self.forecast.get().map_or(USUAL_MS, |forecast| forecast.duration_ms));
        self.edit(|laid| laid.extend((laid.len() < MOST_FIXATIONS).then_some(Fixation { x, y, ms })));
    }

    fn eye(self, Viewport { top, size }: Viewport) -> [f64; 2] {
        let [x, y] = size.centre();
        self.cursor
            .get()
            .or(self.laid.read().last().map(|at| [at.x, at.y]))
            .unwrap_or([x, y + f64::from(top)])
    }
}

#[component]
pub fn ClicksView(state: State, status: LiveStatus) -> impl IntoView {
    let clicks = Clicks::default();
    let shown = Memo::new(move |_| state.gallery.photo().zip(state.gallery.viewport()));
    let viewers = Memo::new(move |_| {
        let is_search = state.search.target.read().is_some();
        Some(ShownViewers::new(state.library.viewer()?, &[], None, Mode::Scanpath, is_search))
    });
    let attempts = RwSignal::new(0);
    status.work("Starting");
    Effect::new(move || {
        shown.track();
        clicks.forecast.set(None);
        clicks.edit(Vec::clear);
    });
    Effect::new(move |_: Option<Option<()>>| {
        let chosen = state.gallery.chosen.get()?;
        status.image.set(chosen.clone().map_or_else(|failure| failure.name, |photo| Some(photo.name)));
        status.phase.set(Phase::Failed(chosen.err()?.message));
        Some(())
    });
    Effect::new(move |_: Option<Option<()>>| {
        attempts.track();
        let ((photo, viewport), viewers) = (shown.get()?, viewers.get()?);
        let profile = viewers.all[0].profile.as_ref().map(|profile| profile.without_support());
        let viewing = ViewingRequest {
            picture: photo.link(Some(viewport)),
            target: state.search.target.read().as_ref().map(Target::link),
            viewer: profile.map_or(Viewer::Average(None), |profile| Viewer::Profile(profile.into())),
            screenful: None,
            seconds: state.seconds(),
        };
        let seed = clicks.continuing.get();
        let wants = Wants {
            forecast: true,
            continuations: seed.map_or(0, |_| CONTINUATIONS),
            seed: seed.unwrap_or(0),
            ..Wants::default()
        };
        let gaze = GazeSoFar::Fixations(clicks.laid.get());
        let request = NextRequest { viewing, start: None, gaze, setup: Setup::default(), run: None, wants };
        let models = state.models.offered();
        if clicks.forecast.read_untracked().is_none() {
            status.work("Starting the model");
        }
        Task::spawn_scoped(async move {
            let next = state.engine.get_value().next(models, request, status.reporter()).await;
            clicks.forecast.set(next.as_ref().ok().and_then(|next| next.forecast.clone()).map(Arc::new));
            status.show_failure(next.map(|next| {
                clicks.continuations.set(next.continuations);
                status.phase.set(Phase::Done(next.backend));
            }));
        });
        Some(())
    });

    let scene = move || {
        let continuations = clicks.continuations.get();
        Scene {
            forecast: clicks.forecast.get().filter(|_| continuations.is_empty()),
            draws: continued(&clicks.laid.read(), &continuations),
            eye: shown.get().map(|(_, viewport)| clicks.eye(viewport)),
        }
    };
    let words = move || match clicks.continuations.read().first() {
        Some(rest) if rest.is_empty() => "In this draw the viewing ends here.".into(),
        Some(_) => format!(
            "One way that it could go on is numbered, and {} more are faint lines.",
            CONTINUATIONS - 1
        ),
        None => clicks.forecast.get().map(|forecast| forecast_in_words(&forecast)).unwrap_or_default(),
    };
    let retry = move || match state.gallery.photo() {
        Some(_) => *attempts.write() += 1,
        None => state.gallery.choose_any(),
    };
    let to_peak = move |_| {
        clicks
            .forecast
            .get()
            .and_then(|forecast| forecast.peaks.first().copied())
            .into_iter()
            .for_each(|peak| clicks.lay([peak.x, peak.y]))
    };
    let go_on = move |_| clicks.continuing.update(|seed| *seed = Some(seed.map_or(0, |seed| seed + 1)));
    view! {
        <Screens gallery=state.gallery />
        <Board surroundings=state.surroundings shown scene=Signal::derive(scene)>
            <ClickPad clicks viewport=Signal::derive(move || shown.get().map(|(_, viewport)| viewport)) />
        </Board>
        <div class="row">
            <div class="actions">
                <button class="small" data-likeliest on:click=to_peak>"Go to the likeliest"</button>
                <button class="small" data-continue on:click=go_on>"Continue from here"</button>
                <button class="small" data-undo on:click=move |_| clicks.edit(|laid| _ = laid.pop())>"Undo"</button>
                <button class="small" data-clear on:click=move |_| clicks.edit(Vec::clear)>"Clear"</button>
            </div>
            <ForecastScale />
        </div>
        <LiveStatusView status words=Signal::derive(words) is_announced=true on_retry=retry />
        {move || viewers.get()?.stand_in.map(|why| view! { <p class="hint" data-stand-in>{why}</p> })}
        <div class="row tools">
            <p class="hint" id="pad-keys">"Click or tap to lay down a fixation, or use the arrow keys and Enter. Backspace undoes."</p>
            <SecondsField label="Viewing time" placeholder=Signal::derive(move || state.seconds().to_string()) value=state.typed_seconds on_change=move |seconds| state.typed_seconds.set(seconds) />
        </div>
    }
}

#[component]
fn ClickPad(clicks: Clicks, viewport: Signal<Option<Viewport>>) -> impl IntoView {
    let pad = NodeRef::<Div>::new();
    let click = move |event: MouseEvent| {
        let (Some(pad), Some(Viewport { top, size })) = (pad.get(), viewport.get()) else { return };
        let ([across, down], [width, height]) = (shares_of(&event, &pad), size.sides());
        clicks.lay([across * width, f64::from(top) + down * height]);
    };
    let press = move |event: KeyboardEvent| {
        let Some(viewport) = viewport.get() else { return };
        let (eye, key) = (clicks.eye(viewport), event.key());
        match (&key[..], moved_by_key(eye, &key, viewport)) {
            ("Enter" | " ", _) => clicks.lay(eye),
            ("Backspace", _) => clicks.edit(|laid| _ = laid.pop()),
            (_, None) => return,
            (_, moved) => clicks.cursor.set(moved),
        }
        event.prevent_default();
    };
    view! {
        <div class="pad tapping" data-click-pad node_ref=pad tabindex="0" role="application" aria-label="Lay down fixations" aria-describedby="pad-keys" on:click=click on:keydown=press></div>
    }
}
