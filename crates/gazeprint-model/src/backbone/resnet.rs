//! A bottleneck ResNet (He et al., 2016), loaded from the `transformers` layout. Its batch norms
//! always use their stored statistics.

use anyhow::{Context, Result, ensure};
use burn::module::Param;
use burn::nn::Initializer;
use burn::prelude::*;
use burn::tensor::activation::relu;
use burn::tensor::module::{conv2d, max_pool2d};
use burn::tensor::ops::{ConvOptions, MaxPoolOptions};
use serde::Deserialize;

use crate::tensors::load_pretrained;

/// ResNet-50's blocks in each stage, and each stage's channels.
const DEPTHS: [usize; 4] = [3, 4, 6, 3];
pub const WIDTHS: [usize; 4] = [256, 512, 1024, 2048];
const STEM_WIDTH: usize = 64;
const EPSILON: f32 = 1e-5;

/// From the names in the file to the fields below.
const RENAMES: [(&str, &str); 6] = [
    (r"^resnet\.", ""),
    (r"^embedder\.embedder", "stem"),
    (r"^encoder\.stages\.(\d)\.layers", "stages.$1"),
    (r"convolution\.weight", "kernel"),
    (r"normalization\.weight", "scale"),
    (r"normalization\.", ""),
];

#[derive(Deserialize)]
struct Architecture {
    depths: [usize; 4],
    hidden_sizes: [usize; 4],
}

#[derive(Module, Debug)]
pub struct ResNet {
    stem: NormedConvolution,
    stages: Vec<Vec<Block>>,
}

/// Each stage's stride and dilation.
#[derive(Clone, Copy)]
pub struct Strides([(usize, usize); 4]);

impl Strides {
    /// Maps at 1/4, 1/8, 1/16 and 1/32 of the picture's size.
    pub const USUAL: Self = Self([(1, 1), (2, 1), (2, 1), (2, 1)]);
    /// ChenLSTM's, which ends at 1/8.
    pub const DILATED: Self = Self([(1, 1), (1, 1), (2, 2), (1, 4)]);
}

impl ResNet {
    /// With weights that are yet to be loaded.
    pub(crate) fn blank(device: &Device) -> Self {
        let stage = |index: usize| {
            let inputs = index.checked_sub(1).map_or(STEM_WIDTH, |before| WIDTHS[before]);
            let width = WIDTHS[index];
            (0..DEPTHS[index])
                .map(|block| Block::new(if block == 0 { inputs } else { width }, width, device))
                .collect()
        };
        Self { stem: NormedConvolution::new(3, STEM_WIDTH, 7, device), stages: (0..4).map(stage).collect() }
    }

    /// Takes the `config.json` and `model.safetensors` of a `transformers` ResNet-50.
    pub fn load(architecture: &[u8], weights: Vec<u8>, device: &Device) -> Result<Self> {
        let sizes: Architecture =
            serde_json::from_slice(architecture).context("its config.json does not describe a ResNet")?;
        ensure!((sizes.depths, sizes.hidden_sizes) == (DEPTHS, WIDTHS), "it is not a ResNet-50");
        let mut network = Self::blank(device);
        load_pretrained(&mut network, weights, &RENAMES)?;
        Ok(network)
    }

    /// For the fingerprint: two small tensors, one from each end of the network.
    pub(super) fn samples(&self) -> Vec<Tensor<1>> {
        vec![self.stem.scale.val(), self.stages[3][0].layer[0].scale.val()]
    }

    /// `[batch, 3, height, width]` normalised pixels to each stage's `[batch, WIDTHS[stage], rows, columns]`.
    pub fn forward(&self, pixels: Tensor<4>, Strides(strides): Strides) -> Vec<Tensor<4>> {
        let pooling = MaxPoolOptions::new([3; 2]).with_stride([2; 2]).with_padding([1; 2]);
        let mut map = max_pool2d(relu(self.stem.forward(pixels, 2, 1)), pooling);
        let mut maps = Vec::new();
        for (blocks, (stride, dilation)) in self.stages.iter().zip(strides) {
            for (index, block) in blocks.iter().enumerate() {
                map = block.forward(map, if index == 0 { stride } else { 1 }, dilation);
            }
            maps.push(map.clone());
        }
        maps
    }
}

#[derive(Module, Debug)]
struct Block {
    layer: Vec<NormedConvolution>,
    shortcut: Option<NormedConvolution>,
}

impl Block {
    fn new(inputs: usize, outputs: usize, device: &Device) -> Self {
        let narrow = outputs / 4;
        let layers = [(inputs, narrow, 1), (narrow, narrow, 3), (narrow, outputs, 1)];
        Self {
            layer: layers.map(|(from, to, side)| NormedConvolution::new(from, to, side, device)).into(),
            shortcut: (inputs != outputs).then(|| NormedConvolution::new(inputs, outputs, 1, device)),
        }
    }

    fn forward(&self, input: Tensor<4>, stride: usize, dilation: usize) -> Tensor<4> {
        let narrowed = relu(self.layer[0].forward(input.clone(), 1, 1));
        let change = self.layer[2].forward(relu(self.layer[1].forward(narrowed, stride, dilation)), 1, 1);
        relu(match &self.shortcut {
            Some(shortcut) => change + shortcut.forward(input, stride, 1),
            None => change + input,
        })
    }
}

/// A convolution and the batch norm after it.
#[derive(Module, Debug)]
struct NormedConvolution {
    /// `[outputs, inputs, side, side]`
    kernel: Param<Tensor<4>>,
    scale: Param<Tensor<1>>,
    bias: Param<Tensor<1>>,
    running_mean: Param<Tensor<1>>,
    running_var: Param<Tensor<1>>,
}

impl NormedConvolution {
    fn new(inputs: usize, outputs: usize, side: usize, device: &Device) -> Self {
        let [scale, bias, running_mean, running_var] =
            [(); 4].map(|()| Initializer::Ones.init([outputs], device));
        let kernel = Initializer::Zeros.init([outputs, inputs, side, side], device);
        Self { kernel, scale, bias, running_mean, running_var }
    }

    fn forward(&self, input: Tensor<4>, stride: usize, dilation: usize) -> Tensor<4> {
        let [outputs, _, side, _] = self.kernel.dims();
        let [mean, variance] = [&self.running_mean, &self.running_var].map(|stored| stored.val().detach());
        let scale = self.scale.val() / (variance + EPSILON).sqrt();
        let bias = self.bias.val() - mean * scale.clone();
        let options = ConvOptions::new([stride; 2], [dilation * (side / 2); 2], [dilation; 2], 1);
        conv2d(input, self.kernel.val() * scale.reshape([outputs, 1, 1, 1]), Some(bias), options)
    }
}
