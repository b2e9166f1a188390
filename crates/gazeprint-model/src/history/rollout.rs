//! Drawing scanpaths, many in step with each other.

use anyhow::Result;
use gazeprint_core::{Fixation, Viewing};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::choice::Choice;
use super::dwell::{BIN_WIDTH, ms_at};
use super::gaze::Gaze;
use super::spot::within_cell;
use super::stop::STOPS;
use super::view::{Landings, View};
use crate::{Manner, indices};

/// Bounds the memory of one pass.
const DRAWS_PER_PASS: usize = 128;
/// A scanpath ends this long after its time is up, whatever the tilt.
const OVERTIME_SECONDS: f32 = 1.0;
/// The temperatures of `Manner::Sharp`, chosen on validation pictures.
const SHARP_PLACE: f32 = 0.45;
const SHARP_DWELL: f32 = 0.2;

struct Draw {
    gaze: Gaze,
    fixations: Vec<Fixation>,
    /// Its own, so that it does not depend on the others.
    random: ChaCha8Rng,
}

impl View<'_> {
    pub(crate) async fn draw(
        &self,
        tilt: &[f32],
        viewing: Viewing,
        manner: Manner,
        count: usize,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<Vec<Fixation>>> {
        let clocked = self.network.clocked(viewing);
        let start = Gaze::new(&self.backdrop.layout, clocked);
        let last_second =
            if clocked == viewing { -OVERTIME_SECONDS } else { (clocked.seconds - viewing.seconds) as f32 };
        let is_over =
            |gaze: &Gaze| gaze.seconds_left < last_second || Some(gaze.count) == viewing.most_fixations;
        let mut scanpaths = Vec::with_capacity(count);
        while scanpaths.len() < count {
            let draw =
                |_| Draw { gaze: start.clone(), fixations: Vec::new(), random: ChaCha8Rng::from_rng(random) };
            let mut draws: Vec<_> = (scanpaths.len()..count).take(DRAWS_PER_PASS).map(draw).collect();
            let mut going: Vec<_> = draws.iter_mut().collect();
            while !going.is_empty() {
                going = self.step(going, tilt, manner).await?;
                going.retain(|draw| !is_over(&draw.gaze));
            }
            scanpaths.extend(draws.into_iter().map(|draw| draw.fixations));
        }
        Ok(scanpaths)
    }

    /// Gives each draw a fixation or ends it. Returns those that go on.
    async fn step<'d>(
        &self,
        draws: Vec<&'d mut Draw>,
        tilt: &[f32],
        manner: Manner,
    ) -> Result<Vec<&'d mut Draw>> {
        let temperature = if manner == Manner::Sharp { SHARP_PLACE } else { 1.0 };
        let (plans, states) = self.plan(&padded(draws.iter().map(|draw| &draw.gaze))).await?;
        let mut going = Vec::new();
        for (row, draw) in draws.into_iter().enumerate() {
            let Draw { gaze, random, .. } = draw;
            let (stop, cell) = plans.choices(row, &self.backdrop, gaze);
            let stops = stop.draw(tilt, temperature, random) == STOPS;
            if gaze.count == 0 || !stops {
                let cell = cell.draw(tilt, temperature, random);
                going.push((row, cell, draw));
            }
        }
        if going.is_empty() {
            return Ok(Vec::new());
        }
        let rows = indices(padded(going.iter().map(|&(row, ..)| row)).into_iter(), &states.device());
        let moves = padded(going.iter().map(|(_, cell, draw)| (&draw.gaze, *cell)));
        let landings = self.land(states.select(0, rows), &moves).await?;
        for (row, (_, cell, draw)) in going.iter_mut().enumerate() {
            let fixation = self.fixate(&landings, row, *cell, draw, tilt, manner);
            draw.gaze.advance(&self.backdrop.layout, &fixation);
            draw.fixations.push(fixation);
        }
        Ok(going.into_iter().map(|(.., draw)| draw).collect())
    }

    fn fixate(
        &self,
        landings: &Landings,
        row: usize,
        cell: usize,
        draw: &mut Draw,
        tilt: &[f32],
        manner: Manner,
    ) -> Fixation {
        let (layout, Draw { gaze, random, .. }) = (&self.backdrop.layout, draw);
        let (spot, dwell) = landings.choices(row, layout, gaze, cell);
        let (within, bin) = if manner == Manner::Paper {
            let (mean, variance) = dwell.moments(tilt);
            ([0.5; 2], mean + BIN_WIDTH * variance * random.sample::<f64, _>(StandardNormal))
        } else {
            let temperature = if manner == Manner::Sharp { SHARP_DWELL } else { 1.0 };
            let within = within_cell(spot.draw(tilt, 1.0, random), random.random());
            (within, dwell.draw(tilt, temperature, random) as f64 + random.random::<f64>())
        };
        layout.grid.fixation(cell, within, layout.picture, ms_at(bin))
    }
}

/// Repeats items up to one of a few lengths, since WebGPU compiles kernels for each new shape.
fn padded<T>(items: impl ExactSizeIterator<Item = T> + Clone) -> Vec<T> {
    let length =
        if items.len() > 16 { items.len().next_multiple_of(16) } else { items.len().next_power_of_two() };
    items.cycle().take(length).collect()
}
