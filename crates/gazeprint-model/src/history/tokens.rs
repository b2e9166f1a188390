//! Layers that turn the backbone's features into the cells' tokens.

use burn::module::Param;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::{Initializer, LayerNorm, Linear, PaddingConfig2d};
use burn::prelude::*;
use gazeprint_core::Grid;

use crate::contrast::{CONTRAST_INPUTS, Contrast};
use crate::layers::{Mlp, linear, norm};
use crate::tensors::tensor;

const TAPS: usize = 3 * 3;

/// Mixes each token with eight that lie around it.
#[derive(Module, Debug)]
pub struct Block {
    pub neighbours: Conv2d,
    pub mix: Mlp,
    pub norm: LayerNorm,
}

impl Block {
    /// Those eight are `reach` cells away.
    pub fn new(width: usize, reach: usize, device: &Device) -> Self {
        let neighbours = Conv2dConfig::new([width; 2], [3; 2]).with_groups(width).with_dilation([reach; 2]);
        Self {
            neighbours: neighbours
                .with_padding(PaddingConfig2d::Explicit(reach, reach, reach, reach))
                .init(device),
            mix: Mlp::new([width; 3], 0.0, device),
            norm: norm(width, device),
        }
    }

    pub fn parts(&self) -> (&Conv2d, &Mlp, &LayerNorm) {
        (&self.neighbours, &self.mix, &self.norm)
    }
}

/// A block's `parts` on `[cells, width]`.
pub fn mixed(
    (neighbours, mix, norm): (&Conv2d, &Mlp, &LayerNorm),
    tokens: Tensor<2>,
    grid: Grid,
) -> Tensor<2> {
    norm.forward(tokens.clone() + mix.forward(convolved(neighbours, tokens, grid)))
}

/// `layer.forward` on `[cells, width]`, as a sum of shifted copies. Burn's own depthwise convolution and its gradient
/// are several times slower.
fn convolved(layer: &Conv2d, tokens: Tensor<2>, Grid { columns, rows }: Grid) -> Tensor<2> {
    let (width, reach) = (tokens.dims()[1], layer.dilation[0]);
    let line = columns + 2 * reach;
    // One more row lets the last shift run past the end.
    let padded = Tensor::zeros([rows + 2 * reach + 1, line, width], &tokens.device());
    let padded = padded
        .slice_assign([reach..reach + rows, reach..reach + columns], tokens.reshape([rows, columns, width]));
    let padded = padded.flatten::<2>(0, 1);
    let weights = layer.weight.val().reshape([width, TAPS]).transpose().reshape([1, TAPS * width]);
    let shifted = |tap: usize| {
        let first = reach * (tap / 3 * line + tap % 3);
        padded.clone().narrow(0, first, rows * line) * weights.clone().narrow(1, tap * width, width)
    };
    let sum = (1..TAPS).fold(shifted(0), |sum, tap| sum + shifted(tap));
    let sum = sum.reshape([rows, line, width]).narrow(1, 0, columns).reshape([rows * columns, width]);
    layer.bias.iter().fold(sum, |sum, bias| sum + bias.val().unsqueeze())
}

/// Fades what can hardly be seen into a blank. Contrast as one more input would not do that, since the
/// training pictures have next to nothing that is invisible.
#[derive(Module, Debug)]
pub struct Visibility {
    /// `[1, width]`
    blank: Param<Tensor<2>>,
    inputs: Linear,
}

impl Visibility {
    pub fn new(width: usize, device: &Device) -> Self {
        Self {
            blank: Initializer::Zeros.init([1, width], device),
            inputs: linear(CONTRAST_INPUTS, width, device),
        }
    }

    /// `[cells, width]`, in and out.
    pub fn forward(&self, tokens: Tensor<2>, contrast: &[Contrast]) -> Tensor<2> {
        let (cells, device) = (contrast.len(), &tokens.device());
        let column =
            |value: fn(&Contrast) -> f32| tensor(contrast.iter().map(value).collect(), [cells, 1], device);
        let inputs =
            tensor(contrast.iter().flat_map(|cell| cell.inputs).collect(), [cells, CONTRAST_INPUTS], device);
        tokens * column(|cell| cell.visibility)
            + column(|cell| 1.0 - cell.visibility).matmul(self.blank.val())
            + self.inputs.forward(inputs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layers::{as_cells, as_planes};
    use crate::tensors::read_now;
    use crate::tests::{CHANNELS, features};

    #[test]
    fn the_shifted_copies_add_up_to_burns_convolution() {
        let device = Device::flex();
        for (grid, reach) in [([5, 4], 1), ([7, 5], 3), ([2, 1], 2)] {
            let picture = features(0, grid);
            let tokens = tensor(picture.values, [picture.grid.cells(), CHANNELS], &device);
            let layer = Block::new(CHANNELS, reach, &device).neighbours;
            let expected = as_cells(layer.forward(as_planes(tokens.clone().unsqueeze(), picture.grid)));
            let difference = convolved(&layer, tokens, picture.grid) - expected.squeeze_dim(0);
            assert!(read_now(difference).unwrap().iter().all(|difference| difference.abs() < 1e-5));
        }
    }
}
