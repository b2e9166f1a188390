//! What both predictors pass from encoder to decoder, and what they return.

use burn::prelude::*;
use gazeprint_core::Grid;

/// The part of a prediction that is the same for every viewer.
#[derive(Clone)]
pub(crate) struct EncodedImage {
    pub grid: Grid,
    /// `[1, cells, width]`
    pub cells: Tensor<3>,
}

/// Each step's distributions for several viewers on one picture.
#[derive(Clone)]
pub struct PredictorOutput {
    pub grid: Grid,
    /// `[viewers, steps, 1 + cells]`: the log-probability of stopping, then of each cell.
    pub actions: Tensor<3>,
    /// `[viewers, steps]`: the mean of ln(seconds).
    pub duration_mean: Tensor<2>,
    /// `[viewers, steps]`: the logarithm of the variance of ln(seconds).
    pub duration_log_variance: Tensor<2>,
}
