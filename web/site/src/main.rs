//! The Gazeprint site. The model runs in a worker, and this crate knows nothing of Burn.

mod announce;
mod app;
mod area_fields;
mod area_figures;
mod area_pad;
mod area_table;
mod areas;
mod canvas;
mod corrections;
mod designs;
mod export;
mod figure;
mod files;
mod forecast;
mod frame;
mod gallery;
mod intake;
mod keyed;
mod library;
mod live;
mod missing_model;
mod model_panel;
mod models;
mod notes;
mod own_pictures;
mod pictures;
mod profile;
mod replay;
mod report;
mod result;
mod reveal;
mod samples;
mod search;
mod speed;
mod state;
mod status;
mod store;
mod study;
mod support;
mod support_panel;
mod surroundings;
mod viewers;
mod viewing;
mod webcam;
mod work;

use leptos::prelude::document;
use wasm_bindgen::JsCast;

fn main() {
    console_error_panic_hook::set_once();
    let place = document().get_element_by_id("app").expect("index.html has a place for the app");
    place.set_text_content(None);
    leptos::mount::mount_to(place.unchecked_into(), app::App).forget();
}
