use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::durations::DurationCoding;
use super::pixel_decoder::PixelDecoderConfig;
use crate::grid::Grid;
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
