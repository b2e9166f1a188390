//! Attention in 8-bit products, with a lane of the vectors for each query.
//!
//! Keys and values are centred before they are rounded, as in SageAttention (Zhang et al., 2024). Each span of keys
//! has its own scale of the softmax's weights, so a sharp peak does not round the rest away.

use std::f32::consts::LOG2_E;
use std::hint::black_box;
use std::slice::Chunks;

use pulp::bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use crate::attention::self_attention;
use crate::heads::{by_channel, by_head};
use crate::narrow::{MOST_INPUT, Narrow, SPAN, packed_inputs, packed_weights};
use crate::pointwise::{ROUNDER, add_scaled, exp, larger, rounded_levels, sum};
use crate::quads::{Level, Quads, WithQuads, dispatch};
use crate::strips::{Strips, width};

/// As `self_attention`, to within a few percent.
pub fn narrow_attention(projected: &[f32], width: usize, heads: usize) -> Vec<f32> {
    if width / heads > SPAN {
        return self_attention(projected, width, heads);
    }
    by_head(
        projected,
        [width, heads],
        |keys, values, width| dispatch(Preparing { keys, values, width }),
        |head, queries| dispatch(Attending { head, queries }),
    )
}

/// Vectors of one depth, in strips as high as a tile.
struct Rows {
    words: Strips,
    starts: Strips,
    /// `[vectors]`: the value of one level in each.
    scales: Vec<f32>,
}

impl Rows {
    /// Also returns the levels, `[vectors, depth]`.
    #[inline(always)]
    fn new<Q: Quads>(vectors: &[f32], depth: usize, height: usize) -> (Self, Vec<i8>) {
        let mut levels = vec![0; vectors.len()];
        let mut scales = Vec::with_capacity(vectors.len() / depth);
        for (vector, levels) in vectors.chunks(depth).zip(levels.chunks_mut(depth)) {
            let scale = Narrow::finest_scale(vector) + 1e-15;
            rounded_levels(vector, scale, levels);
            scales.push(scale);
        }
        let [words, starts] = packed_weights::<Q>(&levels, depth, SPAN, height);
        (Self { words, starts, scales }, levels)
    }

    /// One `span`'s sums, of a `strip` of rows with each lane of `inputs`.
    #[inline(always)]
    fn tile<Q: Quads, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: Q,
        [strip, span]: [usize; 2],
        inputs: &[[Q::Vector; VECTORS]],
    ) -> [[Q::Sums; VECTORS]; ROWS] {
        let mut sums = [[Q::Sums::zeroed(); VECTORS]; ROWS];
        for (sums, start) in sums.iter_mut().zip(self.starts.get::<u32, ROWS>(strip)[span]) {
            *sums = [simd.sums_from(simd.splat(start)); VECTORS];
        }
        let words = &self.words.get::<u32, ROWS>(strip)[span * SPAN / Q::Level::PER_WORD..];
        for (weights, inputs) in words.iter().zip(inputs) {
            for down in 0..ROWS {
                let weights = simd.splat(weights[down]);
                for across in 0..VECTORS {
                    sums[down][across] = simd.add_dots(sums[down][across], inputs[across], weights);
                }
            }
        }
        sums
    }
}

pub struct Head {
    keys: Rows,
    /// One vector for each channel.
    values: Rows,
    /// `[channels, spans]`: what the values' `starts` take off a sum. The softmax's weights had nothing added.
    refunds: Vec<i32>,
    /// `[channels]`, of the values.
    means: Vec<f32>,
}

pub struct Preparing<'a> {
    pub keys: Chunks<'a, f32>,
    pub values: Chunks<'a, f32>,
    pub width: usize,
}

impl WithQuads for Preparing<'_> {
    type Output = Head;

    #[inline(always)]
    fn run<Q: Quads, const ROWS: usize, const VECTORS: usize>(self, _: Q) -> Head {
        let (width, tokens) = (self.width, self.keys.len());
        let (keys, key_means) = centred(self.keys, width);
        let (values, mut means) = centred(self.values, width);
        // It is 0, or NaN if a key is not finite.
        let poison = 0.0 * sum(&key_means);
        means.iter_mut().for_each(|mean| *mean += poison);
        let (values, levels) = Rows::new::<Q>(&by_channel(values.chunks(width), width), tokens, ROWS);
        let refund = |span: &[i8]| i32::from(MOST_INPUT) * span.iter().copied().map(i32::from).sum::<i32>();
        let refunds = levels.chunks(tokens).flat_map(|channel| channel.chunks(SPAN).map(refund)).collect();
        Head { keys: Rows::new::<Q>(&keys, width, ROWS).0, values, refunds, means }
    }
}

