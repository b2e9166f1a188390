//! Attention in 16-bit fixed point, for one strip of queries at a time, so that their weights never leave the cache.
//! Each query has a lane of the vectors to itself, so its softmax needs no sum across lanes.

use std::f32::consts::LOG2_E;
use std::slice::Chunks;

use pulp::bytemuck::{Zeroable, cast, cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

use crate::fixed::{Quantised, ROW_MULTIPLE};
use crate::heads::{by_channel, by_head};
use crate::pairs::{Pairs, WithPairs, dispatch};
use crate::pointwise::{ROUNDER, larger, sum};
use crate::strips::{Strips, width};

/// The Euclidean lengths, in levels, of a channel's values and at most of a query's weights. Their product fits 31 bits.
const VALUES_LENGTH: f32 = 4700.0;
const WEIGHTS_LENGTH: f32 = 450_000.0;
const MOST_WEIGHT: f32 = 32_000.0;

/// `[tokens, 3 · width]` queries, keys and values to `[tokens, width]`. The queries are already scaled.
pub fn self_attention(projected: &[f32], width: usize, heads: usize) -> Vec<f32> {
    by_head(projected, [width, heads], Head::new, |head, queries| {
        dispatch(Attending { head, queries: Quantised::new(queries, width / heads) })
    })
}

pub struct Head {
    keys: Quantised,
    /// One vector for each channel.
    values: Quantised,
}

impl Head {
    /// Each token's row begins with this head's `width` channels.
    pub fn new(keys: Chunks<f32>, values: Chunks<f32>, width: usize) -> Self {
        let tokens = values.len();
        let values = Quantised::of_length(by_channel(values, width).chunks(tokens), tokens, VALUES_LENGTH);
        Self { keys: Quantised::new(keys, width), values }
    }
}

pub struct Attending<'a> {
    pub head: &'a Head,
    pub queries: Quantised,
}

impl WithPairs for Attending<'_> {
    /// `[queries, the head's width]`
    type Output = Vec<f32>;

    #[inline(always)]
    fn run<P: Pairs, const ROWS: usize, const VECTORS: usize>(self, simd: P) -> Vec<f32> {
        let Self { head: Head { keys, values }, queries } = self;
        let lanes = width::<P::Vector, VECTORS>();
        let (tokens, channels) = (keys.scales.len(), values.scales.len());
        let strips = queries.in_strips(lanes);
        let most_doublings = log2(MOST_WEIGHT.min(WEIGHTS_LENGTH / (tokens as f32).sqrt()));
        // It is 0, or NaN if a key is not finite.
        let poison = 0.0 * sum(&keys.scales);
        let mut logits = Strips::zeroed(1, tokens.next_multiple_of(ROW_MULTIPLE), lanes);
        let mut weights = Strips::zeroed(1, tokens.div_ceil(2), lanes);
        let mut output = vec![0.0; queries.scales.len() * channels];

        let parts = output.chunks_mut(lanes * channels).zip(queries.scales.chunks(lanes));
        for (strip, (output, query_scales)) in parts.enumerate() {
            let [mut largest, mut factors, mut totals] = [[P::Vector::zeroed(); VECTORS]; 3];
            let [largest, factors] =
                [&mut largest, &mut factors].map(|values| cast_slice_mut::<_, f32>(values));
            let totals = cast_slice_mut::<_, u32>(&mut totals);
            let logits = logits.get_mut::<f32>(0);

            largest.fill(f32::MIN);
            for (top, key_scales) in (0..).step_by(ROWS).zip(keys.scales.chunks(ROWS)) {
                let tile = keys.tile::<P, ROWS, VECTORS>(simd, top, strips.get(strip));
                for ((key, key_scale), sums) in (top..).zip(key_scales).zip(&tile) {
                    let sums = cast_slice::<_, i32>(sums);
                    let mut row = [P::Vector::zeroed(); VECTORS];
                    let row = cast_slice_mut::<_, f32>(&mut row);
                    for lane in 0..lanes {
                        row[lane] = sums[lane] as f32 * key_scale;
                        largest[lane] = larger(largest[lane], row[lane]);
                    }
                    logits[key * lanes..][..lanes].copy_from_slice(row);
                }
            }
            // An odd last key's partner gets no weight.
            logits[tokens * lanes..].fill(f32::MIN);

            factors.iter_mut().zip(query_scales).for_each(|(factor, scale)| *factor = scale * LOG2_E);
            simd.with_floats(Weighing {
                logits,
                largest,
                factors,
                most_doublings,
                pairs: weights.get_mut(0),
                totals,
            });

            for (factor, &total) in factors.iter_mut().zip(&*totals) {
                *factor = (1.0 + poison + 0.0 * *factor) / total as f32;
            }
            for (top, scales) in (0..).step_by(ROWS).zip(values.scales.chunks(ROWS)) {
                let tile = values.tile::<P, ROWS, VECTORS>(simd, top, weights.get(0));
                for ((channel, scale), sums) in (top..).zip(scales).zip(&tile) {
                    let places = output[channel..].iter_mut().step_by(channels);
                    for ((place, &sum), factor) in places.zip(cast_slice::<_, i32>(sums)).zip(&*factors) {
                        *place = sum as f32 * scale * factor;
                    }
                }
            }
        }
        output
    }
}

