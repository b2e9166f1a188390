//! Telling a webcam's samples from an eye tracker's, by their rate and jitter.

use super::detection::gaze_range;
use super::quality::Quality;
use super::sample::{Sample, interval_ms, quantile};

const FEWEST_SAMPLES: usize = 200;

/// `None` for an eye tracker, or for too few samples to tell. `jitter` is from `estimate_jitter`.
pub fn webcam_quality(trials: &[&[Sample]], jitter: f64) -> Option<Quality> {
    let hertz = 1000.0 / quantile(trials.iter().filter_map(|trial| interval_ms(trial)).collect(), 0.5)?;
    if hertz > 65.0 || trials.iter().map(|trial| trial.len()).sum::<usize>() < FEWEST_SAMPLES {
        return None;
    }
    // As a share of how widely the gaze ranges, it does not depend on the file's units.
    match jitter / gaze_range(trials.iter().copied()) {
        noise if noise < if hertz > 40.0 { 0.2 } else { 0.05 } => None,
        noise if noise > 0.45 || hertz < 20.0 => Some(Quality::Poor),
        // Little jitter may be smoothing, and says nothing of the bias.
        _ => Some(Quality::Typical),
    }
}
