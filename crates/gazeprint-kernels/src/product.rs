//! Small matrix products in floating point, one tile of registers at a time.

use std::array::from_fn;

use pulp::{Simd, WithSimd};

use crate::dispatch::{dispatch, has_many_registers};

/// `sum[rows, columns] += left[rows, depth] · right[depth, columns]`, on one thread.
pub fn add_product(sum: &mut [f32], left: &[f32], right: &[f32], columns: usize) {
    let rows = sum.len() / columns;
    let depth = right.len() / columns;
    dispatch(Product { sum, left, right, rows, depth, columns });
}

struct Product<'a> {
    sum: &'a mut [f32],
    left: &'a [f32],
    right: &'a [f32],
    rows: usize,
    depth: usize,
    columns: usize,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        // Without fused multiply-add, wasm needs spare registers for the products.
        const ROWS: usize = if cfg!(target_family = "wasm") { 4 } else { 6 };
        let mut column = 0;
        if const { has_many_registers::<S>() } {
            self.strips::<S, ROWS, 4>(simd, &mut column);
        }
        self.strips::<S, ROWS, 2>(simd, &mut column);
        self.strips::<S, ROWS, 1>(simd, &mut column);
        if column < self.columns {
            self.last_columns(simd, column);
        }
    }
}

impl Product<'_> {
    /// As many strips `VECTORS` wide as fit after `column`.
    #[inline(always)]
    fn strips<S: Simd, const ROWS: usize, const VECTORS: usize>(&mut self, simd: S, column: &mut usize) {
        while *column + VECTORS * S::F32_LANES <= self.columns {
            let whole = self.rows - self.rows % ROWS;
            for row in (0..whole).step_by(ROWS) {
                self.tile::<S, ROWS, VECTORS>(simd, row, *column);
            }
            for row in whole..self.rows {
                self.tile::<S, 1, VECTORS>(simd, row, *column);
            }
            *column += VECTORS * S::F32_LANES;
        }
    }

    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(&mut self, simd: S, row: usize, column: usize) {
        let width = VECTORS * S::F32_LANES;
        let depth = self.depth;
        let mut left: [&[f32]; ROWS] = [&[]; ROWS];
        for (down, left) in left.iter_mut().enumerate() {
            *left = &self.left[(row + down) * self.depth..][..depth];
        }
        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
        for (step, right) in (0..depth).zip(self.right.chunks_exact(self.columns)) {
            let right = S::as_simd_f32s(&right[column..][..width]).0;
            let right: [_; VECTORS] = from_fn(|across| right[across]);
            for down in 0..ROWS {
                let factor = simd.splat_f32s(left[down][step]);
                for across in 0..VECTORS {
                    sums[down][across] = simd.mul_add_e_f32s(factor, right[across], sums[down][across]);
                }
            }
        }
        for (down, sums) in sums.into_iter().enumerate() {
            let stored = &mut self.sum[(row + down) * self.columns + column..][..width];
            for (stored, sum) in S::as_mut_simd_f32s(stored).0.iter_mut().zip(sums) {
                *stored = simd.add_f32s(*stored, sum);
            }
        }
    }

    /// Fewer than fill a vector.
    #[inline(always)]
    fn last_columns<S: Simd>(&mut self, simd: S, column: usize) {
        for row in 0..self.rows {
            let stored = &mut self.sum[row * self.columns..][column..self.columns];
            let mut sum = simd.partial_load_f32s(stored);
            for (&factor, right) in
                self.left[row * self.depth..].iter().zip(self.right.chunks_exact(self.columns))
            {
                sum = simd.mul_add_e_f32s(
                    simd.splat_f32s(factor),
                    simd.partial_load_f32s(&right[column..]),
                    sum,
                );
            }
            simd.partial_store_f32s(stored, sum);
        }
    }
}
