//! What is averaged over a noisy scanpath: the tilt's own features, where their detail survives a webcam.

use std::ops::Range;

use gazeprint_core::Fixation;
use gazeprint_core::gaze::screen_diagonal;
use gazeprint_kernels::{add_product, exp};

use super::expectation::Expectation;
use crate::history::tilt::CONTENT_MAPS;

const DURATION: usize = 13;
const PLACE: usize = 28;
/// The content maps, and the log density of fixations at two widths.
const LOOKED_AT: usize = CONTENT_MAPS + 2;
/// The number of fixations, the time before the first, the time in gaps, and the number and the durations of the
/// fixations that a gap cuts.
const TOTALS: usize = 5;
pub const STATISTICS: usize = TOTALS + DURATION + PLACE + LOOKED_AT;
/// How many fixations back a return is looked for.
const MEMORY: usize = 12;

/// What a viewer who is measured at each cell was probably looking at.
pub struct LookedAt<'a> {
    expectation: &'a Expectation,
    /// `[cells, LOOKED_AT]`, less its mean over fixations.
    values: Vec<f32>,
}

impl<'a> LookedAt<'a> {
    /// `content` is `[CONTENT_MAPS, cells]`, and `blur` the error on each axis.
    pub fn new(expectation: &'a Expectation, content: &[f32], blur: f32) -> Self {
        let cells = expectation.grid.cells();
        let density = Vec::from_iter(expectation.fixations.iter().map(|mass| mass + 0.1 / cells as f32));
        let weighted = (0..cells).flat_map(|cell| {
            let mass = density[cell];
            content[cell..].iter().step_by(cells).map(move |value| mass * value).chain([mass, 1.0])
        });
        let mut values = blurred(expectation, &Vec::from_iter(weighted), blur);
        let wide =
            blurred(expectation, &Vec::from_iter(density.iter().flat_map(|&mass| [mass, 1.0])), 2.5 * blur);
        let mut means = [0.0; LOOKED_AT];
        let total: f32 = density.iter().sum();
        for ((cell, wide), mass) in values.chunks_mut(LOOKED_AT).zip(wide.chunks(2)).zip(&density) {
            let (content, sums) = cell.split_at_mut(CONTENT_MAPS);
            content.iter_mut().for_each(|value| *value /= sums[0]);
            (sums[0], sums[1]) = ((sums[0] / sums[1]).ln(), (wide[0] / wide[1]).ln());
            means.iter_mut().zip(cell).for_each(|(mean, value)| *mean += mass / total * *value);
        }
        values.iter_mut().zip(means.iter().cycle()).for_each(|(value, mean)| *value -= mean);
        Self { expectation, values }
    }

    /// `path` is the start and then each fixation, lasting until the next.
    pub fn add_statistics(&self, path: &[Fixation], gaps: &[Range<f64>], sums: &mut [f32; STATISTICS]) {
        let Some(start) = path.first() else { return };
        let picture = self.expectation.picture;
        let [width, height] = picture.sides();
        // As in the model, the picture's area is 1.
        let unit = (width * height).sqrt();
        let corner = [width, height].map(|side| (side / unit / 2.0) as f32);
        let scale = screen_diagonal(picture) / unit;
        let points = Vec::from_iter(path.iter().map(|at| {
            [0, 1].map(|axis| {
                (([at.x, at.y][axis] * scale) as f32).clamp(-1.2 * corner[axis], 1.2 * corner[axis])
            })
        }));
        // Plain sums would grow with a quick viewer's many fixations, and show too little of a slow viewer.
        let share = 1.0 / (path.len() + 1) as f32;
        sums[0] -= share.ln();
        sums[1] += (start.ms.max(20.0) as f32 / 300.0).ln();
        sums[2] += gaps.iter().map(|gap| (gap.end - gap.start) as f32 / 1000.0).sum::<f32>();
        let (totals, rest) = sums.split_at_mut(TOTALS);
        let (durations, rest) = rest.split_at_mut(DURATION);
        let (places, looked_at) = rest.split_at_mut(PLACE);
        let mut earlier_duration = 0.0;
        let mut end = start.ms;
        for (index, at) in path.iter().enumerate().skip(1) {
            let saccade = Saccade::to(&points[..=index]);
            add(places, &saccade.place_features(corner), share);
            end += at.ms;
            let cut = || {
                gaps.iter().map(|gap| gap.end.min(end) - gap.start.max(end - at.ms)).filter(|&ms| ms >= 0.0)
            };
            let duration = ((at.ms - cut().sum::<f64>()).max(20.0) as f32 / 250.0).ln() / 0.45;
            // The picture's end cuts the last one short, and a gap may be a blink or a part of the fixation.
            match (index + 1 == path.len(), cut().next()) {
                (true, _) => {}
                (false, Some(_)) => add(&mut totals[3..], &[1.0, 2.5 * (duration / 2.5).tanh()], share),
                (false, None) => {
                    add(durations, &saccade.duration_features(duration, earlier_duration), share);
                    earlier_duration = duration;
                }
            }
            for (cell, weight) in self.expectation.cells_around([at.x, at.y]) {
                add(looked_at, &self.values[cell * LOOKED_AT..][..LOOKED_AT], share * weight);
            }
        }
    }
}

