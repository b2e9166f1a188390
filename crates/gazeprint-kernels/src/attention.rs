//! Attention for a block of queries at a time, so that their weights never leave the cache.

use crate::fixed::{BLOCK_ROWS, Packed, Product, Quantised};
use crate::pairs::dispatch;
use crate::pointwise::softmax_numerators;
use crate::threads::in_parallel;

/// `[tokens, 3 · width]` queries, keys and values to `[tokens, width]`, in fixed point. The queries are already scaled.
pub fn self_attention(projected: &[f32], width: usize, heads: usize) -> Vec<f32> {
    let stride = 3 * width;
    let head_width = width / heads;
    let tokens = projected.len() / stride;
    let keys_and_values = in_parallel((0..width).step_by(head_width), |first| {
        let mut by_channel = vec![0.0; head_width * tokens];
        for (token, row) in projected.chunks(stride).enumerate() {
            let places = by_channel[token..].iter_mut().step_by(tokens);
            places.zip(&row[2 * width + first..]).for_each(|(place, &value)| *place = value);
        }
        let keys = Packed::new(projected[width + first..].chunks(stride), head_width);
        (first, keys, Packed::new(by_channel.chunks(tokens), tokens))
    });

    let mut output = vec![0.0; tokens * width];
    let bias = &vec![0.0; tokens.max(head_width)];
    let blocks = output.chunks_mut(BLOCK_ROWS * width).zip(projected.chunks(BLOCK_ROWS * stride));
    in_parallel(blocks, |(output, queries)| {
        let mut weights = vec![0.0; output.len() / width * tokens];
        for (first, keys, values) in &keys_and_values {
            let left = &Quantised::new(queries[*first..].chunks(stride), head_width);
            dispatch(Product { output: &mut weights, stride: tokens, left, right: keys, bias });
            let totals = Vec::from_iter(weights.chunks_mut(tokens).map(|row| softmax_numerators(row, 1.0).1));
            let left = &Quantised::new(weights.chunks(tokens), tokens).divided_by(&totals);
            dispatch(Product { output: &mut output[*first..], stride: width, left, right: values, bias });
        }
    });
    output
}
