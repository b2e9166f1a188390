//! How a fixation's duration is coded for SE-Net.

use serde::{Deserialize, Serialize};

/// Each gives a position for a sinusoidal code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DurationCoding {
    /// The index of a bin, where bins hold equal shares of the training durations.
    #[default]
    Quantiles,
    /// The same, where bins span equal times.
    Equal,
    /// Milliseconds.
    Raw,
}

/// The durations, in milliseconds, at which one bin ends and the next begins.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DurationBins(Vec<f64>);

impl DurationCoding {
    pub fn bins(self, mut durations: Vec<f64>, count: usize) -> DurationBins {
        durations.sort_by(f64::total_cmp);
        let edge = |bin: usize| match self {
            Self::Quantiles => durations.get(bin * durations.len() / count).copied(),
            Self::Equal => {
                let (shortest, longest) = (durations.first()?, durations.last()?);
                Some(shortest + (longest - shortest) * bin as f64 / count as f64)
            }
            Self::Raw => None,
        };
        DurationBins((1..count).filter_map(edge).collect())
    }

    pub(super) fn position(self, ms: f64, DurationBins(edges): &DurationBins) -> f64 {
        if self == Self::Raw { ms } else { edges.partition_point(|&edge| edge <= ms) as f64 }
    }
}

#[cfg(test)]
mod tests {
    use super::DurationCoding::*;

    #[test]
    fn bins_hold_equal_shares_or_equal_times() {
        let durations: Vec<_> = (0..=200).map(|index| f64::from(index * index)).collect();
        let [shares, times, raw] = [Quantiles, Equal, Raw].map(|coding| coding.bins(durations.clone(), 10));
        let count = |bin| {
            durations[..200].iter().filter(|&&ms| Quantiles.position(ms, &shares) == f64::from(bin)).count()
        };
        assert!((0..10).all(|bin| count(bin) == 20));
        assert_eq!([3999.0, 4000.0, 39_000.0].map(|ms| Equal.position(ms, &times)), [0.0, 1.0, 9.0]);
        assert_eq!(Raw.position(217.0, &raw), 217.0);
    }
}
