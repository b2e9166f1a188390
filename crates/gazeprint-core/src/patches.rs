//! A picture as pretrained networks take it: stretched to give each cell of a grid a square of `stride` pixels.

use image::RgbImage;
use image::imageops::{FilterType, resize};

use crate::Grid;

/// ImageNet's channel statistics, which DINOv2 and ResNet were trained with.
const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];

/// `[cells, 3, stride, stride]`
pub fn patches(pixels: &RgbImage, grid: Grid, stride: usize) -> Vec<f32> {
    let planes = planes(pixels, grid, stride);
    let width = grid.columns * stride;
    let mut patches = Vec::with_capacity(planes.len());
    for (column, row) in (0..grid.cells()).map(|cell| grid.place(cell)) {
        for plane in planes.chunks(planes.len() / 3) {
            for line in plane[row * stride * width..].chunks(width).take(stride) {
                patches.extend(&line[column * stride..][..stride]);
            }
        }
    }
    patches
}

/// `[3, height, width]`
pub fn planes(pixels: &RgbImage, grid: Grid, stride: usize) -> Vec<f32> {
    let [width, height] = [grid.columns, grid.rows].map(|cells| (cells * stride) as u32);
    let resized = resize(pixels, width, height, FilterType::CatmullRom);
    let mut planes = Vec::with_capacity(resized.len());
    for channel in 0..3 {
        let standardised = |value: u8| (f32::from(value) / 255.0 - MEAN[channel]) / DEVIATION[channel];
        planes.extend(resized.pixels().map(|pixel| standardised(pixel[channel])));
    }
    planes
}
