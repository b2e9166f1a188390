//! The paper's feature extractor for SE-Net: a frozen ResNet-50 under the pixel decoder of
//! Mask2Former (Cheng et al., 2022), whose deformable attention is that of Zhu et al. (2021).

use std::f64::consts::TAU;

use anyhow::{Result, ensure};
use burn::module::Param;
use burn::nn::conv::Conv2d;
use burn::nn::{GroupNorm, GroupNormConfig, Initializer, Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::activation::{relu, softmax};
use burn::tensor::module::interpolate;
use burn::tensor::ops::{GridSampleOptions, InterpolateMode, InterpolateOptions};
use gazeprint_core::Grid;
use serde::{Deserialize, Serialize};

use crate::backbone::resnet::{ResNet, Strides, WIDTHS};
use crate::layers::{
    EncoderLayer, as_cells, as_planes, convolution, grid_of, learned_vectors, linear, positions,
};
use crate::range_checks::RangeChecks;
use crate::tensors::tensor;

/// The ResNet's last three stages, at strides 8, 16 and 32.
const LEVELS: usize = 3;
const NORM_GROUPS: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PixelDecoderConfig {
    pub width: usize,
    pub heads: usize,
    /// How many places each head samples on each level.
    pub points: usize,
    pub layers: usize,
    pub feed_forward: usize,
}

impl PixelDecoderConfig {
    pub(super) fn check(&self) -> Result<()> {
        let check = RangeChecks("senet.pixel_decoder");
        check.width(self.width, self.heads)?;
        ensure!(
            self.width.is_multiple_of(NORM_GROUPS),
            "senet.pixel_decoder.width must be a multiple of {NORM_GROUPS}"
        );
        check.count("points", self.points, 64)?;
        check.count("layers", self.layers, 64)?;
        check.count("feed_forward", self.feed_forward, 8192)
    }

    pub(super) fn init(&self, device: &Device) -> PixelDecoder {
        let width = self.width;
        let normed = |inputs, side| Normed {
            convolution: convolution(inputs, width, side, device),
            norm: GroupNormConfig::new(NORM_GROUPS, width).init(device),
        };
        let attention = || DeformableAttention::new(self, device);
        let layer = |_| EncoderLayer::new(attention(), width, self.feed_forward, 0.0, device);
        PixelDecoder {
            resnet: ResNet::blank(device),
            inputs: WIDTHS.map(|inputs| normed(inputs, 1)).into(),
            levels: learned_vectors(LEVELS, width, device),
            layers: (0..self.layers).map(layer).collect(),
            smooth: normed(width, 3),
        }
    }
}

#[derive(Module, Debug)]
pub struct PixelDecoder {
    pub(super) resnet: ResNet,
    /// One for each of its stages.
    inputs: Vec<Normed>,
    /// `[1, LEVELS, width]`
    levels: Param<Tensor<3>>,
    layers: Vec<EncoderLayer<DeformableAttention>>,
    smooth: Normed,
}

#[derive(Module, Debug)]
struct Normed {
    convolution: Conv2d,
    norm: GroupNorm,
}

impl Normed {
    fn forward(&self, map: Tensor<4>) -> Tensor<4> {
        self.norm.forward(self.convolution.forward(map))
    }
}

impl PixelDecoder {
    /// `[batch, 3, height, width]` normalised pixels to `[batch, cells, width]` at stride 32, and at stride 4.
    pub(super) fn forward(&self, pixels: Tensor<4>) -> [Tensor<3>; 2] {
        let device = pixels.device();
        let stages = self.resnet.forward(pixels, Strides::USUAL);
        let mut maps: Vec<_> =
            self.inputs.iter().zip(stages).map(|(input, map)| input.forward(map)).collect();
        let finest = maps.remove(0);
        let grids: Vec<_> = maps.iter().map(grid_of).collect();

        let mut tokens = Tensor::cat(maps.into_iter().map(as_cells).collect(), 1);
        let width = tokens.dims()[2];
        let code = |(level, &grid)| positions(grid, width, &device) + self.levels.val().narrow(1, level, 1);
        let codes = Tensor::cat(grids.iter().enumerate().map(code).collect(), 1);
        for layer in &self.layers {
            let change = layer.attention.forward(tokens.clone() + codes.clone(), tokens.clone(), &grids);
            tokens = layer.finish(tokens, change);
        }

        let mut levels = tokens.split_with_sizes(grids.iter().map(|grid| grid.cells()).collect(), 1);
        let Grid { columns, rows } = grid_of(&finest);
        let bilinear = InterpolateOptions::new(InterpolateMode::Bilinear).with_align_corners(false);
        let from_above =
            interpolate(as_planes(levels.remove(0), grids[0]), bilinear.with_output_size([rows, columns]));
        [levels.remove(LEVELS - 2), as_cells(relu(self.smooth.forward(finest + from_above)))]
    }
}

/// Each token samples a few points on every level, at offsets from itself that it predicts.
#[derive(Module, Debug)]
struct DeformableAttention {
    offsets: Linear,
    weights: Linear,
    value: Linear,
    output: Linear,
    heads: usize,
    points: usize,
}

impl DeformableAttention {
    fn new(&PixelDecoderConfig { width, heads, points, .. }: &PixelDecoderConfig, device: &Device) -> Self {
        let zeros =
            |outputs| LinearConfig::new(width, outputs).with_initializer(Initializer::Zeros).init(device);
        Self {
            offsets: zeros(heads * LEVELS * points * 2),
            weights: zeros(heads * LEVELS * points),
            value: linear(width, width, device),
            output: linear(width, width, device),
            heads,
            points,
        }
    }

    /// `[heads, 1, points, 2]` in cells: untrained, the offsets of each head lie along a ray of its own.
    fn rays(&self, device: &Device) -> Tensor<4> {
        let rays = (0..self.heads).flat_map(|head| {
            let (down, across) = (TAU * head as f64 / self.heads as f64).sin_cos();
            let longer = down.abs().max(across.abs());
            (1..=self.points)
                .flat_map(move |point| [across, down].map(|along| (point as f64 * along / longer) as f32))
        });
        tensor(rays.collect(), [self.heads, 1, self.points, 2], device)
    }

    /// `[batch, tokens, width]`, in and out. The tokens are the cells of each of `grids` in turn.
    fn forward(&self, queries: Tensor<3>, values: Tensor<3>, grids: &[Grid]) -> Tensor<3> {
        let Self { heads, points, .. } = *self;
        let [batch, tokens, width] = queries.dims();
        let device = queries.device();
        let groups = batch * heads;
        let by_head = |values: Tensor<3>| {
            let each = values.dims()[2] / heads;
            values.reshape([batch, tokens, heads, each]).swap_dims(1, 2).reshape([groups, tokens, each])
        };
        let offsets = by_head(self.offsets.forward(queries.clone()));
        let weights = softmax(by_head(self.weights.forward(queries)), 2);
        let values = by_head(self.value.forward(values))
            .split_with_sizes(grids.iter().map(|grid| grid.cells()).collect(), 1);

        // Places run from −1 to 1 across every level.
        let centre = |index: usize, count: usize| (2 * index + 1) as f32 / count as f32 - 1.0;
        let centres = grids.iter().flat_map(|grid| {
            let places = (0..grid.cells()).map(|cell| grid.place(cell));
            places.flat_map(|(column, row)| [centre(column, grid.columns), centre(row, grid.rows)])
        });
        let centres = tensor(centres.collect(), [1, tokens, 1, 2], &device);
        let rays = self.rays(&device).repeat_dim(0, batch);
        let read = values.into_iter().zip(grids).enumerate().map(|(level, (values, &grid))| {
            let offsets = offsets
                .clone()
                .narrow(2, level * points * 2, points * 2)
                .reshape([groups, tokens, points, 2]);
            let cell = tensor(vec![2.0 / grid.columns as f32, 2.0 / grid.rows as f32], [1, 1, 1, 2], &device);
            let places = centres.clone() + (offsets + rays.clone()) * cell;
            let sampled = as_planes(values, grid).grid_sample_2d(places, GridSampleOptions::default());
            (sampled * weights.clone().narrow(2, level * points, points).unsqueeze_dim(1)).sum_dim(3)
        });
        let mixed = Tensor::cat(read.collect(), 3).sum_dim(3);
        self.output.forward(mixed.reshape([batch, width, tokens]).swap_dims(1, 2))
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Distribution;

    use super::*;

    #[test]
    fn a_token_reads_along_its_heads_rays_and_learns_where() {
        let device = Device::flex().autodiff();
        device.seed(0);
        let config = PixelDecoderConfig { width: 4, heads: 2, points: 1, layers: 1, feed_forward: 4 };
        let attention = DeformableAttention::new(&config, &device);
        let grids = [Grid::from([5, 1]); LEVELS];
        let values = Tensor::<3>::random([2, 15, 4], Distribution::Normal(0.0, 1.0), &device);
        let output = attention.forward(values.clone(), values.clone(), &grids);

        // One head looks a cell to the right and one to the left, equally on all three levels.
        let levels =
            attention.value.forward(values).reshape([2, LEVELS, 5, 4]).mean_dim(1).squeeze_dim::<3>(1);
        let [right, left] =
            [(3, 0), (1, 2)].map(|(cell, first)| levels.clone().narrow(1, cell, 1).narrow(2, first, 2));
        let expected = attention.output.forward(Tensor::cat(vec![right, left], 2));
        assert!((output.clone().narrow(1, 2, 1) - expected).abs().max().into_scalar::<f32>() < 1e-5);

        let gradients = output.square().sum().backward();
        for layer in [&attention.offsets, &attention.weights] {
            assert!(layer.weight.grad(&gradients).unwrap().abs().max().into_scalar::<f32>() > 0.0);
        }
    }
}
