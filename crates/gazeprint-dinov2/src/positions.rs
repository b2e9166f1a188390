//! The learnt positions of a square picture's patches, stretched to any grid.

use gazeprint_kernels::add_scaled;

/// `[side², width]` to `[rows · columns, width]`.
pub fn stretched(positions: &[f32], side: usize, [columns, rows]: [usize; 2]) -> Vec<f32> {
    let by_row = bicubic(positions, side, rows);
    Vec::from_iter(by_row.chunks(positions.len() / side).map(|row| bicubic(row, side, columns))).concat()
}

/// `[from, _]` to `[to, _]`, as PyTorch's bicubic interpolation does along one axis.
fn bicubic(values: &[f32], from: usize, to: usize) -> Vec<f32> {
    const SLOPE: f32 = -0.75;
    let width = values.len() / from;
    let mut resampled = vec![0.0; to * width];
    for (index, row) in resampled.chunks_mut(width).enumerate() {
        let place = (index as f32 + 0.5) * (from as f32 / to as f32) - 0.5;
        for source in [-1.0, 0.0, 1.0, 2.0].map(|offset| place.floor() + offset) {
            let distance = (place - source).abs();
            let weight = match distance <= 1.0 {
                true => ((SLOPE + 2.0) * distance - SLOPE - 3.0) * distance * distance + 1.0,
                false => SLOPE * (distance - 1.0) * (distance - 2.0).powi(2),
            };
            add_scaled(row, weight, &values[(source as usize).min(from - 1) * width..][..width]);
        }
    }
    resampled
}
