//! What stands out in a picture, whoever looks and wherever they have been. It tells whether gaze lies on the
//! picture as it was shown.

use anyhow::Result;
use gazeprint_core::{Fixation, Grid, Size, Viewing};
use gazeprint_kernels::add_scaled;

use super::observed_steps::ObservedSteps;
use super::picture_predictor::PicturePredictor;
use crate::gaussian::gaussian;

/// The saliency depends on the fixations before, so it is averaged along this path, in shares of the picture.
const PATH: [[f64; 2]; 4] = [[0.3, 0.3], [0.7, 0.3], [0.7, 0.7], [0.3, 0.7]];
const PATH_MS: f64 = 210.0;
/// The width of a cell's surroundings, as a share of the diagonal.
const SURROUNDINGS: f32 = 0.15;
/// On a coarser grid, or with fewer nats for each fixation, a map says too little to judge by.
const FEWEST_CELLS: usize = 200;
const LEAST_INFORMATION: f32 = 0.1;

/// Each cell's chance of being fixated, over that of its surroundings. Gaze that has nothing to do with the picture
/// meets a mean near 1, however it favours the centre or a side.
pub struct SaliencyMap {
    pub picture: Size,
    grid: Grid,
    ratios: Vec<f32>,
}

impl PicturePredictor {
    /// `None` if the picture is too small or too plain.
    pub fn saliency_map(&self) -> Result<Option<SaliencyMap>> {
        let geometry = &self.content.geometry;
        let (picture, grid) = (geometry.picture, geometry.grid);
        if grid.cells() < FEWEST_CELLS {
            return Ok(None);
        }
        let [width, height] = picture.sides();
        let path = PATH.map(|[x, y]| Fixation { x: x * width, y: y * height, ms: PATH_MS });
        let histories = ObservedSteps::on(geometry, &path, Viewing::default()).histories;
        let (steps, _) = self.forward_step(&Vec::from_iter(&histories))?;
        // Fixations come of short and long saccades alike, so the map is midway between their two saliencies.
        let mut saliency = steps.cells.saliency;
        steps.short.iter().for_each(|short| add_scaled(&mut saliency, 0.5, &short.saliency));
        let mean =
            |cell: usize| saliency[cell..].iter().step_by(grid.cells()).sum::<f32>() / histories.len() as f32;
        Ok(SaliencyMap::of_logits(picture, grid, &Vec::from_iter((0..grid.cells()).map(mean))))
    }
}

impl SaliencyMap {
    /// `None` if they are too even.
    pub fn of_logits(picture: Size, grid: Grid, logits: &[f32]) -> Option<Self> {
        let largest = logits.iter().copied().fold(f32::MIN, f32::max);
        let masses = Vec::from_iter(logits.iter().map(|logit| (logit - largest).max(-50.0).exp()));
        let width = SURROUNDINGS * (grid.columns as f32).hypot(grid.rows as f32);
        let around = blurred(&blurred(&masses, grid.columns, width), grid.rows, width);
        let ratios = Vec::from_iter(masses.iter().zip(around).map(|(mass, around)| mass / around));
        let information =
            ratios.iter().map(|ratio| ratio * ratio.ln()).sum::<f32>() / ratios.iter().sum::<f32>();
        (information >= LEAST_INFORMATION).then_some(Self { picture, grid, ratios })
    }

    /// Interpolated between the cells' centres, and 0 off the picture.
    pub fn at(&self, [x, y]: [f64; 2]) -> f64 {
        if !self.picture.contains(&Fixation { x, y, ms: 0.0 }) {
            return 0.0;
        }
        let between = |pixels: f64, extent: u32, count: usize| {
            let place = (pixels / f64::from(extent) * count as f64 - 0.5).max(0.0);
            [(place as usize, 1.0 - place.fract()), ((place as usize + 1).min(count - 1), place.fract())]
        };
        let columns = between(x, self.picture.width, self.grid.columns);
        let along = |row: usize| {
            columns.map(|(column, share)| share * f64::from(self.ratios[row * self.grid.columns + column]))
        };
        between(y, self.picture.height, self.grid.rows)
            .into_iter()
            .map(|(row, share)| share * along(row).iter().sum::<f64>())
            .sum()
    }
}

/// Blurs each row of `length` values, and transposes the result.
fn blurred(values: &[f32], length: usize, width: f32) -> Vec<f32> {
    let column = |centre: usize| {
        let weights = Vec::from_iter((0..length).map(|index| gaussian(index as f32 - centre as f32, width)));
        let total: f32 = weights.iter().sum();
        values.chunks(length).map(move |row| gazeprint_kernels::dot(row, &weights) / total)
    };
    (0..length).flat_map(column).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peak_stands_out_where_it_is_and_a_slope_does_not() {
        let map = |logit: fn(usize) -> f32| {
            SaliencyMap::of_logits(Size::new(200, 100), [20, 10].into(), &Vec::from_iter((0..200).map(logit)))
        };
        assert!(map(|cell| (cell % 20) as f32 / 10.0).is_none());
        let peak = map(|cell| if cell == 3 * 20 + 14 { 5.0 } else { 0.0 }).unwrap();
        let [on, beside, far, corner, off] =
            [[145.0, 35.0], [150.0, 35.0], [15.0, 85.0], [200.0, 100.0], [201.0, 35.0]]
                .map(|place| peak.at(place));
        assert!(
            on > 20.0 && (beside / on - 0.5).abs() < 0.01 && (far - 1.0).abs() < 0.05,
            "{on} {beside} {far}"
        );
        assert!(corner > 0.0 && off == 0.0);
    }
}
