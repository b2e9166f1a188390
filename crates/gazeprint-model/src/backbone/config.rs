//! Which backbone a model reads, and how.

use std::ops::Not;

use anyhow::{Result, ensure};
use gazeprint_core::{Grid, Picture, Size};
use image::imageops::{FilterType, resize};
use serde::{Deserialize, Serialize};

use crate::contrast::Contrast;
use crate::features::Features;
use crate::range_checks::RangeChecks;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BackboneConfig {
    /// A DINOv2 or ResNet-50 model's name on the Hugging Face hub, or its folder.
    pub name: String,
    /// DINOv2's blocks, counted from 1, whose outputs are joined. Or one of ResNet's four stages.
    pub layers: Vec<usize>,
    /// About how many cells cover a picture.
    pub cells: usize,
    /// Every picture is stretched to this grid instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grid: Option<Grid>,
    /// Features keep a copy of the picture at this width and height, for networks with a ResNet of their own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pixels: Option<[u16; 2]>,
    /// Native programs round the weights as the site's copy is, so that both give the same features. `Precision::Full` does not.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub rounded: bool,
    /// Features also hold each cell's contrast.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub contrast: bool,
}

impl BackboneConfig {
    pub fn new(name: &str, layers: Vec<usize>, cells: usize) -> Self {
        Self { name: name.into(), layers, cells, grid: None, pixels: None, rounded: false, contrast: false }
    }

    pub fn check(&self) -> Result<()> {
        let check = RangeChecks("backbone");
        ensure!((1..=4096).contains(&self.cells), "backbone.cells must be from 1 to 4096");
        ensure!(
            self.layers.first().is_some_and(|&first| first > 0) && self.layers.is_sorted_by(|a, b| a < b),
            "backbone.layers must be rising block numbers, from 1"
        );
        self.grid.iter().try_for_each(|&grid| check.grid("grid", grid))?;
        self.pixels.into_iter().flatten().try_for_each(|side| check.count("pixels", side.into(), 4096))
    }

    /// The last block or stage that is read, from 1.
    pub fn depth(&self) -> usize {
        self.layers[self.layers.len() - 1]
    }

    /// For a network that sees `stride` pixels along a cell's side.
    pub fn grid_for(&self, picture: Size, stride: usize) -> Grid {
        self.grid.unwrap_or(Grid::fitting(picture, self.cells, stride))
    }

    /// Whether `features` have all that `complete` adds.
    pub fn is_complete(&self, features: &Features) -> bool {
        self.pixels.is_none() && !(self.contrast && features.contrast.is_empty())
    }

    /// Adds what comes from the picture without the network.
    pub fn complete(&self, features: Features, picture: &Picture) -> Features {
        let resized = |[width, height]: [u16; 2]| {
            resize(picture.pixels(), width.into(), height.into(), FilterType::CatmullRom)
        };
        let contrast = if self.contrast { Contrast::of(picture.pixels(), features.grid) } else { Vec::new() };
        Features { pixels: self.pixels.map(resized), contrast, ..features }
    }
}
