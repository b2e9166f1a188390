//! The layers that both networks are made of, under their names in MediaPipe's files.

use anyhow::{Context, Result, anyhow, ensure};
use burn::prelude::*;
use burn::tensor::module::{conv2d, max_pool2d};
use burn::tensor::ops::{ConvOptions, MaxPoolOptions};
use half::f16;
use safetensors::{Dtype, SafeTensors};

pub struct Weights<'a>(SafeTensors<'a>);

impl<'a> Weights<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        Ok(Self(SafeTensors::deserialize(bytes).context("the face model is cut short or damaged")?))
    }

    fn get<const D: usize>(&self, name: &str) -> Result<Tensor<D>> {
        let stored = self.0.tensor(name).with_context(|| format!("the face model lacks {name}"))?;
        ensure!(
            stored.dtype() == Dtype::F16 && stored.shape().len() == D,
            "the face model's {name} is damaged"
        );
        let values = stored.data().as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes).to_f32());
        Ok(Tensor::from_data(TensorData::new(values.collect(), stored.shape().to_vec()), &Device::flex()))
    }

    /// With TensorFlow's "same" padding, for an input that `stride` divides.
    pub fn conv(&self, name: &str, stride: usize) -> Result<Conv> {
        let is_depthwise = name.starts_with("depthwise");
        let kernel = self.get::<4>(&format!("{name}/Kernel"))?;
        // They are stored as [outputs, rows, columns, inputs], or if depthwise [1, rows, columns, channels].
        let kernel = kernel.permute(if is_depthwise { [3, 0, 1, 2] } else { [0, 3, 1, 2] });
        let [outputs, _, side, _] = kernel.dims();
        let overhang = side.saturating_sub(stride);
        let padding = (overhang / 2, overhang.div_ceil(2));
        let groups = if is_depthwise { outputs } else { 1 };
        Ok(Conv {
            // A permuted kernel would be copied on every use.
            kernel: Tensor::from_data(kernel.into_data(), &Device::flex()),
            bias: self.get(&format!("{name}/Bias"))?,
            options: ConvOptions::new_with_padding([stride; 2], [padding; 2], [1; 2], groups),
        })
    }

    /// `[channels]`: the slopes of a PReLU.
    pub fn slopes(&self, number: usize) -> Result<Tensor<1>> {
        Ok(self.get::<3>(&format!("p_re_lu_{number}/Alpha"))?.flatten(0, 2))
    }

    pub fn block(&self, depthwise: usize, pointwise: usize, stride: usize) -> Result<Block> {
        let suffix = if depthwise == 0 { String::new() } else { format!("_{depthwise}") };
        Ok(Block {
            depthwise: self.conv(&format!("depthwise_conv2d{suffix}"), stride)?,
            pointwise: self.conv(&format!("conv2d_{pointwise}"), 1)?,
        })
    }
}

pub struct Conv {
    kernel: Tensor<4>,
    bias: Tensor<1>,
    options: ConvOptions<2>,
}

impl Conv {
    /// `[1, channels, rows, columns]`, as is every tensor between layers.
    pub fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        conv2d(input, self.kernel.clone(), Some(self.bias.clone()), self.options.clone())
    }
}

/// A separable convolution with a shortcut, and no activation.
pub struct Block {
    depthwise: Conv,
    pointwise: Conv,
}

impl Block {
    pub fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        let output = self.pointwise.forward(self.depthwise.forward(input.clone()));
        let mut shortcut = match self.depthwise.options.stride {
            [1, 1] => input,
            stride => max_pool2d(input, MaxPoolOptions::new(stride).with_stride(stride)),
        };
        let [_, channels, rows, columns] = output.dims();
        let extra_channels = channels - shortcut.dims()[1];
        if extra_channels > 0 {
            let zeros = Tensor::zeros([1, extra_channels, rows, columns], &output.device());
            shortcut = Tensor::cat(vec![shortcut, zeros], 1);
        }
        output + shortcut
    }
}

pub fn input(planes: Vec<f32>, side: usize) -> Tensor<4> {
    Tensor::from_data(TensorData::new(planes, [1, 3, side, side]), &Device::flex())
}

/// Row by row, with each cell's channels together.
pub fn cells(output: Tensor<4>) -> Result<Vec<f32>> {
    let data = output.permute([0, 2, 3, 1]).into_data();
    data.try_into_vec_as().map_err(|error| anyhow!("face tracking failed: {error}"))
}
