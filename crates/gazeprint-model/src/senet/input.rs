//! Scanpaths and their pictures as SE-Net's tokens.

use burn::prelude::*;
use gazeprint_core::{Fixation, Grid};

use super::config::{DurationBins, SeNetConfig};
use crate::backbone::normalised;
use crate::layers::sinusoid;
use crate::task::StimulusFeatures;
use crate::tensors::{indices, tensor};

/// Positions are coded on this grid whatever the picture's size.
const POSITIONS: Grid = Grid { columns: 128, rows: 80 };
/// An attention logit that leaves a key no weight.
const MASKED: f32 = -1e9;

/// A cell's side in pixels, in the pixel decoder's coarse map.
const COARSE_STRIDE: usize = 32;
/// The fine map's cells along one side of a coarse cell.
const FINE_CELLS: usize = 8;

/// One scanpath with its picture and task.
#[derive(Clone, Copy)]
pub struct Example<'a> {
    pub stimulus: &'a StimulusFeatures<'a>,
    /// At least one lies on the picture. The others are dropped.
    pub fixations: &'a [Fixation],
}

impl Example<'_> {
    /// The fixations that SE-Net reads.
    fn read(&self, most: usize) -> impl Iterator<Item = &Fixation> {
        self.fixations.iter().filter(|fixation| self.stimulus.features.picture.contains(fixation)).take(most)
    }
}

pub(super) enum Pictures {
    /// The backbone's: `[batch, context cells, channels]`, and `[batch, fixations, channels]` under each fixation.
    Features([Tensor<3>; 2]),
    /// The same after SE-Net's first layer, without its bias.
    Projected([Tensor<3>; 2]),
    /// `[batch, 3, height, width]`, and `[batch · fixations]`: each fixation's place among all the fine maps' cells.
    Pixels(Tensor<4>, Tensor<1, Int>),
}

pub struct SeNetInput {
    pub(super) pictures: Pictures,
    /// `[1, context cells, width]`
    pub(super) image_codes: Tensor<3>,
    /// `[batch, fixations, width]`: each fixation's position and duration.
    pub(super) fixation_codes: Tensor<3>,
    /// `[batch, 1, 1, fixations]`: 0 for a fixation, and `MASKED` for padding.
    pub(super) padding: Tensor<4>,
    /// `[batch, 1, task width]`
    pub(super) task: Option<Tensor<3>>,
}

impl SeNetInput {
    pub fn new(examples: &[Example], config: &SeNetConfig, bins: &DurationBins, device: &Device) -> Self {
        let batch = examples.len();
        let width = config.width;
        let length = config.max_fixations;
        let context = config.context_grid;
        let task_width = examples[0].stimulus.task.len();
        let position = |x: f64, y: f64| sinusoid(x, width / 2).chain(sinusoid(y, width / 2));

        let mut codes = vec![0.0; batch * length * width];
        let mut padding = vec![MASKED; batch * length];
        for (row, example) in examples.iter().enumerate() {
            for (token, fixation) in (row * length..).zip(example.read(length)) {
                let (x, y) = POSITIONS.place(POSITIONS.cell_at(fixation, example.stimulus.features.picture));
                let duration = sinusoid(config.duration_coding.position(fixation.ms, bins), width);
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
        let tasks = examples.iter().flat_map(|example| &example.stimulus.task).copied();
        Self {
            pictures: match config.pixel_decoder {
                Some(_) => Pictures::pixels(examples, config, device),
                None => Pictures::features(examples, config, device),
            },
            image_codes: tensor(image_codes.collect(), [1, context.cells(), width], device),
            fixation_codes: tensor(codes, [batch, length, width], device),
            padding: tensor(padding, [batch, 1, 1, length], device),
            task: (task_width > 0).then(|| tensor(tasks.collect(), [batch, 1, task_width], device)),
        }
    }
}

impl Pictures {
    fn features(examples: &[Example], config: &SeNetConfig, device: &Device) -> Self {
        let batch = examples.len();
        let length = config.max_fixations;
        let context = config.context_grid;
        let channels = examples[0].stimulus.features.channels();
        let mut image = Vec::new();
        let mut under = vec![0.0; batch * length * channels];
        for (example, under) in examples.iter().zip(under.chunks_mut(length * channels)) {
            let features = &example.stimulus.features;
            image.extend(example.stimulus.context(context));
            for (fixation, under) in example.read(length).zip(under.chunks_mut(channels)) {
                under.copy_from_slice(features.cell(features.grid.cell_at(fixation, features.picture)));
            }
        }
        let features = [
            tensor(image, [batch, context.cells(), channels], device),
            tensor(under, [batch, length, channels], device),
        ];
        match examples[0].stimulus.is_projected {
            true => Self::Projected(features.map(|both| both.slice_dim(2, channels - config.width..))),
            false => Self::Features(features),
        }
    }

    fn pixels(examples: &[Example], config: &SeNetConfig, device: &Device) -> Self {
        let length = config.max_fixations;
        let context = config.context_grid;
        let fine = Grid { columns: FINE_CELLS * context.columns, rows: FINE_CELLS * context.rows };
        let kept = examples.iter().filter_map(|example| example.stimulus.features.pixels.as_ref());
        let pixels = kept.map(|pixels| normalised(pixels, context, COARSE_STRIDE, device));
        let cells = examples.iter().enumerate().flat_map(|(row, example)| {
            let cells = example
                .read(length)
                .map(|fixation| fine.cell_at(fixation, example.stimulus.features.picture));
            cells.chain(std::iter::repeat(0)).take(length).map(move |cell| row * fine.cells() + cell)
        });
        Self::Pixels(Tensor::cat(pixels.collect(), 0), indices(cells, device))
    }
}
