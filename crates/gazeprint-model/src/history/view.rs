//! The network on one picture, with its outputs read back as choices.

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
use crate::{Sight, read_back};

/// What a picture's choices are made of. It needs no device.
pub(super) struct Backdrop {
    pub layout: Layout,
    /// `[CONTENT_MAPS, cells]`
    content: Vec<f32>,
}

/// The network's outputs before each step's cell is chosen: `[steps, cells + SHAPES + 1]`.
pub(super) struct Plans(Vec<f32>);

/// Those after it: `[steps, SPOTS + BINS]`.
pub(super) struct Landings(Vec<f32>);

pub struct View<'a> {
    pub(super) network: &'a Network,
    seen: Seen,
    pub(super) backdrop: Arc<Backdrop>,
}

impl<'a> View<'a> {
    pub async fn new(network: &'a Network, sight: &Sight<'_>, device: &Device) -> Result<Self> {
        let seen = network.see(sight, device);
        let content = read_back(seen.maps.clone().narrow(0, 0, CONTENT_MAPS)).await?;
        Ok(Self { network, backdrop: Arc::new(Backdrop { layout: seen.layout.clone(), content }), seen })
    }

    /// Also returns the steps' states, `[steps, hidden]`.
    pub(super) async fn plan(&self, gazes: &[&Gaze]) -> Result<(Plans, Tensor<2>)> {
        let plan = self.network.plan(&self.seen, gazes);
        let values = read_back(Tensor::cat(vec![plan.pull, plan.shape_weights, plan.stop], 1)).await?;
        Ok((Plans(values), plan.state))
    }

    pub(super) async fn land(&self, states: Tensor<2>, moves: &[(&Gaze, usize)]) -> Result<Landings> {
        Ok(Landings(read_back(self.network.land(&self.seen, states, moves)).await?))
    }
}

impl Plans {
    pub fn values(&self) -> &[f32] {
        &self.0
    }

    pub fn choices<'a>(
        &'a self,
        step: usize,
        backdrop: &'a Backdrop,
        gaze: &'a Gaze,
    ) -> (Stop<'a>, Cell<'a>) {
        let Backdrop { layout, content } = backdrop;
        let width = layout.grid.cells() + SHAPES + 1;
        let (pull, rest) = self.0[step * width..][..width].split_at(layout.grid.cells());
        let shapes = Shapes::new(layout, gaze);
        (
            Stop { gaze, logit: rest[SHAPES] },
            Cell { layout, content, gaze, shapes, pull, shape_weights: &rest[..SHAPES] },
        )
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
