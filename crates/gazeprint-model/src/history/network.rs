//! The average viewer's network. Every step is a row of its own, so training and drawing run the same code.

use anyhow::Result;
use burn::module::Param;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::{Dropout, LayerNorm, Linear, PaddingConfig2d};
use burn::prelude::*;
use burn::tensor::activation::relu;
use burn::tensor::module;
use gazeprint_core::Viewing;
use gazeprint_kernels::sum;
use serde::{Deserialize, Serialize};

use super::dwell::{BINS, CURVES, NETWORK_CURVES};
use super::gaze::{Gaze, LANDING_WIDTH, SUMMARY_WIDTH};
use super::goal::Pictured;
use super::layout::Layout;
use super::shapes::SHAPES;
use super::spot::SPOTS;
use crate::config::Checks;
use crate::dropping::dropped;
use crate::layers::{Mlp, dropout, linear, norm};
use crate::task::TargetGain;
use crate::{Inputs, StimulusFeatures, indices, tensor};

pub const CONTENT_MAPS: usize = 32;
const LIKENESS_WIDTH: usize = 32;
/// What is looked at now, what was before it, and all that was.
const MEMORIES: usize = 3;
const POSITION_WIDTH: usize = 6;
/// The time that a searcher is taken to have, which is too long to run out.
const SEARCH_SECONDS: f64 = 1000.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HistoryConfig {
    /// The width of a cell's token.
    pub width: usize,
    /// The width of a step's state.
    pub hidden: usize,
    /// The share of the backbone's channels dropped in training.
    pub feature_dropout: f64,
    /// The share dropped of the tokens that a step reads.
    pub token_dropout: f64,
}

impl HistoryConfig {
    pub fn check(&self) -> Result<()> {
        let check = Checks("network");
        check.count("width", self.width, 4096)?;
        check.count("hidden", self.hidden, 4096)?;
        check.dropout("feature_dropout", self.feature_dropout)?;
        check.dropout("token_dropout", self.token_dropout)
    }

    pub fn init(&self, inputs: Inputs, device: &Device) -> Network {
        let Self { width, hidden, .. } = *self;
        let neighbours =
            Conv2dConfig::new([width; 2], [3; 2]).with_groups(width).with_padding(PaddingConfig2d::Same);
        Network {
            feature_dropout: dropout(self.feature_dropout),
            features: linear(inputs.channels - inputs.maps, width, device),
            feature_norm: norm(width, device),
            position: linear(POSITION_WIDTH, width, device),
            neighbours: neighbours.init(device),
            mix: Mlp::new([width; 3], 0.0, device),
            cell_norm: norm(width, device),
            content: linear(width, CONTENT_MAPS, device),
            likeness: linear(width, LIKENESS_WIDTH, device),
            token_dropout: dropout(self.token_dropout),
            gist: linear(width, hidden, device),
            memories: linear(MEMORIES * width, hidden, device),
            summary: Mlp::new([SUMMARY_WIDTH, hidden, hidden], 0.0, device),
            think: Mlp::new([hidden; 3], 0.0, device),
            plan: linear(hidden, CONTENT_MAPS + MEMORIES + SHAPES + 1, device),
            land: Mlp::new([hidden + width + LANDING_WIDTH, hidden, SPOTS + CURVES], 0.0, device),
            named: (inputs.task > 0 && inputs.maps == 0)
                .then(|| TargetGain::new(inputs.task, width, self.feature_dropout, device)),
            pictured: (inputs.maps > 0).then(|| Pictured::new(inputs.maps, width, hidden, device)),
        }
    }
}

#[derive(Module, Debug)]
pub struct Network {
    feature_dropout: Dropout,
    features: Linear,
    feature_norm: LayerNorm,
    position: Linear,
    neighbours: Conv2d,
    mix: Mlp,
    cell_norm: LayerNorm,
    content: Linear,
    likeness: Linear,
    token_dropout: Dropout,
    gist: Linear,
    memories: Linear,
    summary: Mlp,
    think: Mlp,
    plan: Linear,
    land: Mlp,
    /// Free viewing has neither.
    named: Option<TargetGain>,
    pictured: Option<Pictured>,
}