fn add(sums: &mut [f32], values: &[f32], share: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += share * value);
}

/// `values` is `[cells, channels]`.
fn blurred(expectation: &Expectation, values: &[f32], width: f32) -> Vec<f32> {
    let [across, down] = expectation.centres.each_ref().map(|centres| {
        Vec::from_iter(centres.iter().flat_map(|a| centres.iter().map(move |b| near((a - b).powi(2), width))))
    });
    let row = values.len() / expectation.grid.rows;
    let [mut vertical, mut both] = [(); 2].map(|()| vec![0.0; values.len()]);
    add_product(&mut vertical, &down, values, row);
    for (both, vertical) in both.chunks_mut(row).zip(vertical.chunks(row)) {
        add_product(both, &across, vertical, row / expectation.grid.columns);
    }
    both
}

fn near(squared_distance: f32, width: f32) -> f32 {
    exp(-0.5 * squared_distance / (width * width))
}

struct Saccade<'a> {
    to: [f32; 2],
    offset: [f32; 2],
    /// The places before the one that it leaves.
    earlier: &'a [[f32; 2]],
    from: [f32; 2],
    is_first: f32,
    progress: f32,
}

impl<'a> Saccade<'a> {
    /// The last of at least two `points`.
    fn to(points: &'a [[f32; 2]]) -> Self {
        let (earlier, pair) = points.split_at(points.len() - 2);
        Self {
            to: pair[1],
            from: pair[0],
            offset: [pair[1][0] - pair[0][0], pair[1][1] - pair[0][1]],
            earlier,
            is_first: f32::from(earlier.is_empty()),
            progress: (earlier.len().min(20) as f32).ln_1p() / 1.5 - 1.0,
        }
    }

    /// The durations are standardised.
    fn duration_features(&self, duration: f32, earlier: f32) -> [f32; DURATION] {
        let length = squared(self.offset).sqrt();
        let size = ((length.min(1.5) + 0.015) / 0.16).ln() / 0.75;
        let slope = 2.5 * (duration / 2.5).tanh();
        let interactions =
            [1.0, self.is_first, self.progress, earlier, size, self.offset[1] / length.max(1e-6)];
        std::array::from_fn(|index| match index {
            0..6 => slope * interactions[index],
            6..12 => near((duration - (index as f32 - 9.0)).powi(2), 0.6),
            _ => (duration * duration + 1.0).sqrt().min(4.0),
        })
    }

    fn place_features(&self, corner: [f32; 2]) -> [f32; PLACE] {
        let Self { to, from, offset: [right, down], earlier, is_first, progress } = *self;
        let [tiny, short, medium, long] =
            [0.04, 0.08, 0.16, 0.32].map(|width| near(squared([right, down]), width));
        let between = |a: [f32; 2], b: [f32; 2]| [a[0] - b[0], a[1] - b[1]];
        let last = earlier.last().map_or([0.0; 2], |&last| between(from, last));
        let onward = (right * last[0] + down * last[1]) / squared(last).sqrt().max(1e-6);
        let back = earlier.last().map_or(9.0, |&last| squared(between(to, last)));
        let visited = |width| {
            let recent = earlier.iter().rev().take(MEMORY);
            1.0 - recent.map(|&place| 1.0 - near(squared(between(to, place)), width)).product::<f32>()
        };
        let along = |across, vertical| near(right * right, across) * near(down * down, vertical);
        let [x, y] = [to[0] / corner[0], to[1] / corner[1]];
        [
            // The saccade's length and axis.
            tiny,
            short,
            medium,
            long,
            2.0 * right * right,
            2.0 * down * down,
            along(0.32, 0.03),
            along(0.32, 0.08),
            along(0.04, 0.32),
            // Its direction.
            short * right / 0.08,
            short * down / 0.08,
            short * onward / 0.08,
            long * right / 0.32,
            long * down / 0.32,
            long * onward / 0.32,
            // Returns.
            near(back, 0.05),
            near(back, 0.12),
            visited(0.05),
            visited(0.11),
            // The place on the picture.
            near(squared(to), 0.12),
            x * x,
            y * y,
            x,
            y,
            // How those change with time.
            is_first * x,
            is_first * y,
            is_first * medium,
            progress * medium,
        ]
    }
}

fn squared([x, y]: [f32; 2]) -> f32 {
    x * x + y * y
}
