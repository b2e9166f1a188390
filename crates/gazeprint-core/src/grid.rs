use serde::{Deserialize, Serialize};

use crate::{Fixation, Size};

/// Enlarging a thumbnail further would cost time and show nothing new.
const MAX_ENLARGEMENT: f64 = 2.0;

/// Equal cells over a whole picture, numbered row by row. Written as `[columns, rows]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "[usize; 2]", into = "[usize; 2]")]
pub struct Grid {
    pub columns: usize,
    pub rows: usize,
}

impl From<[usize; 2]> for Grid {
    fn from([columns, rows]: [usize; 2]) -> Self {
        Self { columns, rows }
    }
}

impl From<Grid> for [usize; 2] {
    fn from(grid: Grid) -> Self {
        [grid.columns, grid.rows]
    }
}

impl From<Grid> for Size {
    fn from(grid: Grid) -> Self {
        Self::new(grid.columns as u32, grid.rows as u32)
    }
}

impl Grid {
    /// About `cells` cells, as near to square as the picture's shape allows, for a network that sees `stride` pixels
    /// along a cell's side.
    pub fn fitting(picture: Size, cells: usize, stride: usize) -> Self {
        let [width, height] = picture.sides();
        let cells = (width * height * (MAX_ENLARGEMENT / stride as f64).powi(2)).min(cells as f64);
        let aspect = width / height;
        let side = |aspect: f64| (cells * aspect).sqrt().min(cells).round().max(1.0) as usize;
        Self { columns: side(aspect), rows: side(1.0 / aspect) }
    }

    pub fn cells(self) -> usize {
        self.columns * self.rows
    }

    /// The cell under a fixation, or the nearest one.
    pub fn cell_at(self, fixation: &Fixation, picture: Size) -> usize {
        let index = |place: f64, extent: u32, count: usize| {
            ((place * count as f64 / f64::from(extent)) as usize).min(count - 1)
        };
        index(fixation.y, picture.height, self.rows) * self.columns
            + index(fixation.x, picture.width, self.columns)
    }

    /// A fixation `within` a cell, from 0 to 1 across and down, in tenths of a pixel and whole milliseconds.
    pub fn fixation(self, cell: usize, within: [f64; 2], picture: Size, ms: f64) -> Fixation {
        let (column, row) = self.place(cell);
        let pixel = |place: f64, count: usize, extent: u32| {
            (10.0 * place * f64::from(extent) / count as f64).floor() / 10.0
        };
        Fixation {
            x: pixel(column as f64 + within[0], self.columns, picture.width),
            y: pixel(row as f64 + within[1], self.rows, picture.height),
            ms: ms.round(),
        }
    }

    /// In the picture's pixels.
    pub fn centre_of(self, cell: usize, picture: Size) -> [f64; 2] {
        let ((column, row), [width, height]) = (self.place(cell), picture.sides());
        [(column as f64 + 0.5) * width / self.columns as f64, (row as f64 + 0.5) * height / self.rows as f64]
    }

    /// A cell's column and row.
    pub fn place(self, cell: usize) -> (usize, usize) {
        (cell % self.columns, cell / self.columns)
    }

    /// The matrix `[self.cells(), to.cells()]` that resamples a map on this grid to `to`.
    /// It interpolates when enlarging, averages when shrinking, and is the identity between equals.
    pub fn resampling(self, to: Grid) -> Vec<f32> {
        let (across, down) = (triangle_filter(self.columns, to.columns), triangle_filter(self.rows, to.rows));
        let mut matrix = Vec::with_capacity(self.cells() * to.cells());
        for (column, row) in (0..self.cells()).map(|cell| self.place(cell)) {
            for vertical in &down {
                matrix.extend(across.iter().map(|horizontal| horizontal[column] * vertical[row]));
            }
        }
        matrix
    }
}

/// For each of `to` outputs, the weights of the `from` inputs.
fn triangle_filter(from: usize, to: usize) -> Vec<Vec<f32>> {
    let ratio = from as f32 / to as f32;
    (0..to)
        .map(|output| {
            let centre = (output as f32 + 0.5) * ratio - 0.5;
            let weights =
                (0..from).map(|input| (1.0 - (input as f32 - centre).abs() / ratio.max(1.0)).max(0.0));
            let total: f32 = weights.clone().sum();
            weights.map(|weight| weight / total).collect()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grids_follow_the_pictures_shape() {
        let grid = |width, height| <[usize; 2]>::from(Grid::fitting(Size::new(width, height), 768, 14));
        assert_eq!(grid(800, 600), [32, 24]);
        assert_eq!(grid(600, 800), [24, 32]);
        assert_eq!(grid(1920, 1080), [37, 21]);
        assert_eq!(grid(42, 28), [6, 4]);
        assert_eq!(grid(60_000, 1), [768, 1]);
    }

    #[test]
    fn the_edges_belong_to_the_outer_cells() {
        let cell = |x, y| Grid::from([32, 24]).cell_at(&Fixation { x, y, ms: 1.0 }, Size::new(800, 600));
        assert_eq!(
            [cell(0.0, 0.0), cell(25.0, 0.0), cell(0.0, 25.0), cell(800.0, 600.0), cell(-3.0, -3.0)],
            [0, 1, 32, 767, 0]
        );
    }

    #[test]
    fn resampling_keeps_a_constant_map_and_an_equal_grid() {
        let grid = Grid::from([3, 2]);
        let identity: Vec<f32> = (0..36).map(|index| f32::from(index % 7 == 0)).collect();
        assert_eq!(grid.resampling(grid), identity);
        for to in [Grid::from([1, 1]), Grid::from([2, 5]), Grid::from([8, 6])] {
            let matrix = grid.resampling(to);
            for output in 0..to.cells() {
                let total: f32 = matrix.iter().skip(output).step_by(to.cells()).sum();
                assert!((total - 1.0).abs() < 1e-5);
            }
        }
    }
}
