//! Where a picture looks like a pictured target, in the backbone's own features.
//!
//! A search data set has too few targets to learn matching from, so it is computed, and the networks
//! learn how it guides fixations.

use std::ops::Range;

use gazeprint_core::Grid;
use nalgebra::{DMatrix, DVector};

use crate::features::Features;
use crate::gaussian::gaussian;

/// The target is pooled to this grid.
const TEMPLATE: Grid = Grid { columns: 3, rows: 3 };
/// The correlation with the template, its peak, the peak's near and far surroundings, and the correlation
/// with the template's mean.
pub const MAPS_PER_LAYER: usize = 5;
/// How quickly the peak falls off, for each standard deviation below the best match.
const PEAK_SHARPNESS: f32 = 1.5;
/// In cells: about how far from a target a fixation on it lies, and from how far one is detected.
const SURROUNDINGS: [f32; 2] = [1.2, 5.0];
/// About the best match's value in the other maps.
const PEAK_HEIGHT: f32 = 4.0;

/// `[MAPS_PER_LAYER · layers][cells]`
pub fn maps(picture: &Features, target: &Features, layers: usize) -> Vec<DVector<f32>> {
    let template = target.pooled(TEMPLATE);
    let width = picture.channels() / layers;
    let columns = |values: &[f32], channels: &Range<usize>| {
        let cells = values.chunks(picture.channels());
        DMatrix::from_iterator(width, cells.len(), cells.flat_map(|cell| &cell[channels.clone()]).copied())
    };
    let of_layer = |layer: usize| {
        let channels = layer * width..(layer + 1) * width;
        match_layer(columns(&picture.values, &channels), columns(&template, &channels), picture.grid)
    };
    (0..layers).flat_map(of_layer).collect()
}

/// `cells` and `template` are `[channels, cells]`.
fn match_layer(
    mut cells: DMatrix<f32>,
    mut template: DMatrix<f32>,
    grid: Grid,
) -> [DVector<f32>; MAPS_PER_LAYER] {
    // Standardising over the picture gives more weight to features that are rare in it.
    let picture_mean = cells.column_mean();
    let deviation = cells.column_variance().map(|variance| variance.max(0.0).sqrt() + 1e-3);
    for mut column in cells.column_iter_mut().chain(template.column_iter_mut()) {
        column -= &picture_mean;
        column.component_div_assign(&deviation);
    }
    let mean = template.column_mean();
    template.column_iter_mut().for_each(|mut column| column -= &mean);
    for mut column in cells.column_iter_mut().chain(template.column_iter_mut()) {
        column.try_normalize_mut(1e-6);
    }

    let products = template.tr_mul(&cells);
    let correlation = standardised(DVector::from_fn(grid.cells(), |cell, _| {
        let (column, row) = grid.place(cell);
        let under = |part: usize| {
            let (across, down) = TEMPLATE.place(part);
            let column =
                (column + across).checked_sub(TEMPLATE.columns / 2).filter(|&at| at < grid.columns)?;
            let row = (row + down).checked_sub(TEMPLATE.rows / 2).filter(|&at| at < grid.rows)?;
            Some(products[(part, row * grid.columns + column)])
        };
        (0..TEMPLATE.cells()).filter_map(under).sum()
    }));
    let best = correlation.max();
    let peak = correlation.map(|value| PEAK_HEIGHT * (PEAK_SHARPNESS * (value - best)).exp());
    let [near, far] = SURROUNDINGS.map(|width| spread(&peak, grid, width));
    [correlation, peak, near, far, standardised(cells.tr_mul(&mean))]
}

/// Each cell takes the highest of all the values, weighted by a Gaussian of their distance.
fn spread(map: &DVector<f32>, grid: Grid, width: f32) -> DVector<f32> {
    let along_columns = |map: DMatrix<f32>| {
        DMatrix::from_fn(map.nrows(), map.ncols(), |at, line| {
            let faded = |other: usize| map[(other, line)] * gaussian(other as f32 - at as f32, width);
            (0..map.nrows()).map(faded).fold(0.0, f32::max)
        })
    };
    let across = along_columns(DMatrix::from_column_slice(grid.columns, grid.rows, map.as_slice()));
    DVector::from_column_slice(along_columns(across.transpose()).transpose().as_slice())
}

fn standardised(map: DVector<f32>) -> DVector<f32> {
    map.add_scalar(-map.mean()) / (map.variance().max(0.0).sqrt() + 1e-6)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::features;

    #[test]
    fn a_piece_of_the_picture_matches_best_where_it_came_from() {
        let picture = features(0, [9, 7]);
        let piece = (3..6).flat_map(|row| (5..8).flat_map(move |column| [row * 9 + column]));
        let values = piece.flat_map(|cell| picture.cell(cell).to_vec()).collect();
        let maps = maps(&picture, &Features::new(picture.picture, TEMPLATE, values), 1);
        assert_eq!([0, 1, 2, 3].map(|map| maps[map].imax()), [4 * 9 + 6; 4]);
    }
}
