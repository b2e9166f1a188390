//! The Gazeprint site. The model runs in a worker, and this crate knows nothing of Burn.

mod app;
mod browser;
mod pictures;
mod report;
mod result;
mod state;
mod support;
mod viewers;
mod viewing;
mod webcam;
mod worker;

fn main() {
    console_error_panic_hook::set_once();
    leptos::mount::mount_to_body(app::App);
}
