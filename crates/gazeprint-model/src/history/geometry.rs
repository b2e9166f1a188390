//! A picture's geometry, whatever its size and shape.

use gazeprint_core::live::Density;
use gazeprint_core::{Fixation, Grid, Size};

use crate::features::Features;

/// A fixation is placed in one ninth of its cell.
pub const SUBCELLS_ACROSS: usize = 3;
pub const SUBCELLS: usize = SUBCELLS_ACROSS * SUBCELLS_ACROSS;

/// `[x, y]` from the picture's centre, in units that give the picture an area of 1.
pub type Point = [f32; 2];

#[derive(Clone)]
pub struct Geometry {
    pub picture: Size,
    pub grid: Grid,
    /// The centres of the columns, and of the rows.
    pub centres: [Vec<f32>; 2],
    /// The bottom right corner.
    pub corner: Point,
    /// `[cells]` each: the `relative` x and y of their centres.
    pub positions: [Vec<f32>; 2],
}

impl Geometry {
    pub fn of(features: &Features) -> Self {
        let Features { picture, grid, .. } = *features;
        let aspect = (picture.width as f32 / picture.height as f32).sqrt();
        let corner = [aspect / 2.0, 0.5 / aspect];
        let centres = [(grid.columns, corner[0]), (grid.rows, corner[1])].map(|(count, half)| {
            (0..count).map(|index| half * ((2 * index + 1) as f32 / count as f32 - 1.0)).collect()
        });
        let mut geometry = Self { picture, grid, centres, corner, positions: Default::default() };
        let positions = (0..grid.cells()).map(|cell| geometry.relative(geometry.centre_of(cell)));
        geometry.positions = positions.map(|[x, y]| (x, y)).unzip::<_, _, Vec<_>, _>().into();
        geometry
    }

    /// The nearest point on the picture.
    pub fn point(&self, at: &Fixation) -> Point {
        let centred =
            |pixels: f64, extent: u32| (2.0 * pixels / f64::from(extent) - 1.0).clamp(-1.0, 1.0) as f32;
        [
            centred(at.x, self.picture.width) * self.corner[0],
            centred(at.y, self.picture.height) * self.corner[1],
        ]
    }

    pub fn centre_of(&self, cell: usize) -> Point {
        let (column, row) = self.grid.place(cell);
        [self.centres[0][column], self.centres[1][row]]
    }

    pub fn subcell_centres(&self, cell: usize) -> [Point; SUBCELLS] {
        let centre = self.centre_of(cell);
        let counts = [self.grid.columns, self.grid.rows];
        std::array::from_fn(|subcell| {
            let within = within_cell(subcell, [0.5; 2]).map(|share| 2.0 * share as f32 - 1.0);
            [0, 1].map(|axis| centre[axis] + within[axis] * self.corner[axis] / counts[axis] as f32)
        })
    }

    /// From −1 at the left or top edge to 1 at the other.
    pub fn relative(&self, point: Point) -> [f32; 2] {
        [point[0] / self.corner[0], point[1] / self.corner[1]]
    }

    /// The grid of all the subcells.
    pub fn subcells(&self) -> Grid {
        Grid { columns: self.grid.columns * SUBCELLS_ACROSS, rows: self.grid.rows * SUBCELLS_ACROSS }
    }

    /// From the weights of each cell's subcells.
    pub fn density(&self, weights: &[[f32; SUBCELLS]]) -> Density {
        let mut fine = Vec::with_capacity(weights.len() * SUBCELLS);
        for cells in weights.chunks(self.grid.columns) {
            for row in 0..SUBCELLS_ACROSS {
                cells.iter().for_each(|cell| fine.extend(&cell[row * SUBCELLS_ACROSS..][..SUBCELLS_ACROSS]));
            }
        }
        Density::new(self.picture.into(), self.subcells().into(), fine)
    }

    /// The cell under a fixation, and the subcell within it.
    pub fn cell_and_subcell(&self, at: &Fixation) -> (usize, usize) {
        let fine = self.subcells();
        let (column, row) = fine.place(fine.cell_at(at, self.picture));
        (
            row / SUBCELLS_ACROSS * self.grid.columns + column / SUBCELLS_ACROSS,
            row % SUBCELLS_ACROSS * SUBCELLS_ACROSS + column % SUBCELLS_ACROSS,
        )
    }

    /// A value for each column and for each row, from its offset from `centre`.
    pub fn profiles(&self, centre: Point, value: impl Fn(f32) -> f32) -> [Vec<f32>; 2] {
        [0, 1].map(|axis| self.centres[axis].iter().map(|place| value(place - centre[axis])).collect())
    }
}

/// Converts a position `within` a subcell to one within its cell. Both run from 0 to 1.
pub fn within_cell(subcell: usize, within: [f64; 2]) -> [f64; 2] {
    let corner = [subcell % SUBCELLS_ACROSS, subcell / SUBCELLS_ACROSS];
    [0, 1].map(|axis| (corner[axis] as f64 + within[axis]) / SUBCELLS_ACROSS as f64)
}