/// `[tokens, width]` less each channel's mean, and those means.
fn centred(rows: Chunks<f32>, width: usize) -> (Vec<f32>, Vec<f32>) {
    let (mut means, share) = (vec![0.0; width], (rows.len() as f32).recip());
    rows.clone().for_each(|row| add_scaled(&mut means, share, row));
    let mut centred = Vec::with_capacity(rows.len() * width);
    rows.for_each(|row| centred.extend(row.iter().zip(&means).map(|(value, mean)| value - mean)));
    (centred, means)
}

pub struct Attending<'a> {
    pub head: &'a Head,
    pub queries: Chunks<'a, f32>,
}

impl WithQuads for Attending<'_> {
    /// `[queries, the head's width]`
    type Output = Vec<f32>;

    #[inline(always)]
    fn run<Q: Quads, const ROWS: usize, const VECTORS: usize>(self, simd: Q) -> Vec<f32> {
        let Self { head, queries } = self;
        let lanes = width::<Q::Vector, VECTORS>();
        let (tokens, channels) = (head.keys.scales.len(), head.means.len());
        let (queries, query_scales) = packed_inputs::<Q::Level>(queries, channels, lanes);
        let zero = [Q::Vector::zeroed(); VECTORS];
        // The keys that fill the last word get no weight.
        let mut logits = vec![zero; tokens.next_multiple_of(4)];
        cast_slice_mut(logits[tokens..].as_flattened_mut()).fill(f32::MIN);
        let mut weights = vec![zero; logits.len() / Q::Level::PER_WORD];
        let [mut peaks, mut totals] = [(); 2].map(|()| vec![zero; tokens.div_ceil(SPAN)]);
        let mut output = vec![0.0; query_scales.len() * channels];

        let parts = output.chunks_mut(lanes * channels).zip(query_scales.chunks(lanes));
        for (strip, (output, query_scales)) in parts.enumerate() {
            head.fill_logits::<Q, ROWS, VECTORS>(simd, queries.get(strip), &mut logits);
            let mut scales = zero;
            let scales = cast_slice_mut::<_, f32>(&mut scales);
            scales[..query_scales.len()].copy_from_slice(query_scales);
            let parts = logits.chunks(SPAN).zip(weights.chunks_mut(SPAN / Q::Level::PER_WORD));
            for (span, (logits, weights)) in parts.enumerate() {
                [peaks[span], totals[span]] = weigh::<Q, VECTORS>(logits, scales, weights);
            }
            let shares = cast_slice_mut(peaks.as_flattened_mut());
            share_out(shares, cast_slice(totals.as_flattened()), scales);
            head.average::<Q, ROWS, VECTORS>(simd, &weights, shares, output);
        }
        output
    }
}

impl Head {
    /// `[keys, lanes]` as `f32`s, before the queries' scales.
    #[inline(always)]
    fn fill_logits<Q: Quads, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: Q,
        queries: &[[Q::Vector; VECTORS]],
        logits: &mut [[Q::Vector; VECTORS]],
    ) {
        for (strip, (logits, scales)) in
            logits.chunks_mut(ROWS).zip(self.keys.scales.chunks(ROWS)).enumerate()
        {
            let tile = self.keys.tile::<Q, ROWS, VECTORS>(simd, [strip, 0], queries);
            for (down, &sums) in tile.iter().enumerate() {
                let Some((logits, &scale)) = logits.get_mut(down).zip(scales.get(down)) else { break };
                let mut row = widened(simd, 0, sums);
                cast_slice_mut::<_, f32>(&mut row).iter_mut().for_each(|logit| *logit *= scale);
                *logits = row;
            }
        }
    }

    /// The values' weighted means, `[lanes, channels]`. `shares` are `share_out`'s.
    #[inline(always)]
    fn average<Q: Quads, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: Q,
        weights: &[[Q::Vector; VECTORS]],
        shares: &[f32],
        output: &mut [f32],
    ) {
        let Self { values, refunds, means, .. } = self;
        let lanes = width::<Q::Vector, VECTORS>();
        let spans = weights.chunks(SPAN / Q::Level::PER_WORD).zip(shares.chunks_exact(lanes));
        let count = spans.len();
        for (strip, scales) in values.scales.chunks(ROWS).enumerate() {
            let mut sums = [[Q::Vector::zeroed(); VECTORS]; ROWS];
            // In memory, they leave the registers to the tile.
            let sums = black_box(&mut sums);
            for (span, (weights, shares)) in spans.clone().enumerate() {
                let tile = values.tile::<Q, ROWS, VECTORS>(simd, [strip, span], weights);
                for down in 0..ROWS {
                    let refund = refunds.get((strip * ROWS + down) * count + span).copied().unwrap_or(0);
                    let (row, mut sum) = (widened(simd, refund, tile[down]), sums[down]);
                    let each = cast_slice_mut::<_, f32>(&mut sum);
                    for lane in 0..lanes {
                        each[lane] += cast_slice::<_, f32>(&row)[lane] * shares[lane];
                    }
                    sums[down] = sum;
                }
            }
            for ((channel, scale), sums) in (strip * ROWS..).zip(scales).zip(&*sums) {
                for (row, sum) in output.chunks_exact_mut(means.len()).zip(cast_slice::<_, f32>(sums)) {
                    row[channel] = sum * scale + means[channel];
                }
            }
        }
    }
}

