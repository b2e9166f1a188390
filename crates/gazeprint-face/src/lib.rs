//! Camera frames to faces and eyes, with MediaPipe's face detector and face mesh.
//!
//! They run on the CPU everywhere: they are too small to gain from a GPU, which the page needs for
//! showing pictures on time.

mod detector;
mod eyes;
mod frame;
mod layers;
mod mesh;
mod tracker;

pub use frame::{Frame, Part};
pub use mesh::Landmarks;
pub use tracker::FaceTracker;

/// In `public/face`, where `cargo xtask` puts them.
pub const WEIGHT_FILES: [&str; 2] = ["detector.safetensors", "mesh.safetensors"];
