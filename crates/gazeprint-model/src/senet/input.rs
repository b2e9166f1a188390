//! Scanpaths and their pictures as SE-Net's tokens.

use burn::prelude::*;
use gazeprint_core::Fixation;
use serde::{Deserialize, Serialize};

use super::SeNetConfig;
use crate::layers::sinusoid;
use crate::{Features, Grid, tensor};

/// Positions are coded on this grid whatever the picture's size.
const POSITIONS: Grid = Grid { columns: 128, rows: 80 };
/// An attention logit that leaves a key no weight.
const HIDDEN: f32 = -1e9;

/// The durations, in milliseconds, at which one bin ends and the next begins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DurationBins(Vec<f64>);

impl DurationBins {
    /// `bins` bins that hold equal shares of `durations`.
    pub fn quantiles(mut durations: Vec<f64>, bins: usize) -> Self {
        durations.sort_by(f64::total_cmp);
        Self((1..bins).filter_map(|bin| durations.get(bin * durations.len() / bins).copied()).collect())
    }

    pub fn index(&self, ms: f64) -> usize {
        self.0.partition_point(|&edge| edge <= ms)
    }
}

/// One scanpath with what its viewer saw and was asked to do.
#[derive(Clone, Copy)]
pub struct Example<'a> {
    pub features: &'a Features,
    /// At least one lies on the picture. The others are dropped.
    pub fixations: &'a [Fixation],
    /// Empty in free viewing.
    pub task: &'a [f32],
}

pub struct SeNetInput {
    /// `[batch, context cells, channels]`
    pub(super) image: Tensor<3>,
    /// `[1, context cells, width]`
    pub(super) image_codes: Tensor<3>,
    /// `[batch, fixations, channels]`: the feature under each fixation.
    pub(super) fixations: Tensor<3>,
    /// `[batch, fixations, width]`: each fixation's position and duration.
    pub(super) fixation_codes: Tensor<3>,
    /// `[batch, 1, 1, fixations]`: 0 for a fixation, and `HIDDEN` for padding.
    pub(super) padding: Tensor<4>,
    /// `[batch, 1, task width]`
    pub(super) task: Option<Tensor<3>>,
}

impl SeNetInput {
    pub fn new(examples: &[Example], config: &SeNetConfig, bins: &DurationBins, device: &Device) -> Self {
        let (batch, width, length, context) =
            (examples.len(), config.width, config.max_fixations, config.context_grid);
        let (channels, task_width) = (examples[0].features.channels(), examples[0].task.len());
        let position = |x: f64, y: f64| sinusoid(x, width / 2).chain(sinusoid(y, width / 2));

        let mut image = Vec::with_capacity(batch * context.cells() * channels);
        let mut under = vec![0.0; batch * length * channels];
        let mut codes = vec![0.0; batch * length * width];
        let mut padding = vec![HIDDEN; batch * length];
        for (row, Example { features, fixations, .. }) in examples.iter().enumerate() {
            image.extend(features.pooled(context));
            let kept = fixations.iter().filter(|fixation| features.picture.contains(fixation)).take(length);
            for (token, fixation) in (row * length..).zip(kept) {
                under[token * channels..][..channels]
                    .copy_from_slice(features.cell(features.grid.cell_at(fixation, features.picture)));
                let (x, y) = POSITIONS.place(POSITIONS.cell_at(fixation, features.picture));
                let duration = sinusoid(bins.index(fixation.ms) as f64, width);
                for (code, (place, time)) in
                    codes[token * width..].iter_mut().zip(position(x as f64, y as f64).zip(duration))
                {
                    *code = place + time;
                }
                padding[token] = 0.0;
            }
        }
        let image_codes = (0..context.cells()).flat_map(|cell| {
            let (column, row) = context.place(cell);
            let centre =
                |index: usize, coarse: usize, fine: usize| (index as f64 + 0.5) * fine as f64 / coarse as f64;
            position(
                centre(column, context.columns, POSITIONS.columns),
                centre(row, context.rows, POSITIONS.rows),
            )
        });
        let tasks = examples.iter().flat_map(|example| example.task).copied();
        Self {
            image: tensor(image, [batch, context.cells(), channels], device),
            image_codes: tensor(image_codes.collect(), [1, context.cells(), width], device),
            fixations: tensor(under, [batch, length, channels], device),
            fixation_codes: tensor(codes, [batch, length, width], device),
            padding: tensor(padding, [batch, 1, 1, length], device),
            task: (task_width > 0).then(|| tensor(tasks.collect(), [batch, 1, task_width], device)),
        }
    }
}
