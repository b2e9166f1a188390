//! Where one fixation may fall.

use gazeprint_kernels::{add_product, add_scaled, sum};
use serde::{Deserialize, Serialize};

use crate::gaze::tenths;
use crate::{Heatmap, Scale, Size, Viewport};

const MOST_PEAKS: usize = 5;
const LEAST_PEAK: f32 = 0.005;

/// The probabilities of equal cells that tile a picture, or one screenful of it. It is even within a cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Density {
    pub viewport: Viewport,
    /// In cells.
    pub grid: Size,
    /// Row by row. They sum to 1.
    #[serde(with = "as_bytes")]
    pub probabilities: Vec<f32>,
}

/// A likely place, with the probability of a fixation within `Peak::RADIUS` of it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peak {
    pub x: f64,
    pub y: f64,
    pub probability: f64,
}

impl Peak {
    /// As a share of the viewport's diagonal.
    pub const RADIUS: f64 = 0.04;
}

impl Density {
    /// `weights` are scaled to sum to 1.
    pub fn new(viewport: Viewport, grid: Size, mut weights: Vec<f32>) -> Self {
        let total = sum(&weights).max(f32::MIN_POSITIVE);
        weights.iter_mut().for_each(|weight| *weight /= total);
        Self { viewport, grid, probabilities: weights }
    }

    /// Each cell's share of the `places`.
    pub fn of_places(viewport: Viewport, grid: Size, places: &[[f64; 2]]) -> Self {
        Self::of_weighted(viewport, grid, places.iter().map(|&place| (place, 1.0)))
    }

    pub fn of_weighted(
        viewport: Viewport,
        grid: Size,
        places: impl Iterator<Item = ([f64; 2], f64)>,
    ) -> Self {
        let mut counts =
            Self { viewport, grid, probabilities: vec![0.0; (grid.width * grid.height) as usize] };
        for (place, weight) in places {
            let [column, row] = counts.cell_at(place);
            counts.probabilities[row * grid.width as usize + column] += weight as f32;
        }
        Self::new(viewport, grid, counts.probabilities)
    }

    /// The mean of the `pixels` of several, such as a page's screenfuls.
    pub fn mean_pixels(all: &[Self], picture: Size) -> impl Iterator<Item = Vec<f32>> {
        let mut each = Vec::from_iter(all.iter().map(|density| density.pixels(picture)));
        (0..picture.height).map(move |_| {
            let mut mean = vec![0.0; picture.width as usize];
            let rows = each.iter_mut().filter_map(Iterator::next);
            rows.for_each(|row| add_scaled(&mut mean, 1.0 / all.len() as f32, &row));
            mean
        })
    }

    /// The log-likelihood of a place, over that under a uniform density on the viewport.
    pub fn bits(&self, place: [f64; 2]) -> f64 {
        (f64::from(self.at(place).max(f32::MIN_POSITIVE)) * self.probabilities.len() as f64).log2()
    }

    /// The share of the viewport that is likelier than a place. Half of any tie counts.
    pub fn rank(&self, place: [f64; 2]) -> f64 {
        let own = self.at(place);
        let halves = self.probabilities.iter().map(|&other| u32::from(other > own) + u32::from(other >= own));
        f64::from(halves.sum::<u32>()) / (2 * self.probabilities.len()) as f64
    }

    /// The likeliest first. Their circles do not overlap.
    pub fn peaks(&self) -> Vec<Peak> {
        let radius = Peak::RADIUS * self.viewport.size.diagonal();
        let mut sums = self.disc_sums(radius);
        let mut peaks = Vec::new();
        while peaks.len() < MOST_PEAKS {
            let best = (0..sums.len()).max_by(|&a, &b| sums[a].total_cmp(&sums[b]));
            let Some(best) = best.filter(|&best| peaks.is_empty() || sums[best] >= LEAST_PEAK) else { break };
            // Every disc that holds all of a sharp peak has much the same sum, so it is centred on its contents.
            let mut centre = [0.0; 3];
            for cell in self.cells_near(self.centre_of(best), radius) {
                let ([x, y], weight) = (self.centre_of(cell), f64::from(self.probabilities[cell]));
                centre = [centre[0] + weight * x, centre[1] + weight * y, centre[2] + weight];
            }
            let place @ [x, y] = [0, 1].map(|axis| centre[axis] / centre[2]);
            let is_apart = peaks.iter().all(|peak: &Peak| (peak.x - x).hypot(peak.y - y) >= 2.0 * radius);
            let place @ [x, y] = if is_apart { place } else { self.centre_of(best) };
            let within = self.cells_near(place, radius).map(|cell| f64::from(self.probabilities[cell]));
            peaks.push(Peak { x: tenths(x), y: tenths(y), probability: within.sum::<f64>().min(1.0) });
            self.cells_near(place, 2.0 * radius).for_each(|cell| sums[cell] = 0.0);
        }
        peaks.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        peaks
    }

