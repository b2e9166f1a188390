//! What all products of whole numbers share: the right-hand matrix's layout, and the way back to floats.

use pulp::bytemuck::{Pod, cast_slice, cast_slice_mut};

/// In words. Strips are aligned to it, which suits the widest vectors.
const CACHE_LINE: usize = 16;

/// Columns of 32-bit words, `[strips, steps, width]`. The last strip is filled with zeros.
pub struct Strips {
    words: Vec<u32>,
    start: usize,
    length: usize,
}

impl Strips {
    pub fn zeroed(strips: usize, steps: usize, width: usize) -> Self {
        let words = vec![0_u32; strips * steps * width + CACHE_LINE];
        let start = (words.as_ptr().addr() / size_of::<u32>()).wrapping_neg() % CACHE_LINE;
        Self { words, start, length: steps * width }
    }

    pub fn new<Word: Pod>(by_column: &[Word], steps: usize, width: usize) -> Self {
        let mut strips = Self::zeroed((by_column.len() / steps).div_ceil(width), steps, width);
        for (index, column) in by_column.chunks(steps).enumerate() {
            let places =
                strips.words[strips.start + index / width * strips.length + index % width..].iter_mut();
            places.step_by(width).zip(column).for_each(|(place, &word)| *place = pulp::cast(word));
        }
        strips
    }

    #[inline(always)]
    pub fn get<Vector: Pod, const VECTORS: usize>(&self, strip: usize) -> &[[Vector; VECTORS]] {
        cast_slice(&self.words[self.start + strip * self.length..][..self.length]).as_chunks().0
    }

    #[inline(always)]
    pub fn get_mut<Item: Pod>(&mut self, strip: usize) -> &mut [Item] {
        cast_slice_mut(&mut self.words[self.start + strip * self.length..][..self.length])
    }
}

/// The columns of a strip that is `VECTORS` wide.
pub const fn width<Vector, const VECTORS: usize>() -> usize {
    size_of::<[Vector; VECTORS]>() / size_of::<u32>()
}

/// `output = sums · row_scales · column_scales + bias`
pub struct Scaling<'a> {
    pub output: &'a mut [f32],
    pub row_scales: &'a [f32],
    pub column_scales: &'a [f32],
    pub bias: &'a [f32],
}

impl Scaling<'_> {
    /// `tile` gives the sums of a strip from a row on, as the bits of `i32`s.
    #[inline(always)]
    pub fn fill<Vector: Pod, const ROWS: usize, const VECTORS: usize>(
        self,
        tile: impl Fn(usize, usize) -> [[Vector; VECTORS]; ROWS],
    ) {
        let Self { output, row_scales, column_scales, bias } = self;
        let (width, stride) = (width::<Vector, VECTORS>(), column_scales.len());
        for (strip, column_scales) in column_scales.chunks(width).enumerate() {
            let first = strip * width;
            // Copies of a known size let the compiler vectorise what follows each tile.
            let [mut scales, mut shifts] = [[Vector::zeroed(); VECTORS]; 2];
            let [scales, shifts] = [&mut scales, &mut shifts].map(|values| cast_slice_mut::<_, f32>(values));
            scales[..column_scales.len()].copy_from_slice(column_scales);
            shifts[..column_scales.len()].copy_from_slice(&bias[first..][..column_scales.len()]);
            for (top, row_scales) in (0..).step_by(ROWS).zip(row_scales.chunks(ROWS)) {
                for ((row, row_scale), totals) in (top..).zip(row_scales).zip(&tile(strip, top)) {
                    let mut values = [Vector::zeroed(); VECTORS];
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
