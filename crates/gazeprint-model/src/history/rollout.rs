//! Drawing scanpaths, many in step with each other.

use anyhow::Result;
use gazeprint_core::{Fixation, Viewing};
use gazeprint_kernels::in_parallel;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::cell::taste;
use super::choice::{self, Choice};
use super::dwell::{BIN_WIDTH, ms_at};
use super::gaze::Gaze;
use super::spot::within_cell;
use super::stop::STOPS;
use super::view::{Landings, View};
use crate::{Manner, indices};

/// The most that one thread keeps in step.
const DRAWS_PER_PASS: usize = 64;
/// A scanpath ends this long after its time is up, whatever the tilt.
const OVERTIME_SECONDS: f32 = 1.0;
/// The temperatures of `Manner::Sharp`, chosen on validation pictures.
const SHARP_PLACE: f32 = 0.45;
const SHARP_DWELL: f32 = 0.2;

struct Draw<'a> {
    gaze: Gaze,
    fixations: Vec<Fixation>,
    /// Its own, so that it does not depend on the others.
    random: &'a mut ChaCha8Rng,
}

impl View<'_> {
    pub(crate) fn draw(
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
        let taste = taste(&self.backdrop.content, tilt);
        let mut randoms = Vec::from_iter((0..count).map(|_| ChaCha8Rng::from_rng(random)));
        let per_pass = count.div_ceil(count.div_ceil(DRAWS_PER_PASS).max(1)).max(1);
        let passes = in_parallel(randoms.chunks_mut(per_pass), |randoms| {
            let draw = |random| Draw { gaze: start.clone(), fixations: Vec::new(), random };
            let mut draws = Vec::from_iter(randoms.iter_mut().map(draw));
            let mut going = Vec::from_iter(&mut draws);
            while !going.is_empty() {
                going = self.step(going, tilt, &taste, manner)?;
                going.retain(|draw| !is_over(&draw.gaze));
            }
            Ok(Vec::from_iter(draws.into_iter().map(|draw| draw.fixations)))
        });
        Ok(passes.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// Gives each draw a fixation or ends it. Returns those that go on.
    fn step<'d, 'r>(
        &self,
        draws: Vec<&'d mut Draw<'r>>,
        tilt: &[f32],
        taste: &[f32],
        manner: Manner,
    ) -> Result<Vec<&'d mut Draw<'r>>> {
        let temperature = if manner == Manner::Sharp { SHARP_PLACE } else { 1.0 };
        let (plans, states) = self.plan(&Vec::from_iter(draws.iter().map(|draw| &draw.gaze)))?;
        let mut going = Vec::new();
        for (row, draw) in draws.into_iter().enumerate() {
            let Draw { gaze, random, .. } = draw;
            let stops = plans.stop(row, gaze).draw(tilt, temperature, random) == STOPS;
            if gaze.count == 0 || !stops {
                let logits = plans.cell(row, &self.backdrop, gaze).logits_with(taste, tilt);
                going.push((row, choice::draw(logits, temperature, random), draw));
            }
        }
        if going.is_empty() {
            return Ok(Vec::new());
        }
        let rows = indices(going.iter().map(|&(row, ..)| row), &states.device());
        let moves = Vec::from_iter(going.iter().map(|(_, cell, draw)| (&draw.gaze, *cell)));
        let landings = self.land(states.select(0, rows), &moves)?;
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
