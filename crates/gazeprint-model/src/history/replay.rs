//! A real scanpath with the network's outputs at each step. It can be scored under any tilt without
//! running the network again.

use std::sync::Arc;

use anyhow::Result;
use gazeprint_core::{Fixation, Viewing};
use gazeprint_kernels::in_parallel;
use nalgebra::DVector;

use super::cell::{CellChoice, CellDerivatives, content_tilt};
use super::choice::{CONTINUES, Choice, Derivatives, STOPS, StopChoice, SubcellChoice};
use super::duration::{BIN_WIDTH, DurationChoice};
use super::fixation_history::FixationHistory;
use super::geometry::SUBCELLS;
use super::observed_steps::{ObservedSteps, Outcome};
use super::picture_predictor::{ContentMaps, FixationLogits, PicturePredictor, StepValues};
use super::tilt::TILT_WEIGHTS;
use crate::{Bits, Grid};

pub struct Replay {
    content: Arc<ContentMaps>,
    steps: ObservedSteps,
    step_values: StepValues,
    fixation_logits: FixationLogits,
    /// Its viewing time is known, so its decisions to go on or to stop count.
    pub(super) has_stops: bool,
}

/// The choice of a cell, given the real fixations before it.
pub struct Expectation<'a> {
    /// `[cells]`
    pub probabilities: Vec<f32>,
    /// `[cells]`: the part of their logits that depends on what they show.
    pub saliency: &'a [f32],
    pub chosen: usize,
}

impl PicturePredictor {
    /// `fixations` has at least one.
    pub fn replay(&self, fixations: &[Fixation], viewing: Viewing) -> Result<Replay> {
        self.replay_from(self.start(viewing), fixations, viewing)
    }

    /// The same for fixations that follow `history`.
    pub(crate) fn replay_from(
        &self,
        history: FixationHistory,
        fixations: &[Fixation],
        viewing: Viewing,
    ) -> Result<Replay> {
        let viewing = self.network.effective_viewing(viewing);
        let steps = ObservedSteps::after(history, &self.content.geometry, fixations, viewing.was_cut);
        let (step_values, states) = self.forward_step(&steps.histories.iter().collect::<Vec<_>>())?;
        let chosen_cells = Vec::from_iter(steps.chosen_cells());
        let fixation_logits = self.forward_fixation(states.narrow(0, 0, fixations.len()), &chosen_cells)?;
        Ok(Replay {
            content: self.content.clone(),
            steps,
            step_values,
            fixation_logits,
            has_stops: !viewing.is_untimed,
        })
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
    /// Each decision to go on or to stop, with its step. Nobody stops before their first fixation.
    fn stops(&self) -> impl Iterator<Item = (usize, StopChoice<'_>, usize)> {
        let steps = self.steps.histories.iter().enumerate();
        steps.filter(|(_, history)| self.has_stops && history.count > 0).map(|(step, history)| {
            let outcome = if step < self.steps.outcomes.len() { CONTINUES } else { STOPS };
            (step, self.step_values.stop(step, history), outcome)
        })
    }

    /// Each fixation's three choices, and what the viewer chose.
    fn fixations(
        &self,
    ) -> impl Iterator<Item = (CellChoice<'_>, SubcellChoice<'_>, DurationChoice<'_>, &Outcome)> {
        self.steps.histories.iter().zip(&self.steps.outcomes).enumerate().map(|(step, (history, outcome))| {
            let (subcell, duration) =
                self.fixation_logits.choices(step, &self.content.geometry, history, outcome.cell);
            (self.step_values.cell(step, &self.content, history), subcell, duration, outcome)
        })
    }

    pub fn bits(&self, tilt: &[f32]) -> Bits {
        self.bits_of_each(tilt).into_iter().sum()
    }

    /// For each fixation, with the decision that follows it.
    pub fn bits_of_each(&self, tilt: &[f32]) -> Vec<Bits> {
        let uniform = -((self.grid().cells() * SUBCELLS) as f64).ln();
        let mut nats = Vec::from_iter(self.fixations().map(|(cell, subcell, duration, outcome)| {
            let place =
                cell.log_probability(tilt, outcome.cell) + subcell.log_probability(tilt, outcome.subcell);
            [place - uniform, duration.log_probability(tilt, outcome.bin) - BIN_WIDTH.ln(), 0.0]
        }));
        for (step, stop, outcome) in self.stops() {
            nats[step.saturating_sub(1)][2] += stop.log_probability(tilt, outcome);
        }
        nats.into_iter().map(|nats| Bits::from_nats(1, nats)).collect()
    }

    pub fn grid(&self) -> Grid {
        self.content.geometry.grid
    }

    /// What the average viewer would have done in place of each fixation.
    pub fn expectations(&self) -> impl Iterator<Item = Expectation<'_>> {
        self.fixations().map(|(cell, _, _, outcome)| Expectation {
            probabilities: cell.probabilities(&[0.0; TILT_WEIGHTS]),
            saliency: cell.saliency,
            chosen: outcome.cell,
        })
    }

    /// `[cells]`: what `tilt` adds to each cell's logit for what it shows.
    pub fn preference(&self, tilt: &[f32]) -> Vec<f32> {
        content_tilt(&self.content.maps, tilt)
    }

    fn add_derivatives(&self, tilt: &[f32], derivatives: &mut Derivatives) {
        self.stops().for_each(|(_, stop, outcome)| stop.add_derivatives(tilt, outcome, derivatives));
        let mut cells = CellDerivatives::on(&self.content.maps);
        for (cell, subcell, duration, outcome) in self.fixations() {
            cells.add(&cell, tilt, outcome.cell, derivatives);
            subcell.add_derivatives(tilt, outcome.subcell, derivatives);
            duration.add_derivatives(tilt, outcome.bin, derivatives);
        }
        cells.finish(derivatives);
    }

    /// `[TILT_WEIGHTS]`: the gradient of its log-likelihood at the average viewer.
    pub fn score(&self) -> DVector<f64> {
        let mut score = DVector::zeros(TILT_WEIGHTS);
        self.stops().for_each(|(_, stop, outcome)| stop.add_score(outcome, &mut score));
        for (cell, subcell, duration, outcome) in self.fixations() {
            cell.add_score(outcome.cell, &mut score);
            subcell.add_score(outcome.subcell, &mut score);
            duration.add_score(outcome.bin, &mut score);
        }
        score
    }

    /// The network's raw outputs.
    pub(crate) fn values(&self) -> Vec<f32> {
        let StepValues { cells, short, stop } = &self.step_values;
        let cells = short.iter().chain([cells]).flat_map(|cells| [&cells.saliency, &cells.basis_weights]);
        cells.chain([stop, &self.fixation_logits.0]).flatten().copied().collect()
    }
}
