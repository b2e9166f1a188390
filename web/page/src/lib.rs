//! What the site and the package share: the workers' handles, the camera, the canvas and the guided
//! calibration. It knows nothing of Burn.

mod browser;
pub mod camera;
mod engine;
pub mod flow;
mod gaze_stream;
mod host;
mod message;
pub mod paint;
mod photo;
mod reader;
mod run;
mod task;
mod tracking;

pub use browser::{File, ObjectUrl, fetch, fetch_text, guard_leaving, read, read_text};
pub use engine::Engine;
pub use gaze_stream::{CalibratedCamera, GazeStream};
pub use gazeprint_protocol::js_error;
pub use host::Host;
pub use message::{alert, note};
pub use photo::{Photo, SAMPLES_FOLDER};
pub use reader::read_gaze;
pub use run::Run;
pub use task::Task;
pub use tracking::Tracking;
