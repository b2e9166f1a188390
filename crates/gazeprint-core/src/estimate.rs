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

    pub fn excludes_zero(self) -> bool {
        self.ci95.is_some_and(|ci95| ci95 < self.mean.abs())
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
