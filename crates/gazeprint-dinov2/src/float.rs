//! Burn, in 32-bit floats on any device.

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::{gelu, softmax};

use crate::architecture::Architecture;
use crate::failure::{DeviceFailure, finite};
use crate::layers::{Affine, Block, Layer};
use crate::network::Arithmetic;

pub struct Float(pub Device);

pub struct Dense {
    /// `[inputs, outputs]`
    pub weight: Tensor<2>,
    /// `[1, outputs]`
    pub bias: Tensor<2>,
}

impl Dense {
    fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        input.matmul(self.weight.clone()) + self.bias.clone()
    }
}

impl Arithmetic for Float {
    type Dense = Dense;
    type Tokens = Tensor<2>;

    fn dense(&self, layer: Layer) -> Result<Dense> {
        let Affine { weight, bias } = layer.into_affine();
        let (inputs, outputs) = (weight.len() / bias.len(), bias.len());
        let columns = (0..inputs).flat_map(|input| weight[input..].iter().step_by(inputs).copied());
        Ok(Dense {
            weight: tensor(columns.collect(), [inputs, outputs], &self.0),
            bias: tensor(bias, [1, outputs], &self.0),
        })
    }

    fn embed(
        &self,
        layer: &Dense,
        patches: Vec<f32>,
        positions: Vec<f32>,
        sizes: &Architecture,
    ) -> Tensor<2> {
        let tokens = positions.len() / sizes.width;
        layer.forward(tensor(patches, [tokens, 3 * sizes.patch_size.pow(2)], &self.0))
            + tensor(positions, [tokens, sizes.width], &self.0)
    }

    fn run(&self, block: &Block<Dense>, tokens: Tensor<2>, sizes: &Architecture) -> Tensor<2> {
        let Block { project, mix, widen, narrow } = block;
        let standardised = |tokens: &Tensor<2>| {
            let centred = tokens.clone() - tokens.clone().mean_dim(1);
            centred.clone() / ((centred.clone() * centred).mean_dim(1) + sizes.epsilon).sqrt()
        };
        let tokens = mix.forward(attend(project.forward(standardised(&tokens)), sizes)) + tokens;
        narrow.forward(gelu(widen.forward(standardised(&tokens)))) + tokens
    }

    async fn read(&self, outputs: Vec<Tensor<2>>, _: &Architecture) -> Result<Vec<f32>> {
        read_back(Tensor::cat(outputs, 1)).await
    }
}

/// `[tokens, 3 · width]` scaled queries, keys and values to `[tokens, width]`.
fn attend(projected: Tensor<2>, &Architecture { width, heads, .. }: &Architecture) -> Tensor<2> {
    let tokens = projected.dims()[0];
    let parts = projected.reshape([tokens, 3 * heads, width / heads]).swap_dims(0, 1);
    let [queries, keys, values] = [0, 1, 2].map(|part| parts.clone().narrow(0, part * heads, heads));
    softmax(queries.matmul(keys.transpose()), 2).matmul(values).swap_dims(0, 1).reshape([tokens, width])
}

pub fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// A tensor's values in row-major order, all finite.
pub async fn read_back<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>> {
    let data = tensor.into_data_async().await.map_err(DeviceFailure::in_computing)?;
    finite(data.try_into_vec_as::<f32>().map_err(DeviceFailure::in_computing)?)
}