    /// Each row of the pixels of the whole `picture`. They sum to 1.
    pub fn pixels(&self, picture: Size) -> impl Iterator<Item = Vec<f32>> {
        let Viewport { top, size } = self.viewport;
        let columns = self.grid.width as usize;
        let across =
            Vec::from_iter((0..size.width).map(|x| Vec::from_iter(overlaps(x, size.width, self.grid.width))));
        (0..picture.height).map(move |y| {
            let mut cells = vec![0.0; columns];
            let within = y.checked_sub(top).filter(|&y| y < size.height);
            for (row, share) in within.into_iter().flat_map(|y| overlaps(y, size.height, self.grid.height)) {
                add_scaled(&mut cells, share, &self.probabilities[row * columns..][..columns]);
            }
            across
                .iter()
                .map(|parts| parts.iter().map(|&(column, share)| share * cells[column]).sum())
                .collect()
        })
    }

    /// Of the place plus a Gaussian error of so many pixels on each axis, given that it stays on the viewport.
    pub fn blurred(&self, deviation: f64) -> Self {
        let counts = [self.grid.width, self.grid.height].map(|count| count as usize);
        let [across, down] = [0, 1].map(|axis| {
            let step = self.cell_sides()[axis] / deviation;
            let weights = Vec::from_iter((0..counts[axis]).map(|cells| {
                // Arithmetic on tiny numbers is slow.
                (-0.5 * (cells as f64 * step).powi(2)).max(-20.0).exp() as f32
            }));
            let pairs = (0..counts[axis]).flat_map(|a| (0..counts[axis]).map(move |b| a.abs_diff(b)));
            Vec::from_iter(pairs.map(|cells| weights[cells]))
        });
        let [mut vertical, mut both] = [(); 2].map(|()| vec![0.0; self.probabilities.len()]);
        add_product(&mut vertical, &down, &self.probabilities, counts[0]);
        add_product(&mut both, &vertical, &across, counts[0]);
        Self::new(self.viewport, self.grid, both)
    }

    pub fn heatmap(&self) -> Heatmap {
        let cells = self.probabilities.len() as f32;
        let values = self
            .probabilities
            .iter()
            .map(|share| ((share * cells).max(1.0).log2() / Scale::FORECAST_BITS).min(1.0));
        Heatmap { size: self.grid, values: values.collect(), scale: Scale::Forecast }
    }

    fn cell_sides(&self) -> [f64; 2] {
        [0, 1].map(|axis| self.viewport.size.sides()[axis] / self.grid.sides()[axis])
    }

    /// The column and the row under a place, or the nearest.
    fn cell_at(&self, [x, y]: [f64; 2]) -> [usize; 2] {
        let (place, counts) = ([x, y - f64::from(self.viewport.top)], self.grid.sides());
        let sides = self.viewport.size.sides();
        [0, 1].map(|axis| (place[axis] * counts[axis] / sides[axis]).min(counts[axis] - 1.0) as usize)
    }

    pub(crate) fn at(&self, place: [f64; 2]) -> f32 {
        let [column, row] = self.cell_at(place);
        self.probabilities[row * self.grid.width as usize + column]
    }

    fn centre_of(&self, cell: usize) -> [f64; 2] {
        let ([width, height], columns) = (self.cell_sides(), self.grid.width as usize);
        let [column, row] = [cell % columns, cell / columns].map(|index| index as f64 + 0.5);
        [column * width, f64::from(self.viewport.top) + row * height]
    }

    /// Those whose centres are within `radius`, and always the one under the place.
    fn cells_near(&self, place @ [x, y]: [f64; 2], radius: f64) -> impl Iterator<Item = usize> {
        let [[left, top], [right, bottom]] = [-radius, radius].map(|by| self.cell_at([x + by, y + by]));
        let columns = self.grid.width as usize;
        let [column, row] = self.cell_at(place);
        let around = (top..=bottom).flat_map(move |row| row * columns + left..=row * columns + right);
        around.filter(move |&cell| {
            let [u, v] = self.centre_of(cell);
            (u - x).powi(2) + (v - y).powi(2) <= radius * radius || cell == row * columns + column
        })
    }

