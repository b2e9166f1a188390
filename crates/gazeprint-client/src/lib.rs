//! A page's end of the workers, the camera and the canvas, for both the site and the package. It knows
//! nothing of Burn or Leptos.

mod browser;
pub mod camera;
mod engine;
mod host;
pub mod paint;
mod photo;
mod reader;
mod task;
mod tracking;

pub use browser::{File, ObjectUrl, fetch, read, read_text};
pub use engine::Engine;
pub use gazeprint_messages::js_error;
pub use host::Host;
pub use photo::{Photo, SAMPLES_FOLDER};
pub use reader::read_gaze;
pub use task::Task;
pub use tracking::Tracking;
