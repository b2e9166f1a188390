//! Telling `start.js` what has happened, so that it keeps the site for offline use and protects its storage.

use leptos::prelude::*;

pub fn announce(event: &'static str, has_happened: impl Fn() -> bool + 'static) {
    Effect::new(move || {
        if has_happened() {
            let _ = web_sys::Event::new(event).and_then(|event| window().dispatch_event(&event));
        }
    });
}
