use gazeprint_core::{Grid, Size};
use gazeprint_dinov2::Projected;
use gazeprint_kernels::add_scaled;
use image::RgbImage;

use crate::contrast::Contrast;

/// The backbone's output for one picture. It is the same for every viewer, so it can be cached.
#[derive(Clone, Debug, PartialEq)]
pub struct Features {
    pub picture: Size,
    pub grid: Grid,
    /// `[cells, channels]`. They may be missing beside `projected`.
    pub values: Vec<f32>,
    /// What one model reads in place of the `values`.
    pub projected: Option<Projected>,
    /// The picture itself, where `BackboneConfig::pixels` asks for it.
    pub pixels: Option<RgbImage>,
    /// One for each cell, where `BackboneConfig::contrast` asks for it.
    pub contrast: Vec<Contrast>,
}

impl Features {
    pub fn new(picture: Size, grid: Grid, values: Vec<f32>) -> Self {
        Self { picture, grid, values, projected: None, pixels: None, contrast: Vec::new() }
    }

    pub(crate) fn with_values(&self, values: Vec<f32>) -> Self {
        Self {
            pixels: self.pixels.clone(),
            contrast: self.contrast.clone(),
            ..Self::new(self.picture, self.grid, values)
        }
    }

    pub fn channels(&self) -> usize {
        self.values.len() / self.grid.cells()
    }

    pub(crate) fn cell(&self, cell: usize) -> &[f32] {
        &self.values[cell * self.channels()..][..self.channels()]
    }

    /// `[coarse.cells(), channels]`: the mean of the cells that each coarse cell touches.
    pub(crate) fn pooled(&self, coarse: Grid) -> Vec<f32> {
        let touched = |index: usize, coarse: usize, fine: usize| {
            index * fine / coarse..((index + 1) * fine).div_ceil(coarse)
        };
        let mut pooled = vec![0.0; coarse.cells() * self.channels()];
        for (cell, mean) in pooled.chunks_mut(self.channels()).enumerate() {
            let (column, row) = coarse.place(cell);
            let columns = touched(column, coarse.columns, self.grid.columns);
            let rows = touched(row, coarse.rows, self.grid.rows);
            let share = 1.0 / (columns.len() * rows.len()) as f32;
            for fine in
                rows.flat_map(|row| columns.clone().map(move |column| row * self.grid.columns + column))
            {
                add_scaled(mean, share, self.cell(fine));
            }
        }
        pooled
    }
}
