//! Building blocks that the networks share.

use std::f64::consts::TAU;

use burn::module::Param;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::{
    Dropout, DropoutConfig, Initializer, LayerNorm, LayerNormConfig, Linear, LinearConfig, PaddingConfig2d,
};
use burn::prelude::*;
use burn::tensor::activation::{relu, softmax};
use burn::tensor::module;
use gazeprint_core::Grid;

use crate::tensors::tensor;

pub fn linear(inputs: usize, outputs: usize, device: &Device) -> Linear {
    LinearConfig::new(inputs, outputs).init(device)
}

/// Padded to keep the map's size.
pub fn convolution(inputs: usize, outputs: usize, side: usize, device: &Device) -> Conv2d {
    Conv2dConfig::new([inputs, outputs], [side; 2]).with_padding(PaddingConfig2d::Same).init(device)
}

/// WebGPU's tanh is not finite for large inputs. The function is flat long before the clamp.
pub fn tanh<const D: usize>(input: Tensor<D>) -> Tensor<D> {
    input.clamp(-15.0, 15.0).tanh()
}

/// `[batch, channels, rows, columns]` to `[batch, cells, channels]`.
pub fn as_cells(planes: Tensor<4>) -> Tensor<3> {
    planes.flatten::<3>(2, 3).swap_dims(1, 2)
}

/// The inverse of `as_cells`.
pub fn as_planes(cells: Tensor<3>, grid: Grid) -> Tensor<4> {
    let [batch, _, channels] = cells.dims();
    cells.swap_dims(1, 2).reshape([batch, channels, grid.rows, grid.columns])
}

pub fn grid_of(planes: &Tensor<4>) -> Grid {
    let [_, _, rows, columns] = planes.dims();
    Grid { columns, rows }
}

/// Finishes a `layer` whose product has been taken already.
pub fn plus_bias<const D: usize>(layer: &Linear, product: Tensor<D>) -> Tensor<D> {
    layer.bias.iter().fold(product, |product, bias| product + bias.val().unsqueeze())
}

pub fn norm(width: usize, device: &Device) -> LayerNorm {
    LayerNormConfig::new(width).init(device)
}

pub fn dropout(probability: f64) -> Dropout {
    DropoutConfig::new(probability).init()
}

/// `[1, rows, width]` learned vectors.
pub fn learned_vectors(rows: usize, width: usize, device: &Device) -> Param<Tensor<3>> {
    Initializer::Normal { mean: 0.0, std: 1.0 }.init([1, rows, width], device)
}

/// `width` sines and cosines of `position`, at wavelengths from 2π to 10⁴·2π.
pub fn sinusoid(position: f64, width: usize) -> impl Iterator<Item = f32> {
    (0..width / 2).flat_map(move |pair| {
        let (sin, cos) = (position / 1e4_f64.powf(2.0 * pair as f64 / width as f64)).sin_cos();
        [sin as f32, cos as f32]
    })
}

/// `[1, cells, width]`: each axis runs from 0 to 2π whatever the grid, with y's code first.
pub fn positions(grid: Grid, width: usize, device: &Device) -> Tensor<3> {
    let axis = |count: usize| -> Vec<Vec<f32>> {
        (0..count)
            .map(|index| sinusoid(TAU * (index as f64 + 0.5) / count as f64, width / 2).collect())
            .collect()
    };
    let (rows, columns) = (axis(grid.rows), axis(grid.columns));
    let codes = rows.iter().flat_map(|row| columns.iter().flat_map(move |column| row.iter().chain(column)));
    tensor(codes.copied().collect(), [1, grid.cells(), width], device)
}

/// `[batch, tokens, width]` to `[batch, heads, tokens, width / heads]`.
pub fn split_heads(tokens: Tensor<3>, heads: usize) -> Tensor<4> {
    let [batch, count, width] = tokens.dims();
    tokens.reshape([batch, count, heads, width / heads]).swap_dims(1, 2)
}

/// The inverse of `split_heads`.
pub fn join_heads(tokens: Tensor<4>) -> Tensor<3> {
    let [batch, heads, count, width] = tokens.dims();
    tokens.swap_dims(1, 2).reshape([batch, count, heads * width])
}

/// Splits projected queries into heads, scaled so that their products with keys are logits.
pub fn scaled_queries(queries: Tensor<3>, heads: usize) -> Tensor<4> {
    let head_width = queries.dims()[2] / heads;
    split_heads(queries / (head_width as f32).sqrt(), heads)
}

/// Multi-head attention. Burn's own drops out before the softmax, where the paper's does so after.
#[derive(Module, Debug)]
pub struct Attention {
    query: Linear,
    key: Linear,
    value: Linear,
    output: Linear,
    dropout: Dropout,
    heads: usize,
}

pub struct Attended {
    /// `[batch, queries, width]`
    pub output: Tensor<3>,
    /// `[batch, heads, queries, keys]`
    pub weights: Tensor<4>,
}

impl Attention {
    pub fn new(width: usize, heads: usize, drop: f64, device: &Device) -> Self {
        let [query, key, value, output] = [(); 4].map(|()| linear(width, width, device));
        Self { query, key, value, output, dropout: dropout(drop), heads }
    }

