//! Weights of five to six bits. They depend on nothing but the published ones, so every program can make the same.

use gazeprint_kernels::{Narrow, rotate, rounded_levels, sum};
use half::{bf16, f16};

use crate::architecture::Architecture;
use crate::layers::{Affine, Block, Ends, Layer};

/// The levels in a standard deviation of a row, in the first half of the blocks and in the second. Errors in the
/// first change the features about five times as much, and those in queries and keys less than the rest.
const FINENESS: [f32; 2] = [13.0, 9.0];
const QUERIES_AND_KEYS: f32 = 0.6;
/// It keeps a row or a column of zeros from being divided by.
const TINY: f32 = 1e-20;

/// `scales · (levels · rotate(input_scales · input)) + bias`
pub struct Rounded {
    /// `[outputs, inputs]`
    pub levels: Vec<i8>,
    pub scales: Vec<f32>,
    pub input_scales: Vec<f32>,
    pub bias: Vec<f32>,
}

impl Rounded {
    /// `fineness` is of each row.
    pub fn of(affine: Affine, fineness: impl Fn(usize) -> f32) -> Self {
        let inputs = affine.inputs();
        let Affine { mut weight, bias } = affine;
        let input_scales = balancing_scales(&weight, inputs);
        let mut levels = vec![0; weight.len()];
        let rows = weight.chunks_mut(inputs).zip(levels.chunks_mut(inputs)).enumerate();
        let scales = rows.map(|(index, (row, levels))| {
            row.iter_mut().zip(&input_scales).for_each(|(weight, scale)| *weight /= scale);
            rotate(row);
            let scale = (mean_square(row).sqrt() / fineness(index)).max(Narrow::finest_scale(row));
            // It is stored in 16 bits, and must not be rounded down.
            let scale = bf16::from_f32(scale * (1.0 + bf16::EPSILON.to_f32())).to_f32();
            rounded_levels(row, scale, levels);
            scale
        });
        Self { scales: scales.collect(), levels, input_scales, bias }
    }

    pub fn restored(self) -> Affine {
        let inputs = self.input_scales.len();
        let mut weight = Vec::from_iter(self.levels.iter().map(|&level| f32::from(level)));
        for (row, scale) in weight.chunks_mut(inputs).zip(self.scales) {
            rotate(row);
            row.iter_mut().zip(&self.input_scales).for_each(|(weight, input)| *weight *= scale * input);
        }
        Affine { weight, bias: self.bias }
    }
}

/// A channel with large values tends to have small weights. These meet half-way, so that neither sets the others' step.
/// Their signs are scrambled, or the rotation would gather what all channels share into one.
fn balancing_scales(weight: &[f32], inputs: usize) -> Vec<f32> {
    let mut squares = vec![TINY; inputs];
    for row in weight.chunks(inputs) {
        let share = inputs as f32 / weight.len() as f32 / mean_square(row);
        squares.iter_mut().zip(row).for_each(|(square, weight)| *square += share * weight * weight);
    }
    let sign = |index: u32| if index.pow(2).wrapping_mul(0x9e37_79b9) >> 31 == 0 { 1.0 } else { -1.0 };
    (0..)
        .zip(squares)
        .map(|(index, square)| bf16::from_f32(sign(index % (1 << 16)) * square.sqrt().sqrt()).into())
        .collect()
}

fn mean_square(row: &[f32]) -> f32 {
    sum(&Vec::from_iter(row.iter().map(|value| value * value))) / row.len() as f32 + TINY
}

impl Block<Affine> {
    pub fn rounded(self, sizes: &Architecture, index: usize) -> Block<Rounded> {
        let fineness = FINENESS[2 * index / sizes.blocks];
        let share = |row| if row < 2 * sizes.width { QUERIES_AND_KEYS } else { 1.0 };
        let [mix, widen, narrow] =
            [self.mix, self.widen, self.narrow].map(|layer| Rounded::of(layer, |_| fineness));
        Block { project: Rounded::of(self.project, |row| fineness * share(row)), mix, widen, narrow }
    }
}

impl Ends {
    /// All but the positions keep 16 bits.
    pub fn rounded(mut self) -> Self {
        let [scale, shift] = &mut self.last_norm;
        for values in [&mut self.patch_weight, &mut self.patch_bias, &mut self.class_token, scale, shift] {
            values.iter_mut().for_each(|value| *value = f16::from_f32(*value).into());
        }
        let positions = Rounded::of(self.positions.into_affine(), |_| f32::INFINITY);
        Self { positions: Layer::Rounded(positions), ..self }
    }
}
