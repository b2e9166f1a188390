//! Scanpaths, the metrics that compare them, and their drawing.

mod areas;
pub mod draw;
mod estimate;
pub mod gaze;
mod heatmap;
pub mod metrics;
mod scanpath;
mod search;
mod viewing;
mod viewport;

pub use areas::{Area, Attention, Interval};
pub use estimate::Estimate;
pub use heatmap::Heatmap;
pub use scanpath::{Fixation, Scanpath, Size, Split, Subject};
pub use search::Search;
pub use viewing::{Recording, Viewing};
pub use viewport::{Screenful, Viewport};
