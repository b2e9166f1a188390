//! What the model remembers of a scanpath so far.

use gazeprint_core::{Fixation, Viewing};

use super::dwell::standard_duration;
use super::layout::{Layout, Point, bell};

/// Maps of the places that the eye has left: a width, and how much is kept at each fixation.
pub const TRACES: [(f32, f32); 3] = [(0.035, 1.0), (0.09, 1.0), (0.05, 0.6)];
/// The time left is read through ramps at these seconds. Beyond the last it makes no difference,
/// so the model works for viewing times that it was not trained on.
const DEADLINES: [f32; 9] = [-0.25, 0.0, 0.2, 0.4, 0.6, 0.85, 1.15, 1.5, 2.0];
/// The most seconds that are ever left in the shipped model's training data.
const HORIZON: f32 = 4.75;
const LONG_SCANPATH: usize = 20;
pub const SUMMARY_WIDTH: usize = 20 + DEADLINES.len() + TRACES.len();
pub const LANDING_WIDTH: usize = 10 + TRACES.len();

#[derive(Clone, Copy, Default)]
pub struct Saccade {
    /// A unit vector, or zero.
    pub heading: [f32; 2],
    /// ln(length), scaled to a mean near 0 and a deviation near 1.
    pub size: f32,
}

impl Saccade {
    fn between(from: Point, to: Point) -> Self {
        let offset = [to[0] - from[0], to[1] - from[1]];
        let length = offset[0].hypot(offset[1]);
        Self {
            heading: offset.map(|offset| offset / length.max(1e-6)),
            size: ((length.min(1.5) + 0.015) / 0.16).ln() / 0.75,
        }
    }

    fn turn_from(self, earlier: Self) -> f32 {
        self.heading[0] * earlier.heading[0] + self.heading[1] * earlier.heading[1]
    }
}

/// Pairs are the latest, then the one before.
#[derive(Clone)]
pub struct Gaze {
    /// Fixations so far. The start is not one.
    pub count: usize,
    pub seconds_left: f32,
    pub points: [Point; 2],
    pub cells: [usize; 2],
    pub saccades: [Saccade; 2],
    /// Standard durations.
    pub durations: [f32; 2],
    duration_sum: f32,
    size_sum: f32,
    /// `[cells]` from 0 to 1, for each of `TRACES`.
    pub traces: [Vec<f32>; 3],
}

impl Gaze {
    pub fn new(layout: &Layout, viewing: Viewing) -> Self {
        let centre = [layout.picture.width, layout.picture.height].map(|extent| f64::from(extent) / 2.0);
        let [x, y] = viewing.start.unwrap_or(centre);
        let start = Fixation { x, y, ms: 0.0 };
        Self {
            count: 0,
            seconds_left: (viewing.seconds - Viewing::LATENCY_SECONDS) as f32,
            points: [layout.point(&start); 2],
            cells: [layout.cell_and_spot(&start).0; 2],
            saccades: Default::default(),
            durations: [0.0; 2],
            duration_sum: 0.0,
            size_sum: 0.0,
            traces: TRACES.map(|_| vec![0.0; layout.grid.cells()]),
        }
    }

    pub fn advance(&mut self, layout: &Layout, to: &Fixation) {
        for (trace, (width, kept)) in self.traces.iter_mut().zip(TRACES) {
            let [across, down] = layout.profiles(self.points[0], |offset| bell(offset, width));
            for (row, down) in trace.chunks_mut(across.len()).zip(down) {
                for (value, across) in row.iter_mut().zip(&across) {
                    let faded = if *value > 1e-6 { kept * *value } else { 0.0 };
                    *value = faded + (1.0 - faded) * down * across;
                }
            }
        }
        let point = layout.point(to);
        self.saccades = [Saccade::between(self.points[0], point), self.saccades[0]];
        self.points = [point, self.points[0]];
        self.cells = [layout.cell_and_spot(to).0, self.cells[0]];
        self.durations = [standard_duration(to.ms), self.durations[0]];
        self.duration_sum += self.durations[0];
        self.size_sum += self.saccades[0].size;
        self.count += 1;
        self.seconds_left -= (to.ms / 1000.0 + Viewing::SACCADE_SECONDS) as f32;
    }

