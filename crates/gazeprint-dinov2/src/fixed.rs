//! The CPU's own kernels, in fixed point: 8 bits for rounded blocks, and 16 for the others.

use anyhow::{Context, Result};
use gazeprint_kernels::{
    BLOCK_ROWS, Narrow, Packed, add_scaled, gelu, in_parallel, narrow_attention, rotate, rough_gelu,
    self_attention, standardise,
};

use crate::architecture::Architecture;
use crate::layers::{Block, Layer};
use crate::network::Arithmetic;

pub struct Fixed;

pub struct Dense {
    weight: Weight,
    bias: Vec<f32>,
}

enum Weight {
    Wide(Packed),
    /// With its `input_scales`.
    Narrow(Narrow, Vec<f32>),
}

impl Dense {
    /// For a few rows, on this thread. It spoils `input`.
    fn apply(&self, input: &mut [f32], output: &mut [f32]) {
        match &self.weight {
            Weight::Wide(weight) => weight.apply_to_block(input, &self.bias, output),
            Weight::Narrow(weight, scales) => {
                for row in input.chunks_mut(scales.len()) {
                    row.iter_mut().zip(scales).for_each(|(value, scale)| *value *= scale);
                    rotate(row);
                }
                weight.apply_to_block(input, &self.bias, output);
            }
        }
    }
}

impl Arithmetic for Fixed {
    type Dense = Dense;
    type Tokens = Vec<f32>;

    fn dense(&self, layer: Layer) -> Result<Dense> {
        Ok(match layer {
            Layer::Exact(affine) => {
                let weight = Packed::new(affine.weight.chunks(affine.inputs()), affine.inputs());
                Dense { weight: Weight::Wide(weight), bias: affine.bias }
            }
            Layer::Rounded(rounded) => {
                let weight = Narrow::new(&rounded.levels, &rounded.scales)
                    .context("the rounded weights are damaged")?;
                Dense { weight: Weight::Narrow(weight, rounded.input_scales), bias: rounded.bias }
            }
        })
    }

    fn embed(
        &self,
        layer: &Dense,
        mut patches: Vec<f32>,
        positions: Vec<f32>,
        sizes: &Architecture,
    ) -> Vec<f32> {
        let mut tokens = vec![0.0; positions.len()];
        let blocks = patches.chunks_mut(BLOCK_ROWS * 3 * sizes.patch_size.pow(2));
        in_parallel(blocks.zip(tokens.chunks_mut(BLOCK_ROWS * sizes.width)), |(patches, tokens)| {
            layer.apply(patches, tokens)
        });
        add_scaled(&mut tokens, 1.0, &positions);
        tokens
    }

    /// Between two attentions, a few tokens at a time go through every layer, and so stay in the cache.
    fn run(&self, block: &Block<Dense>, mut tokens: Vec<f32>, sizes: &Architecture) -> Vec<f32> {
        let Block { project, mix, widen, narrow } = block;
        let few = BLOCK_ROWS * sizes.width;
        let standardised = |tokens: &[f32]| {
            let mut tokens = tokens.to_vec();
            standardise(&mut tokens, sizes.width, sizes.epsilon);
            tokens
        };
        let is_rounded = matches!(narrow.weight, Weight::Narrow(..));
        let attend = if is_rounded { narrow_attention } else { self_attention };
        let activate = if is_rounded { rough_gelu } else { gelu };

        let mut projected = vec![0.0; 3 * tokens.len()];
        in_parallel(projected.chunks_mut(3 * few).zip(tokens.chunks(few)), |(projected, tokens)| {
            project.apply(&mut standardised(tokens), projected)
        });
        let mut attended = attend(&projected, sizes.width, sizes.heads);
        in_parallel(tokens.chunks_mut(few).zip(attended.chunks_mut(few)), |(tokens, attended)| {
            let [mut change, mut hidden] = [1, sizes.mlp_ratio].map(|ratio| vec![0.0; ratio * tokens.len()]);
            mix.apply(attended, &mut change);
            add_scaled(tokens, 1.0, &change);
            widen.apply(&mut standardised(tokens), &mut hidden);
            activate(&mut hidden);
            narrow.apply(&mut hidden, &mut change);
            add_scaled(tokens, 1.0, &change);
        });
        tokens
    }

    async fn read(
        &self,
        outputs: Vec<Vec<f32>>,
        &Architecture { width, .. }: &Architecture,
    ) -> Result<Vec<f32>> {
        let mut joined = Vec::with_capacity(outputs.len() * outputs[0].len());
        for start in (0..outputs[0].len()).step_by(width) {
            outputs.iter().for_each(|output| joined.extend(&output[start..][..width]));
        }
        Ok(joined)
    }
}
