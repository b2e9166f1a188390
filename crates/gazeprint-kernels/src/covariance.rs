//! The covariance of features over the outcomes of a choice.

use std::array::from_fn;

use pulp::{Simd, WithSimd};

use crate::dispatch::{dispatch, has_many_registers};

/// The means, `[count]`, and the covariance, `[count, count]`, of `features`, `[count, outcomes]`, under
/// `probabilities`, `[outcomes]`. It leaves each feature as (φ − mean) · √probability.
pub fn covariance(features: &mut [f32], probabilities: &[f32]) -> (Vec<f32>, Vec<f32>) {
    dispatch(Covariance { features, probabilities })
}

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    struct Dot<'a>(&'a [f32], &'a [f32]);
    impl WithSimd for Dot<'_> {
        type Output = f32;

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> f32 {
            dots(simd, [self.0], [self.1])[0][0]
        }
    }
    dispatch(Dot(a, b))
}

struct Covariance<'a> {
    features: &'a mut [f32],
    probabilities: &'a [f32],
}

impl WithSimd for Covariance<'_> {
    type Output = (Vec<f32>, Vec<f32>);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { features, probabilities } = self;
        let mut roots = probabilities.to_vec();
        roots.iter_mut().for_each(|probability| *probability = probability.sqrt());
        let mut means = Vec::new();
        for feature in features.chunks_mut(probabilities.len()) {
            let [[mean]] = dots(simd, [&*feature], [probabilities]);
            feature.iter_mut().zip(&roots).for_each(|(value, root)| *value = (*value - mean) * root);
            means.push(mean);
        }
        let rows = Vec::from_iter(features.chunks(probabilities.len()));
        match const { has_many_registers::<S>() } {
            true => (means, gram::<S, 5>(simd, &rows)),
            false => (means, gram::<S, 3>(simd, &rows)),
        }
    }
}

/// Every row's dot product with every other, in tiles of `SIDE` by `SIDE`.
#[inline(always)]
fn gram<S: Simd, const SIDE: usize>(simd: S, rows: &[&[f32]]) -> Vec<f32> {
    let count = rows.len();
    // The last row stands in for those that a tile lacks.
    let tile = |first: usize| from_fn::<_, SIDE, _>(|index| (first + index).min(count - 1));
    let mut products = vec![0.0; count * count];
    for top in (0..count).step_by(SIDE) {
        for left in (top..count).step_by(SIDE) {
            let (down, across) = (tile(top), tile(left));
            let dots = dots(simd, down.map(|row| rows[row]), across.map(|row| rows[row]));
            for (row, dots) in down.into_iter().zip(dots) {
                for (column, dot) in across.into_iter().zip(dots) {
                    (products[row * count + column], products[column * count + row]) = (dot, dot);
                }
            }
        }
    }
    products
}

#[inline(always)]
fn dots<S: Simd, const SIDE: usize>(simd: S, a: [&[f32]; SIDE], b: [&[f32]; SIDE]) -> [[f32; SIDE]; SIDE] {
    let vectors = a[0].len() / S::F32_LANES;
    let mut whole: [[&[S::f32s]; SIDE]; 2] = [[&[]; SIDE]; 2];
    let mut last = [[simd.splat_f32s(0.0); SIDE]; 2];
    for (side, rows) in [a, b].into_iter().enumerate() {
        for (index, row) in rows.into_iter().enumerate() {
            let (head, tail) = S::as_simd_f32s(row);
            (whole[side][index], last[side][index]) = (&head[..vectors], simd.partial_load_f32s(tail));
        }
    }
    let mut sums = [[simd.splat_f32s(0.0); SIDE]; SIDE];
    add_outer(simd, &mut sums, last);
    #[expect(clippy::needless_range_loop, reason = "it indexes every row, not `whole`")]
    for step in 0..vectors {
        let mut loaded = last;
        for index in 0..SIDE {
            (loaded[0][index], loaded[1][index]) = (whole[0][index][step], whole[1][index][step]);
        }
        add_outer(simd, &mut sums, loaded);
    }
    let mut dots = [[0.0; SIDE]; SIDE];
    for (dot, &sum) in dots.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
        *dot = simd.reduce_sum_f32s(sum);
    }
    dots
}

#[inline(always)]
fn add_outer<S: Simd, const SIDE: usize>(
    simd: S,
    sums: &mut [[S::f32s; SIDE]; SIDE],
    [a, b]: [[S::f32s; SIDE]; 2],
) {
    for row in 0..SIDE {
        for column in 0..SIDE {
            sums[row][column] = simd.mul_add_e_f32s(a[row], b[column], sums[row][column]);
        }
    }
}