    /// `[cells]`: the probability within `radius` of each one's centre.
    fn disc_sums(&self, radius: f64) -> Vec<f32> {
        let ([width, height], columns) = (self.cell_sides(), self.grid.width as usize);
        let (rows, reach) = (self.grid.height as usize, (radius / height) as usize);
        let mut sums = vec![0.0; self.probabilities.len()];
        // Each row's sums over a chord, which widens as the disc's rows near its centre.
        let mut chords = self.probabilities.clone();
        let mut half = 0;
        for away in (0..=reach).rev() {
            let wanted =
                ((radius * radius - (away as f64 * height).powi(2)).max(0.0).sqrt() / width) as usize;
            while half < wanted.min(columns - 1) {
                half += 1;
                for (chord, row) in chords.chunks_mut(columns).zip(self.probabilities.chunks(columns)) {
                    add_scaled(&mut chord[half..], 1.0, &row[..columns - half]);
                    add_scaled(&mut chord[..columns - half], 1.0, &row[half..]);
                }
            }
            let (shift, kept) = (away.min(rows) * columns, rows.saturating_sub(away) * columns);
            add_scaled(&mut sums[shift..], 1.0, &chords[..kept]);
            add_scaled(&mut sums[..kept], f32::from(away > 0), &chords[shift..]);
        }
        sums
    }
}

/// The cells that a pixel overlaps along one axis, each with the share of it that the pixel covers.
fn overlaps(pixel: u32, pixels: u32, cells: u32) -> impl Iterator<Item = (usize, f32)> {
    let [pixels, cells] = [pixels, cells].map(u64::from);
    let [from, to] = [pixel, pixel + 1].map(|edge| u64::from(edge) * cells);
    (from / pixels..to.div_ceil(pixels)).map(move |cell| {
        (cell as usize, (to.min((cell + 1) * pixels) - from.max(cell * pixels)) as f32 / pixels as f32)
    })
}

/// Between a page and its worker, bytes are copied at once and numbers one by one.
mod as_bytes {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(values: &[f32], serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .serialize_bytes(Vec::from_iter(values.iter().map(|value| value.to_le_bytes())).as_flattened())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f32>, D::Error> {
        let bytes = serde_bytes::ByteBuf::deserialize(deserializer)?;
        Ok(bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCREEN: Viewport = Viewport { top: 100, size: Size::new(800, 600) };

    /// On 96 by 72 cells, with these weights at these columns and rows.
    fn with_spikes(spikes: &[([usize; 2], f32)]) -> Density {
        let mut weights = vec![1e-6; 96 * 72];
        spikes.iter().for_each(|&([column, row], weight)| weights[96 * row + column] = weight);
        Density::new(SCREEN, Size::new(96, 72), weights)
    }

    #[test]
    fn peaks_gather_what_is_near_and_come_in_order() {
        let density = with_spikes(&[([1, 1], 4.0), ([46, 37], 3.0), ([52, 37], 3.0)]);
        let found =
            density.peaks().into_iter().map(|at| [at.x, at.y, 100.0 * at.probability].map(f64::round));
        assert_eq!(Vec::from_iter(found), [[413.0, 413.0, 60.0], [13.0, 113.0, 40.0]]);
    }

    #[test]
    fn a_discs_sum_is_that_of_its_cells() {
        let weights = (0..30 * 20).map(|cell| (cell * 7919 % 101) as f32);
        let density = Density::new(SCREEN, Size::new(30, 20), weights.collect());
        for radius in [5.0, 70.0, 2000.0] {
            for (cell, sum) in density.disc_sums(radius).into_iter().enumerate() {
                let near = density.cells_near(density.centre_of(cell), radius);
                assert!((sum - near.map(|cell| density.probabilities[cell]).sum::<f32>()).abs() < 1e-5);
            }
        }
    }

    #[test]
    fn pixels_share_out_each_cell_and_are_zero_off_the_screenful() {
        let density = with_spikes(&[([1, 0], 1.0)]);
        let rows = Vec::from_iter(density.pixels(Size::new(800, 900)));
        assert!((rows.concat().into_iter().map(f64::from).sum::<f64>() - 1.0).abs() < 1e-5);
        assert!(rows.len() == 900 && rows[99].iter().chain(&rows[700]).all(|&pixel| pixel == 0.0));
        assert!((f64::from(rows[103][12] * 480_000.0).log2() - density.bits([12.5, 103.5])).abs() < 1e-4);
        assert!((rows[103][8] / rows[103][12] - 2.0 / 3.0).abs() < 1e-4);
    }

    #[test]
    fn an_even_density_is_chance_and_blurring_spreads_a_peak() {
        let even = with_spikes(&[]);
        assert!(even.bits([800.0, 700.0]).abs() < 1e-4 && even.rank([5.0, 105.0]) == 0.5);
        let blurred = with_spikes(&[([48, 36], 1.0)]).blurred(25.0);
        let [top, aside] = [404.0, 429.0].map(|x| blurred.bits([x, 404.0]));
        assert!((top - aside - 0.5 / 2_f64.ln()).abs() < 0.01 && blurred.rank([404.0; 2]) < 1e-3);
    }
}
