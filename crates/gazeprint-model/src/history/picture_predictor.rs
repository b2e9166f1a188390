//! The network on one picture, with its outputs as choices. This is always on the CPU: the network is small,
//! and a GPU would have to be waited for twice in every step.

use std::sync::Arc;

use anyhow::Result;
use burn::prelude::*;
use gazeprint_core::{Grid, Size};

use super::cell::CellChoice;
use super::choice::{StopChoice, SubcellChoice};
use super::duration::{BINS, DurationChoice};
use super::fixation_history::FixationHistory;
use super::geometry::{Geometry, SUBCELLS};
use super::network::{CellLogits, EncodedPicture, Network};
use super::spatial_basis::SpatialBasis;
use super::tilt::{BASIS_MAPS, CONTENT_MAPS};
use crate::task::StimulusFeatures;
use crate::tensors::read_now;

/// What the choices need of a picture, as plain values.
pub(super) struct ContentMaps {
    pub geometry: Geometry,
    /// `[CONTENT_MAPS, cells]`
    pub maps: Vec<f32>,
}

/// A `StepOutput`'s values.
pub(super) struct StepValues {
    pub cells: CellValues,
    pub short: Option<CellValues>,
    pub stop: Vec<f32>,
}

/// A `CellLogits`' values.
pub(super) struct CellValues {
    pub saliency: Vec<f32>,
    pub basis_weights: Vec<f32>,
}

/// The logits of the subcell and the duration, given each step's cell: `[steps, SUBCELLS + BINS]`.
pub(super) struct FixationLogits(pub Vec<f32>);

/// A copy of a network shares its tensors.
pub struct PicturePredictor {
    pub(super) network: Network,
    picture: EncodedPicture,
    pub(super) content: Arc<ContentMaps>,
}

impl PicturePredictor {
    /// `network` is on the CPU.
    pub fn new(network: &Network, stimulus: &StimulusFeatures<'_>) -> Result<Self> {
        let picture = network.encode(stimulus, &Device::flex());
        let maps = read_now(picture.maps.clone().narrow(0, 0, CONTENT_MAPS))?;
        let content = Arc::new(ContentMaps { geometry: picture.geometry.clone(), maps });
        Ok(Self { network: network.clone(), picture, content })
    }

    /// The picture's size and grid, and the maps, `[CONTENT_MAPS, cells]`.
    pub(crate) fn content_maps(&self) -> (Size, Grid, &[f32]) {
        (self.content.geometry.picture, self.content.geometry.grid, &self.content.maps)
    }

    /// Also returns the steps' states, `[steps, hidden]`.
    pub(super) fn forward_step(&self, histories: &[&FixationHistory]) -> Result<(StepValues, Tensor<2>)> {
        let output = self.network.forward_step(&self.picture, histories);
        let read = |CellLogits { saliency, basis_weights }| {
            anyhow::Ok(CellValues { saliency: read_now(saliency)?, basis_weights: read_now(basis_weights)? })
        };
        let (cells, short) = (read(output.cells)?, output.short.map(read).transpose()?);
        Ok((StepValues { cells, short, stop: read_now(output.stop)? }, output.state))
    }

    pub(super) fn forward_fixation(
        &self,
        states: Tensor<2>,
        chosen_cells: &[(&FixationHistory, usize)],
    ) -> Result<FixationLogits> {
        Ok(FixationLogits(read_now(self.network.forward_fixation(&self.picture, states, chosen_cells))?))
    }
}

impl StepValues {
    pub fn stop<'a>(&self, step: usize, history: &'a FixationHistory) -> StopChoice<'a> {
        StopChoice { history, logit: self.stop[step] }
    }

    pub fn cell<'a>(
        &'a self,
        step: usize,
        content: &'a ContentMaps,
        history: &'a FixationHistory,
    ) -> CellChoice<'a> {
        let ContentMaps { geometry, maps } = content;
        let cells = geometry.grid.cells();
        let of_step = |values: &'a CellValues| {
            (
                &values.saliency[step * cells..][..cells],
                &values.basis_weights[step * BASIS_MAPS..][..BASIS_MAPS],
            )
        };
        let (saliency, basis_weights) = of_step(&self.cells);
        let (basis, short) = (SpatialBasis::new(geometry, history), self.short.as_ref().map(of_step));
        CellChoice { geometry, content: maps, history, basis, saliency, basis_weights, short }
    }
}

impl FixationLogits {
    pub fn choices<'a>(
        &'a self,
        step: usize,
        geometry: &Geometry,
        history: &'a FixationHistory,
        cell: usize,
    ) -> (SubcellChoice<'a>, DurationChoice<'a>) {
        let (subcells, logits) = self.0[step * (SUBCELLS + BINS)..][..SUBCELLS + BINS].split_at(SUBCELLS);
        let saccade = history.saccade_to(geometry, cell);
        (SubcellChoice(subcells), DurationChoice { history, saccade, logits })
    }
}
