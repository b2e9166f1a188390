//! Matrix products of 7-bit inputs and 8-bit weights. No sum overflows, so every processor gives the same bits.

use std::hint::black_box;
use std::ops::Add;
use std::slice::Chunks;

use pulp::bytemuck::{Zeroable, cast_slice_mut};

use crate::dispatch::vectorised;
use crate::pointwise::{ROUNDER, larger};
use crate::quads::{Level, Quads, WithQuads, dispatch};
use crate::strips::{Scaling, Strips, width};

/// Inputs are levels from −63 to 63. The instructions take them with 63 added.
pub const MOST_INPUT: u8 = 63;
/// The weights after which 16-bit sums are widened.
pub const SPAN: usize = 64;
/// Of the weights that share a 16-bit sum: the most that their magnitudes may add up to.
const MOST_LOAD: f32 = (i16::MAX / MOST_INPUT as i16) as f32;

/// A right-hand matrix, laid out once for many products.
pub struct Narrow {
    words: Strips,
    /// What each sum starts from, so that what was added to the inputs cancels.
    starts: Strips,
    /// The words that one sum lasts for.
    span: usize,
    depth: usize,
    scales: Vec<f32>,
}

impl Narrow {
    /// The least value of one level at which `column` is sure to fit once it is rounded.
    #[inline(always)]
    pub fn finest_scale(column: &[f32]) -> f32 {
        // Rounding adds half a level at most to each of a sum's weights.
        (largest_magnitude(column) / f32::from(i8::MAX))
            .max(load(column, f32::abs) / (MOST_LOAD - (SPAN / 4) as f32))
    }

    /// `levels` are `[columns, depth]`, with the value of one in `scales`. `None` if they are finer than `finest_scale` allows.
    pub fn new(levels: &[i8], scales: &[f32]) -> Option<Self> {
        let depth = levels.len() / scales.len();
        let fits =
            levels.chunks(depth).all(|column| load(column, |level| level.unsigned_abs().into()) <= MOST_LOAD);
        fits.then(|| dispatch(Packing { levels, scales }))
    }

    /// A few rows of `depth` to rows of the product plus `bias`, on this thread.
    pub fn apply_to_block(&self, input: &[f32], bias: &[f32], output: &mut [f32]) {
        dispatch(Product { output, input, right: self, bias });
    }
}

/// The greatest sum of the magnitudes of weights that share a 16-bit sum.
#[inline(always)]
fn load<Weight: Copy>(column: &[Weight], magnitude: impl Fn(Weight) -> f32) -> f32 {
    column.chunks(SPAN).flat_map(|span| half_sums(span, &magnitude)).fold(0.0, larger)
}

/// Over the first two of each four weights, and over the last two. Each half has a 16-bit sum of its own.
#[inline(always)]
fn half_sums<Weight: Copy, Sum: Copy + Default + Add<Output = Sum>>(
    span: &[Weight],
    term: impl Fn(Weight) -> Sum,
) -> [Sum; 2] {
    let mut sums = [Sum::default(); 4];
    let (quads, rest) = span.as_chunks::<4>();
    quads.iter().for_each(|quad| (0..4).for_each(|at| sums[at] = sums[at] + term(quad[at])));
    sums.iter_mut().zip(rest).for_each(|(sum, &weight)| *sum = *sum + term(weight));
    [sums[0] + sums[1], sums[2] + sums[3]]
}

/// As bits, magnitudes are in order, with NaN last.
#[inline(always)]
fn largest_magnitude(values: &[f32]) -> f32 {
    f32::from_bits(values.iter().fold(0, |largest, value| largest.max(value.abs().to_bits() as i32)) as u32)
}

/// Each row's words in strips of `width` rows, and the value of one of its levels. A row has at least `depth` values.
pub fn packed_inputs<L: Level>(rows: Chunks<f32>, depth: usize, width: usize) -> (Strips, Vec<f32>) {
    let steps = depth.div_ceil(L::PER_WORD);
    let mut words = vec![0_u32; rows.len() * steps];
    let mut scales = Vec::with_capacity(rows.len());
    vectorised(
        #[inline(always)]
        || {
            for (row, words) in rows.zip(words.chunks_mut(steps)) {
                let scale = (largest_magnitude(&row[..depth]) + 1e-15) / f32::from(MOST_INPUT);
                let inverse_scale = scale.recip();
                for (level, value) in cast_slice_mut(words).iter_mut().zip(&row[..depth]) {
                    let bits = (value * inverse_scale + ROUNDER).to_bits();
                    *level = L::of(bits.wrapping_add(MOST_INPUT.into()) & 0x7f);
                }
                scales.push(scale);
            }
        },
    );
    (Strips::new(&words, steps, width), scales)
}

