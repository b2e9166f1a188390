//! Gaze samples and their rate.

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

pub fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    let index = (share * values.len().checked_sub(1)? as f64).round() as usize;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}
