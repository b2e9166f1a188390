//! Observer-centric integration: where the viewer and the task enter the picture's features.

use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::activation::{relu, softmax};
use gazeprint_core::Grid;

use super::config::GazeformerConfig;
use super::memory::Memory;
use crate::layers::{AdditiveAttention, Mlp, linear, positions};
use crate::predictor::tensors::EncodedImage;
use crate::tensors::tensor;

#[derive(Module, Debug)]
pub struct Integration {
    task: Linear,
    task_guidance: AdditiveAttention,
    viewer_guidance: AdditiveAttention,
    cells_from_image: Linear,
    cells_from_viewer: Mlp,
    channels_from_image: Linear,
    channels_from_viewer: Mlp,
    /// With `fuse_viewer`, the two halves of one linear layer over [E, uvᵀ].
    fuse_image: Linear,
    fuse_viewer: Linear,
    gain_grid: [usize; 2],
}

impl Integration {
    pub fn new(
        config: &GazeformerConfig,
        task_width: usize,
        embedding_width: usize,
        device: &Device,
    ) -> Self {
        let width = config.width;
        let gains = config.gain_grid.cells();
        let from_viewer =
            |outputs| Mlp::new([embedding_width, config.hidden, outputs], config.dropout.viewer, device);
        Self {
            task: linear(1 + task_width, width, device),
            task_guidance: AdditiveAttention::new(width, width, config.hidden, device),
            viewer_guidance: AdditiveAttention::new(width, embedding_width, config.guidance_hidden, device),
            cells_from_image: linear(gains, gains, device),
            cells_from_viewer: from_viewer(gains),
            channels_from_image: linear(2 * width, width, device),
            channels_from_viewer: from_viewer(width),
            fuse_image: linear(width, width, device),
            fuse_viewer: LinearConfig::new(width, width).with_bias(false).init(device),
            gain_grid: config.gain_grid.into(),
        }
    }

    /// `task` is `[1, 1, 1 + task width]` and `viewers` is `[viewers, 1, embedding width]`.
    pub fn forward(&self, image: EncodedImage, task: Tensor<3>, viewers: Tensor<3>) -> Memory {
        let EncodedImage { grid, cells } = image;
        let device = cells.device();
        let count = viewers.dims()[0];

        // The guidance maps a and b, `[viewers, 1, cells]`.
        let guidance = |score: &AdditiveAttention, query| {
            softmax(score.forward(cells.clone(), query).swap_dims(1, 2), 2)
        };
        let by_task = guidance(&self.task_guidance, self.task.forward(task)).expand([count, 1, grid.cells()]);
        let by_viewer = guidance(&self.viewer_guidance, viewers.clone());

        // G = [a⊙E, b⊙E] is only ever summed, so it is never built.
        let over_channels = (by_task.clone() + by_viewer.clone()) * cells.clone().sum_dim(2).swap_dims(1, 2);
        let over_cells = Tensor::cat(vec![by_task.matmul(cells.clone()), by_viewer.matmul(cells.clone())], 2);

        let gain_grid = Grid::from(self.gain_grid);
        let resample = |map: Tensor<3>, from: Grid, to: Grid| {
            map.matmul(tensor(from.resampling(to), [1, from.cells(), to.cells()], &device))
        };
        // The guidance is a mass per cell, so a coarser cell holds more of it.
        let over_channels =
            resample(over_channels, grid, gain_grid) * (grid.cells() as f32 / gain_grid.cells() as f32);
        let cell_gains = relu(self.cells_from_image.forward(over_channels))
            + self.cells_from_viewer.forward(viewers.clone());
        let channels =
            relu(self.channels_from_image.forward(over_cells)) + self.channels_from_viewer.forward(viewers);
        Memory {
            positions: positions(grid, cells.dims()[2], &device),
            shared: self.fuse_image.forward(cells),
            gains: resample(cell_gains, gain_grid, grid),
            direction: self.fuse_viewer.forward(channels),
        }
    }
}
