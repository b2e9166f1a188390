//! Matrix products in 16-bit fixed point, about as precise as half-precision floats.
//!
//! Each row of the left matrix and each column of the right is scaled to one Euclidean length. By the
//! Cauchy–Schwarz inequality, no sum of their products can then overflow 32 bits.

use pulp::bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use crate::dispatch::vectorised;
use crate::pairs::{Pair, Pairs, WithPairs, dispatch};
use crate::pointwise::{ROUNDER, fold};
use crate::threads::in_parallel;

/// The rows that one thread takes at a time: whole tiles, which stay in its cache.
pub const BLOCK_ROWS: usize = 48;
const SHORT_ROWS: usize = 64;
const LENGTH: f32 = 32_000.0;
/// In bytes. Strips are aligned to it, which suits the widest vectors.
const CACHE_LINE: usize = 64;
/// Every tile's height divides this.
const ROW_MULTIPLE: usize = 12;

/// Vectors of one depth, in fixed point.
pub struct Quantised {
    /// `[vectors, pairs]`, and then zeros up to whole tiles.
    levels: Vec<Pair>,
    /// `[vectors]`: the value of one quantisation level in each.
    scales: Vec<f32>,
    pairs: usize,
}

impl Quantised {
    pub fn new<'a>(vectors: impl ExactSizeIterator<Item = &'a [f32]>, depth: usize) -> Self {
        Self::measured_by(vectors, depth, squared_length)
    }

    pub fn of_rows(matrix: &[f32], depth: usize) -> Self {
        match depth < SHORT_ROWS {
            true => Self::measured_by(matrix.chunks(depth), depth, short_squared_length),
            false => Self::new(matrix.chunks(depth), depth),
        }
    }

    fn measured_by<'a>(
        vectors: impl ExactSizeIterator<Item = &'a [f32]>,
        depth: usize,
        squared_length: impl Fn(&[f32]) -> f32 + Copy,
    ) -> Self {
        let pairs = depth.div_ceil(2);
        let mut levels = vec![[0; 2]; vectors.len().next_multiple_of(ROW_MULTIPLE) * pairs];
        let rows = vectors.zip(levels.chunks_mut(pairs));
        let scales = rows
            .map(|(values, levels)| quantise(&values[..depth], levels.as_flattened_mut(), squared_length))
            .collect();
        Self { levels, scales, pairs }
    }

    pub fn divided_by(mut self, divisors: &[f32]) -> Self {
        self.scales.iter_mut().zip(divisors).for_each(|(scale, divisor)| *scale /= divisor);
        self
    }
}

/// Returns the value of one level.
fn quantise(values: &[f32], levels: &mut [i16], squared_length: impl Fn(&[f32]) -> f32) -> f32 {
    vectorised(
        #[inline(always)]
        || {
            let length = squared_length(values).sqrt();
            let scale = (length + 1e-15) / LENGTH;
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
    /// `[strips, pairs, strip width]` pairs, from `start`.
    levels: Vec<u32>,
    start: usize,
    scales: Vec<f32>,
    depth: usize,
}

impl Packed {
    /// Each column has at least `depth` values.
    pub fn new<'a>(columns: impl ExactSizeIterator<Item = &'a [f32]>, depth: usize) -> Self {
        Self::in_strips(columns, depth, dispatch(StripWidth))
    }

    pub(crate) fn in_strips<'a>(
        columns: impl ExactSizeIterator<Item = &'a [f32]>,
        depth: usize,
        width: usize,
    ) -> Self {
        let Quantised { levels: by_column, scales, pairs } = Quantised::new(columns, depth);
        let mut levels =
            vec![0_u32; scales.len().next_multiple_of(width) * pairs + CACHE_LINE / size_of::<Pair>()];
        let start = levels.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<Pair>();
        for (index, column) in by_column.chunks(pairs).take(scales.len()).enumerate() {
            let places =
                levels[start + index / width * width * pairs + index % width..].iter_mut().step_by(width);
            places.zip(column).for_each(|(place, &pair)| *place = pulp::cast(pair));
        }
        Self { levels, start, scales, depth }
    }

    /// `[rows, depth]` to `[rows, columns]`: the product plus `bias`, with `finish` applied to each block of rows.
    pub fn apply(&self, input: &[f32], bias: &[f32], finish: fn(&mut [f32])) -> Vec<f32> {
        let columns = self.scales.len();
        let mut output = vec![0.0; input.len() / self.depth * columns];
        let blocks = output.chunks_mut(BLOCK_ROWS * columns).zip(input.chunks(BLOCK_ROWS * self.depth));
        in_parallel(blocks, |(output, input)| {
            let left = &Quantised::of_rows(input, self.depth);
            dispatch(Product { output, stride: columns, left, right: self, bias });
            finish(output);
        });
        output
    }
}

