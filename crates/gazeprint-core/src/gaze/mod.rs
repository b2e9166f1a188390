//! Raw gaze: finding fixations in it, and simulating a webcam's.

mod detection;
mod simulator;
#[cfg(test)]
mod tests;

pub use detection::{Detected, agreement, detect_fixations, estimate_jitter};
pub use simulator::{Quality, Tracker, screen_diagonal, timeline};

/// Where a tracker saw the eye, in the picture's pixels, `ms` after the picture appeared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub ms: f64,
    pub x: f64,
    pub y: f64,
}

/// The median time between samples. `None` if there are not two at different times.
pub fn interval_ms(samples: &[Sample]) -> Option<f64> {
    let intervals = samples.windows(2).map(|pair| pair[1].ms - pair[0].ms);
    quantile(intervals.filter(|&ms| ms > 0.0).collect(), 0.5)
}

fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    let index = (share * values.len().checked_sub(1)? as f64).round() as usize;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}