/// The words of `[columns, depth]` levels in strips of `width` columns, and the start of each `span` of weights' sum.
#[inline(always)]
pub fn packed_weights<Q: Quads>(levels: &[i8], depth: usize, span: usize, width: usize) -> [Strips; 2] {
    let steps = depth.div_ceil(Q::Level::PER_WORD);
    let mut words = vec![0_u32; levels.len() / depth * steps];
    let mut starts = Vec::new();
    for (words, column) in words.chunks_mut(steps).zip(levels.chunks(depth)) {
        for (stored, &level) in cast_slice_mut(words).iter_mut().zip(column) {
            *stored = Q::Level::of(level as u32);
        }
        for span in column.chunks(span) {
            let [low, high] = half_sums(span, i32::from).map(|sum| -i32::from(MOST_INPUT) * sum);
            starts.push(if Q::HAS_SHORT_SUMS { pulp::cast([low as i16, high as i16]) } else { low + high });
        }
    }
    [Strips::new(&words, steps, width), Strips::new(&starts, depth.div_ceil(span), width)]
}

pub struct Packing<'a> {
    pub levels: &'a [i8],
    pub scales: &'a [f32],
}

impl WithQuads for Packing<'_> {
    type Output = Narrow;

    #[inline(always)]
    fn run<Q: Quads, const ROWS: usize, const VECTORS: usize>(self, _: Q) -> Narrow {
        let Self { levels, scales } = self;
        let depth = levels.len() / scales.len();
        let span = if Q::HAS_SHORT_SUMS { SPAN } else { depth };
        let [words, starts] = packed_weights::<Q>(levels, depth, span, width::<Q::Vector, VECTORS>());
        Narrow { words, starts, span: span.div_ceil(Q::Level::PER_WORD), depth, scales: scales.into() }
    }
}

/// `output = input · right + bias`
pub struct Product<'a> {
    pub output: &'a mut [f32],
    pub input: &'a [f32],
    pub right: &'a Narrow,
    pub bias: &'a [f32],
}

impl WithQuads for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn run<Q: Quads, const ROWS: usize, const VECTORS: usize>(self, simd: Q) {
        let Self { output, input, right, bias } = self;
        // With a tile's rows side by side, its loop has one address to count instead of one for each.
        let (left, row_scales) = &packed_inputs::<Q::Level>(input.chunks(right.depth), right.depth, ROWS);
        Scaling { output, row_scales, column_scales: &right.scales, bias }.fill(
            #[inline(always)]
            |strip, top| {
                let inputs = left.get::<u32, ROWS>(top / ROWS).chunks(right.span);
                let weights = right.words.get::<Q::Vector, VECTORS>(strip).chunks(right.span);
                let mut totals = [[Q::Vector::zeroed(); VECTORS]; ROWS];
                // In memory, they leave the registers to the sums.
                let kept = if Q::HAS_SHORT_SUMS { black_box(&mut totals) } else { &mut totals };
                for ((inputs, weights), starts) in
                    inputs.zip(weights).zip(right.starts.get::<_, VECTORS>(strip))
                {
                    let mut sums = [[Q::Sums::zeroed(); VECTORS]; ROWS];
                    for (at, sum) in sums.as_flattened_mut().iter_mut().enumerate() {
                        *sum = simd.sums_from(starts[at % VECTORS]);
                    }
                    for (inputs, weights) in inputs.iter().zip(weights) {
                        for down in 0..ROWS {
                            let inputs = simd.splat(inputs[down]);
                            for across in 0..VECTORS {
                                sums[down][across] =
                                    simd.add_dots(sums[down][across], inputs, weights[across]);
                            }
                        }
                    }
                    for (total, &sums) in kept.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
                        *total = simd.add_sums(*total, sums);
                    }
                }
                totals
            },
        );
    }
}
