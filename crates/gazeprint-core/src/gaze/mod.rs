//! Raw gaze: finding fixations in it, and simulating a webcam's.

mod detection;
mod grading;
mod sample;
mod simulator;
#[cfg(test)]
mod tests;

pub use detection::{Detected, agreement, detect_fixations, estimate_jitter};
pub use grading::webcam_quality;
pub use sample::Sample;
pub(crate) use sample::quantile;
pub use simulator::{Quality, Tracker, screen_diagonal, timeline};
