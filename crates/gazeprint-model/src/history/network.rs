//! The average viewer's network. Every step is a row of its own, so training and drawing run the same code.

use burn::module::Param;
use burn::nn::conv::Conv2d;
use burn::nn::{Dropout, LayerNorm, Linear};
use burn::prelude::*;
use burn::tensor::activation::relu;
use burn::tensor::module;
use gazeprint_core::Viewing;
use gazeprint_kernels::sum;

use super::config::HistoryConfig;
use super::duration::{BINS, CURVES, NETWORK_CURVES};
use super::fixation_history::{FixationHistory, SACCADE_WIDTH, SUBCELL_MAPS, SUMMARY_WIDTH};
use super::geometry::{Geometry, SUBCELLS};
use super::recall::Recall;
use super::spatial_basis::SHORT_SACCADE;
use super::stored_names::StoredNames;
use super::tilt::{BASIS_MAPS, CONTENT_MAPS};
use super::tokens::{Block, Visibility, mixed};
use crate::contrast::Contrast;
use crate::layers::{Mlp, dropout, linear, norm, plus_bias};
use crate::random::apply_dropout;
use crate::task::{Inputs, StimulusFeatures, TargetGain};
use crate::tensors::{indices, tensor};

const SIMILARITY_WIDTH: usize = 32;
/// The token at the current fixation, that at the one before, and the mean over all earlier ones.
const FIXATED_TOKENS: usize = 3;
const POSITION_WIDTH: usize = 6;
/// Weights on the content maps, gates on the similarities and weights on the basis maps. Then the stop's logit, or
/// that of short saccades.
const HEAD_WIDTH: usize = CONTENT_MAPS + FIXATED_TOKENS + BASIS_MAPS + 1;
/// The viewing time given for a search, which never runs out.
const SEARCH_SECONDS: f64 = 1000.0;

impl HistoryConfig {
    pub fn init(&self, inputs: Inputs, device: &Device) -> Network {
        let Self { width, hidden, .. } = *self;
        let Block { neighbours, mix, norm: cell_norm } = Block::new(width, 1, device);
        let subcell_maps = usize::from(self.short_saccades) * SUBCELL_MAPS + usize::from(self.contrast) * 2;
        let fixation_widths = [hidden + width + SACCADE_WIDTH, hidden, SUBCELLS + CURVES + subcell_maps];
        StoredNames(Layers {
            feature_dropout: dropout(self.feature_dropout),
            features: linear(inputs.channels - inputs.maps, width, device),
            feature_norm: norm(width, device),
            position: linear(POSITION_WIDTH, width, device),
            neighbours,
            mix,
            cell_norm,
            content: linear(width, CONTENT_MAPS, device),
            similarity: linear(width, SIMILARITY_WIDTH, device),
            token_dropout: dropout(self.token_dropout),
            gist: linear(width, hidden, device),
            fixated: linear(FIXATED_TOKENS * width, hidden, device),
            summary: Mlp::new([SUMMARY_WIDTH, hidden, hidden], 0.0, device),
            state_mlp: Mlp::new([hidden; 3], 0.0, device),
            step_head: linear(hidden, HEAD_WIDTH, device),
            fixation_head: Mlp::new(fixation_widths, 0.0, device),
            named: (inputs.task > 0 && inputs.maps == 0)
                .then(|| TargetGain::new(inputs.task, width, self.feature_dropout, device)),
            pictured: (inputs.maps > 0).then(|| PicturedTarget {
                into_tokens: linear(inputs.maps, width, device),
                into_state: linear(inputs.maps, hidden, device),
                saliency_weights: linear(hidden, inputs.maps, device),
            }),
            visibility: self.contrast.then(|| Visibility::new(width, device)),
            wider: (0..self.wider_blocks).map(|index| Block::new(width, 2 + index, device)).collect(),
            short_head: self.short_saccades.then(|| linear(hidden, HEAD_WIDTH, device)),
            recall: self.recall.then(|| Recall::new(width, hidden, device)),
            short_viewings: self.short_viewings,
        })
    }
}

