use anyhow::Result;
use gazeprint_core::Grid;
use serde::{Deserialize, Serialize};

use crate::range_checks::RangeChecks;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GazeformerConfig {
    pub width: usize,
    pub heads: usize,
    pub feed_forward: usize,
    pub encoder_layers: usize,
    pub decoder_layers: usize,
    /// How many candidate maps are prioritised at each step.
    pub maps: usize,
    /// The most fixations in a prediction.
    pub max_fixations: usize,
    /// The hidden width of the small networks that read the task and the viewer.
    pub hidden: usize,
    /// The hidden width of the scorer behind the viewer's guidance map.
    pub guidance_hidden: usize,
    /// The fixed grid of the viewer's spatial gain, resampled to and from each picture's grid.
    pub gain_grid: Grid,
    pub dropout: Dropouts,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dropouts {
    /// Whole channels of the backbone's features.
    pub features: f64,
    pub encoder: f64,
    pub viewer: f64,
    pub decoder: f64,
    /// The decoder's output and the candidate maps.
    pub output: f64,
}

impl GazeformerConfig {
    pub fn check(&self) -> Result<()> {
        let check = RangeChecks("predictor");
        check.width(self.width, self.heads)?;
        check.count("feed_forward", self.feed_forward, 8192)?;
        check.count("encoder_layers", self.encoder_layers, 64)?;
        check.count("decoder_layers", self.decoder_layers, 64)?;
        check.count("maps", self.maps, 64)?;
        check.count("max_fixations", self.max_fixations, 512)?;
        check.count("hidden", self.hidden, 8192)?;
        check.count("guidance_hidden", self.guidance_hidden, 8192)?;
        check.grid("gain_grid", self.gain_grid)?;
        let Dropouts { features, encoder, viewer, decoder, output } = self.dropout;
        [features, encoder, viewer, decoder, output]
            .into_iter()
            .try_for_each(|share| check.dropout("dropout", share))
    }
}
