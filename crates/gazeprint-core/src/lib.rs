//! Scanpaths, the metrics that compare them, and their drawing.

pub mod draw;
mod estimate;
pub mod gaze;
mod heatmap;
pub mod metrics;
mod scanpath;
mod viewing;

pub use estimate::Estimate;
pub use heatmap::Heatmap;
pub use scanpath::{Fixation, Scanpath, Size, Split, Subject};
pub use viewing::{Recording, Viewing};
