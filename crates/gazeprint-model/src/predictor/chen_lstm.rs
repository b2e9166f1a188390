//! ChenLSTM-ISP (Chen et al., 2024): a convolutional LSTM that is fed its own last map.

use anyhow::Result;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::{Dropout, Linear, PaddingConfig2d};
use burn::prelude::*;
use burn::tensor::activation::{log_softmax, relu, sigmoid, softmax};
use gazeprint_core::Grid;
use serde::{Deserialize, Serialize};

use super::tensors::EncodedImage;
use crate::backbone::normalised;
use crate::backbone::resnet::{ResNet, Strides, WIDTHS};
use crate::features::Features;
use crate::layers::{AdditiveAttention, Mlp, as_cells, as_planes, convolution, dropout, linear, tanh};
use crate::random::drop_channels;
use crate::range_checks::RangeChecks;
use crate::task::Inputs;
use crate::tensors::tensor;

/// Of the dilated ResNet.
const STRIDE: usize = 8;
const DURATION_STRIDE: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChenLstmConfig {
    /// It trains a dilated ResNet-50 of its own, as published, instead of reading the frozen backbone's features.
    pub own_resnet: bool,
    /// Every picture is stretched to this grid.
    pub grid: Grid,
    pub width: usize,
    /// How many candidate maps are prioritised at each step.
    pub maps: usize,
    pub max_fixations: usize,
    /// The hidden width of the small networks that read the viewer.
    pub hidden: usize,
    pub feature_dropout: f64,
    pub viewer_dropout: f64,
}

impl ChenLstmConfig {
    pub fn check(&self) -> Result<()> {
        let check = RangeChecks("chen_lstm");
        check.grid("grid", self.grid)?;
        check.count("width", self.width, 4096)?;
        check.count("maps", self.maps, 64)?;
        check.count("max_fixations", self.max_fixations, 512)?;
        check.count("hidden", self.hidden, 8192)?;
        check.dropout("feature_dropout", self.feature_dropout)?;
        check.dropout("viewer_dropout", self.viewer_dropout)
    }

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

/// Attention over the steps so far, once for places and once for channels.
#[derive(Module, Debug)]
struct StepAttention {
    /// A map as an item, and as a query.
    place_codes: Conv2d,
    place_score: Linear,
    channel_score: AdditiveAttention,
}

/// `[viewers, 1, _]` for each step so far.
#[derive(Default)]
struct PastSteps {
    places: Vec<Tensor<3>>,
    place_items: Vec<Tensor<3>>,
    channels: Vec<Tensor<3>>,
}

impl StepAttention {
    fn new(config: &ChenLstmConfig, device: &Device) -> Self {
        Self {
            place_codes: convolution(1, 2, 3, device),
            place_score: linear(config.grid.cells(), 1, device),
            channel_score: AdditiveAttention::new(config.width, config.width, config.width, device),
        }
    }

    /// Adds `places`, `[viewers, 1, cells]`, and `channels`, `[viewers, 1, width]`, to the past, and pools
    /// each with the newest as the query. Returns their outer product, `[viewers, width, rows, columns]`.
    fn forward(&self, places: Tensor<3>, channels: Tensor<3>, grid: Grid, past: &mut PastSteps) -> Tensor<4> {
        let [viewers, _, width] = channels.dims();
        let codes = self.place_codes.forward(places.clone().reshape([viewers, 1, grid.rows, grid.columns]));
        let [item, query] = [0, 1].map(|role| codes.clone().narrow(1, role, 1).flatten::<3>(2, 3));
        past.places.push(places);
        past.place_items.push(item);
        past.channels.push(channels.clone());

        let [all_places, items, all_channels] =
            [&past.places, &past.place_items, &past.channels].map(|steps| Tensor::cat(steps.clone(), 1));
        let pooled = |scores: Tensor<3>, steps: Tensor<3>| softmax(scores.swap_dims(1, 2), 2).matmul(steps);
        let places = pooled(self.place_score.forward(tanh(items + query)), all_places);
        let channels = pooled(self.channel_score.forward(all_channels.clone(), channels), all_channels);
        channels.swap_dims(1, 2).matmul(places).reshape([viewers, width, grid.rows, grid.columns])
    }
}

/// From the LSTM's state to actions and durations.
#[derive(Module, Debug)]
struct Heads {
    /// The release has a convolution for each of its 18 targets. A gain on each channel serves any target.
    task: Linear,
    context: Conv2d,
    /// Each candidate's map, and then each one's stop.
    candidates: Conv2d,
    preference: AdditiveAttention,
    duration_map: Conv2d,
    duration: Linear,
}

impl Heads {
    fn new(config: &ChenLstmConfig, task_width: usize, embedding_width: usize, device: &Device) -> Self {
        let ChenLstmConfig { width, grid, .. } = *config;
        let duration_map = Conv2dConfig::new([width, 1], [7; 2])
            .with_stride([DURATION_STRIDE; 2])
            .with_padding(PaddingConfig2d::Explicit(3, 3, 3, 3));
        let strides = grid.columns.div_ceil(DURATION_STRIDE) * grid.rows.div_ceil(DURATION_STRIDE);
        Self {
            task: linear(1 + task_width, width, device),
            context: convolution(width, width, 5, device),
            candidates: convolution(width, 2 * config.maps, 1, device),
            preference: AdditiveAttention::new(width, embedding_width, config.hidden, device),
            duration_map: duration_map.init(device),
            duration: linear(strides, 2, device),
        }
    }

    /// `[1, 1, 1 + task width]` to gains, `[1, width, 1, 1]`.
    fn read_task(&self, task: Tensor<3>) -> Tensor<4> {
        (self.task.forward(task) / 2.0 + 1.0).reshape([1, -1, 1, 1])
    }

    /// `state` is `[viewers, width, rows, columns]` and `cells` is `[1, cells, width]`.
    /// Returns logits, `[viewers, 1, 1 + cells]`.
    fn actions(&self, state: Tensor<4>, task: Tensor<4>, cells: Tensor<3>, viewers: Tensor<3>) -> Tensor<3> {
        let planes = self.candidates.forward(self.context.forward(state * task)).flatten::<3>(2, 3);
        let [_, outputs, count] = planes.dims();
        let [maps, stops] = [0, 1].map(|half| planes.clone().narrow(1, half * outputs / 2, outputs / 2));
        let maps = relu(maps);
        let content = maps.clone().matmul(cells) / count as f32;
        let shares = softmax(self.preference.forward(content, viewers).swap_dims(1, 2), 2);
        shares.matmul(Tensor::cat(vec![stops.mean_dim(2), maps], 2))
    }

    /// Each step's state to `[viewers, steps, 2]`.
    fn durations(&self, states: Vec<Tensor<4>>) -> Tensor<3> {
        let steps = states.len();
        let viewers = states[0].dims()[0];
        let maps = relu(self.duration_map.forward(Tensor::cat(states, 0))).flatten::<2>(1, 3);
        self.duration.forward(maps).reshape([steps, viewers, 2]).swap_dims(0, 1)
    }
}
