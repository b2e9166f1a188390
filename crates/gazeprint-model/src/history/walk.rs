//! A real scanpath as the choices that made it.

use gazeprint_core::{Fixation, Viewing};

use super::dwell::bin_of;
use super::gaze::Gaze;
use super::layout::Layout;
use crate::Features;

#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub cell: usize,
    pub spot: usize,
    pub bin: usize,
}

pub struct Walk {
    /// Before each fixation, and after the last unless the trial was cut there.
    pub(super) gazes: Vec<Gaze>,
    pub(super) outcomes: Vec<Outcome>,
}

impl Walk {
    /// `fixations` has at least one, and `viewing` is from `Network::clocked`.
    pub fn new(features: &Features, fixations: &[Fixation], viewing: Viewing) -> Self {
        Self::on(&Layout::of(features), fixations, viewing)
    }

    pub(super) fn on(layout: &Layout, fixations: &[Fixation], viewing: Viewing) -> Self {
        let mut gaze = Gaze::new(layout, viewing);
        let (mut gazes, mut outcomes) = (Vec::new(), Vec::new());
        for fixation in fixations {
            let (cell, spot) = layout.cell_and_spot(fixation);
            outcomes.push(Outcome { cell, spot, bin: bin_of(fixation.ms) });
            gazes.push(gaze.clone());
            gaze.advance(layout, fixation);
        }
        gazes.extend((!viewing.was_cut).then_some(gaze));
        Self { gazes, outcomes }
    }

    /// Each fixation's gaze before it, and its cell.
    pub(super) fn moves(&self) -> impl Iterator<Item = (&Gaze, usize)> {
        self.gazes.iter().zip(self.outcomes.iter().map(|outcome| outcome.cell))
    }
}