/// `start` plus the `sums`, as the bits of `f32`s.
#[inline(always)]
fn widened<Q: Quads, const VECTORS: usize>(
    simd: Q,
    start: i32,
    sums: [Q::Sums; VECTORS],
) -> [Q::Vector; VECTORS] {
    let mut totals = [simd.splat(start.cast_unsigned()); VECTORS];
    for across in 0..VECTORS {
        totals[across] = simd.add_sums(totals[across], sums[across]);
    }
    for lane in cast_slice_mut::<_, u32>(&mut totals) {
        *lane = (lane.cast_signed() as f32).to_bits();
    }
    totals
}

/// Fills `words` with the levels of a span's weights. Returns each lane's largest logit, and the sum of its weights.
#[inline(always)]
fn weigh<Q: Quads, const VECTORS: usize>(
    logits: &[[Q::Vector; VECTORS]],
    scales: &[f32],
    words: &mut [[Q::Vector; VECTORS]],
) -> [[Q::Vector; VECTORS]; 2] {
    let lanes = width::<Q::Vector, VECTORS>();
    let mut results = [logits[0], [Q::Vector::zeroed(); VECTORS]];
    let [peaks, totals] = results.each_mut().map(|values| cast_slice_mut::<_, f32>(values));
    for row in logits {
        for (peak, &logit) in peaks.iter_mut().zip(cast_slice(row)) {
            *peak = larger(*peak, logit);
        }
    }
    for (words, rows) in words.iter_mut().zip(logits.chunks_exact(Q::Level::PER_WORD)) {
        let mut packed = [Q::Vector::zeroed(); VECTORS];
        let each = cast_slice_mut::<_, u32>(&mut packed);
        for (at, row) in rows.iter().enumerate() {
            let row = cast_slice::<_, f32>(row);
            for lane in 0..lanes {
                let weight = weight((row[lane] - peaks[lane]) * (scales[lane] * LOG2_E));
                totals[lane] += weight;
                each[lane] |= ((weight + ROUNDER).to_bits() & 0xff) << (8 * size_of::<Q::Level>() * at);
            }
        }
        *words = packed;
    }
    results
}

/// 110 times 2 to a `power` of at most 0, within 4%: the power's bits become a float's exponent and mantissa
/// (Schraudolph, 1999). Of the levels that fit, 110 is where that errs as it does on average.
#[inline(always)]
fn weight(power: f32) -> f32 {
    // From 512 on, a float's nine highest bits of mantissa are whole.
    const LARGEST: f32 = 512.0 + 127.0 + 6.0 + (110.0 / 64.0 - 1.0);
    f32::from_bits(larger(power + LARGEST, LARGEST - 40.0).to_bits() << 9)
}

/// Turns `peaks`, `[spans, lanes]`, into what one level of each span is of the whole softmax.
#[inline(always)]
fn share_out(peaks: &mut [f32], totals: &[f32], scales: &[f32]) {
    let lanes = scales.len();
    let mut largest = peaks[..lanes].to_vec();
    for peaks in peaks.chunks_exact(lanes) {
        largest.iter_mut().zip(peaks).for_each(|(largest, &peak)| *largest = larger(*largest, peak));
    }
    let mut whole = vec![0.0; lanes];
    for (peaks, totals) in peaks.chunks_exact_mut(lanes).zip(totals.chunks_exact(lanes)) {
        for lane in 0..lanes {
            peaks[lane] = exp((peaks[lane] - largest[lane]) * scales[lane]);
            whole[lane] += peaks[lane] * totals[lane];
        }
    }
    for shares in peaks.chunks_exact_mut(lanes) {
        shares.iter_mut().zip(&whole).for_each(|(share, whole)| *share /= whole);
    }
}
