//! Where a viewer's fixations fall, whenever they are made: what saliency research calls a static map.

use std::ops::Range;

use anyhow::Result;
use gazeprint_core::Viewing;
use gazeprint_core::live::Density;
use gazeprint_kernels::add_scaled;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::choice::Choice;
use super::geometry::SUBCELLS;
use super::observed_steps::ObservedSteps;
use super::picture_predictor::PicturePredictor;
use crate::decode::Sampler;
use crate::tensors::indices;

/// The time that the drawn scanpaths take together.
const DRAWN_SECONDS: f64 = 384.0;
const MOST_DRAWS: f64 = 256.0;
/// A cell is shared among its subcells by so many of the histories that lead to it.
const HISTORIES_PER_CELL: usize = 8;

impl PicturePredictor {
    /// The mean forecast along drawn scanpaths, which is far steadier than a count of their fixations. Each counts
    /// by the share of its fixation that is in the `window` of seconds.
    pub(crate) fn fixation_density(
        &self,
        tilt: &[f32],
        viewing: Viewing,
        window: &Range<f64>,
        random: &mut ChaCha8Rng,
    ) -> Result<Density> {
        let geometry = &self.content.geometry;
        let count = (DRAWN_SECONDS / viewing.seconds).min(MOST_DRAWS).ceil() as usize;
        let draws = self.draw(tilt, viewing, Sampler::Sample, count, random)?;
        let before_each =
            |draw: &Vec<_>| ObservedSteps::after(self.start(viewing), geometry, draw, true).histories;
        let shares = Viewing::shares_in(&draws, window)?;
        let (histories, shares): (Vec<_>, Vec<_>) =
            draws.iter().flat_map(before_each).zip(shares).filter(|&(_, share)| share > 0.0).unzip();
        let (values, states) = self.forward_step(&Vec::from_iter(&histories))?;
        let forecasts =
            Vec::from_iter(histories.iter().zip(shares).enumerate().map(|(row, (history, share))| {
                let mut forecast = values.cell(row, &self.content, history).probabilities(tilt);
                forecast.iter_mut().for_each(|probability| *probability *= share as f32);
                forecast
            }));
        let mut totals = vec![0.0; geometry.grid.cells()];
        forecasts.iter().for_each(|forecast| add_scaled(&mut totals, 1.0, forecast));

        // Each cell takes histories at even steps through the probability that they give it.
        let mut chosen = Vec::new();
        for (cell, total) in totals.iter().enumerate() {
            let step = total / HISTORIES_PER_CELL as f32;
            let (mut row, mut left) = (0, step * random.random::<f32>());
            for _ in 0..HISTORIES_PER_CELL {
                while row + 1 < forecasts.len() && left >= forecasts[row][cell] {
                    left -= forecasts[row][cell];
                    row += 1;
                }
                chosen.push((row, cell));
                left += step;
            }
        }
        let rows = indices(chosen.iter().map(|&(row, _)| row), &states.device());
        let chosen = Vec::from_iter(chosen.into_iter().map(|(row, cell)| (&histories[row], cell)));
        let logits = self.forward_fixation(states.select(0, rows), &chosen)?;
        let mut masses = vec![[0.0; SUBCELLS]; totals.len()];
        for (index, &(history, cell)) in chosen.iter().enumerate() {
            let (subcell, _) = logits.choices(index, geometry, history, cell);
            add_scaled(&mut masses[cell], totals[cell], &subcell.probabilities(tilt));
        }
        Ok(geometry.density(&masses))
    }
}
