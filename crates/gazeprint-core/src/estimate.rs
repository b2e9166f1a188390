use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

/// A mean and the half-width of its 95% interval, by Student's t.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub mean: f64,
    /// `None` for a single value.
    pub ci95: Option<f64>,
}

/// A figure with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// Wilson's interval, which keeps a width at shares of 0 and 1.
    pub fn of_share(mean: f64, trials: f64) -> Self {
        /// The normal quantile of a 95% interval.
        const Z: f64 = 1.96;
        let centre = (mean * trials + Z * Z / 2.0) / (trials + Z * Z);
        let half_width = Z * (mean * (1.0 - mean) * trials + Z * Z / 4.0).max(0.0).sqrt() / (trials + Z * Z);
        Self { mean, low: centre - half_width, high: centre + half_width }.map(|share| share.clamp(0.0, 1.0))
    }

    /// `convert` keeps their order.
    pub fn map(self, convert: impl Fn(f64) -> f64) -> Self {
        Self { mean: convert(self.mean), low: convert(self.low), high: convert(self.high) }
    }

    pub fn excludes_zero(self) -> bool {
        self.low > 0.0 || self.high < 0.0
    }
}

impl Estimate {
    /// `None` if there are no values.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values: Vec<_> = values.into_iter().collect();
        let count = values.len() as f64;
        let t = StudentsT::new(0.0, 1.0, count - 1.0).ok().map(|t| t.inverse_cdf(0.975));
        (count > 0.0).then(|| Self {
            mean: values.iter().mean(),
            ci95: t.map(|t| t * values.iter().std_dev() / count.sqrt()),
        })
    }

    pub fn interval(self) -> Option<Interval> {
        Some(Interval { mean: self.mean, low: self.mean - self.ci95?, high: self.mean + self.ci95? })
    }

    pub fn excludes_zero(self) -> bool {
        self.interval().is_some_and(Interval::excludes_zero)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_follow_students_t() {
        let Estimate { mean, ci95 } = Estimate::of([1.0, 2.0, 3.0]).unwrap();
        assert!((mean - 2.0).abs() < 1e-12 && (ci95.unwrap() - 4.302_653 / 3.0_f64.sqrt()).abs() < 1e-5);
        assert_eq!(Estimate::of([4.0]), Some(Estimate { mean: 4.0, ci95: None }));
        assert_eq!(Estimate::of([]), None);
    }
}