    /// 1 before the first saccade, and 0 after it.
    pub fn is_starting(&self) -> f32 {
        f32::from(self.count == 0)
    }

    /// From −1 at the start to about 1 in a long scanpath.
    pub fn progress(&self) -> f32 {
        (self.count.min(LONG_SCANPATH) as f32).ln_1p() / 1.5 - 1.0
    }

    /// The mean standard duration so far, shrunk towards zero.
    pub fn mean_duration(&self) -> f32 {
        self.duration_sum / (self.count + 3) as f32
    }

    /// The mean saccade size so far, shrunk towards zero.
    pub fn mean_size(&self) -> f32 {
        self.size_sum / (self.count + 3) as f32
    }

    /// From 0 while more than `seconds` + 0.25 are left, to 1 at `seconds` − 0.25.
    pub fn is_nearing(&self, seconds: f32) -> f32 {
        (0.5 + 2.0 * (seconds - self.seconds_left)).clamp(0.0, 1.0)
    }

    /// What is taken off the stop logit. Recordings end early now and then, and in a long viewing
    /// that small chance at every step would add up to nearly every scanpath.
    pub fn patience(&self) -> f32 {
        (4.0 * (self.seconds_left - HORIZON)).clamp(0.0, 8.0)
    }

    /// `[SUMMARY_WIDTH]`: all that the network reads of the history, apart from what was looked at.
    pub fn summary(&self, layout: &Layout) -> impl Iterator<Item = f32> {
        let [x, y] = layout.relative(self.points[0]);
        let [last, earlier] = self.saccades;
        let values = [
            2.0 * x,
            2.0 * y,
            (layout.corner[0] / layout.corner[1]).ln().clamp(-0.7, 0.7),
            self.is_starting(),
            f32::from(self.count == 1),
            f32::from(self.count == 2),
            self.progress(),
            last.heading[0],
            last.heading[1],
            last.heading[0].abs(),
            last.size,
            earlier.heading[0],
            earlier.heading[1],
            earlier.size,
            last.turn_from(earlier),
            self.durations[0],
            self.durations[1],
            (-1.0 - self.durations[0]).max(0.0),
            2.0 * self.mean_duration(),
            2.0 * self.mean_size(),
        ];
        let deadlines = DEADLINES.map(|seconds| 2.0 * self.is_nearing(seconds));
        values.into_iter().chain(deadlines).chain(self.familiarity(self.cells[0]))
    }

    pub fn saccade_to(&self, layout: &Layout, cell: usize) -> Saccade {
        Saccade::between(self.points[0], layout.centre_of(cell))
    }

    /// `[LANDING_WIDTH]`: how `cell` lies from here.
    pub fn landing(&self, layout: &Layout, cell: usize) -> impl Iterator<Item = f32> {
        let (saccade, target) = (self.saccade_to(layout, cell), layout.centre_of(cell));
        // Within a cell or two, the offset decides the spot.
        let [near, near_earlier] = self.points.map(|point| {
            let offset = [target[0] - point[0], target[1] - point[1]];
            offset.map(|along| along / 0.02 * bell(offset[0].hypot(offset[1]), 0.04))
        });
        let turn = saccade.turn_from(self.saccades[0]);
        let values = [saccade.size, turn, saccade.heading[0].abs(), f32::from(cell == self.cells[0])];
        values
            .into_iter()
            .chain(saccade.heading)
            .chain(near)
            .chain(near_earlier)
            .chain(self.familiarity(cell))
    }

    fn familiarity(&self, cell: usize) -> [f32; 3] {
        self.traces.each_ref().map(|trace| 2.0 * trace[cell])
    }
}