/// What the network makes of a picture before any fixation.
pub struct Seen {
    pub layout: Layout,
    /// `[cells, width]`
    tokens: Tensor<2>,
    /// `[CONTENT_MAPS + LIKENESS_WIDTH, cells]`
    pub maps: Tensor<2>,
    /// `[1, hidden]`
    gist: Tensor<2>,
    /// `[cells, maps]`, for a pictured target.
    matches: Option<Tensor<2>>,
}

pub struct Plan {
    /// `[steps, hidden]`
    pub state: Tensor<2>,
    /// `[steps, cells]`: the part of the cells' logits that comes from what they show.
    pub pull: Tensor<2>,
    /// `[steps, SHAPES]`
    pub shape_weights: Tensor<2>,
    /// `[steps, 1]`
    pub stop: Tensor<2>,
}

impl Network {
    fn is_for_search(&self) -> bool {
        self.named.is_some() || self.pictured.is_some()
    }

    /// A viewing as the network is told of it. A search ends when the target is found, not by the clock.
    pub fn clocked(&self, viewing: Viewing) -> Viewing {
        if self.is_for_search() { Viewing { seconds: SEARCH_SECONDS, ..viewing } } else { viewing }
    }

    pub(super) fn see(
        &self,
        StimulusFeatures { features, task, .. }: &StimulusFeatures,
        device: &Device,
    ) -> Seen {
        let layout = Layout::of(features);
        let (grid, cells) = (layout.grid, layout.grid.cells());
        let values = tensor(features.values.clone(), [cells, features.channels()], device);
        let channels = self.features.weight.dims()[0];
        let matches = self.pictured.as_ref().map(|_| values.clone().slice_dim(1, channels..));
        // Dropping a channel's weights is dropping the channel, and there are fewer of them.
        let kept = dropped(&self.feature_dropout, Tensor::<2>::ones([channels, 1], device));
        let weight = self.features.weight.val() * kept;
        let bias = self.features.bias.as_ref().map(Param::val);
        let appearance = module::linear(values.narrow(1, 0, channels), weight, bias);
        let mut tokens = self.feature_norm.forward(appearance);
        if let Some(named) = &self.named {
            tokens = named.forward(tokens, task);
        }
        if let Some((pictured, matches)) = self.pictured.as_ref().zip(matches.clone()) {
            tokens = tokens + pictured.into_tokens.forward(matches);
        }
        let [xs, ys] = &layout.places;
        let positions = xs.iter().zip(ys).flat_map(|(&x, &y)| [x, y, x * x, y * y, x.powi(8), y.powi(8)]);
        let tokens =
            tokens + self.position.forward(tensor(positions.collect(), [cells, POSITION_WIDTH], device));
        let width = tokens.dims()[1];
        let planes = tokens.clone().transpose().reshape([1, width, grid.rows, grid.columns]);
        let around = self.neighbours.forward(planes).reshape([width, cells]).transpose();
        let tokens = self.cell_norm.forward(tokens + self.mix.forward(around));
        let maps = vec![self.content.forward(tokens.clone()), self.likeness.forward(tokens.clone())];
        Seen {
            layout,
            maps: Tensor::cat(maps, 1).transpose(),
            gist: self.gist.forward(dropped(&self.token_dropout, tokens.clone().mean_dim(0))),
            tokens,
            matches,
        }
    }

