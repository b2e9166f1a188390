//! The whole window while it records: a dot or a picture, and nothing to draw the eye.

use gazeprint_webcam::{Procedure, Screen, Source};
use leptos::ev::PointerEvent;
use leptos::prelude::*;

use crate::flow::recorder::Recorder;

#[component]
pub fn Stage(recorder: Recorder) -> impl IntoView {
    // The picture loads unseen behind its dot, so that it can appear within one frame.
    let url = Memo::new(move |_| {
        Some(recorder.photos.read().get(recorder.query(Procedure::next_picture)??)?.source())
    });
    let shows_picture = move || matches!(recorder.screen.get(), Some(Screen::Picture(_)));
    let dot = move || {
        let Some(Screen::Dot([x, y], _)) = recorder.screen.get() else { return None };
        Some(
            view! { <div class="dot" data-dot style:left=format!("{x}px") style:top=format!("{y}px")></div> },
        )
    };
    let pointer = RwSignal::new([0.0; 2]);
    let is_proxy = recorder.source == Source::Pointer;
    let point = move |event: PointerEvent| {
        if is_proxy {
            let place = [event.client_x(), event.client_y()].map(f64::from);
            pointer.set(place);
            recorder.act(|procedure| procedure.point_at(place));
        }
    };
    let spot = move || format!("{}px {}px", pointer.get()[0], pointer.get()[1]);
    view! {
        <div class="stage" class:proxy=is_proxy class:showing=shows_picture on:pointermove=point on:pointerdown=point>
            <img src=url alt="" decoding="sync" draggable="false" />
            {is_proxy.then(|| view! { <img class="spot" src=url alt="" decoding="sync" draggable="false" style=("--spot", spot) /> })}
            {dot}
        </div>
    }
}
