//! A real scanpath with the network's outputs at each step. It can be scored under any tilt without
//! running the network again.

use std::sync::Arc;

use anyhow::Result;
use gazeprint_core::{Fixation, Viewing};
use gazeprint_kernels::in_parallel;
use nalgebra::DVector;

use super::cell::CellChoice;
use super::cell_derivatives::CellDerivatives;
use super::choice::Choice;
use super::derivatives::Derivatives;
use super::duration::{BIN_WIDTH, DurationChoice};
use super::observed_steps::{ObservedSteps, Outcome};
use super::picture_predictor::{ContentMaps, FixationLogits, PicturePredictor, StepValues};
use super::stop::{CONTINUES, STOPS, StopChoice};
use super::subcell::{SUBCELLS, SubcellChoice};
use super::tilt::TILT_WEIGHTS;
use crate::bits::Bits;

pub struct Replay {
    content: Arc<ContentMaps>,
    steps: ObservedSteps,
    step_values: StepValues,
    fixation_logits: FixationLogits,
}

/// A choice, and what the viewer chose.
enum Observed<'a> {
    Stop(StopChoice<'a>, usize),
    Fixation(CellChoice<'a>, SubcellChoice<'a>, DurationChoice<'a>, Outcome),
}

impl PicturePredictor<'_> {
    /// `fixations` has at least one.
    pub fn replay(&self, fixations: &[Fixation], viewing: Viewing) -> Result<Replay> {
        let steps =
            ObservedSteps::on(&self.content.geometry, fixations, self.network.effective_viewing(viewing));
        let (step_values, states) = self.forward_step(&steps.histories.iter().collect::<Vec<_>>())?;
        let fixation_logits = self.forward_fixation(
            states.narrow(0, 0, fixations.len()),
            &steps.chosen_cells().collect::<Vec<_>>(),
        )?;
        Ok(Replay { content: self.content.clone(), steps, step_values, fixation_logits })
    }
}

impl Derivatives {
    /// Of these scanpaths' log-likelihood, at `tilt`.
    pub fn of(replays: &[&Replay], tilt: &[f32]) -> Self {
        const MOST_PARTS: usize = 16;
        let parts = in_parallel(replays.chunks(replays.len().div_ceil(MOST_PARTS).max(1)), |replays| {
            let mut derivatives = Self::default();
            replays.iter().for_each(|replay| replay.add_derivatives(tilt, &mut derivatives));
            derivatives
        });
        parts.into_iter().fold(Self::default(), |sum, part| Self {
            score: sum.score + part.score,
            information: sum.information + part.information,
        })
    }
}

impl Replay {
    fn choices(&self) -> impl Iterator<Item = Observed<'_>> {
        self.steps.histories.iter().enumerate().flat_map(|(step, history)| {
            let stop = self.step_values.stop(step, history);
            let outcome = self.steps.outcomes.get(step);
            let fixation = outcome.map(|&outcome| {
                let (subcell, duration) =
                    self.fixation_logits.choices(step, &self.content.geometry, history, outcome.cell);
                Observed::Fixation(
                    self.step_values.cell(step, &self.content, history),
                    subcell,
                    duration,
                    outcome,
                )
            });
            let stop =
                (step > 0).then(|| Observed::Stop(stop, if outcome.is_some() { CONTINUES } else { STOPS }));
            stop.into_iter().chain(fixation)
        })
    }

    pub fn bits(&self, tilt: &[f32]) -> Bits {
        let uniform = -((self.content.geometry.grid.cells() * SUBCELLS) as f64).ln();
        let [mut location, mut durations, mut stopping] = [0.0; 3];
        for observed in self.choices() {
            match observed {
                Observed::Stop(stop, outcome) => stopping += stop.log_probability(tilt, outcome),
                Observed::Fixation(cell, subcell, duration, outcome) => {
                    location += cell.log_probability(tilt, outcome.cell)
                        + subcell.log_probability(tilt, outcome.subcell)
                        - uniform;
                    durations += duration.log_probability(tilt, outcome.bin) - BIN_WIDTH.ln();
                }
            }
        }
        Bits::from_nats(self.steps.outcomes.len(), [location, durations, stopping])
    }

    fn add_derivatives(&self, tilt: &[f32], derivatives: &mut Derivatives) {
        let mut cells = CellDerivatives::on(&self.content.maps);
        for observed in self.choices() {
            match observed {
                Observed::Stop(stop, outcome) => stop.add_derivatives(tilt, outcome, derivatives),
                Observed::Fixation(cell, subcell, duration, outcome) => {
                    cells.add(&cell, tilt, outcome.cell, derivatives);
                    subcell.add_derivatives(tilt, outcome.subcell, derivatives);
                    duration.add_derivatives(tilt, outcome.bin, derivatives);
                }
            }
        }
        cells.finish(derivatives);
    }

    /// `[TILT_WEIGHTS]`: the gradient of its log-likelihood at the average viewer.
    pub fn score(&self) -> DVector<f64> {
        score_of(self.choices())
    }

    /// The same for what a webcam can measure. It records to the picture's end, so its scanpaths
    /// never stop, and their last fixation is cut short.
    pub fn webcam_score(&self) -> DVector<f64> {
        let fixations = self.choices().filter(|observed| matches!(observed, Observed::Fixation(..)));
        score_of(fixations.take(self.steps.outcomes.len() - 1))
    }

    /// The network's raw outputs.
    pub(crate) fn values(&self) -> Vec<f32> {
        [&self.step_values.values(), self.fixation_logits.values()].concat()
    }
}

fn score_of<'a>(choices: impl Iterator<Item = Observed<'a>>) -> DVector<f64> {
    let mut sum = DVector::zeros(TILT_WEIGHTS);
    for observed in choices {
        match observed {
            Observed::Stop(stop, outcome) => stop.add_score(outcome, &mut sum),
            Observed::Fixation(cell, subcell, duration, outcome) => {
                cell.add_score(outcome.cell, &mut sum);
                subcell.add_score(outcome.subcell, &mut sum);
                duration.add_score(outcome.bin, &mut sum);
            }
        }
    }
    sum
}
