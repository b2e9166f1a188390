//! Raw gaze: finding fixations in it, and simulating a webcam's.

mod detection;
mod grading;
mod quality;
mod sample;
mod simulator;
#[cfg(test)]
mod tests;

pub use detection::{Detected, agreement, detect_fixations, estimate_jitter};
pub use grading::webcam_quality;
pub use quality::{Conditions, Quality, from_screen, screen_diagonal, to_screen};
pub use sample::{Sample, interval_ms, quantile, tenths};
pub use simulator::{Tracker, timeline};
