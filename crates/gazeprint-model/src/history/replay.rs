//! A real scanpath with the network's outputs at each step. It can be scored under any tilt without
//! running the network again.

use std::sync::Arc;

use anyhow::Result;
use gazeprint_core::{Fixation, Viewing};
use gazeprint_kernels::in_parallel;
use nalgebra::DVector;

use super::TILT_WEIGHTS;
use super::cell::Cell;
use super::cell_evidence::CellEvidence;
use super::choice::{Choice, Evidence};
use super::dwell::{BIN_WIDTH, Dwell};
use super::spot::{SPOTS, Spot};
use super::stop::{GOES_ON, STOPS, Stop};
use super::view::{Backdrop, Landings, Plans, View};
use super::walk::{Outcome, Walk};
use crate::Bits;

pub struct Replay {
    backdrop: Arc<Backdrop>,
    walk: Walk,
    plans: Plans,
    landings: Landings,
}

/// A choice, and what the viewer chose.
enum Made<'a> {
    Stop(Stop<'a>, usize),
    Fixation(Cell<'a>, Spot<'a>, Dwell<'a>, Outcome),
}

impl View<'_> {
    /// `fixations` has at least one.
    pub fn replay(&self, fixations: &[Fixation], viewing: Viewing) -> Result<Replay> {
        let walk = Walk::on(&self.backdrop.layout, fixations, self.network.clocked(viewing));
        let (plans, states) = self.plan(&walk.gazes.iter().collect::<Vec<_>>())?;
        let landings = self.land(states.narrow(0, 0, fixations.len()), &walk.moves().collect::<Vec<_>>())?;
        Ok(Replay { backdrop: self.backdrop.clone(), walk, plans, landings })
    }
}

impl Evidence {
    /// What these scanpaths say about their viewer, as seen from `tilt`.
    pub fn of(replays: &[&Replay], tilt: &[f32]) -> Self {
        const MOST_PARTS: usize = 16;
        let parts = in_parallel(replays.chunks(replays.len().div_ceil(MOST_PARTS).max(1)), |replays| {
            let mut evidence = Self::default();
            replays.iter().for_each(|replay| replay.testify(tilt, &mut evidence));
            evidence
        });
        parts.into_iter().fold(Self::default(), |sum, part| Self {
            surprise: sum.surprise + part.surprise,
            information: sum.information + part.information,
        })
    }
}

impl Replay {
    fn choices(&self) -> impl Iterator<Item = Made<'_>> {
        self.walk.gazes.iter().enumerate().flat_map(|(step, gaze)| {
            let stop = self.plans.stop(step, gaze);
            let outcome = self.walk.outcomes.get(step);
            let fixation = outcome.map(|&outcome| {
                let (spot, dwell) = self.landings.choices(step, &self.backdrop.layout, gaze, outcome.cell);
                Made::Fixation(self.plans.cell(step, &self.backdrop, gaze), spot, dwell, outcome)
            });
            let stop = (step > 0).then(|| Made::Stop(stop, if outcome.is_some() { GOES_ON } else { STOPS }));
            stop.into_iter().chain(fixation)
        })
    }

    pub fn bits(&self, tilt: &[f32]) -> Bits {
        let uniform = -((self.backdrop.layout.grid.cells() * SPOTS) as f64).ln();
        let [mut location, mut duration, mut stopping] = [0.0; 3];
        for made in self.choices() {
            match made {
                Made::Stop(stop, outcome) => stopping += stop.log_chance(tilt, outcome),
                Made::Fixation(cell, spot, dwell, outcome) => {
                    location +=
                        cell.log_chance(tilt, outcome.cell) + spot.log_chance(tilt, outcome.spot) - uniform;
                    duration += dwell.log_chance(tilt, outcome.bin) - BIN_WIDTH.ln();
                }
            }
        }
        Bits::from_nats(self.walk.outcomes.len(), [location, duration, stopping])
    }

    /// Adds what this scanpath says about its viewer, as seen from `tilt`.
    pub fn testify(&self, tilt: &[f32], evidence: &mut Evidence) {
        let mut cells = CellEvidence::on(&self.backdrop.content);
        for made in self.choices() {
            match made {
                Made::Stop(stop, outcome) => stop.testify(tilt, outcome, evidence),
                Made::Fixation(cell, spot, dwell, outcome) => {
                    cells.add(&cell, tilt, outcome.cell, evidence);
                    spot.testify(tilt, outcome.spot, evidence);
                    dwell.testify(tilt, outcome.bin, evidence);
                }
            }
        }
        cells.finish(evidence);
    }

    /// `[TILT_WEIGHTS]`: the gradient of its log-likelihood at the average viewer.
    pub fn surprise(&self) -> DVector<f64> {
        surprise_of(self.choices())
    }

    /// The same for what a webcam can measure. It records to the picture's end, so its scanpaths
    /// never stop, and their last fixation is cut short.
    pub fn webcam_surprise(&self) -> DVector<f64> {
        let fixations = self.choices().filter(|made| matches!(made, Made::Fixation(..)));
        surprise_of(fixations.take(self.walk.outcomes.len() - 1))
    }

    /// The network's raw outputs.
    pub(crate) fn values(&self) -> Vec<f32> {
        [&self.plans.values(), self.landings.values()].concat()
    }
}

fn surprise_of<'a>(choices: impl Iterator<Item = Made<'a>>) -> DVector<f64> {
    let mut sum = DVector::zeros(TILT_WEIGHTS);
    for made in choices {
        match made {
            Made::Stop(stop, outcome) => stop.surprise(outcome, &mut sum),
            Made::Fixation(cell, spot, dwell, outcome) => {
                cell.surprise(outcome.cell, &mut sum);
                spot.surprise(outcome.spot, &mut sum);
                dwell.surprise(outcome.bin, &mut sum);
            }
        }
    }
    sum
}
