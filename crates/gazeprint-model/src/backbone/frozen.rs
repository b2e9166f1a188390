//! Layers that are never trained. They run in Burn, or in the CPU's own kernels in 16-bit fixed point.

use burn::prelude::*;
use burn::tensor::activation::{gelu, softmax};
use gazeprint_kernels::{Packed, self_attention, standardise};

use crate::tensors::{on_cpu, tensor};

/// How the layers compute.
pub enum Arithmetic {
    Fixed,
    Float(Device),
}

impl Arithmetic {
    pub fn dense(&self, Affine { weight, bias }: Affine) -> Dense {
        let (inputs, outputs) = (weight.len() / bias.len(), bias.len());
        let Self::Float(device) = self else {
            return Dense::Fixed(Packed::new(weight.chunks(inputs), inputs), bias);
        };
        let columns = (0..inputs).flat_map(|input| weight[input..].iter().step_by(inputs).copied());
        Dense::Float(
            [tensor(columns.collect(), [inputs, outputs], device), tensor(bias, [1, outputs], device)].into(),
        )
    }

    /// A layer norm of `[tokens, width]`, without its scale and shift.
    pub fn standardised(&self, tokens: Tensor<2>, epsilon: f64) -> Tensor<2> {
        if let Self::Fixed = self {
            let width = tokens.dims()[1];
            return on_cpu(tokens, |mut tokens| {
                standardise(&mut tokens, width, epsilon as f32);
                tokens
            });
        }
        let centred = tokens.clone() - tokens.mean_dim(1);
        centred.clone() / ((centred.clone() * centred).mean_dim(1) + epsilon).sqrt()
    }

    /// `[tokens, 3 · width]` scaled queries, keys and values to `[tokens, width]`.
    pub fn attend(&self, projected: Tensor<2>, heads: usize) -> Tensor<2> {
        let tokens = projected.dims()[0];
        let width = projected.dims()[1] / 3;
        if let Self::Fixed = self {
            return on_cpu(projected, |projected| self_attention(&projected, width, heads));
        }
        let parts = projected.reshape([tokens, 3 * heads, width / heads]).swap_dims(0, 1);
        let [queries, keys, values] = [0, 1, 2].map(|part| parts.clone().narrow(0, part * heads, heads));
        softmax(queries.matmul(keys.transpose()), 2).matmul(values).swap_dims(0, 1).reshape([tokens, width])
    }
}

/// `weight · input + bias`, before it goes to a device. Neighbouring scales and shifts fold into it.
pub struct Affine {
    /// `[outputs, inputs]`
    pub weight: Vec<f32>,
    /// `[outputs]`
    pub bias: Vec<f32>,
}

impl Affine {
    fn rows(&mut self) -> impl Iterator<Item = (&mut [f32], &mut f32)> {
        let inputs = self.weight.len() / self.bias.len();
        self.weight.chunks_mut(inputs).zip(&mut self.bias)
    }

    /// Folds in a scale and a shift of its input.
    pub fn after(mut self, [scales, shifts]: &[Vec<f32>; 2]) -> Self {
        for (row, bias) in self.rows() {
            *bias += row.iter().zip(shifts).map(|(weight, shift)| weight * shift).sum::<f32>();
            row.iter_mut().zip(scales).for_each(|(weight, scale)| *weight *= scale);
        }
        self
    }

    /// Folds in a scale of each output.
    pub fn scaled(mut self, scales: impl IntoIterator<Item = f32>) -> Self {
        for ((row, bias), scale) in self.rows().zip(scales) {
            row.iter_mut().chain([bias]).for_each(|value| *value *= scale);
        }
        self
    }

    /// Its outputs, then `later`'s.
    pub fn join(mut self, later: Self) -> Self {
        self.weight.extend(later.weight);
        self.bias.extend(later.bias);
        self
    }
}

pub enum Dense {
    Fixed(Packed, Vec<f32>),
    /// `[inputs, outputs]` and `[1, outputs]`
    Float(Box<[Tensor<2>; 2]>),
}

impl Dense {
    /// `[tokens, inputs]` to `[tokens, outputs]`.
    pub fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        match self {
            Self::Fixed(weight, bias) => on_cpu(input, |input| weight.apply(&input, bias, |_| {})),
            Self::Float(parts) => input.matmul(parts[0].clone()) + parts[1].clone(),
        }
    }

    pub fn forward_with_gelu(&self, input: Tensor<2>) -> Tensor<2> {
        let Self::Fixed(weight, bias) = self else { return gelu(self.forward(input)) };
        on_cpu(input, |input| weight.apply(&input, bias, gazeprint_kernels::gelu))
    }
}
