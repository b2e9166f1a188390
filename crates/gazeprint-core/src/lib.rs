//! Scanpaths, the metrics that compare them, and their drawing.

pub mod draw;
pub mod metrics;
mod scanpath;

pub use scanpath::{Fixation, Scanpath, Size, Split, Subject};
