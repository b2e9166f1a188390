//! The average viewer's log-likelihood, as tensors that training can differentiate.

use burn::prelude::*;
use burn::tensor::activation::{log_sigmoid, log_softmax};

use super::Network;
use super::dwell::{BIN_WIDTH, BINS};
use super::shapes::{Shapes, weighed};
use super::spot::SPOTS;
use super::walk::{Outcome, Walk};
use crate::{StimulusFeatures, indices, tensor};

impl Network {
    /// `[3]`: location, duration and stop in nats, summed over `walks` on one picture.
    pub fn log_likelihood(&self, sight: &StimulusFeatures, walks: &[Walk], device: &Device) -> Tensor<1> {
        let seen = self.see(sight, device);
        let moves: Vec<_> = walks.iter().flat_map(Walk::moves).collect();
        let (steps, cells) = (moves.len(), sight.features.grid.cells());
        let endings = walks.iter().filter_map(|walk| walk.gazes.get(walk.outcomes.len()));
        let gazes: Vec<_> = moves.iter().map(|&(gaze, _)| gaze).chain(endings).collect();
        let plan = self.plan(&seen, &gazes);

        let shapes = Vec::from_iter(moves.iter().map(|(gaze, _)| Shapes::new(&seen.layout, gaze)));
        let shaped = weighed(&shapes, plan.shape_weights.narrow(0, 0, steps));
        let landing = self.land(&seen, plan.state.narrow(0, 0, steps), &moves);

        let chosen = |logits: Tensor<2>, pick: fn(&Outcome) -> usize| {
            let outcomes = indices(walks.iter().flat_map(|walk| &walk.outcomes).map(pick), device);
            log_softmax(logits, 1).gather(1, outcomes.unsqueeze_dim(1)).sum()
        };
        let location = chosen(plan.pull.narrow(0, 0, steps) + shaped, |outcome| outcome.cell)
            + chosen(landing.clone().narrow(1, 0, SPOTS), |outcome| outcome.spot)
            + steps as f64 * ((cells * SPOTS) as f64).ln();
        let duration =
            chosen(landing.narrow(1, SPOTS, BINS), |outcome| outcome.bin) - steps as f64 * BIN_WIDTH.ln();

        let column = |values: Vec<f32>| tensor(values, [gazes.len(), 1], device);
        let signs = column((0..gazes.len()).map(|row| if row < steps { -1.0 } else { 1.0 }).collect());
        // Nobody stops before their first fixation.
        let counted = column(gazes.iter().map(|gaze| 1.0 - gaze.is_starting()).collect());
        let stop = (log_sigmoid(plan.stop * signs) * counted).sum();
        Tensor::cat(vec![location, duration, stop], 0)
    }
}