/// Never above the true value. The standard library's rounds differently on each system.
fn log2(value: f32) -> f32 {
    (value.to_bits() - 1_f32.to_bits()) as f32 / (1 << 23) as f32
}

/// From a strip's logits, `[keys, lanes]`, to pairs of levels of the softmax's numerators, and their `totals`.
struct Weighing<'a> {
    logits: &'a [f32],
    largest: &'a [f32],
    /// From a logit to doublings.
    factors: &'a [f32],
    /// Of the largest weight.
    most_doublings: f32,
    pairs: &'a mut [u32],
    totals: &'a mut [u32],
}

impl WithSimd for Weighing<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let [logits, largest, factors] =
            [self.logits, self.largest, self.factors].map(|values| S::as_simd_f32s(values).0);
        let (pairs, totals) = (S::as_mut_simd_u32s(self.pairs).0, S::as_mut_simd_u32s(self.totals).0);
        let (vectors, most) = (totals.len(), simd.splat_f32s(self.most_doublings));
        for (pairs, logits) in pairs.chunks_exact_mut(vectors).zip(logits.chunks_exact(2 * vectors)) {
            for at in 0..vectors {
                let first = simd.mul_f32s(simd.sub_f32s(logits[at], largest[at]), factors[at]);
                let second = simd.mul_f32s(simd.sub_f32s(logits[vectors + at], largest[at]), factors[at]);
                let (first, second) =
                    (level(simd, simd.add_f32s(first, most)), level(simd, simd.add_f32s(second, most)));
                totals[at] = simd.add_u32s(totals[at], simd.add_u32s(first, second));
                pairs[at] = simd.or_u32s(first, shifted(simd, second, 16));
            }
        }
    }
}

/// 2 to a `power` below 15, within 8e-5 of it before it is rounded to a whole number.
#[inline(always)]
fn level<S: Simd>(simd: S, power: S::f32s) -> S::u32s {
    let (least, rounder) = (simd.splat_f32s(-2.0), simd.splat_f32s(ROUNDER));
    let power = simd.select_f32s(simd.less_than_f32s(power, least), least, power);
    let rounded = simd.add_f32s(power, rounder);
    let rest = simd.sub_f32s(power, simd.sub_f32s(rounded, rounder));
    let mut series = simd.splat_f32s(0.055_171_62);
    for coefficient in [0.242_611_64, 0.693_261, 0.999_928_04] {
        series = simd.add_f32s(simd.mul_f32s(series, rest), simd.splat_f32s(coefficient));
    }
    let value = simd.add_u32s(cast(series), shifted(simd, cast(rounded), 23));
    simd.and_u32s(cast(simd.add_f32s(cast(value), rounder)), simd.splat_u32s(0x7fff))
}

#[inline(always)]
fn shifted<S: Simd>(simd: S, words: S::u32s, bits: u32) -> S::u32s {
    simd.wrapping_dyn_shl_u32s(words, simd.splat_u32s(bits))
}
