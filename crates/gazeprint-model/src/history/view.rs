//! The network on one picture, with its outputs as choices. This is always on the CPU: the network is small,
//! and a GPU would have to be waited for twice in every step.

use std::sync::Arc;

use anyhow::Result;
use burn::prelude::*;

use super::cell::Cell;
use super::dwell::{BINS, Dwell};
use super::gaze::Gaze;
use super::layout::Layout;
use super::network::{CONTENT_MAPS, Network, Seen};
use super::shapes::{SHAPES, Shapes};
use super::spot::{SPOTS, Spot};
use super::stop::Stop;
use crate::StimulusFeatures;
use crate::tensors::read_now;

/// What a picture's choices are made of. It needs no device.
pub(super) struct Backdrop {
    pub layout: Layout,
    /// `[CONTENT_MAPS, cells]`
    pub content: Vec<f32>,
}

/// The network's outputs before each step's cell is chosen, as in `Plan`.
pub(super) struct Plans {
    pull: Vec<f32>,
    shape_weights: Vec<f32>,
    stop: Vec<f32>,
}

/// Those after it: `[steps, SPOTS + BINS]`.
pub(super) struct Landings(Vec<f32>);

pub struct View<'a> {
    pub(super) network: &'a Network,
    seen: Seen,
    pub(super) backdrop: Arc<Backdrop>,
}

impl<'a> View<'a> {
    /// `network` is on the CPU.
    pub fn new(network: &'a Network, sight: &StimulusFeatures<'_>) -> Result<Self> {
        let seen = network.see(sight, &Device::flex());
        let content = read_now(seen.maps.clone().narrow(0, 0, CONTENT_MAPS))?;
        Ok(Self { network, backdrop: Arc::new(Backdrop { layout: seen.layout.clone(), content }), seen })
    }

    /// Also returns the steps' states, `[steps, hidden]`.
    pub(super) fn plan(&self, gazes: &[&Gaze]) -> Result<(Plans, Tensor<2>)> {
        let plan = self.network.plan(&self.seen, gazes);
        let [pull, shape_weights, stop] = [plan.pull, plan.shape_weights, plan.stop].map(read_now);
        Ok((Plans { pull: pull?, shape_weights: shape_weights?, stop: stop? }, plan.state))
    }

    pub(super) fn land(&self, states: Tensor<2>, moves: &[(&Gaze, usize)]) -> Result<Landings> {
        Ok(Landings(read_now(self.network.land(&self.seen, states, moves))?))
    }
}

impl Plans {
    pub fn values(&self) -> Vec<f32> {
        [&self.pull[..], &self.shape_weights, &self.stop].concat()
    }

    pub fn stop<'a>(&self, step: usize, gaze: &'a Gaze) -> Stop<'a> {
        Stop { gaze, logit: self.stop[step] }
    }

    pub fn cell<'a>(&'a self, step: usize, backdrop: &'a Backdrop, gaze: &'a Gaze) -> Cell<'a> {
        let Backdrop { layout, content } = backdrop;
        let cells = layout.grid.cells();
        Cell {
            layout,
            content,
            gaze,
            shapes: Shapes::new(layout, gaze),
            pull: &self.pull[step * cells..][..cells],
            shape_weights: &self.shape_weights[step * SHAPES..][..SHAPES],
        }
    }
}

impl Landings {
    pub fn values(&self) -> &[f32] {
        &self.0
    }

    pub fn choices<'a>(
        &'a self,
        step: usize,
        layout: &Layout,
        gaze: &'a Gaze,
        cell: usize,
    ) -> (Spot<'a>, Dwell<'a>) {
        let (spots, logits) = self.0[step * (SPOTS + BINS)..][..SPOTS + BINS].split_at(SPOTS);
        (Spot(spots), Dwell { gaze, saccade: gaze.saccade_to(layout, cell), logits })
    }
}
