//! Matrix products in 16-bit fixed point, about as precise as half-precision floats.
//!
//! Each row of the left matrix and each column of the right is scaled to one Euclidean length. By the
//! Cauchy–Schwarz inequality, no sum of their products can then overflow 32 bits.

use pulp::bytemuck::Zeroable;

use crate::dispatch::vectorised;
use crate::pairs::{Pair, Pairs, WithPairs, dispatch};
use crate::pointwise::{ROUNDER, fold};
use crate::strips::{Scaling, Strips, width};
use crate::threads::in_parallel;

/// The rows that one thread takes at a time: whole tiles, which stay in its cache.
pub const BLOCK_ROWS: usize = 48;
const SHORT_ROWS: usize = 64;
const LENGTH: f32 = 32_000.0;
/// Every tile's height divides this.
pub const ROW_MULTIPLE: usize = 12;

/// Vectors of one depth, in fixed point.
pub struct Quantised {
    /// `[vectors, pairs]`, and then zeros up to whole tiles.
    levels: Vec<Pair>,
    /// `[vectors]`: the value of one quantisation level in each.
    pub scales: Vec<f32>,
    pairs: usize,
}

impl Quantised {
    /// Each vector has at least `depth` values.
    pub fn new<'a>(vectors: impl ExactSizeIterator<Item = &'a [f32]>, depth: usize) -> Self {
        Self::of_length(vectors, depth, LENGTH)
    }

    /// With a `length` of at most `LENGTH` levels.
    pub fn of_length<'a>(
        vectors: impl ExactSizeIterator<Item = &'a [f32]>,
        depth: usize,
        length: f32,
    ) -> Self {
        Self::of_each(vectors, depth, |values, levels| {
            quantise(&values[..depth], levels, length, squared_length)
        })
    }

    pub fn of_rows(matrix: &[f32], depth: usize) -> Self {
        let rows = matrix.chunks(depth);
        match depth < SHORT_ROWS {
            true => {
                Self::of_each(rows, depth, |row, levels| quantise(row, levels, LENGTH, short_squared_length))
            }
            false => Self::new(rows, depth),
        }
    }

    /// `fill` writes a vector's levels, and returns the value of one.
    pub fn of_each<Vector>(
        vectors: impl ExactSizeIterator<Item = Vector>,
        depth: usize,
        fill: impl Fn(Vector, &mut [i16]) -> f32,
    ) -> Self {
        let pairs = depth.div_ceil(2);
        let mut levels = vec![[0; 2]; vectors.len().next_multiple_of(ROW_MULTIPLE) * pairs];
        let rows = vectors.zip(levels.chunks_mut(pairs));
        let scales = rows.map(|(vector, levels)| fill(vector, levels.as_flattened_mut())).collect();
        Self { levels, scales, pairs }
    }

    pub fn in_strips(&self, width: usize) -> Strips {
        Strips::new(&self.levels[..self.scales.len() * self.pairs], self.pairs, width)
    }

    /// The sums of `ROWS` vectors from `top` with each column of a `strip`, as the bits of `i32`s.
    #[inline(always)]
    pub fn tile<P: Pairs, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: P,
        top: usize,
        strip: &[[P::Vector; VECTORS]],
    ) -> [[P::Vector; VECTORS]; ROWS] {
        let mut rows: [&[Pair]; ROWS] = [&[]; ROWS];
        for (index, row) in rows.iter_mut().enumerate() {
            *row = &self.levels[(top + index) * strip.len()..][..strip.len()];
        }
        let mut sums = [[P::Sums::zeroed(); VECTORS]; ROWS];
        for (step, right) in strip.iter().enumerate() {
            for down in 0..ROWS {
                let pair = simd.splat(rows[down][step]);
                for across in 0..VECTORS {
                    sums[down][across] = simd.add_dots(sums[down][across], pair, right[across]);
                }
            }
        }
        let mut totals = [[P::Vector::zeroed(); VECTORS]; ROWS];
        for (total, &sums) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            *total = simd.totals(sums);
        }
        totals
    }
}

/// Returns the value of one level.
fn quantise(values: &[f32], levels: &mut [i16], length: f32, squared_length: impl Fn(&[f32]) -> f32) -> f32 {
    vectorised(
        #[inline(always)]
        || {
            let scale = (squared_length(values).sqrt() + 1e-15) / length;
            let inverse_scale = scale.recip();
            for (level, value) in levels.iter_mut().zip(values) {
                *level = (value * inverse_scale + ROUNDER).to_bits() as i16;
            }
            scale
        },
    )
}

#[inline(always)]
fn squared_length(values: &[f32]) -> f32 {
    fold(values, 0.0, |value| value * value, |a, b| a + b)
}

/// The same for a convolution's rows, which are too short to repay `fold`'s many lanes.
#[inline(always)]
fn short_squared_length(values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<4>();
    let lanes = chunks.iter().fold([0.0; 4], |sums, chunk| {
        std::array::from_fn::<_, 4, _>(|lane| sums[lane] + chunk[lane] * chunk[lane])
    });
    rest.iter().map(|value| value * value).chain(lanes).sum()
}

/// A right-hand matrix, laid out once for many products.
pub struct Packed {
    strips: Strips,
    scales: Vec<f32>,
    depth: usize,
}

impl Packed {
    /// Each column has at least `depth` values.
    pub fn new<'a>(columns: impl ExactSizeIterator<Item = &'a [f32]>, depth: usize) -> Self {
        Self::of(Quantised::new(columns, depth), depth, dispatch(StripWidth))
    }

    pub(crate) fn of(columns: Quantised, depth: usize, width: usize) -> Self {
        Self { strips: columns.in_strips(width), scales: columns.scales, depth }
    }

    /// `[rows, depth]` to `[rows, columns]`: the product plus `bias`, with `finish` applied to each block of rows.
    pub fn apply(&self, input: &[f32], bias: &[f32], finish: fn(&mut [f32])) -> Vec<f32> {
        let columns = self.scales.len();
        let mut output = vec![0.0; input.len() / self.depth * columns];
        let blocks = output.chunks_mut(BLOCK_ROWS * columns).zip(input.chunks(BLOCK_ROWS * self.depth));
        in_parallel(blocks, |(output, input)| {
            self.apply_to_block(input, bias, output);
            finish(output);
        });
        output
    }

    /// The same for a few rows, on this thread.
    pub fn apply_to_block(&self, input: &[f32], bias: &[f32], output: &mut [f32]) {
        dispatch(Product { output, left: &Quantised::of_rows(input, self.depth), right: self, bias });
    }
}

pub struct StripWidth;

impl WithPairs for StripWidth {
    type Output = usize;

    fn run<P: Pairs, const ROWS: usize, const VECTORS: usize>(self, _: P) -> usize {
        width::<P::Vector, VECTORS>()
    }
}

/// `output = left · right + bias`
pub struct Product<'a> {
    pub output: &'a mut [f32],
    pub left: &'a Quantised,
    pub right: &'a Packed,
    pub bias: &'a [f32],
}

impl WithPairs for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn run<P: Pairs, const ROWS: usize, const VECTORS: usize>(self, simd: P) {
        let Self { output, left, right, bias } = self;
        Scaling { output, row_scales: &left.scales, column_scales: &right.scales, bias }.fill(
            #[inline(always)]
            |strip, top| left.tile::<P, ROWS, VECTORS>(simd, top, right.strips.get(strip)),
        );
    }
}
