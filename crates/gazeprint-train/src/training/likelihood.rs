//! A weighted sum of scanpaths' negative log-likelihoods. Supervised training weighs real
//! scanpaths equally, and self-critical training weighs drawn ones by their advantage.

use std::f64::consts::TAU;

use burn::prelude::*;
use gazeprint_core::{Fixation, Size};
use gazeprint_model::predictor::PredictorOutput;
use gazeprint_model::tensor;

/// What a loss is divided by: a batch's actions (stops included) and its fixations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counts {
    actions: usize,
    fixations: usize,
}

impl Counts {
    pub fn of<'a>(scanpaths: impl Iterator<Item = &'a [Fixation]>, steps: usize) -> Self {
        scanpaths.fold(Self { actions: 0, fixations: 0 }, |counts, path| Self {
            actions: counts.actions + steps.min(path.len() + 1),
            fixations: counts.fixations + steps.min(path.len()),
        })
    }
}

/// The scanpaths on one picture, summed into tables. The predictor ignores history, so any number
/// of scanpaths cost one pass.
pub struct Likelihood {
    output: PredictorOutput,
    picture: Size,
    /// `[viewers, steps, 1 + cells]`
    action_weights: Vec<f32>,
    /// `[viewers, steps]` each: the weighted sums of 1, x and x², where x is ln(seconds).
    duration_moments: [Vec<f32>; 3],
}

impl Likelihood {
    pub fn new(output: PredictorOutput, picture: Size) -> Self {
        let [viewers, steps, actions] = output.actions.dims();
        let action_weights = vec![0.0; viewers * steps * actions];
        Self {
            output,
            picture,
            action_weights,
            duration_moments: [(); 3].map(|()| vec![0.0; viewers * steps]),
        }
    }

    /// Adds a scanpath of the output's viewer `row`: its cells, its durations, and its stop unless it `was_cut`.
    pub fn add(&mut self, row: usize, scanpath: &[Fixation], was_cut: bool, weight: f64, counts: Counts) {
        let [_, steps, actions] = self.output.actions.dims();
        for step in 0..steps.min(scanpath.len() + usize::from(!was_cut)) {
            let place = row * steps + step;
            let fixation = scanpath.get(step);
            let action = fixation.map_or(0, |fixation| 1 + self.output.grid.cell_at(fixation, self.picture));
            self.action_weights[place * actions + action] += (weight / counts.actions as f64) as f32;
            if let Some(fixation) = fixation {
                let log_seconds = (fixation.ms.max(1.0) / 1000.0).ln();
                for (power, moment) in (0..).zip(&mut self.duration_moments) {
                    moment[place] += (weight / counts.fixations as f64 * log_seconds.powi(power)) as f32;
                }
            }
        }
    }

    pub fn loss(self) -> Tensor<1> {
        let PredictorOutput { actions, duration_mean: mean, duration_log_variance: log_variance, .. } =
            self.output;
        let device = actions.device();
        let [weight, first, second] =
            self.duration_moments.map(|moment| tensor(moment, mean.dims(), &device));
        let squared_error = second - first.clone() * mean.clone() * 2.0 + weight.clone() * mean.square();
        let durations = first
            + (weight * (log_variance.clone() + TAU.ln()) + squared_error * (-log_variance).exp()) / 2.0;
        let action_weights = tensor(self.action_weights, actions.dims(), &device);
        durations.sum() - (actions * action_weights).sum()
    }
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{Continuous, LogNormal};

    use super::*;

    #[test]
    fn the_loss_is_cross_entropy_plus_the_log_normal_density() {
        let device = Device::flex();
        let probabilities = [0.1_f32, 0.2, 0.7, 0.5, 0.3, 0.2, 0.9, 0.05, 0.05];
        let output = PredictorOutput {
            grid: [2, 1].into(),
            actions: tensor(probabilities.map(f32::ln).to_vec(), [1, 3, 3], &device),
            duration_mean: tensor(vec![-1.5, 9.0, 9.0], [1, 3], &device),
            duration_log_variance: tensor(vec![0.25_f32.ln(), 1.0, 1.0], [1, 3], &device),
        };
        let path = [Fixation { x: 15.0, y: 5.0, ms: 300.0 }];
        let loss = |was_cut| {
            let mut likelihood = Likelihood::new(output.clone(), Size::new(20, 10));
            likelihood.add(0, &path, was_cut, 1.0, Counts::of([&path[..]].into_iter(), 3));
            f64::from(likelihood.loss().into_scalar::<f32>())
        };
        let expected = -(0.7_f64.ln() + 0.5_f64.ln()) / 2.0 - LogNormal::new(-1.5, 0.5).unwrap().ln_pdf(0.3);
        assert!((loss(false) - expected).abs() < 1e-5);
        assert!((loss(true) - expected - 0.5_f64.ln() / 2.0).abs() < 1e-5, "a capped trial is no stop");
    }

    #[test]
    fn a_scanpath_that_fills_every_step_has_no_stop() {
        let path = [Fixation { x: 0.0, y: 0.0, ms: 1.0 }; 5];
        assert_eq!(Counts::of([&path[..], &path[..2]].into_iter(), 4), Counts { actions: 7, fixations: 6 });
    }
}
