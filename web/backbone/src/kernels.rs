//! The steps between DINOv2's matrix products, as one dispatch each. Burn's `fusion` feature joined none of them in a browser.

use burn::prelude::Tensor as BurnTensor;
use burn::tensor::DType;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use burn_cubecl::{Cube, cubecl};
use cubecl::calculate_cube_count_elemwise;
use cubecl::prelude::*;

fn raw<const D: usize>(tensor: BurnTensor<D>) -> CubeTensor {
    tensor.try_into_primitive::<Cube>().expect("this module has one backend")
}

fn empty<const D: usize>(beside: &CubeTensor, shape: [usize; D]) -> CubeTensor {
    empty_device_contiguous_dtype(beside.client.clone(), beside.device.clone(), shape.into(), DType::F32)
}

/// Launches `kernel` with at least `units` units, on tensors and then scalars.
macro_rules! launch {
    ($kernel:ident, $units:expr, [$first:expr $(, $tensor:expr)*] $(, $scalar:expr)*) => {{
        let client = $first.client.clone();
        let size = CubeDim::new_1d(64);
        let count = calculate_cube_count_elemwise(&client, $units, size);
        $kernel::launch(&client, count, size, $first.into_tensor_arg() $(, $tensor.clone().into_tensor_arg())* $(, $scalar)*);
    }};
}

/// A layer norm of `[tokens, width]`, without its scale and shift.
pub fn standardised(tokens: BurnTensor<2>, epsilon: f32) -> BurnTensor<2> {
    let (shape, input) = (tokens.dims(), raw(tokens));
    let output = empty(&input, shape);
    launch!(standardise_row, shape[0], [input, output], epsilon);
    BurnTensor::from_primitive::<Cube>(output)
}

#[cube(launch)]
fn standardise_row(input: &Tensor<f32>, output: &mut Tensor<f32>, epsilon: f32) {
    let width = input.shape(1);
    if ABSOLUTE_POS < input.shape(0) {
        let start = ABSOLUTE_POS * input.stride(0);
        let mut mean = 0.0f32;
        for column in 0..width {
            mean += input[start + column];
        }
        mean /= f32::cast_from(width);
        let mut squares = 0.0f32;
        for column in 0..width {
            squares += (input[start + column] - mean) * (input[start + column] - mean);
        }
        let scale = 1.0f32 / f32::sqrt(squares / f32::cast_from(width) + epsilon);
        for column in 0..width {
            output[ABSOLUTE_POS * width + column] = (input[start + column] - mean) * scale;
        }
    }
}

/// `product + bias + residual`
pub fn added(product: BurnTensor<2>, bias: BurnTensor<2>, residual: BurnTensor<2>) -> BurnTensor<2> {
    let (shape, [product, bias, residual]) = (product.dims(), [product, bias, residual].map(raw));
    let output = empty(&product, shape);
    launch!(add_value, shape[0] * shape[1], [product, bias, residual, output]);
    BurnTensor::from_primitive::<Cube>(output)
}

#[cube(launch)]
fn add_value(product: &Tensor<f32>, bias: &Tensor<f32>, residual: &Tensor<f32>, output: &mut Tensor<f32>) {
    let row = ABSOLUTE_POS / product.shape(1);
    let column = ABSOLUTE_POS % product.shape(1);
    if row < product.shape(0) {
        output[ABSOLUTE_POS] =
            biased(product, bias, row, column) + residual[row * residual.stride(0) + column];
    }
}

#[cube]
fn biased(product: &Tensor<f32>, bias: &Tensor<f32>, row: usize, column: usize) -> f32 {
    product[row * product.stride(0) + column] + bias[column]
}

/// `gelu(product + bias)`
pub fn activated(product: BurnTensor<2>, bias: BurnTensor<2>) -> BurnTensor<2> {
    let (shape, [product, bias]) = (product.dims(), [product, bias].map(raw));
    let output = empty(&product, shape);
    launch!(activate_value, shape[0] * shape[1], [product, bias, output]);
    BurnTensor::from_primitive::<Cube>(output)
}

#[cube(launch)]
fn activate_value(product: &Tensor<f32>, bias: &Tensor<f32>, output: &mut Tensor<f32>) {
    let row = ABSOLUTE_POS / product.shape(1);
    if row < product.shape(0) {
        let value = biased(product, bias, row, ABSOLUTE_POS % product.shape(1));
        output[ABSOLUTE_POS] = 0.5f32 * value * (1.0f32 + Erf::erf(value / f32::sqrt(2.0f32)));
    }
}

/// `product + bias`, `[tokens, 3 · width]`, as queries, keys and values. Keys are `[heads, tokens, channels]`, and the
/// others `[heads, channels, tokens]`.
pub fn by_head(product: BurnTensor<2>, bias: BurnTensor<2>, heads: usize) -> [BurnTensor<3>; 3] {
    let ([tokens, columns], [product, bias]) = (product.dims(), [product, bias].map(raw));
    let channels = columns / 3 / heads;
    let [across, down] = [[heads, channels, tokens], [heads, tokens, channels]];
    let [queries, keys, values] = [across, down, across].map(|shape| empty(&product, shape));
    launch!(split_value, tokens * heads * channels, [product, bias, queries, keys, values]);
    [queries, keys, values].map(BurnTensor::from_primitive::<Cube>)
}

#[cube(launch)]
fn split_value(
    product: &Tensor<f32>,
    bias: &Tensor<f32>,
    queries: &mut Tensor<f32>,
    keys: &mut Tensor<f32>,
    values: &mut Tensor<f32>,
) {
    let tokens = product.shape(0);
    let width = product.shape(1) / 3;
    let channels = keys.shape(2);
    let token = ABSOLUTE_POS / width;
    let column = ABSOLUTE_POS % width;
    if token < tokens {
        queries[column * tokens + token] = biased(product, bias, token, column);
        keys[(column / channels * tokens + token) * channels + column % channels] =
            biased(product, bias, token, width + column);
        values[column * tokens + token] = biased(product, bias, token, 2 * width + column);
    }
}

/// The softmax over the keys of `[heads, keys, queries]`. Neighbouring units read neighbouring queries.
pub fn softmax_over_keys(logits: BurnTensor<3>) -> BurnTensor<3> {
    let (shape, logits) = (logits.dims(), raw(logits));
    let output = empty(&logits, shape);
    launch!(softmax_column, shape[0] * shape[2], [logits, output]);
    BurnTensor::from_primitive::<Cube>(output)
}

#[cube(launch)]
fn softmax_column(logits: &Tensor<f32>, output: &mut Tensor<f32>) {
    let keys = logits.shape(1);
    let head = ABSOLUTE_POS / logits.shape(2);
    let query = ABSOLUTE_POS % logits.shape(2);
    if head < logits.shape(0) {
        let start = head * logits.stride(0) + query;
        let step = logits.stride(1);
        let mut largest = logits[start];
        for key in 1..keys {
            largest = f32::max(largest, logits[start + key * step]);
        }
        let mut total = 0.0f32;
        for key in 0..keys {
            total += f32::exp(logits[start + key * step] - largest);
        }
        for key in 0..keys {
            output[(head * keys + key) * logits.shape(2) + query] =
                f32::exp(logits[start + key * step] - largest) / total;
        }
    }
}
