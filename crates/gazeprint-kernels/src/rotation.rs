//! A rotation that spreads a few large channels over many, so that all fit 8 bits (as in QuaRot, Ashkboos et al., 2024).

use pulp::{Simd, WithSimd};

use crate::dispatch::dispatch;

/// Channels are mixed with those a multiple of this away, which needs no shuffling within a vector.
const LANES: usize = 16;

/// It is its own inverse: a Walsh–Hadamard transform over the greatest power of two that divides the length, and a
/// Householder reflection over the factor that is left.
pub fn rotate(row: &mut [f32]) {
    let whole = row.len() - row.len() % LANES;
    if whole > 0 {
        dispatch(Rotation(&mut row[..whole]));
    }
}

struct Rotation<'a>(&'a mut [f32]);

impl WithSimd for Rotation<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let chunks = self.0.len() / LANES;
        let span = 1 << chunks.trailing_zeros();
        let [share, scale] = [2.0 / (chunks / span) as f32, (span as f32).sqrt().recip()];
        let (share, scale) = (simd.splat_f32s(share), simd.splat_f32s(scale));
        let vectors = S::as_mut_simd_f32s(self.0).0;
        let (mut half, span) = (LANES / S::F32_LANES, span * LANES / S::F32_LANES);
        while half < span {
            for group in vectors.chunks_exact_mut(2 * half) {
                let (low, high) = group.split_at_mut(half);
                for (low, high) in low.iter_mut().zip(high) {
                    (*low, *high) = (simd.add_f32s(*low, *high), simd.sub_f32s(*low, *high));
                }
            }
            half *= 2;
        }
        for first in 0..span {
            let mut sum = simd.splat_f32s(0.0);
            for &vector in vectors[first..].iter().step_by(span) {
                sum = simd.add_f32s(sum, vector);
            }
            let common = simd.mul_f32s(share, sum);
            for vector in vectors[first..].iter_mut().step_by(span) {
                *vector = simd.mul_f32s(simd.sub_f32s(*vector, common), scale);
            }
        }
    }
}