    /// Inputs are `[batch, tokens, width]`. `key_bias`, `[batch, 1, 1, keys]`, is added to the logits.
    pub fn forward(&self, [queries, keys, values]: [Tensor<3>; 3], key_bias: Option<Tensor<4>>) -> Attended {
        let keys = split_heads(self.key.forward(keys), self.heads);
        let logits = scaled_queries(self.query.forward(queries), self.heads).matmul(keys.swap_dims(2, 3));
        let logits = match key_bias {
            Some(bias) => logits + bias,
            None => logits,
        };
        let weights = self.dropout.forward(softmax(logits, 3));
        let mixed = weights.clone().matmul(split_heads(self.value.forward(values), self.heads));
        Attended { output: self.output.forward(join_heads(mixed)), weights }
    }
}

/// Additive attention's score, wᵀ·tanh(A·item + B·query).
#[derive(Module, Debug)]
pub struct AdditiveAttention {
    item: Linear,
    query: Linear,
    output: Linear,
}

impl AdditiveAttention {
    pub fn new(item_width: usize, query_width: usize, hidden: usize, device: &Device) -> Self {
        Self {
            item: linear(item_width, hidden, device),
            query: linear(query_width, hidden, device),
            output: linear(hidden, 1, device),
        }
    }

    /// `[batch or 1, items, _]` and `[batch, 1, _]` to `[batch, items, 1]`.
    pub fn forward(&self, items: Tensor<3>, query: Tensor<3>) -> Tensor<3> {
        self.output.forward(tanh(self.item.forward(items) + self.query.forward(query)))
    }
}

/// Two linear layers with a ReLU between them.
#[derive(Module, Debug)]
pub struct Mlp {
    hidden: Linear,
    output: Linear,
    dropout: Dropout,
}

impl Mlp {
    pub fn new([inputs, hidden, outputs]: [usize; 3], drop: f64, device: &Device) -> Self {
        Self {
            hidden: linear(inputs, hidden, device),
            output: linear(hidden, outputs, device),
            dropout: dropout(drop),
        }
    }

    pub fn forward<const D: usize>(&self, input: Tensor<D>) -> Tensor<D> {
        self.output.forward(self.dropout.forward(relu(self.hidden.forward(input))))
    }

    /// `forward` on rows that all begin with `shared`, `[1, width]`, whose product is then taken once.
    pub fn forward_sharing(&self, shared: Tensor<2>, rest: Tensor<2>) -> Tensor<2> {
        let (weight, width) = (self.hidden.weight.val(), shared.dims()[1]);
        let bias = self.hidden.bias.as_ref().map(Param::val);
        let common = module::linear(shared, weight.clone().narrow(0, 0, width), bias).squeeze_dim(0);
        let hidden = module::linear(rest, weight.slice_dim(0, width..), Some(common));
        self.output.forward(self.dropout.forward(relu(hidden)))
    }
}

/// A post-norm residual connection: LN(input + dropout(change)).
#[derive(Module, Debug)]
pub struct Residual {
    norm: LayerNorm,
    dropout: Dropout,
}

impl Residual {
    pub fn new(width: usize, drop: f64, device: &Device) -> Self {
        Self { norm: norm(width, device), dropout: dropout(drop) }
    }

    pub fn forward(&self, input: Tensor<3>, change: Tensor<3>) -> Tensor<3> {
        self.norm.forward(input + self.dropout.forward(change))
    }
}

/// Attention and a residual connection, with no feed-forward part.
#[derive(Module, Debug)]
pub struct AttentionLayer {
    attention: Attention,
    residual: Residual,
}

impl AttentionLayer {
    pub fn new(width: usize, heads: usize, drop: f64, device: &Device) -> Self {
        Self {
            attention: Attention::new(width, heads, drop, device),
            residual: Residual::new(width, drop, device),
        }
    }

    /// `input` after attention with these queries, keys and values.
    pub fn forward(&self, input: Tensor<3>, parts: [Tensor<3>; 3], key_bias: Option<Tensor<4>>) -> Attended {
        let Attended { output, weights } = self.attention.forward(parts, key_bias);
        Attended { output: self.residual.forward(input, output), weights }
    }
}

/// A post-norm transformer layer, with any kind of attention.
#[derive(Module, Debug)]
pub struct EncoderLayer<A> {
    pub attention: A,
    after_attention: Residual,
    feed_forward: Mlp,
    after_feed_forward: Residual,
}

impl<A> EncoderLayer<A> {
    pub fn new(attention: A, width: usize, hidden: usize, drop: f64, device: &Device) -> Self {
        let [after_attention, after_feed_forward] = [(); 2].map(|()| Residual::new(width, drop, device));
        let feed_forward = Mlp::new([width, hidden, width], drop, device);
        Self { attention, after_attention, feed_forward, after_feed_forward }
    }

    /// The rest of the layer, given what `attention` made of `tokens`.
    pub fn finish(&self, tokens: Tensor<3>, attended: Tensor<3>) -> Tensor<3> {
        let tokens = self.after_attention.forward(tokens, attended);
        self.after_feed_forward.forward(tokens.clone(), self.feed_forward.forward(tokens))
    }
}
