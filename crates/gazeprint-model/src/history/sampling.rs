//! Drawing scanpaths, many in one batch.

use anyhow::Result;
use gazeprint_core::{Fixation, Viewing};
use gazeprint_kernels::in_parallel;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::cell::content_tilt;
use super::choice::{self, Choice, STOPS};
use super::duration::{BIN_WIDTH, ms_at};
use super::fixation_history::FixationHistory;
use super::geometry::within_cell;
use super::picture_predictor::PicturePredictor;
use crate::decode::Sampler;
use crate::tensors::indices;

/// The largest batch of one thread.
const DRAWS_PER_PASS: usize = 64;
/// A scanpath ends this long after its time is up, whatever the tilt.
const OVERTIME_SECONDS: f32 = 1.0;

struct Draw<'a> {
    history: FixationHistory,
    fixations: Vec<Fixation>,
    tilt: &'a [f32],
    content_tilt: &'a [f32],
    /// Each draw has its own, so that it does not depend on the others.
    random: &'a mut ChaCha8Rng,
}

impl PicturePredictor {
    pub fn draw(
        &self,
        tilt: &[f32],
        viewing: Viewing,
        sampler: Sampler,
        count: usize,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<Vec<Fixation>>> {
        self.draw_from(&[self.start(viewing)], &[tilt], viewing, sampler, count, random)
    }

    /// The fixations that follow each of the `histories` in turn, by each of the `tilts` in turn.
    pub(crate) fn draw_from(
        &self,
        histories: &[FixationHistory],
        tilts: &[&[f32]],
        viewing: Viewing,
        sampler: Sampler,
        count: usize,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<Vec<Fixation>>> {
        let effective = self.network.effective_viewing(viewing);
        let last_second = if effective == viewing {
            -OVERTIME_SECONDS
        } else {
            (effective.seconds - viewing.seconds) as f32
        };
        let is_over = |history: &FixationHistory| {
            history.seconds_left < last_second || Some(history.count) == viewing.most_fixations
        };
        let viewers =
            Vec::from_iter(tilts.iter().map(|&tilt| (tilt, content_tilt(&self.content.maps, tilt))));
        let starts = histories.iter().cycle().zip(viewers.iter().cycle()).take(count);
        let mut starts = Vec::from_iter(starts.map(|start| (start, ChaCha8Rng::from_rng(random))));
        let per_pass = count.div_ceil(count.div_ceil(DRAWS_PER_PASS).max(1)).max(1);
        let passes = in_parallel(starts.chunks_mut(per_pass), |starts| {
            let mut draws =
                Vec::from_iter(starts.iter_mut().map(|((start, (tilt, content_tilt)), random)| Draw {
                    history: (*start).clone(),
                    fixations: Vec::new(),
                    tilt,
                    content_tilt,
                    random,
                }));
            let mut active = Vec::from_iter(&mut draws);
            active.retain(|draw| draw.history.count == 0 || !is_over(&draw.history));
            let mut are_alike = histories.len() == 1;
            while !active.is_empty() {
                active = self.step(active, sampler, std::mem::take(&mut are_alike))?;
                active.retain(|draw| !is_over(&draw.history));
            }
            Ok(Vec::from_iter(draws.into_iter().map(|draw| draw.fixations)))
        });
        Ok(passes.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// Gives each draw a fixation or ends it. Returns those that continue. Histories that `are_alike` share one pass.
    fn step<'d, 'r>(
        &self,
        draws: Vec<&'d mut Draw<'r>>,
        sampler: Sampler,
        are_alike: bool,
    ) -> Result<Vec<&'d mut Draw<'r>>> {
        let [temperature, duration_temperature] = sampler.temperatures();
        let distinct = if are_alike { 1 } else { draws.len() };
        let (step_values, states) =
            self.forward_step(&Vec::from_iter(draws[..distinct].iter().map(|draw| &draw.history)))?;
        let mut active = Vec::new();
        for (row, draw) in (0..distinct).cycle().zip(draws) {
            let Draw { history, tilt, content_tilt, random, .. } = draw;
            let stops = step_values.stop(row, history).draw(tilt, temperature, random) == STOPS;
            if history.count == 0 || !stops {
                let logits = step_values.cell(row, &self.content, history).logits_given(content_tilt, tilt);
                active.push((row, choice::draw(logits, temperature, random), draw));
            }
        }
        if active.is_empty() {
            return Ok(Vec::new());
        }
        let rows = indices(active.iter().map(|&(row, ..)| row), &states.device());
        let chosen_cells = Vec::from_iter(active.iter().map(|(_, cell, draw)| (&draw.history, *cell)));
        let fixation_logits = self.forward_fixation(states.select(0, rows), &chosen_cells)?;
        let geometry = &self.content.geometry;
        for (row, (_, cell, Draw { history, fixations, tilt, random, .. })) in active.iter_mut().enumerate() {
            let (subcell, duration) = fixation_logits.choices(row, geometry, history, *cell);
            let (within, bin) = if sampler == Sampler::Paper {
                let (mean, variance) = duration.moments(tilt);
                ([0.5; 2], mean + BIN_WIDTH * variance * random.sample::<f64, _>(StandardNormal))
            } else {
                let within = within_cell(subcell.draw(tilt, 1.0, random), random.random());
                (within, duration.draw(tilt, duration_temperature, random) as f64 + random.random::<f64>())
            };
            let fixation = geometry.grid.fixation(*cell, within, geometry.picture, ms_at(bin));
            history.advance(geometry, &fixation);
            fixations.push(fixation);
        }
        Ok(active.into_iter().map(|(.., draw)| draw).collect())
    }
}