pub type Network = StoredNames<Layers>;

#[derive(Module, Debug)]
pub struct Layers {
    feature_dropout: Dropout,
    features: Linear,
    feature_norm: LayerNorm,
    position: Linear,
    neighbours: Conv2d,
    mix: Mlp,
    cell_norm: LayerNorm,
    content: Linear,
    similarity: Linear,
    token_dropout: Dropout,
    gist: Linear,
    fixated: Linear,
    summary: Mlp,
    state_mlp: Mlp,
    step_head: Linear,
    fixation_head: Mlp,
    /// Free viewing has neither.
    named: Option<TargetGain>,
    pictured: Option<PicturedTarget>,
    visibility: Option<Visibility>,
    wider: Vec<Block>,
    short_head: Option<Linear>,
    recall: Option<Recall>,
    short_viewings: bool,
}

/// Only a pictured target's match maps are read. Its own features would identify its picture, and the network
/// would memorise each training target's location.
#[derive(Module, Debug)]
struct PicturedTarget {
    into_tokens: Linear,
    /// From the maps at the fixated cell to the step's state.
    into_state: Linear,
    /// From the state to each map's weight in the saliency.
    saliency_weights: Linear,
}

/// The part of the forward pass that is the same at every step.
pub struct EncodedPicture {
    pub geometry: Geometry,
    /// `[cells, width]`
    tokens: Tensor<2>,
    /// `[CONTENT_MAPS + SIMILARITY_WIDTH, cells]`
    pub maps: Tensor<2>,
    /// `[1, hidden]`
    pub gist: Tensor<2>,
    /// `[cells, maps]`, for a pictured target.
    matches: Option<Tensor<2>>,
    /// `Recall::weighted_tokens`
    weighted_tokens: Option<Tensor<2>>,
    /// Empty unless the network reads it.
    contrast: Vec<Contrast>,
}

/// The two parts of the cells' logits.
pub struct CellLogits {
    /// `[steps, cells]`: the part that depends on what the cells show.
    pub saliency: Tensor<2>,
    /// `[steps, BASIS_MAPS]`
    pub basis_weights: Tensor<2>,
}

/// The outputs that do not depend on the step's cell.
pub struct StepOutput {
    /// `[steps, hidden]`
    pub state: Tensor<2>,
    pub cells: CellLogits,
    /// The log-odds of reaching each cell by a short saccade, against by the others. Its softplus is added to the logits.
    pub short: Option<CellLogits>,
    /// `[steps, 1]`
    pub stop: Tensor<2>,
}

impl Network {
    fn is_for_search(&self) -> bool {
        self.named.is_some() || self.pictured.is_some()
    }

    /// The viewing that the network is conditioned on. A search ends when the target is found, not by the clock.
    pub fn effective_viewing(&self, viewing: Viewing) -> Viewing {
        if self.is_for_search() {
            Viewing { seconds: SEARCH_SECONDS, is_untimed: false, ..viewing }
        } else {
            viewing
        }
    }

