//! Matrix products of 7-bit inputs and 8-bit weights. No sum overflows, so every processor gives the same bits.

use std::hint::black_box;

use pulp::bytemuck::{Zeroable, cast_slice};

use crate::dispatch::vectorised;
use crate::fixed::{Packed, Product, Quantised, StripWidth};
use crate::pairs;
use crate::pointwise::ROUNDER;
use crate::quads::{Quad, Quads, WithQuads, dispatch};
use crate::strips::{Scaling, Strips, width};

/// Inputs are levels from −63 to 63. The instructions take them with `OFFSET` added.
const MOST_INPUT: f32 = 63.0;
const OFFSET: u8 = 64;
/// The quads after which 16-bit sums are widened.
const SPAN: usize = 16;
/// Of the weights that share a 16-bit sum: the most that their magnitudes may add up to.
const MOST_LOAD: f32 = (i16::MAX as f32 / MOST_INPUT).floor();

/// A right-hand matrix, laid out once for many products.
pub struct Narrow {
    layout: Layout,
    depth: usize,
}

enum Layout {
    Quads(QuadStrips),
    /// For a processor that has only 16-bit products.
    Pairs(Packed),
}

struct QuadStrips {
    weights: Strips,
    /// What each sum starts from, so that the inputs' `OFFSET` cancels.
    starts: Strips,
    steps: usize,
    /// The steps that one sum lasts for.
    span: usize,
    scales: Vec<f32>,
}

impl Narrow {
    /// The least value of one level at which `column` is sure to fit once it is rounded.
    pub fn finest_scale(column: &[f32]) -> f32 {
        // Rounding adds half a level at most to each of a sum's weights.
        (largest_magnitude(column) / f32::from(i8::MAX))
            .max(load(column, f32::abs) / (MOST_LOAD - SPAN as f32))
    }

    /// `levels` are `[columns, depth]`, with the value of one in `scales`. `None` if they are finer than `finest_scale` allows.
    pub fn new(levels: &[i8], scales: &[f32]) -> Option<Self> {
        let depth = levels.len() / scales.len();
        let fits =
            levels.chunks(depth).all(|column| load(column, |level| level.unsigned_abs().into()) <= MOST_LOAD);
        let quads = || {
            dispatch(Packing { levels, scales }).map(|strips| Self { layout: Layout::Quads(strips), depth })
        };
        fits.then(|| quads().unwrap_or_else(|| Self::in_pairs(levels, scales)))
    }

    pub(crate) fn in_pairs(levels: &[i8], scales: &[f32]) -> Self {
        let depth = levels.len() / scales.len();
        let columns =
            Quantised::of_each(levels.chunks(depth).zip(scales), depth, |(narrow, &scale), wide| {
                wide.iter_mut().zip(narrow).for_each(|(wide, &narrow)| *wide = narrow.into());
                scale
            });
        Self { layout: Layout::Pairs(Packed::of(columns, depth, pairs::dispatch(StripWidth))), depth }
    }

    /// A few rows of `depth` to rows of the product plus `bias`, on this thread.
    pub fn apply_to_block(&self, input: &[f32], bias: &[f32], output: &mut [f32]) {
        let rows = input.chunks(self.depth);
        match &self.layout {
            Layout::Pairs(right) => {
                let left = &Quantised::of_each(rows, self.depth, |row, levels| {
                    quantise(row, levels, |bits| bits as i16)
                });
                pairs::dispatch(Product { output, left, right, bias });
            }
            Layout::Quads(right) => {
                let steps = right.steps;
                let mut left = vec![[OFFSET; 4]; rows.len() * steps];
                let row_scales = &Vec::from_iter(rows.zip(left.chunks_mut(steps)).map(|(row, levels)| {
                    quantise(row, levels.as_flattened_mut(), |bits| {
                        (bits.wrapping_add(OFFSET.into()) & 0x7f) as u8
                    })
                }));
                let scaling = Scaling { output, row_scales, column_scales: &right.scales, bias };
                dispatch(QuadProduct { scaling, left: &left, right });
            }
        }
    }
}

