//! Dragging out an area on the picture.

use gazeprint_core::Viewport;
use leptos::ev::PointerEvent;
use leptos::html::Div;
use leptos::prelude::*;

use crate::frame::shares_of;

/// As a share of the picture. Anything smaller was a click.
const SMALLEST_SIDE: f64 = 0.01;

/// `on_drag` gets two corners, in the picture's pixels.
#[component]
pub fn AreaPad(viewport: Signal<Option<Viewport>>, on_drag: Callback<([f64; 2], [f64; 2])>) -> impl IntoView {
    let pad = NodeRef::<Div>::new();
    let corners = RwSignal::new(None::<[[f64; 2]; 2]>);
    let place = move |event: &PointerEvent| Some(shares_of(event, &*pad.get()?));
    let begin = move |event: PointerEvent| {
        // Without the capture, a drag ends at the pad's edge.
        let _ = pad.get().map(|pad| pad.set_pointer_capture(event.pointer_id()));
        corners.set(place(&event).filter(|_| event.button() == 0).map(|place| [place; 2]));
    };
    let stretch = move |event: PointerEvent| {
        if let (Some([from, _]), Some(to)) = (corners.get(), place(&event)) {
            corners.set(Some([from, to]));
        }
    };
    let end = move |_| {
        let is_drag =
            |[from, to]: &[[f64; 2]; 2]| (0..2).all(|axis| (from[axis] - to[axis]).abs() >= SMALLEST_SIDE);
        if let (Some(corners), Some(Viewport { top, size })) = (corners.get().filter(is_drag), viewport.get())
        {
            let [from, to] = corners
                .map(|[x, y]| [x * f64::from(size.width), f64::from(top) + y * f64::from(size.height)]);
            on_drag.run((from, to));
        }
        corners.set(None);
    };
    let draft = move || {
        let [[x, y], [other_x, other_y]] = corners.get()?;
        let insets = [y.min(other_y), 1.0 - x.max(other_x), 1.0 - y.max(other_y), x.min(other_x)];
        Some(view! { <div style:inset=insets.map(|share| format!("{:.2}%", 100.0 * share)).join(" ")></div> })
    };
    view! {
        <div class="pad" node_ref=pad on:pointerdown=begin on:pointermove=stretch on:pointerup=end on:pointercancel=move |_| corners.set(None)>
            {draft}
        </div>
    }
}