    pub(super) fn encode(
        &self,
        StimulusFeatures { features, task, is_projected, .. }: &StimulusFeatures,
        device: &Device,
    ) -> EncodedPicture {
        let geometry = Geometry::of(features);
        let grid = geometry.grid;
        let cells = geometry.grid.cells();
        let values = tensor(features.values.clone(), [cells, features.channels()], device);
        let [channels, width] = self.features.weight.dims();
        let matches = self.pictured.as_ref().map(|_| values.clone().slice_dim(1, channels..));
        let appearance = if *is_projected {
            plus_bias(&self.features, values.narrow(1, 0, width))
        } else {
            // Dropping a channel's weights is dropping the channel, and there are fewer of them.
            let mask = apply_dropout(&self.feature_dropout, Tensor::<2>::ones([channels, 1], device));
            let weight = self.features.weight.val() * mask;
            module::linear(values.narrow(1, 0, channels), weight, self.features.bias.as_ref().map(Param::val))
        };
        let mut tokens = self.feature_norm.forward(appearance);
        if let Some(visibility) = &self.visibility {
            tokens = visibility.forward(tokens, &features.contrast);
        }
        if let Some(named) = &self.named {
            tokens = named.forward(tokens, task);
        }
        if let Some((pictured, matches)) = self.pictured.as_ref().zip(matches.clone()) {
            tokens = tokens + pictured.into_tokens.forward(matches);
        }
        let [xs, ys] = &geometry.positions;
        let positions = xs.iter().zip(ys).flat_map(|(&x, &y)| [x, y, x * x, y * y, x.powi(8), y.powi(8)]);
        let tokens =
            tokens + self.position.forward(tensor(positions.collect(), [cells, POSITION_WIDTH], device));
        let tokens = mixed((&self.neighbours, &self.mix, &self.cell_norm), tokens, grid);
        let tokens = self.wider.iter().fold(tokens, |tokens, block| mixed(block.parts(), tokens, grid));
        let maps = vec![self.content.forward(tokens.clone()), self.similarity.forward(tokens.clone())];
        EncodedPicture {
            geometry,
            maps: Tensor::cat(maps, 1).transpose(),
            gist: self.gist.forward(apply_dropout(&self.token_dropout, tokens.clone().mean_dim(0))),
            weighted_tokens: self.recall.as_ref().map(|recall| recall.weighted_tokens(tokens.clone())),
            contrast: if self.visibility.is_some() { features.contrast.clone() } else { Vec::new() },
            tokens,
            matches,
        }
    }

    pub(super) fn forward_step(
        &self,
        picture: &EncodedPicture,
        histories: &[&FixationHistory],
    ) -> StepOutput {
        let device = picture.tokens.device();
        let steps = histories.len();
        let [cells, width] = picture.tokens.dims();
        let [now, before] =
            [0, 1].map(|age| picture.tokens_at(histories.iter().map(|history| history.cells[age])));
        let mut visited = Vec::with_capacity(steps * cells);
        for visits in histories.iter().map(|history| &history.visit_maps[0]) {
            let share = 1.0 / (1.0 + sum(visits));
            visited.extend(visits.iter().map(|value| share * value));
        }
        let visited = tensor(visited, [steps, cells], &device).matmul(picture.tokens.clone());
        let fixated = Tensor::cat(vec![now, before, visited], 1);

        let summaries = histories.iter().flat_map(|history| history.summary(&picture.geometry)).collect();
        let mut state = self.summary.forward(tensor(summaries, [steps, SUMMARY_WIDTH], &device))
            + self.fixated.forward(apply_dropout(&self.token_dropout, fixated.clone()))
            + picture.gist.clone();
        let pictured = self.pictured.as_ref().zip(picture.matches.as_ref());
        if let Some((pictured, matches)) = pictured {
            let here =
                matches.clone().select(0, indices(histories.iter().map(|history| history.cells[0]), &device));
            state = state + pictured.into_state.forward(here);
        }
        if let Some((recall, weighted)) = self.recall.as_ref().zip(picture.weighted_tokens.clone()) {
            let tokens = [picture.tokens.clone(), weighted];
            state = state.clone() + recall.forward(state, histories, tokens, &self.token_dropout);
        }
        let state = relu(state.clone() + self.state_mlp.forward(state));

        let similarity = self.similarity.forward(fixated.reshape([steps * FIXATED_TOKENS, width]));
        let read = |head: &Linear| {
            let output = head.forward(state.clone());
            let part = |start, length| output.clone().narrow(1, start, length);
            // Gated attraction to, or avoidance of, cells that are similar to the fixated ones.
            let gates = part(CONTENT_MAPS, FIXATED_TOKENS).reshape([steps * FIXATED_TOKENS, 1]);
            let similar = (similarity.clone() * gates).reshape([steps, FIXATED_TOKENS, SIMILARITY_WIDTH]);
            let query = Tensor::cat(vec![part(0, CONTENT_MAPS), similar.mean_dim(1).squeeze_dim(1)], 1);
            let saliency = (query / (CONTENT_MAPS as f32).sqrt()).matmul(picture.maps.clone());
            let basis_weights = part(CONTENT_MAPS + FIXATED_TOKENS, BASIS_MAPS);
            (CellLogits { saliency, basis_weights }, part(HEAD_WIDTH - 1, 1))
        };
        let (mut cells, stop) = read(&self.step_head);
        if let Some((pictured, matches)) = pictured {
            cells.saliency = cells.saliency
                + pictured.saliency_weights.forward(state.clone()).matmul(matches.clone().transpose());
        }
        let short =
            self.short_head.as_ref().map(read).map(|(CellLogits { saliency, basis_weights }, logit)| {
                // Untrained, they are already likely near the eye and unlikely elsewhere.
                let near = (0..BASIS_MAPS).map(|map| 3.0 * f32::from(map == SHORT_SACCADE)).collect();
                let basis_weights = basis_weights + tensor(near, [1, BASIS_MAPS], &device);
                CellLogits { saliency: saliency + (logit - 2.0), basis_weights }
            });
        let stop_penalty = histories.iter().map(|history| match self.is_for_search() {
            true => 0.0,
            false => history.stop_penalty() + f32::from(self.short_viewings) * history.short_viewing_penalty,
        });
        StepOutput { state, cells, short, stop: stop - tensor(stop_penalty.collect(), [steps, 1], &device) }
    }

