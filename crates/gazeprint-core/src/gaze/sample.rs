//! Gaze samples and their rate.

use serde::{Deserialize, Serialize};

/// Where a tracker saw the eye, in the picture's pixels, `ms` after the picture appeared.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 3]", into = "[f64; 3]")]
pub struct Sample {
    pub ms: f64,
    pub x: f64,
    pub y: f64,
}

impl From<[f64; 3]> for Sample {
    fn from([ms, x, y]: [f64; 3]) -> Self {
        Self { ms, x, y }
    }
}

impl From<Sample> for [f64; 3] {
    fn from(Sample { ms, x, y }: Sample) -> Self {
        [ms, x, y]
    }
}

impl Sample {
    /// Of at least one.
    pub fn mean(samples: &[Self]) -> Self {
        let mean = |get: fn(&Self) -> f64| samples.iter().map(get).sum::<f64>() / samples.len() as f64;
        Self { ms: mean(|sample| sample.ms), x: mean(|sample| sample.x), y: mean(|sample| sample.y) }
    }

    /// The mean of the samples in each `ms` that has any.
    pub fn means_over(samples: &[Self], ms: f64) -> Vec<Self> {
        let slot = |sample: &Self| (sample.ms / ms).floor();
        samples.chunk_by(|a, b| slot(a) == slot(b)).map(Self::mean).collect()
    }

    pub fn moved(self, to: impl Fn([f64; 2]) -> [f64; 2]) -> Self {
        let [x, y] = to([self.x, self.y]);
        Self { x, y, ..self }
    }
}

pub fn tenths(value: f64) -> f64 {
    (10.0 * value).round() / 10.0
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