struct StripWidth;

impl WithPairs for StripWidth {
    type Output = usize;

    fn run<P: Pairs, const ROWS: usize, const VECTORS: usize>(self, _: P) -> usize {
        size_of::<[P::Vector; VECTORS]>() / size_of::<Pair>()
    }
}

/// `output = left · right + bias`
pub struct Product<'a> {
    pub output: &'a mut [f32],
    /// From one of its rows to the next.
    pub stride: usize,
    pub left: &'a Quantised,
    pub right: &'a Packed,
    pub bias: &'a [f32],
}

impl WithPairs for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn run<P: Pairs, const ROWS: usize, const VECTORS: usize>(self, simd: P) {
        let Self { output, stride, left, right, bias } = self;
        let width = StripWidth.run::<P, ROWS, VECTORS>(simd);
        let pairs = left.pairs;
        for (first, column_scales) in (0..).step_by(width).zip(right.scales.chunks(width)) {
            let strip =
                cast_slice(&right.levels[right.start + first * pairs..][..width * pairs]).as_chunks().0;
            // Copies of a known size let the compiler vectorise what follows each tile.
            let [mut scales, mut shifts] = [[P::Vector::zeroed(); VECTORS]; 2];
            let [scales, shifts] = [&mut scales, &mut shifts].map(|values| cast_slice_mut::<_, f32>(values));
            scales[..column_scales.len()].copy_from_slice(column_scales);
            shifts[..column_scales.len()].copy_from_slice(&bias[first..][..column_scales.len()]);
            for (top, row_scales) in (0..).step_by(ROWS).zip(left.scales.chunks(ROWS)) {
                let totals = tile::<P, ROWS, VECTORS>(simd, &left.levels[top * pairs..], strip);
                for ((row, row_scale), totals) in (top..).zip(row_scales).zip(&totals) {
                    let mut values = [P::Vector::zeroed(); VECTORS];
                    let values = cast_slice_mut(&mut values);
                    let totals = cast_slice::<_, i32>(totals);
                    for column in 0..width {
                        values[column] = totals[column] as f32 * row_scale * scales[column] + shifts[column];
                    }
                    let output = &mut output[row * stride + first..];
                    match column_scales.len() {
                        columns if columns < width => copy_last_strip(output, &values[..columns]),
                        _ => output[..width].copy_from_slice(values),
                    }
                }
            }
        }
    }
}

/// Inlined, it would be merged with the copy of a whole strip, which would lose its known size.
#[inline(never)]
fn copy_last_strip(output: &mut [f32], values: &[f32]) {
    output[..values.len()].copy_from_slice(values);
}

#[inline(always)]
fn tile<P: Pairs, const ROWS: usize, const VECTORS: usize>(
    simd: P,
    left: &[Pair],
    strip: &[[P::Vector; VECTORS]],
) -> [[P::Vector; VECTORS]; ROWS] {
    let mut rows: [&[Pair]; ROWS] = [&[]; ROWS];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = &left[index * strip.len()..][..strip.len()];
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
