//! Scanpaths, profiles and pictures, the metrics that compare scanpaths, and their drawing.

mod areas;
mod attention;
mod bits;
pub mod draw;
mod estimate;
mod fixation;
mod formats;
pub mod gaze;
mod grid;
mod heatmap;
pub mod live;
pub mod metrics;
mod patches;
mod picture;
mod problem;
mod scanpath;
mod search;
mod setup;
mod viewing;
mod viewport;

pub use areas::Area;
pub use attention::{Attention, Change, SeenBy};
pub use bits::Bits;
pub use estimate::{Estimate, Interval};
pub use fixation::Fixation;
pub use formats::*;
pub use grid::Grid;
pub use heatmap::{Heatmap, Scale};
pub use patches::{patches, planes};
pub use picture::{MAX_PICTURE_BYTES, Picture};
pub use problem::{Problem, Remedy};
pub use scanpath::{Scanpath, Size, Split, Subject};
pub use search::Search;
pub use setup::{FoundSetup, Offset, Recording, Setup, StudyAverage, TimeSource, Timing, are_self_paced};
pub use viewing::Viewing;
pub use viewport::{Screenful, Viewport};
