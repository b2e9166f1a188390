//! The panels on the page.

use gazeprint_core::Scale;
use gazeprint_core::draw::Drawing;
use gazeprint_logic::view::Mode;
use leptos::prelude::*;

use crate::area_pad::AreaPad;
use crate::figure::Panel;
use crate::forecast::Forecaster;
use crate::frame::Frame;
use crate::keyed::keyed_rows;
use crate::replay::Replay;
use crate::search::TargetPad;
use crate::state::State;

#[component]
pub fn Canvas(
    state: State,
    forecaster: Forecaster,
    panels: Memo<Vec<Panel>>,
    replay: Replay,
) -> impl IntoView {
    let is_several = move || panels.read().len() > 1;
    let shown = Memo::new(move |_| state.gallery.photo().zip(state.gallery.viewport()));
    let panel = move |index: usize| {
        let panel = Memo::new(move |_| panels.read().get(index).cloned().unwrap_or_default());
        let drawing = move || {
            let viewport = forecaster.selection.read().as_ref().map(|selection| selection.viewport);
            let moment = if panel.read().map.is_some() { None } else { replay.moment.get() };
            let mark_scale = state.surroundings.mark_scale(is_several());
            let panel = panel.read();
            let layers = panel.layers();
            let svg = |viewport| {
                Drawing { moment, mark_scale, has_key: false, ..panel.drawing(viewport, &layers) }.svg()
            };
            viewport.map(svg).unwrap_or_default()
        };
        view! {
            <figure>
                <Frame shown is_grey=Signal::derive(move || panel.read().scale() == Some(Scale::Difference))>
                    <div inner_html=drawing aria-hidden="true"></div>
                    <Show when=move || state.mode.get() == Mode::Areas>
                        <AreaPad viewport=Signal::derive(move || state.gallery.viewport()) on_drag=Callback::new(move |(from, to)| state.areas.add(from, to)) />
                    </Show>
                    <Show when=move || state.search.is_picking.get()>
                        <TargetPad state />
                    </Show>
                </Frame>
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
