//! The derivatives for the cells chosen on one picture. They equal `Choice::add_derivatives` on each, in half
//! the time: the content maps are the same at every step, so their products are taken once, at the end.

use gazeprint_kernels::{add_scaled, dot, vectorised};

use super::cell::CellChoice;
use super::choice::Choice;
use super::derivatives::Derivatives;
use super::tilt::{CELL, CONTENT_MAPS};

pub struct CellDerivatives<'a> {
    /// `[CONTENT_MAPS, cells]`
    content: &'a [f32],
    /// `[cells]`, summed over the steps.
    probabilities: Vec<f32>,
    /// `[CELL.len() − CONTENT_MAPS, cells]`: the same for probability × (φ − E[φ]) of the other features.
    deviations: Vec<f32>,
}

impl<'a> CellDerivatives<'a> {
    pub fn on(content: &'a [f32]) -> Self {
        let cells = content.len() / CONTENT_MAPS;
        Self {
            content,
            probabilities: vec![0.0; cells],
            deviations: vec![0.0; (CELL.len() - CONTENT_MAPS) * cells],
        }
    }

    /// `derivatives` is complete only after `finish`.
    pub fn add(&mut self, cell: &CellChoice, tilt: &[f32], outcome: usize, derivatives: &mut Derivatives) {
        let probabilities = cell.probabilities(tilt);
        let mut features = Vec::with_capacity(self.deviations.len());
        cell.append_step_features(&mut features);
        derivatives.add(CELL.start + CONTENT_MAPS, &mut features, &probabilities, outcome);
        add_scaled(&mut self.probabilities, 1.0, &probabilities);
        vectorised(
            #[inline(always)]
            || {
                let roots = Vec::from_iter(probabilities.iter().map(|probability| probability.sqrt()));
                for (sums, feature) in
                    self.deviations.chunks_mut(roots.len()).zip(features.chunks(roots.len()))
                {
                    for ((sum, value), root) in sums.iter_mut().zip(feature).zip(&roots) {
                        *sum += value * root;
                    }
                }
            },
        );
        let maps = self.content.chunks(probabilities.len());
        let means = Vec::from_iter(maps.clone().map(|map| f64::from(dot(map, &probabilities))));
        for ((index, map), mean) in CELL.zip(maps).zip(&means) {
            derivatives.score[index] += f64::from(map[outcome]) - mean;
            for (other, other_mean) in CELL.zip(&means) {
                derivatives.information[(other, index)] -= mean * other_mean;
            }
        }
    }

    pub fn finish(self, derivatives: &mut Derivatives) {
        let maps = CELL.zip(self.content.chunks(self.probabilities.len()));
        let mut add = |row: usize, column: usize, product: f32| {
            derivatives.information[(row, column)] += f64::from(product);
            if row != column {
                derivatives.information[(column, row)] += f64::from(product);
            }
        };
        for (index, map) in maps.clone() {
            let weighted = Vec::from_iter(
                map.iter().zip(&self.probabilities).map(|(value, probability)| value * probability),
            );
            for (other, other_map) in maps.clone().take_while(|&(other, _)| other <= index) {
                add(index, other, dot(&weighted, other_map));
            }
            for (other, deviations) in CELL.skip(CONTENT_MAPS).zip(self.deviations.chunks(map.len())) {
                add(index, other, dot(map, deviations));
            }
        }
    }
}
