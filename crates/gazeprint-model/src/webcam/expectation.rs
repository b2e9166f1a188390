//! Where a viewer's eye is expected to be at each time.

use gazeprint_core::gaze::{Sample, screen_diagonal, timeline, to_screen};
use gazeprint_core::{Fixation, Grid, Size, Viewing};
use gazeprint_kernels::{exp, sum, vectorised};

use super::trace::LOOK_MS;

/// Each of the first looks has its own density, and the last of these serves all later ones.
const DENSITIES: usize = 8;
/// The usual delay of a screen and a camera together.
const LAG_MS: f64 = 100.0;
/// The share of gaze that may be anywhere on the picture.
const STRAY: f32 = 0.03;

pub struct Expectation {
    pub picture: Size,
    pub(super) grid: Grid,
    /// Of the columns, and of the rows.
    pub(super) centres: [Vec<f32>; 2],
    /// `[DENSITIES, cells]`, each summing to 1.
    densities: Vec<f32>,
    /// `[cells]`: that of the fixations, whenever they are made.
    pub(super) fixations: Vec<f32>,
}

/// What the picture says about where the eye really was.
pub(super) struct Pull {
    /// From the measured place to the posterior mean.
    pub offset: [f32; 2],
    /// The probability that the gaze is not stray.
    pub share: f32,
    /// Over a uniform density on the picture.
    pub density: f32,
}

impl Expectation {
    /// How many draws it takes for more to change little.
    pub const DRAWS: usize = 128;

    pub fn of(draws: &[Vec<Fixation>], seconds: f64, picture: Size, grid: Grid) -> Self {
        let centres = [0, 1].map(|axis| {
            let count = <[usize; 2]>::from(grid)[axis];
            let side = picture.sides()[axis] / screen_diagonal(picture);
            (0..count).map(|index| (side * ((index as f64 + 0.5) / count as f64 - 0.5)) as f32).collect()
        });
        let cells = grid.cells();
        let mut all = Self {
            picture,
            grid,
            centres,
            densities: vec![0.0; DENSITIES * cells],
            fixations: vec![0.0; cells],
        };
        for draw in draws {
            let timeline = timeline(draw, Viewing::lasting(seconds), picture);
            for (index, each) in timeline.iter().take(1 + draw.len()).enumerate() {
                let from = if index == 0 { 0.0 } else { each.onset_ms + LAG_MS };
                let to = each.onset_ms + each.fixation.ms + LAG_MS;
                for (cell, share) in all.cells_around(to_screen([each.fixation.x, each.fixation.y], picture))
                {
                    all.fixations[cell] += if index == 0 { 0.0 } else { share };
                    for look in 0..DENSITIES {
                        let [first, last] = window(look);
                        all.densities[look * cells + cell] +=
                            share * (to.min(last) - from.max(first)).max(0.0) as f32;
                    }
                }
            }
        }
        for density in all.densities.chunks_mut(cells).chain([&mut all.fixations[..]]) {
            let total = sum(density).max(1e-6);
            density.iter_mut().for_each(|mass| *mass /= total);
        }
        all
    }

    /// The bits of each look in `samples`, which are in the picture's pixels, over a uniform density on the picture.
    /// `blur` is their error on each axis.
    pub fn bits(&self, samples: &[Sample], blur: f64) -> Vec<f64> {
        let bits = |look: &Sample| {
            let place = to_screen([look.x, look.y], self.picture).map(|share| share as f32);
            f64::from(self.pull(look.ms, place, blur as f32).density).log2()
        };
        Sample::means_over(samples, LOOK_MS).iter().map(bits).collect()
    }

    fn cell_size(&self, axis: usize) -> f32 {
        let count = self.centres[axis].len() as f64;
        (self.picture.sides()[axis] / screen_diagonal(self.picture) / count) as f32
    }

    /// The four nearest cells, with their weights for interpolating.
    pub(super) fn cells_around(&self, place: [f64; 2]) -> [(usize, f32); 4] {
        let [columns, rows] = [0, 1].map(|axis| {
            let centres = &self.centres[axis];
            let last = centres.len() - 1;
            let between = (place[axis] as f32 - centres[0]) / (centres[last] - centres[0]).max(1e-6);
            let index = between.clamp(0.0, 1.0) * last as f32;
            let share = index - (index as usize) as f32;
            [(index as usize, 1.0 - share), ((index as usize + 1).min(last), share)]
        });
        [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(row, column)| {
            (rows[row].0 * self.grid.columns + columns[column].0, rows[row].1 * columns[column].1)
        })
    }

    /// On gaze that was measured at `place` with an error of `blur` on each axis.
    pub(super) fn pull(&self, ms: f64, place: [f32; 2], blur: f32) -> Pull {
        let cells = self.grid.cells();
        let density = &self.densities[((ms / LOOK_MS) as usize).min(DENSITIES - 1) * cells..][..cells];
        let cell = [0, 1].map(|axis| self.cell_size(axis));
        // A narrower one would pull gaze to the cells' centres.
        let blur = blur.max(0.6 * cell[0].max(cell[1]));
        let sharpness = -0.5 / (blur * blur);
        let [mass, across, down] = vectorised(
            #[inline(always)]
            || {
                let [columns, rows] = &self.centres;
                let mut sums = vec![0.0; 2 * columns.len()];
                let (masses, moments) = sums.split_at_mut(columns.len());
                for (row, centre) in density.chunks(columns.len()).zip(rows) {
                    let offset = centre - place[1];
                    if offset.abs() < 4.0 * blur {
                        let weight = exp(sharpness * offset * offset);
                        for ((mass, moment), value) in masses.iter_mut().zip(&mut *moments).zip(row) {
                            *mass += weight * value;
                            *moment += weight * offset * value;
                        }
                    }
                }
                for ((mass, moment), centre) in masses.iter_mut().zip(&mut *moments).zip(columns) {
                    let weight = exp(sharpness * (centre - place[0]) * (centre - place[0]));
                    *mass *= weight;
                    *moment *= weight;
                }
                let across =
                    masses.iter().zip(columns).map(|(mass, centre)| mass * (centre - place[0])).sum();
                [masses.iter().sum::<f32>(), across, moments.iter().sum()]
            },
        );
        let uniform = std::f32::consts::TAU * blur * blur / (cell[0] * cell[1] * cells as f32);
        let total = mass + STRAY * uniform;
        Pull {
            offset: [across / total, down / total],
            share: mass / total,
            density: total / ((1.0 + STRAY) * uniform),
        }
    }
}

/// The milliseconds that a look's density is taken from. Later ones are alike, and pooling makes them smoother.
fn window(look: usize) -> [f64; 2] {
    let middle = LOOK_MS * (look as f64 + 0.5);
    let reach = LOOK_MS / 2.0 + (middle - 1.5 * LOOK_MS).max(0.0);
    [middle - reach, if look + 1 == DENSITIES { f64::INFINITY } else { middle + reach }]
}
