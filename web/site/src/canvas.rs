//! The panels on the page.

use gazeprint_core::Viewport;
use gazeprint_logic::view::Mode;
use leptos::prelude::*;

use crate::area_pad::AreaPad;
use crate::figure::Panel;
use crate::forecast::Forecaster;
use crate::keyed::keyed_rows;
use crate::replay::Replay;
use crate::search::TargetPad;
use crate::state::State;

/// The width in CSS pixels below which a drawing's numbers need enlarging.
const NARROW_BELOW: f64 = 620.0;

#[component]
pub fn Canvas(
    state: State,
    forecaster: Forecaster,
    panels: Memo<Vec<Panel>>,
    replay: Replay,
) -> impl IntoView {
    let measure = || window().inner_width().ok().and_then(|width| width.as_f64()).unwrap_or(NARROW_BELOW);
    let width = RwSignal::new(measure());
    window_event_listener(leptos::ev::resize, move |_| width.set(measure()));
    let is_several = move || panels.read().len() > 1;
    let mark_scale =
        move || (NARROW_BELOW / width.get().min(if is_several() { 400.0 } else { NARROW_BELOW })).min(1.8);

    let shown = Memo::new(move |_| state.gallery.photo().zip(state.gallery.viewport()));
    let url = Memo::new(move |_| shown.get().map(|(photo, _)| photo.url.0.clone()));
    let description = move || shown.get().map(|(photo, _)| photo.title.unwrap_or(photo.name));
    let shape = move || {
        shown
            .get()
            .map_or(4.0 / 3.0, |(_, Viewport { size, .. })| f64::from(size.width) / f64::from(size.height))
            .to_string()
    };
    let scroll = move || {
        let share = shown.get().map_or(0.0, |(photo, Viewport { top, size })| {
            f64::from(top) / f64::from((photo.size.height - size.height).max(1))
        });
        format!("50% {}%", 100.0 * share)
    };
    let panel = move |index: usize| {
        let panel = Memo::new(move |_| panels.read().get(index).cloned().unwrap_or_default());
        let drawing = move || {
            let viewport = forecaster.selection.read().as_ref().map(|selection| selection.viewport);
            let moment = if panel.read().map.is_some() { None } else { replay.moment.get() };
            viewport
                .map(|viewport| panel.read().svg(viewport, None, moment, mark_scale()))
                .unwrap_or_default()
        };
        view! {
            <figure>
                <div class="view" class:mapped=move || panel.read().map.is_some() style=("--shape", shape)>
                    <Show when=move || url.read().is_some()>
                        <img src=url alt=description style:object-position=scroll />
                    </Show>
                    <div inner_html=drawing aria-hidden="true"></div>
                    <Show when=move || state.mode.get() == Mode::Areas>
                        <AreaPad state />
                    </Show>
                    <Show when=move || state.search.is_picking.get()>
                        <TargetPad state />
                    </Show>
                </div>
                <Show when=is_several>
                    <figcaption>{move || panel.read().caption.clone()}</figcaption>
                </Show>
            </figure>
        }
    };
    let places = move || Vec::from_iter(0..panels.read().len().max(1));
    view! {
        <div class="canvas" class:several=is_several>
            {keyed_rows(places, usize::to_string, panel)}
        </div>
    }
}
