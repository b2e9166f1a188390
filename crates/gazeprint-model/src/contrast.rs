//! How strongly each cell of a picture varies. The backbone normalises that away, and sees a nearly invisible button
//! much as it sees a red one.

use std::array::from_fn;

use gazeprint_core::Grid;
use image::RgbImage;
use image::imageops::thumbnail;

use crate::history::{SUBCELLS, SUBCELLS_ACROSS};

/// The picture is shrunk until a subcell has this many pixels along each side.
const SUBCELL_PIXELS: usize = 4;
/// A deviation of this much of the range of grey is half visible.
const THRESHOLD: f32 = 4.0 / 255.0;
/// In cells: how far a cell's neighbourhood and its surround reach.
const REACHES: [usize; 2] = [1, 3];
pub const CONTRAST_INPUTS: usize = 9;

#[derive(Clone, Debug, PartialEq)]
pub struct Contrast {
    /// From 0 where the cell and its neighbours are of one colour, to 1.
    pub visibility: f32,
    /// Of luminance and of colour: the deviation in the cell and in its neighbourhood, and the difference from its
    /// surround. Then its mean colour.
    pub inputs: [f32; CONTRAST_INPUTS],
    /// Each subcell's deviation and luminance, less the cell's.
    pub subcells: [[f32; SUBCELLS]; 2],
}

/// The means of luminance, red against green and yellow against blue, and then of their squares.
#[derive(Clone, Copy)]
struct Moments([f32; 6]);

impl Moments {
    fn of_pixel(pixel: [u8; 3]) -> Self {
        let [red, green, blue] = pixel.map(|value| f32::from(value) / 255.0);
        let [a, b, c] = [0.299 * red + 0.587 * green + 0.114 * blue, red - green, red.midpoint(green) - blue];
        Self([a, b, c, a * a, b * b, c * c])
    }

    fn mean(parts: impl Iterator<Item = Self>) -> Self {
        let add =
            |(sums, count): ([f32; 6], f32), part: Self| (from_fn(|at| sums[at] + part.0[at]), count + 1.0);
        let (sums, count) = parts.fold(([0.0; 6], 0.0), add);
        Self(sums.map(|sum| sum / count))
    }

    fn variances(self) -> [f32; 3] {
        from_fn(|channel| (self.0[3 + channel] - self.0[channel].powi(2)).max(0.0))
    }

    fn variance(self) -> f32 {
        self.variances().iter().sum()
    }
}

/// ln(deviation), scaled to a mean near 0 and a deviation near 1.
fn standardised(variance: f32) -> f32 {
    (variance.sqrt() + 0.004).ln() / 1.2 + 2.5
}

impl Contrast {
    /// One for each cell.
    pub fn of(picture: &RgbImage, grid: Grid) -> Vec<Self> {
        let subcells = subcell_moments(picture, grid);
        let cells = Vec::from_iter(subcells.iter().map(|parts| Moments::mean(parts.iter().copied())));
        let of_cell = |(cell, parts): (usize, &[Moments; SUBCELLS])| {
            let (column, row) = grid.place(cell);
            let [neighbourhood, surround] = REACHES.map(|reach| {
                let span = |at: usize, count: usize| at.saturating_sub(reach)..count.min(at + reach + 1);
                let rows = span(row, grid.rows).map(|row| &cells[row * grid.columns..]);
                Moments::mean(rows.flat_map(|row| &row[span(column, grid.columns)]).copied())
            });
            let own = cells[cell];
            let differences = from_fn(|channel| (own.0[channel] - surround.0[channel]).powi(2));
            let squares = [own.variances(), neighbourhood.variances(), differences];
            let deviations = squares.map(|[grey, red, yellow]| [grey, red + yellow].map(standardised));
            let colour = [3.0 * (own.0[0] - 0.5), 5.0 * own.0[1], 5.0 * own.0[2]];
            let centred = |values: [f32; SUBCELLS]| {
                let mean = values.iter().sum::<f32>() / SUBCELLS as f32;
                values.map(|value| value - mean)
            };
            Self {
                visibility: neighbourhood.variance() / (neighbourhood.variance() + THRESHOLD * THRESHOLD),
                inputs: from_fn(|at| *deviations.as_flattened().get(at).unwrap_or(&colour[at % 3])),
                subcells: [
                    parts.map(|part| standardised(part.variance())),
                    parts.map(|part| 5.0 * part.0[0]),
                ]
                .map(centred),
            }
        };
        subcells.iter().enumerate().map(of_cell).collect()
    }
}

fn subcell_moments(picture: &RgbImage, grid: Grid) -> Vec<[Moments; SUBCELLS]> {
    let [width, height] = [grid.columns, grid.rows].map(|cells| cells * SUBCELLS_ACROSS * SUBCELL_PIXELS);
    let small = thumbnail(picture, width as u32, height as u32);
    let pixels = small.as_raw().as_chunks::<3>().0;
    let of_cell = |(column, row): (usize, usize)| {
        from_fn(|subcell| {
            let left = (column * SUBCELLS_ACROSS + subcell % SUBCELLS_ACROSS) * SUBCELL_PIXELS;
            let top = (row * SUBCELLS_ACROSS + subcell / SUBCELLS_ACROSS) * SUBCELL_PIXELS;
            let lines =
                (top..top + SUBCELL_PIXELS).map(|line| &pixels[line * width + left..][..SUBCELL_PIXELS]);
            Moments::mean(lines.flatten().copied().map(Moments::of_pixel))
        })
    };
    (0..grid.cells()).map(|cell| of_cell(grid.place(cell))).collect()
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    #[test]
    fn a_patch_is_as_visible_as_it_differs_from_the_page_at_any_size() {
        for scale in [1, 5] {
            // It fills the last subcell of the cell in the third column and the second row.
            let page = |colour: [u8; 3]| {
                let is_in = |x: u32, y: u32| [x, y].map(|at| at / (4 * scale)) == [8, 5];
                let pixel = |x, y| Rgb(if is_in(x, y) { colour } else { [200; 3] });
                Contrast::of(&RgbImage::from_fn(96 * scale, 48 * scale, pixel), [8, 4].into())
            };
            let [none, faint, black, red] = [[200; 3], [197; 3], [0; 3], [255, 172, 200]].map(page);
            assert!(none[10].visibility < 0.01 && faint[10].visibility < 0.02 && black[10].visibility > 0.95);
            assert!(
                red[10].visibility > 0.7 && red[10].inputs[1] > red[10].inputs[0] + 1.0,
                "as light as the page"
            );
            assert!(
                black[15] == none[15] && black[10].subcells[1][8] < -3.0 && black[10].subcells[1][0] > 0.0
            );
        }
    }
}
