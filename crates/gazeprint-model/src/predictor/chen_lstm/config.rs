use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::grid::Grid;
use crate::range_checks::RangeChecks;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChenLstmConfig {
    /// It trains a dilated ResNet-50 of its own, as published, instead of reading the frozen backbone's features.
    pub own_resnet: bool,
    /// Every picture is stretched to this grid.
    pub grid: Grid,
    pub width: usize,
    /// How many candidate maps are prioritised at each step.
    pub maps: usize,
    pub max_fixations: usize,
    /// The hidden width of the small networks that read the viewer.
    pub hidden: usize,
    pub feature_dropout: f64,
    pub viewer_dropout: f64,
}

impl ChenLstmConfig {
    pub fn check(&self) -> Result<()> {
        let check = RangeChecks("chen_lstm");
        check.grid("grid", self.grid)?;
        check.count("width", self.width, 4096)?;
        check.count("maps", self.maps, 64)?;
        check.count("max_fixations", self.max_fixations, 512)?;
        check.count("hidden", self.hidden, 8192)?;
        check.dropout("feature_dropout", self.feature_dropout)?;
        check.dropout("viewer_dropout", self.viewer_dropout)
    }
}
