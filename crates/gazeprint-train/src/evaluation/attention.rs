//! How well SE-Net's task attention matches the target's box.

use gazeprint_core::Size;
use gazeprint_model::Grid;
use statrs::statistics::Statistics;

/// The correlation of `weights` with the box's mask, and the chance that a pixel in the box has more
/// weight than one outside it. Each cell's pixels have its weight.
pub fn attention_scores(grid: Grid, weights: &[f32], bbox: [f64; 4], picture: Size) -> Option<[f64; 2]> {
    let covered = |index: usize, count: usize, extent: u32, from: f64, length: f64| {
        let side = f64::from(extent) / count as f64;
        (((index + 1) as f64 * side).min(from + length) - (index as f64 * side).max(from)).max(0.0) / side
    };
    let inside = Vec::from_iter((0..grid.cells()).map(|cell| {
        let (column, row) = grid.place(cell);
        covered(column, grid.columns, picture.width, bbox[0], bbox[2])
            * covered(row, grid.rows, picture.height, bbox[1], bbox[3])
    }));
    let weights = Vec::from_iter(weights.iter().copied().map(f64::from));
    let share = (&inside).mean();
    let cc = (&weights).population_covariance(&inside)
        / ((&weights).population_std_dev() * (share * (1.0 - share)).sqrt());

    let cells = || weights.iter().zip(&inside);
    let beaten = |own: f64| {
        cells()
            .map(|(&other, inside)| (1.0 - inside) * (f64::from(own > other) + f64::from(own == other) / 2.0))
            .sum::<f64>()
    };
    let pairs = share * (1.0 - share) * (grid.cells() as f64).powi(2);
    let auc = cells().map(|(&own, inside)| inside * beaten(own)).sum::<f64>() / pairs;
    Some([cc, auc]).filter(|scores| scores.iter().all(|score| score.is_finite()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attention_is_scored_against_the_boxs_pixels() {
        let scores = |weights: [f32; 4], width| {
            let scores =
                attention_scores([4, 1].into(), &weights, [10.0, 0.0, width, 10.0], Size::new(40, 10));
            scores.unwrap().map(|score| (1000.0 * score).round() / 1000.0)
        };
        assert_eq!(scores([0.0, 1.0, 0.0, 0.0], 10.0), [1.0, 1.0]);
        assert_eq!(scores([1.0, 0.0, 1.0, 1.0], 10.0), [-1.0, 0.0]);
        // The box is half of the one cell, and ties with the other half.
        assert_eq!(scores([0.0, 1.0, 0.0, 0.0], 5.0), [0.655, 0.929]);
    }
}
