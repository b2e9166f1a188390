//! The frozen backbone: a picture in, a grid of features out.

mod dinov2;

use anyhow::{Result, ensure};
use burn::prelude::*;
use gazeprint_core::Size;
use gazeprint_formats::Picture;
use image::imageops::{FilterType, resize};
use serde::{Deserialize, Serialize};

use crate::{Features, Grid, read_back, tensor};
use dinov2::Dinov2;

/// ImageNet's channel statistics, which DINOv2 was trained with.
const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];
/// Enlarging a thumbnail further would cost time and show nothing new.
const MAX_ENLARGEMENT: f64 = 2.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BackboneConfig {
    /// A DINOv2 model's name on the Hugging Face hub, or its folder.
    pub name: String,
    /// The blocks, counted from 1, whose outputs are joined.
    pub layers: Vec<usize>,
    /// About how many patches cover a picture.
    pub cells: usize,
}

impl BackboneConfig {
    pub fn check(&self) -> Result<()> {
        ensure!((1..=4096).contains(&self.cells), "backbone.cells must be from 1 to 4096");
        ensure!(
            self.layers.first().is_some_and(|&first| first > 0) && self.layers.is_sorted_by(|a, b| a < b),
            "backbone.layers must be rising block numbers, from 1"
        );
        Ok(())
    }
}

pub struct Backbone {
    network: Dinov2,
    config: BackboneConfig,
    fingerprint: String,
    device: Device,
}

impl Backbone {
    /// Changes whenever the same picture and weights would give other features.
    pub const PREPROCESSING_VERSION: u32 = 1;

    /// Takes the `config.json` and `model.safetensors` of a `transformers` DINOv2 model.
    pub async fn load(
        config: &BackboneConfig,
        architecture: &[u8],
        weights: Vec<u8>,
        device: &Device,
    ) -> Result<Self> {
        config.check()?;
        let network =
            Dinov2::load(architecture, weights, config.layers.iter().copied().max().unwrap_or(0), device)?;
        let fingerprint = network.fingerprint().await?;
        Ok(Self { network, config: config.clone(), fingerprint, device: device.clone() })
    }

    /// Tells pretrained networks apart, whatever precision they are stored in.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    pub fn channels(&self) -> usize {
        self.network.width() * self.config.layers.len()
    }

    pub async fn encode(&self, picture: &Picture) -> Result<Features> {
        self.start(picture).finish().await
    }

    /// Begins an encoding that the caller can step through, to show progress or give up.
    pub fn start(&self, picture: &Picture) -> Encoding<'_> {
        let size = picture.size();
        let patch = self.network.patch_size();
        let most_cells =
            f64::from(size.width) * f64::from(size.height) * (MAX_ENLARGEMENT / patch as f64).powi(2);
        let grid = Grid::fitting(size, most_cells.min(self.config.cells as f64));
        let (width, height) = (grid.columns * patch, grid.rows * patch);
        let resized = resize(picture.pixels(), width as u32, height as u32, FilterType::CatmullRom);
        let planes = (0..3).flat_map(|channel| {
            resized
                .pixels()
                .map(move |pixel| (f32::from(pixel[channel]) / 255.0 - MEAN[channel]) / DEVIATION[channel])
        });
        let tokens = self.network.embed(tensor(planes.collect(), [1, 3, height, width], &self.device));
        Encoding { backbone: self, picture: size, grid, tokens, blocks_done: 0, outputs: Vec::new() }
    }
}

/// A picture on its way through the backbone.
pub struct Encoding<'a> {
    backbone: &'a Backbone,
    picture: Size,
    grid: Grid,
    /// `[1, 1 + cells, width]`
    tokens: Tensor<3>,
    blocks_done: usize,
    /// `[1, cells, width]` for each chosen block so far.
    outputs: Vec<Tensor<3>>,
}

impl Encoding<'_> {
    /// Runs one block and waits for the device. Returns the share done, or `None` when none is left.
    pub async fn step(&mut self) -> Result<Option<f64>> {
        if !self.queue_block() {
            return Ok(None);
        }
        read_back(self.tokens.clone().narrow(1, 0, 1)).await?;
        Ok(Some(self.blocks_done as f64 / self.backbone.network.blocks.len() as f64))
    }

    pub async fn finish(mut self) -> Result<Features> {
        while self.queue_block() {}
        let values = read_back(Tensor::cat(self.outputs, 2)).await?;
        Ok(Features { picture: self.picture, grid: self.grid, values })
    }

    fn queue_block(&mut self) -> bool {
        let Backbone { network, config, .. } = self.backbone;
        let Some(block) = network.blocks.get(self.blocks_done) else { return false };
        self.tokens = block.forward(self.tokens.clone());
        self.blocks_done += 1;
        if config.layers.contains(&self.blocks_done) {
            self.outputs.push(network.patch_features(self.tokens.clone()));
        }
        true
    }
}