/// The greatest sum of the magnitudes of weights that share a 16-bit sum: the first or the last two of each quad in a span.
fn load<Weight: Copy>(column: &[Weight], magnitude: impl Fn(Weight) -> f32) -> f32 {
    let of_span = |span: &[Weight]| {
        let mut sums = [0.0; 4];
        let (quads, rest) = span.as_chunks::<4>();
        quads.iter().for_each(|quad| (0..4).for_each(|at| sums[at] += magnitude(quad[at])));
        sums.iter_mut().zip(rest).for_each(|(sum, &weight)| *sum += magnitude(weight));
        f32::max(sums[0] + sums[1], sums[2] + sums[3])
    };
    column.chunks(4 * SPAN).map(of_span).fold(0.0, f32::max)
}

/// As bits, magnitudes are in order, with NaN last.
#[inline(always)]
fn largest_magnitude(values: &[f32]) -> f32 {
    f32::from_bits(values.iter().fold(0, |largest, value| largest.max(value.abs().to_bits() as i32)) as u32)
}

/// Returns the value of one level. `stored` gets each level in the low bits of a word.
fn quantise<Level>(values: &[f32], levels: &mut [Level], stored: impl Fn(u32) -> Level) -> f32 {
    vectorised(
        #[inline(always)]
        || {
            let scale = (largest_magnitude(values) + 1e-15) / MOST_INPUT;
            let inverse_scale = scale.recip();
            for (level, value) in levels.iter_mut().zip(values) {
                *level = stored((value * inverse_scale + ROUNDER).to_bits());
            }
            scale
        },
    )
}

struct Packing<'a> {
    levels: &'a [i8],
    scales: &'a [f32],
}

impl WithQuads for Packing<'_> {
    type Output = QuadStrips;

    fn run<Q: Quads, const ROWS: usize, const VECTORS: usize>(self, _: Q) -> QuadStrips {
        let Self { levels, scales } = self;
        let (depth, width) = (levels.len() / scales.len(), width::<Q::Vector, VECTORS>());
        let steps = depth.div_ceil(4).next_multiple_of(SPAN);
        let mut weights = vec![[0_i8; 4]; scales.len() * steps];
        for (padded, column) in weights.chunks_mut(steps).zip(levels.chunks(depth)) {
            padded.as_flattened_mut()[..depth].copy_from_slice(column);
        }
        let span = if Q::HAS_SHORT_SUMS { SPAN } else { steps };
        let starts = Vec::from_iter(weights.chunks(span).map(|quads| -> u32 {
            let start =
                |at: usize| -i32::from(OFFSET) * quads.iter().map(|quad| i32::from(quad[at])).sum::<i32>();
            let [low, high] = [start(0) + start(1), start(2) + start(3)];
            if Q::HAS_SHORT_SUMS { pulp::cast([low as i16, high as i16]) } else { pulp::cast(low + high) }
        }));
        QuadStrips {
            weights: Strips::new(cast_slice::<_, Quad>(&weights), steps, width),
            starts: Strips::new(&starts, steps / span, width),
            steps,
            span,
            scales: scales.into(),
        }
    }
}

struct QuadProduct<'a> {
    scaling: Scaling<'a>,
    left: &'a [Quad],
    right: &'a QuadStrips,
}

impl WithQuads for QuadProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn run<Q: Quads, const ROWS: usize, const VECTORS: usize>(self, simd: Q) {
        let Self { scaling, left, right } = self;
        // With a tile's rows side by side, its loop has one address to count instead of one for each.
        let left = Strips::new(left, right.steps, ROWS);
        scaling.fill(
            #[inline(always)]
            |strip, top| {
                let inputs = left.get::<Quad, ROWS>(top / ROWS).chunks_exact(right.span);
                let weights = right.weights.get::<Q::Vector, VECTORS>(strip).chunks_exact(right.span);
                let mut totals = [[Q::Vector::zeroed(); VECTORS]; ROWS];
                // In memory, they leave the registers to the sums.
                let kept = if Q::HAS_SHORT_SUMS { black_box(&mut totals) } else { &mut totals };
                for ((inputs, weights), &starts) in inputs.zip(weights).zip(right.starts.get(strip)) {
                    let mut sums: [[Q::Vector; VECTORS]; ROWS] = [starts; ROWS];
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
