use anyhow::Result;
use gazeprint_core::Grid;
use serde::{Deserialize, Serialize};

use super::pixel_decoder::PixelDecoderConfig;
use crate::range_checks::RangeChecks;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SeNetConfig {
    /// The width of every token, and of the embedding.
    pub width: usize,
    pub heads: usize,
    /// With none, the task does not reach SE-Net.
    pub task_layers: usize,
    pub scanpath_layers: usize,
    pub decoder_layers: usize,
    /// The picture's features are averaged down to this grid of tokens.
    pub context_grid: Grid,
    /// Later fixations are not read.
    pub max_fixations: usize,
    pub duration_bins: usize,
    #[serde(default)]
    pub duration_coding: DurationCoding,
    /// The share of the backbone's channels dropped in training.
    pub feature_dropout: f64,
    /// The paper's own feature extractor, instead of the backbone's features.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pixel_decoder: Option<PixelDecoderConfig>,
}

impl SeNetConfig {
    pub fn check(&self) -> Result<()> {
        let check = RangeChecks("senet");
        check.width(self.width, self.heads)?;
        check.count("task_layers", self.task_layers.max(1), 64)?;
        self.pixel_decoder.iter().try_for_each(PixelDecoderConfig::check)?;
        check.count("scanpath_layers", self.scanpath_layers, 64)?;
        check.count("decoder_layers", self.decoder_layers, 64)?;
        check.grid("context_grid", self.context_grid)?;
        check.count("max_fixations", self.max_fixations, 512)?;
        check.count("duration_bins", self.duration_bins, 1000)?;
        check.dropout("feature_dropout", self.feature_dropout)
    }
}

/// How a fixation's duration is coded. Each gives a position for a sinusoidal code.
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