    pub(super) fn plan(&self, seen: &Seen, gazes: &[&Gaze]) -> Plan {
        let (device, steps, [cells, width]) = (seen.tokens.device(), gazes.len(), seen.tokens.dims());
        let [now, before] = [0, 1].map(|age| seen.tokens_at(gazes.iter().map(|gaze| gaze.cells[age])));
        let mut visited = Vec::with_capacity(steps * cells);
        for trace in gazes.iter().map(|gaze| &gaze.traces[0]) {
            let share = 1.0 / (1.0 + sum(trace));
            visited.extend(trace.iter().map(|value| share * value));
        }
        let visited = tensor(visited, [steps, cells], &device).matmul(seen.tokens.clone());
        let memories = Tensor::cat(vec![now, before, visited], 1);

        let summaries = gazes.iter().flat_map(|gaze| gaze.summary(&seen.layout)).collect();
        let mut state = self.summary.forward(tensor(summaries, [steps, SUMMARY_WIDTH], &device))
            + self.memories.forward(dropped(&self.token_dropout, memories.clone()))
            + seen.gist.clone();
        let pictured = self.pictured.as_ref().zip(seen.matches.as_ref());
        if let Some((pictured, matches)) = pictured {
            let here = matches.clone().select(0, indices(gazes.iter().map(|gaze| gaze.cells[0]), &device));
            state = state + pictured.into_state.forward(here);
        }
        let state = relu(state.clone() + self.think.forward(state));
        let plan = self.plan.forward(state.clone());
        let part = |start, length| plan.clone().narrow(1, start, length);

        // How much the eye seeks, or avoids, things like those it has seen.
        let likeness = self.likeness.forward(memories.reshape([steps * MEMORIES, width]));
        let gates = part(CONTENT_MAPS, MEMORIES).reshape([steps * MEMORIES, 1]);
        let sought = (likeness * gates).reshape([steps, MEMORIES, LIKENESS_WIDTH]).mean_dim(1).squeeze_dim(1);
        let query = Tensor::cat(vec![part(0, CONTENT_MAPS), sought], 1) / (CONTENT_MAPS as f32).sqrt();
        let mut pull = query.matmul(seen.maps.clone());
        if let Some((pictured, matches)) = pictured {
            pull = pull + pictured.pull.forward(state.clone()).matmul(matches.clone().transpose());
        }
        let patience = gazes.iter().map(|gaze| if self.is_for_search() { 0.0 } else { gaze.patience() });
        let patience = tensor(patience.collect(), [steps, 1], &device);
        Plan {
            state,
            pull,
            shape_weights: part(CONTENT_MAPS + MEMORIES, SHAPES),
            stop: part(CONTENT_MAPS + MEMORIES + SHAPES, 1) - patience,
        }
    }

    /// `[steps, SPOTS + BINS]` logits, given each step's `state`, and its gaze and chosen cell.
    pub(super) fn land(&self, seen: &Seen, state: Tensor<2>, moves: &[(&Gaze, usize)]) -> Tensor<2> {
        let device = state.device();
        let targets = dropped(&self.token_dropout, seen.tokens_at(moves.iter().map(|&(_, cell)| cell)));
        let landings = moves.iter().flat_map(|&(gaze, cell)| gaze.landing(&seen.layout, cell)).collect();
        let landings = tensor(landings, [moves.len(), LANDING_WIDTH], &device);
        let output = self.land.forward(Tensor::cat(vec![state, targets, landings], 1));
        let curves = tensor(NETWORK_CURVES.clone(), [CURVES, BINS], &device);
        // Untrained, the histogram is already a peak at the usual duration.
        let peak = curves.clone().narrow(0, 1, 1) * 2.0;
        let dwell = output.clone().narrow(1, SPOTS, CURVES).matmul(curves) + peak;
        Tensor::cat(vec![output.narrow(1, 0, SPOTS), dwell], 1)
    }
}

impl Seen {
    /// `[cells asked for, width]`
    fn tokens_at(&self, cells: impl Iterator<Item = usize>) -> Tensor<2> {
        self.tokens.clone().select(0, indices(cells, &self.tokens.device()))
    }
}
