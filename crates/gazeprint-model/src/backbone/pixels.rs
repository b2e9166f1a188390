//! A picture as pretrained networks take it.

use burn::prelude::*;
use image::RgbImage;
use image::imageops::{FilterType, resize};

use crate::{Grid, tensor};

/// ImageNet's channel statistics, which DINOv2 and ResNet were trained with.
const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];

/// `[1, 3, height, width]`, stretched to give each cell of `grid` a square of `stride` pixels.
pub fn normalised(pixels: &RgbImage, grid: Grid, stride: usize, device: &Device) -> Tensor<4> {
    let (width, height) = (grid.columns * stride, grid.rows * stride);
    let resized = resize(pixels, width as u32, height as u32, FilterType::CatmullRom);
    let planes = (0..3).flat_map(|channel| {
        resized
            .pixels()
            .map(move |pixel| (f32::from(pixel[channel]) / 255.0 - MEAN[channel]) / DEVIATION[channel])
    });
    tensor(planes.collect(), [1, 3, height, width], device)
}
