//! Functions of single values, and sums. They fuse no multiplication with an addition, so that every
//! processor gives the same bits. The standard library's `exp` cannot be vectorised.

use std::convert::identity;
use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use crate::dispatch::vectorised;

/// Adding it rounds to a whole number, which lands in the low bits.
pub const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
/// Folds keep this many partial results on every processor, so that all round alike.
const LANES: usize = 32;
/// e to a lower power changes no 32-bit sum, and arithmetic on tiny numbers is slow.
const NEGLIGIBLE: f32 = -30.0;

/// Within 3e-7 of the true value, for powers up to 0.
#[inline(always)]
pub fn exp(power: f32) -> f32 {
    /// ln 2 in two parts, of which the first has exact multiples.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    let rounded = power * LOG2_E + ROUNDER;
    let doublings = rounded - ROUNDER;
    let rest = power - doublings * LN_2[0] - doublings * LN_2[1];
    let series = polynomial(rest, [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]);
    let value = f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23));
    if power > NEGLIGIBLE { value } else { 0.0 }
}

/// The highest power's coefficient comes first.
#[inline(always)]
fn polynomial<const TERMS: usize>(at: f32, coefficients: [f32; TERMS]) -> f32 {
    let mut value = coefficients[0];
    for coefficient in &coefficients[1..] {
        value = value * at + coefficient;
    }
    value
}

#[inline(always)]
pub fn fold(values: &[f32], start: f32, map: impl Fn(f32) -> f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let mut lanes = [start; LANES];
    let (chunks, rest) = values.as_chunks::<LANES>();
    for chunk in chunks {
        for lane in 0..LANES {
            lanes[lane] = join(lanes[lane], map(chunk[lane]));
        }
    }
    // Without `black_box`, the final reduction makes the compiler narrow the loop's vectors.
    let mut lanes = std::hint::black_box(lanes);
    for half in [16, 8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] = join(lanes[lane], lanes[half + lane]);
        }
    }
    rest.iter().fold(lanes[0], |folded, &value| join(folded, map(value)))
}

pub fn sum(values: &[f32]) -> f32 {
    vectorised(
        #[inline(always)]
        || fold(values, 0.0, identity, |a, b| a + b),
    )
}

/// `sum += weight · values`
pub fn add_scaled(sum: &mut [f32], weight: f32, values: &[f32]) {
    if weight != 0.0 {
        vectorised(
            #[inline(always)]
            || sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value),
        )
    }
}

/// Replaces each logit by exp((logit − largest) · `inverse_temperature`). Returns the largest logit, and the
/// sum of the results, which is the softmax's denominator.
pub fn softmax_numerators(logits: &mut [f32], inverse_temperature: f32) -> (f32, f32) {
    vectorised(
        #[inline(always)]
        || {
            let largest = fold(logits, f32::MIN, identity, larger);
            for logit in logits.iter_mut() {
                *logit = exp((*logit - largest) * inverse_temperature);
            }
            (largest, fold(logits, 0.0, identity, |a, b| a + b))
        },
    )
}

/// ln(1 + eˣ), through the series of 2·artanh. Its error is below 1e-6.
pub fn softplus(values: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            for value in values {
                let small = exp(-value.abs());
                let ratio = small / (2.0 + small);
                let series =
                    polynomial(ratio * ratio, [2.0 / 11.0, 2.0 / 9.0, 2.0 / 7.0, 0.4, 2.0 / 3.0, 2.0]);
                *value = ratio * series + if *value > 0.0 { *value } else { 0.0 };
            }
        },
    )
}

/// A layer norm without a scale or a shift, of each row of `[_, width]`.
pub fn standardise(rows: &mut [f32], width: usize, epsilon: f32) {
    vectorised(
        #[inline(always)]
        || {
            for row in rows.chunks_mut(width) {
                let mean = fold(row, 0.0, identity, |a, b| a + b) / width as f32;
                let variance =
                    fold(row, 0.0, |value| (value - mean) * (value - mean), |a, b| a + b) / width as f32;
                let scale = (variance + epsilon).sqrt().recip();
                row.iter_mut().for_each(|value| *value = (*value - mean) * scale);
            }
        },
    )
}

/// The exact GELU, through formula 7.1.26 of Abramowitz and Stegun, whose error is 1.5e-7.
pub fn gelu(values: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            for value in values {
                let distance = value.abs() * FRAC_1_SQRT_2;
                let t = 1.0 / (1.0 + 0.327_591_1 * distance);
                let shape =
                    polynomial(t, [1.061_405_4, -1.453_152_1, 1.421_413_8, -0.284_496_72, 0.254_829_6]);
                let tail = 0.5 * t * shape * exp(-distance * distance);
                *value *= if *value < 0.0 { tail } else { 1.0 - tail };
            }
        },
    )
}

/// GELU within 3e-4, which is enough before an 8-bit product. The normal probability is an odd polynomial, fitted by minimax.
pub fn rough_gelu(values: &mut [f32]) {
    const REACH: f32 = 3.8;
    const ODD_POWERS: [f32; 7] =
        [3.218_831e-8, -2.046_282e-6, 5.622_275e-5, -8.884_426e-4, 9.107_656e-3, -6.526_021e-2, 0.398_350_42];
    vectorised(
        #[inline(always)]
        || {
            for value in values {
                let above = larger(*value, -REACH);
                let near = if REACH < above { REACH } else { above };
                *value = above * (0.5 + near * polynomial(near * near, ODD_POWERS));
            }
        },
    )
}

/// One instruction, unlike `f32::max`. It keeps a NaN in `value`.
#[inline(always)]
pub fn larger(value: f32, other: f32) -> f32 {
    if value < other { other } else { value }
}

/// Each value over `scale`, to the nearest whole number. It must fit.
pub fn rounded_levels(values: &[f32], scale: f32, levels: &mut [i8]) {
    vectorised(
        #[inline(always)]
        || {
            levels
                .iter_mut()
                .zip(values)
                .for_each(|(level, value)| *level = (value / scale + ROUNDER).to_bits() as i8)
        },
    )
}
