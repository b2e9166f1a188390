//! The one instruction behind 16-bit products: multiply pairs of numbers, and add both to a 32-bit sum.
//! It does twice the work of a floating-point one on x86, and is exact, so every processor agrees.

use pulp::bytemuck::Pod;
use pulp::{WithSimd, cast};

pub type Pair = [i16; 2];

pub trait Pairs: Copy {
    type Vector: Pod;
    type Sums: Pod;

    fn splat(self, pair: Pair) -> Self::Vector;
    fn add_dots(self, sums: Self::Sums, a: Self::Vector, b: Self::Vector) -> Self::Sums;

    /// The bits of one `i32` for each pair.
    #[inline(always)]
    fn totals(self, sums: Self::Sums) -> Self::Vector {
        pulp::bytemuck::cast(sums)
    }

    /// Sums that have these `totals`.
    #[inline(always)]
    fn sums_from(self, totals: Self::Vector) -> Self::Sums {
        pulp::bytemuck::cast(totals)
    }

    /// Runs `work` with vectors that are no wider than these.
    #[inline(always)]
    fn with_floats<Work: WithSimd>(self, work: Work) -> Work::Output {
        crate::dispatch::dispatch(work)
    }
}

/// Work that is written once for any `Pairs`. `ROWS` by `VECTORS` sums fit in the registers.
pub trait WithPairs {
    type Output;

    fn run<P: Pairs, const ROWS: usize, const VECTORS: usize>(self, pairs: P) -> Self::Output;
}

pub fn dispatch<Work: WithPairs>(work: Work) -> Work::Output {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = pulp::x86::V4::try_new() {
        return avx512.vectorize(
            #[inline(always)]
            || work.run::<_, 6, 4>(avx512),
        );
    } else if let Some(avx2) = pulp::x86::V3::try_new() {
        return avx2.vectorize(
            #[inline(always)]
            || work.run::<_, 4, 2>(avx2),
        );
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(neon) = pulp::aarch64::Neon::try_new() {
        return work.run::<_, 6, 2>(neon);
    }
    #[cfg(target_family = "wasm")]
    return work.run::<_, 4, 2>(wasm::Simd128);
    #[cfg(not(target_family = "wasm"))]
    work.run::<_, 6, 2>(Portable)
}

/// The compiler vectorises this for any other processor.
#[cfg(not(target_family = "wasm"))]
#[derive(Clone, Copy)]
pub struct Portable;

#[cfg(not(target_family = "wasm"))]
impl Pairs for Portable {
    type Vector = [i32; 4];
    type Sums = [i32; 8];

    #[inline(always)]
    fn splat(self, pair: Pair) -> [i32; 4] {
        cast([pair; 4])
    }

    #[inline(always)]
    fn add_dots(self, mut sums: [i32; 8], a: [i32; 4], b: [i32; 4]) -> [i32; 8] {
        let [a, b]: [[i16; 8]; 2] = cast([a, b]);
        for lane in 0..8 {
            sums[lane] = sums[lane].wrapping_add(i32::from(a[lane]) * i32::from(b[lane]));
        }
        sums
    }

    #[inline(always)]
    fn totals(self, sums: [i32; 8]) -> [i32; 4] {
        cast::<_, [[i32; 2]; 4]>(sums).map(|[first, second]| first.wrapping_add(second))
    }

    #[inline(always)]
    fn sums_from(self, totals: [i32; 4]) -> [i32; 8] {
        cast(totals.map(|total| [total, 0]))
    }

    fn with_floats<Work: WithSimd>(self, work: Work) -> Work::Output {
        pulp::Simd::vectorize(pulp::Scalar, work)
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m256i, __m512i};

    use pulp::x86::{V3, V4};

    use super::*;

    impl Pairs for V4 {
        type Vector = __m512i;
        type Sums = __m512i;

        #[inline(always)]
        fn splat(self, pair: Pair) -> __m512i {
            self.avx512f._mm512_set1_epi32(cast(pair))
        }

        #[inline(always)]
        fn add_dots(self, sums: __m512i, a: __m512i, b: __m512i) -> __m512i {
            self.avx512f._mm512_add_epi32(sums, self.avx512bw._mm512_madd_epi16(a, b))
        }
    }

    impl Pairs for V3 {
        type Vector = __m256i;
        type Sums = __m256i;

        #[inline(always)]
        fn splat(self, pair: Pair) -> __m256i {
            self.avx._mm256_set1_epi32(cast(pair))
        }

        #[inline(always)]
        fn add_dots(self, sums: __m256i, a: __m256i, b: __m256i) -> __m256i {
            self.avx2._mm256_add_epi32(sums, self.avx2._mm256_madd_epi16(a, b))
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::{int16x8_t, int32x4_t};

    use pulp::aarch64::Neon;

    use super::*;

    impl Pairs for Neon {
        type Vector = int16x8_t;
        type Sums = [int32x4_t; 2];

        #[inline(always)]
        fn splat(self, pair: Pair) -> int16x8_t {
            cast(self.neon.vdupq_n_s32(cast(pair)))
        }

        #[inline(always)]
        fn add_dots(self, [low, high]: Self::Sums, a: int16x8_t, b: int16x8_t) -> Self::Sums {
            let neon = self.neon;
            [neon.vmlal_s16(low, neon.vget_low_s16(a), neon.vget_low_s16(b)), neon.vmlal_high_s16(high, a, b)]
        }

        #[inline(always)]
        fn totals(self, [low, high]: Self::Sums) -> int16x8_t {
            cast(self.neon.vpaddq_s32(low, high))
        }

        #[inline(always)]
        fn sums_from(self, totals: int16x8_t) -> Self::Sums {
            cast(Portable.sums_from(cast(totals)))
        }
    }
}

#[cfg(target_family = "wasm")]
mod wasm {
    use std::arch::wasm32::{i32x4_add, i32x4_dot_i16x8, i32x4_splat, v128};

    use super::*;

    #[derive(Clone, Copy)]
    pub struct Simd128;

    impl Pairs for Simd128 {
        type Vector = v128;
        type Sums = v128;

        #[inline(always)]
        fn splat(self, pair: Pair) -> v128 {
            i32x4_splat(cast(pair))
        }

        #[inline(always)]
        fn add_dots(self, sums: v128, a: v128, b: v128) -> v128 {
            i32x4_add(sums, i32x4_dot_i16x8(a, b))
        }
    }
}
