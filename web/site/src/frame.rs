//! A picture, or a screenful of it, in a box that drawings fill exactly.

use gazeprint_core::Viewport;
use gazeprint_page::Photo;
use leptos::prelude::*;

#[component]
pub fn Frame(
    shown: Memo<Option<(Photo, Viewport)>>,
    #[prop(optional, into)] is_grey: Signal<bool>,
    children: Children,
) -> impl IntoView {
    let url = Memo::new(move |_| shown.get().map(|(photo, _)| photo.source()));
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
    view! {
        <div class="view" class:grey=is_grey style=("--shape", shape)>
            <Show when=move || url.read().is_some()>
                <img src=url alt=description style:object-position=scroll />
            </Show>
            {children()}
        </div>
    }
}

/// Where an event is, as shares of the element that listens for it.
pub fn shares_of(event: &web_sys::MouseEvent, element: &web_sys::Element) -> [f64; 2] {
    let frame = element.get_bounding_client_rect();
    let (x, y) = (f64::from(event.client_x()) - frame.x(), f64::from(event.client_y()) - frame.y());
    [x / frame.width(), y / frame.height()].map(|share| share.clamp(0.0, 1.0))
}
