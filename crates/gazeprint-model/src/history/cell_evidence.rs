//! What the cells chosen on one picture say about a viewer. It equals `Choice::testify` on each, in half the
//! time: the content maps are the same at every step, so their products wait until the end.

use gazeprint_kernels::{add_scaled, dot, vectorised};

use super::CELL;
use super::cell::{Cell, WEIGHTS};
use super::choice::{Choice, Evidence};
use super::network::CONTENT_MAPS;

pub struct CellEvidence<'a> {
    /// `[CONTENT_MAPS, cells]`
    content: &'a [f32],
    /// `[cells]`, summed over the steps.
    chances: Vec<f32>,
    /// `[WEIGHTS − CONTENT_MAPS, cells]`: the same for chance × (φ − E[φ]) of the other features.
    deviations: Vec<f32>,
}

impl<'a> CellEvidence<'a> {
    pub fn on(content: &'a [f32]) -> Self {
        let cells = content.len() / CONTENT_MAPS;
        Self { content, chances: vec![0.0; cells], deviations: vec![0.0; (WEIGHTS - CONTENT_MAPS) * cells] }
    }

    /// `evidence` is whole only after `finish`.
    pub fn add(&mut self, cell: &Cell, tilt: &[f32], outcome: usize, evidence: &mut Evidence) {
        let (chances, mut features) = (cell.chances(tilt), Vec::with_capacity(self.deviations.len()));
        cell.append_step_features(&mut features);
        evidence.add(CELL.start + CONTENT_MAPS, &mut features, &chances, outcome);
        add_scaled(&mut self.chances, 1.0, &chances);
        vectorised(
            #[inline(always)]
            || {
                let roots = Vec::from_iter(chances.iter().map(|chance| chance.sqrt()));
                for (sums, feature) in
                    self.deviations.chunks_mut(roots.len()).zip(features.chunks(roots.len()))
                {
                    for ((sum, value), root) in sums.iter_mut().zip(feature).zip(&roots) {
                        *sum += value * root;
                    }
                }
            },
        );
        let maps = self.content.chunks(chances.len());
        let means = Vec::from_iter(maps.clone().map(|map| f64::from(dot(map, &chances))));
        for ((index, map), mean) in CELL.zip(maps).zip(&means) {
            evidence.surprise[index] += f64::from(map[outcome]) - mean;
            for (other, other_mean) in CELL.zip(&means) {
                evidence.information[(other, index)] -= mean * other_mean;
            }
        }
    }

    pub fn finish(self, evidence: &mut Evidence) {
        let maps = CELL.zip(self.content.chunks(self.chances.len()));
        let mut add = |row: usize, column: usize, product: f32| {
            evidence.information[(row, column)] += f64::from(product);
            if row != column {
                evidence.information[(column, row)] += f64::from(product);
            }
        };
        for (index, map) in maps.clone() {
            let weighed = Vec::from_iter(map.iter().zip(&self.chances).map(|(value, chance)| value * chance));
            for (other, other_map) in maps.clone().take_while(|&(other, _)| other <= index) {
                add(index, other, dot(&weighed, other_map));
            }
            for (other, deviations) in CELL.skip(CONTENT_MAPS).zip(self.deviations.chunks(map.len())) {
                add(index, other, dot(map, deviations));
            }
        }
    }
}
