//! ChenLSTM-ISP (Chen et al., 2024): a convolutional LSTM that is fed its own last map.

mod config;
mod heads;
mod step_attention;

pub use config::ChenLstmConfig;

use burn::nn::conv::Conv2d;
use burn::nn::{Dropout, Linear};
use burn::prelude::*;
use burn::tensor::activation::{log_softmax, relu, sigmoid, softmax};

use super::additive_attention::AdditiveAttention;
use super::tensors::EncodedImage;
use crate::backbone::normalised;
use crate::backbone::resnet::{ResNet, Strides, WIDTHS};
use crate::dropout::drop_channels;
use crate::features::Features;
use crate::grid::Grid;
use crate::layers::{Mlp, as_cells, as_planes, convolution, dropout, linear, tanh};
use crate::task::Inputs;
use crate::tensors::tensor;

use heads::Heads;
use step_attention::StepAttention;

/// Of the dilated ResNet.
const STRIDE: usize = 8;

impl ChenLstmConfig {
    /// An own ResNet is blank until `ChenLstm::starting_from` or loading fills it.
    pub fn init(&self, inputs: Inputs, embedding_width: usize, device: &Device) -> ChenLstm {
        let width = self.width;
        let cells = self.grid.cells();
        let from_viewer =
            |outputs| Mlp::new([embedding_width, self.hidden, outputs], self.viewer_dropout, device);
        let (channels, side) = if self.own_resnet { (WIDTHS[3], 3) } else { (inputs.channels, 1) };
        ChenLstm {
            resnet: self.own_resnet.then(|| ResNet::blank(device)),
            feature_dropout: dropout(self.feature_dropout),
            input: convolution(channels, width, side, device),
            guidance: AdditiveAttention::new(width, embedding_width, self.hidden, device),
            cells_from_viewer: from_viewer(cells),
            channels_from_viewer: from_viewer(2 * width),
            cells: linear(cells, cells, device),
            channels: linear(2 * width, width, device),
            recall: StepAttention::new(self, device),
            from_image: convolution(width, 4 * width, 3, device),
            from_state: convolution(width, 4 * width, 3, device),
            from_recall: convolution(width, 3 * width, 3, device),
            heads: Heads::new(self, inputs.task, embedding_width, device),
            grid: self.grid.into(),
            steps: self.max_fixations,
        }
    }
}

#[derive(Module, Debug)]
pub struct ChenLstm {
    resnet: Option<ResNet>,
    feature_dropout: Dropout,
    input: Conv2d,
    guidance: AdditiveAttention,
    cells_from_viewer: Mlp,
    channels_from_viewer: Mlp,
    cells: Linear,
    channels: Linear,
    /// `recall` is its stored name.
    recall: StepAttention,
    /// To the LSTM's three gates, and then its candidate, which does not take the attended past steps.
    from_image: Conv2d,
    from_state: Conv2d,
    from_recall: Conv2d,
    heads: Heads,
    grid: [usize; 2],
    steps: usize,
}

impl ChenLstm {
    /// Gives its own ResNet, if it has one, these weights.
    pub fn starting_from(self, pretrained: Option<&ResNet>) -> Self {
        Self { resnet: self.resnet.and(pretrained.cloned().map(Module::unfreeze)), ..self }
    }

    pub(super) fn encode(&self, features: &Features, device: &Device) -> EncodedImage {
        let grid = Grid::from(self.grid);
        let cells = match self.resnet.as_ref().zip(features.pixels.as_ref()) {
            Some((resnet, pixels)) => as_cells(
                resnet.forward(normalised(pixels, grid, STRIDE, device), Strides::DILATED).swap_remove(3),
            ),
            None => tensor(features.pooled(grid), [1, grid.cells(), features.channels()], device),
        };
        let planes = as_planes(drop_channels(&self.feature_dropout, cells), grid);
        EncodedImage { grid, cells: as_cells(relu(self.input.forward(planes))) }
    }

    /// As `Gazeformer::decode`.
    pub(super) fn decode(
        &self,
        image: EncodedImage,
        task: Tensor<3>,
        viewers: Tensor<3>,
    ) -> (Tensor<3>, Tensor<3>) {
        let EncodedImage { grid, cells } = image;
        let [_, count, width] = cells.dims();
        let batch = viewers.dims()[0];
        let device = cells.device();
        let guidance = softmax(self.guidance.forward(cells.clone(), viewers.clone()).swap_dims(1, 2), 2);
        let strength = cells.clone().mean_dim(2).swap_dims(1, 2);
        let guided = guidance.clone().matmul(cells.clone());
        let own_cells = self.cells_from_viewer.forward(viewers.clone());
        let own_channels = self.channels_from_viewer.forward(viewers.clone());
        let from_image = self.from_image.forward(as_planes(cells.clone(), grid));
        let has_target = task.dims()[2] > 1;
        let task = self.heads.read_task(task);

        let mut map = Tensor::<3>::zeros([batch, 1, count], &device);
        let mut state = Tensor::<4>::zeros([batch, width, grid.rows, grid.columns], &device);
        let mut cell_state = state.clone();
        let mut past = Default::default();
        let mut actions = Vec::new();
        let mut states = Vec::new();
        for _ in 0..self.steps {
            // G = [map⊙V, guidance⊙V] is only ever averaged, so it is never built.
            let over_channels = (map.clone() + guidance.clone()) * strength.clone() / 2.0;
            let over_cells = Tensor::cat(vec![map.matmul(cells.clone()), guided.clone()], 2) / count as f32;
            let attended = self.recall.forward(
                self.cells.forward(relu(over_channels) + own_cells.clone()),
                self.channels.forward(relu(over_cells) + own_channels.clone()),
                grid,
                &mut past,
            );
            let sums = from_image.clone() + self.from_state.forward(state);
            let gates = sigmoid(sums.clone().narrow(1, 0, 3 * width) + self.from_recall.forward(attended));
            let [input_gate, forget_gate, output_gate] =
                [0, 1, 2].map(|gate| gates.clone().narrow(1, gate * width, width));
            cell_state = forget_gate * cell_state + input_gate * tanh(sums.narrow(1, 3 * width, width));
            state = output_gate * cell_state.clone();

            let logits = self.heads.actions(state.clone(), task.clone(), cells.clone(), viewers.clone());
            map = logits.clone().narrow(2, 1, count);
            actions.push(logits);
            // Without a target the gain is a constant, which the durations' own convolution can learn.
            states.push(if has_target { state.clone() * task.clone() } else { state.clone() });
        }
        (log_softmax(Tensor::cat(actions, 1), 2), self.heads.durations(states))
    }
}
