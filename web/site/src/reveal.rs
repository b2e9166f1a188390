//! Bringing the answer to what the visitor has just done onto the screen.

use leptos::prelude::*;

/// The share of the window's height, or of the element's, that must show it.
const ENOUGH: f64 = 0.4;

/// Once the page has been updated, and only if too little of the element is in sight.
pub fn reveal(selector: &'static str) {
    request_animation_frame(move || {
        let Ok(Some(element)) = document().query_selector(selector) else { return };
        let height = window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or_default();
        let frame = element.get_bounding_client_rect();
        if frame.bottom().min(height) - frame.top().max(0.0) < ENOUGH * frame.height().min(height) {
            element.scroll_into_view_with_bool(true);
        }
    });
}
