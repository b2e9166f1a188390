//! The average viewer's log-likelihood, as tensors that training can differentiate.

use burn::prelude::*;
use burn::tensor::activation::{log_sigmoid, log_softmax};

use super::duration::{BIN_WIDTH, BINS};
use super::geometry::SUBCELLS;
use super::network::Network;
use super::observed_steps::{ObservedSteps, Outcome};
use super::spatial_basis::{SpatialBasis, weighted_sum};
use crate::task::StimulusFeatures;
use crate::tensors::{indices, tensor};

impl Network {
    /// `[3]`: location, duration and stop in nats, summed over `scanpaths` on one picture.
    pub fn log_likelihood(
        &self,
        stimulus: &StimulusFeatures,
        scanpaths: &[ObservedSteps],
        device: &Device,
    ) -> Tensor<1> {
        let picture = self.encode(stimulus, device);
        let chosen_cells: Vec<_> = scanpaths.iter().flat_map(ObservedSteps::chosen_cells).collect();
        let steps = chosen_cells.len();
        let cells = stimulus.features.grid.cells();
        let endings = scanpaths.iter().filter_map(|scanpath| scanpath.histories.get(scanpath.outcomes.len()));
        let histories: Vec<_> = chosen_cells.iter().map(|&(history, _)| history).chain(endings).collect();
        let output = self.forward_step(&picture, &histories);

        let basis = Vec::from_iter(
            chosen_cells.iter().map(|(history, _)| SpatialBasis::new(&picture.geometry, history)),
        );
        let spatial = weighted_sum(&basis, output.basis_weights.narrow(0, 0, steps));
        let fixation_logits =
            self.forward_fixation(&picture, output.state.narrow(0, 0, steps), &chosen_cells);

        let chosen = |logits: Tensor<2>, pick: fn(&Outcome) -> usize| {
            let outcomes =
                indices(scanpaths.iter().flat_map(|scanpath| &scanpath.outcomes).map(pick), device);
            log_softmax(logits, 1).gather(1, outcomes.unsqueeze_dim(1)).sum()
        };
        let location = chosen(output.saliency.narrow(0, 0, steps) + spatial, |outcome| outcome.cell)
            + chosen(fixation_logits.clone().narrow(1, 0, SUBCELLS), |outcome| outcome.subcell)
            + steps as f64 * ((cells * SUBCELLS) as f64).ln();
        let duration = chosen(fixation_logits.narrow(1, SUBCELLS, BINS), |outcome| outcome.bin)
            - steps as f64 * BIN_WIDTH.ln();

        let column = |values: Vec<f32>| tensor(values, [histories.len(), 1], device);
        let signs = column((0..histories.len()).map(|row| if row < steps { -1.0 } else { 1.0 }).collect());
        // Nobody stops before their first fixation.
        let counted = column(histories.iter().map(|history| 1.0 - history.is_first_step()).collect());
        let stop = (log_sigmoid(output.stop * signs) * counted).sum();
        Tensor::cat(vec![location, duration, stop], 0)
    }
}