    /// `[steps, SUBCELLS + BINS]` logits, given each step's history and chosen cell, and a `state` for each or one for all.
    pub(super) fn forward_fixation(
        &self,
        picture: &EncodedPicture,
        state: Tensor<2>,
        chosen_cells: &[(&FixationHistory, usize)],
    ) -> Tensor<2> {
        let device = state.device();
        let targets =
            apply_dropout(&self.token_dropout, picture.tokens_at(chosen_cells.iter().map(|&(_, cell)| cell)));
        let saccade_features = chosen_cells
            .iter()
            .flat_map(|&(history, cell)| history.saccade_features(&picture.geometry, cell))
            .collect();
        let saccade_features = tensor(saccade_features, [chosen_cells.len(), SACCADE_WIDTH], &device);
        let output = match state.dims()[0] == chosen_cells.len() {
            true => self.fixation_head.forward(Tensor::cat(vec![state, targets, saccade_features], 1)),
            false => {
                self.fixation_head.forward_sharing(state, Tensor::cat(vec![targets, saccade_features], 1))
            }
        };
        let curves = tensor(NETWORK_CURVES.clone(), [CURVES, BINS], &device);
        // Untrained, the histogram is already a peak at the usual duration.
        let peak = curves.clone().narrow(0, 1, 1) * 2.0;
        let duration = output.clone().narrow(1, SUBCELLS, CURVES).matmul(curves) + peak;
        let mut subcells = output.clone().narrow(1, 0, SUBCELLS);
        let [steps, outputs] = output.dims();
        if let count @ 1.. = outputs - SUBCELLS - CURVES {
            let maps = tensor(self.subcell_maps(picture, chosen_cells), [steps, count, SUBCELLS], &device);
            let weights = output.narrow(1, SUBCELLS + CURVES, count).unsqueeze_dim::<3>(1);
            subcells = subcells + weights.matmul(maps).squeeze_dim(1);
        }
        Tensor::cat(vec![subcells, duration], 1)
    }

    /// `[steps, maps, SUBCELLS]`, which the fixation's head weighs.
    fn subcell_maps(&self, picture: &EncodedPicture, chosen_cells: &[(&FixationHistory, usize)]) -> Vec<f32> {
        let mut maps = Vec::new();
        for &(history, cell) in chosen_cells {
            if self.short_head.is_some() {
                maps.extend(history.subcell_maps(&picture.geometry, cell).as_flattened());
            }
            maps.extend(picture.contrast.get(cell).iter().flat_map(|cell| cell.subcells.as_flattened()));
        }
        maps
    }
}

impl EncodedPicture {
    /// `[cells asked for, width]`
    fn tokens_at(&self, cells: impl Iterator<Item = usize>) -> Tensor<2> {
        self.tokens.clone().select(0, indices(cells, &self.tokens.device()))
    }
}
