//! The frozen backbone: a picture in, a grid of features out.

mod config;
pub(crate) mod resnet;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use burn::prelude::*;
use gazeprint_core::{Grid, patches, planes};
use gazeprint_dinov2::{Architecture, Dinov2, Fixed, Float, Patches};
use image::RgbImage;
use serde::Deserialize;

use crate::tensors::{fingerprint, read_back, tensor};
use resnet::{ResNet, Strides};

pub use config::BackboneConfig;

/// Changes whenever the same picture and weights would give other features.
const PREPROCESSING_VERSION: u32 = 2;

/// How exactly DINOv2 computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// Fixed point on the CPU, and rounded weights under `BackboneConfig::rounded`.
    #[default]
    Fast,
    /// 32-bit floating point, with the weights as they are given.
    Full,
}

#[expect(clippy::large_enum_variant, reason = "it is only ever behind an `Arc`")]
enum Network {
    Fixed(Dinov2<Fixed>),
    Float(Dinov2<Float>),
    ResNet(Box<ResNet>),
}

#[derive(Clone)]
pub struct Backbone {
    network: Arc<Network>,
    config: BackboneConfig,
    fingerprint: String,
    device: Device,
}

impl Backbone {
    /// Takes the `config.json` and `model.safetensors` of a `transformers` model.
    pub async fn load(
        config: &BackboneConfig,
        architecture: &[u8],
        weights: Vec<u8>,
        precision: Precision,
        device: &Device,
    ) -> Result<Self> {
        #[derive(Deserialize)]
        struct Kind {
            model_type: String,
        }
        config.check()?;
        let Kind { model_type } =
            serde_json::from_slice(architecture).context("its config.json does not describe a model")?;
        let (is_fast, depth) = (precision == Precision::Fast, config.depth());
        let rounds = is_fast && config.rounded;
        let network = match (&model_type[..], &config.layers[..]) {
            ("dinov2", _) if is_fast && *device == Device::flex() => Network::Fixed(Dinov2::load(
                Architecture::read(architecture)?,
                &weights,
                depth,
                rounds,
                Fixed,
            )?),
            ("dinov2", _) => {
                let sizes = Architecture::read(architecture)?;
                Network::Float(Dinov2::load(sizes, &weights, depth, rounds, Float(device.clone()))?)
            }
            ("resnet", &[1..=4]) => Network::ResNet(ResNet::load(architecture, weights, device)?.into()),
            ("resnet", _) => bail!("it is a ResNet, for which backbone.layers must be one stage from 1 to 4"),
            _ => bail!("it is a {model_type} model, not DINOv2 or ResNet-50"),
        };
        let fingerprint = match &network {
            Network::Fixed(Dinov2 { samples, .. }) | Network::Float(Dinov2 { samples, .. }) => {
                fingerprint(samples)
            }
            Network::ResNet(network) => fingerprint(&read_back(Tensor::cat(network.samples(), 0)).await?),
        };
        Ok(Self { network: Arc::new(network), config: config.clone(), fingerprint, device: device.clone() })
    }

    /// The same weights under another configuration, with no copy. `None` if it names other weights, or
    /// reads layers that were not loaded.
    pub fn reconfigured(&self, config: &BackboneConfig) -> Option<Self> {
        config.check().ok()?;
        let has_layers = match &*self.network {
            Network::Fixed(network) => config.depth() <= network.depth(),
            Network::Float(network) => config.depth() <= network.depth(),
            Network::ResNet(_) => matches!(config.layers[..], [1..=4]),
        };
        let has_weights = config.name == self.config.name && config.rounded == self.config.rounded;
        (has_layers && has_weights).then(|| Self { config: config.clone(), ..self.clone() })
    }

    /// All that its features depend on, besides the picture, the grid and the pretrained files. Cache keys hold it.
    pub fn settings(&self) -> String {
        let layers = Vec::from_iter(self.config.layers.iter().map(usize::to_string)).join(",");
        let precision = match &*self.network {
            Network::Fixed(Dinov2 { is_rounded: true, .. }) => "rounded,fixed",
            Network::Fixed(_) => "fixed",
            Network::Float(Dinov2 { is_rounded: true, .. }) => "rounded",
            _ => "full",
        };
        format!("layers={layers} precision={precision} preprocessing={PREPROCESSING_VERSION}")
    }

    /// Tells pretrained networks apart, whatever precision they are stored in.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// Whether it runs on 8-bit products, as the site does on a CPU.
    pub fn is_narrow(&self) -> bool {
        matches!(*self.network, Network::Fixed(Dinov2 { is_rounded: true, .. }))
    }

    pub fn config(&self) -> &BackboneConfig {
        &self.config
    }

    /// For the networks that start from a copy of it.
    pub fn resnet(&self) -> Option<&ResNet> {
        if let Network::ResNet(network) = &*self.network { Some(network) } else { None }
    }

    fn dinov2(&self) -> Option<&Architecture> {
        match &*self.network {
            Network::Fixed(Dinov2 { sizes, .. }) | Network::Float(Dinov2 { sizes, .. }) => Some(sizes),
            Network::ResNet(_) => None,
        }
    }

    pub fn channels(&self) -> usize {
        self.dinov2().map_or_else(
            || resnet::WIDTHS[self.config.depth() - 1],
            |sizes| sizes.width * self.config.layers.len(),
        )
    }

    /// A cell's side in pixels.
    pub fn stride(&self) -> usize {
        self.dinov2().map_or_else(|| 2 << self.config.depth(), |sizes| sizes.patch_size)
    }

    /// `[cells, channels]`. `progress` hears the share that is done, and may fail in order to cancel.
    pub async fn encode(
        &self,
        pixels: &RgbImage,
        grid: Grid,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Vec<f32>> {
        let patches = || Patches { pixels: patches(pixels, grid, self.stride()), grid: grid.into() };
        match &*self.network {
            Network::Fixed(network) => network.encode(patches(), &self.config.layers, progress).await,
            Network::Float(network) => network.encode(patches(), &self.config.layers, progress).await,
            Network::ResNet(network) => {
                let pixels = normalised(pixels, grid, self.stride(), &self.device);
                let map = network.forward(pixels, Strides::USUAL).swap_remove(self.config.depth() - 1);
                read_back(map.flatten::<3>(2, 3).squeeze_dim::<2>(0).transpose()).await
            }
        }
    }
}

/// `[1, 3, height, width]`, as a ResNet takes it.
pub(crate) fn normalised(pixels: &RgbImage, grid: Grid, stride: usize, device: &Device) -> Tensor<4> {
    tensor(planes(pixels, grid, stride), [1, 3, grid.rows * stride, grid.columns * stride], device)
}
