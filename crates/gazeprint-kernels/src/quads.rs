//! The instructions behind 8-bit products: four inputs from 0 to 127, times four signed weights in each lane.
//! They do twice the work of those in `pairs`, which stand in where they are missing. Some keep two 16-bit sums in
//! each lane, which may wrap on the way.

use pulp::bytemuck::{Pod, cast, cast_slice, cast_slice_mut};

use crate::pairs::{Pairs, WithPairs};

/// How an input or a weight is stored.
pub trait Level: Pod {
    const PER_WORD: usize = size_of::<u32>() / size_of::<Self>();

    /// From its low bits.
    fn of(word: u32) -> Self;
}

impl Level for u8 {
    #[inline(always)]
    fn of(word: u32) -> Self {
        word as u8
    }
}

impl Level for u16 {
    #[inline(always)]
    fn of(word: u32) -> Self {
        word as u16
    }
}

pub trait Quads: Copy {
    type Level: Level;
    type Vector: Pod;
    type Sums: Pod;
    /// Its sums have 16 bits, and so must be widened every few steps.
    const HAS_SHORT_SUMS: bool;

    fn splat(self, word: u32) -> Self::Vector;
    fn add_dots(self, sums: Self::Sums, inputs: Self::Vector, weights: Self::Vector) -> Self::Sums;
    /// `totals` have 32 bits.
    fn add_sums(self, totals: Self::Vector, sums: Self::Sums) -> Self::Vector;

    #[inline(always)]
    fn sums_from(self, starts: Self::Vector) -> Self::Sums {
        cast(starts)
    }
}

/// Work that is written once for any `Quads`. `ROWS` by `VECTORS` sums fit in the registers.
pub trait WithQuads {
    type Output;

    fn run<Q: Quads, const ROWS: usize, const VECTORS: usize>(self, quads: Q) -> Self::Output;
}

pub fn dispatch<Work: WithQuads>(work: Work) -> Work::Output {
    #[cfg(target_arch = "x86_64")]
    if let Some(vnni) = x86::Vnni::try_new() {
        return vnni.vectorize(
            #[inline(always)]
            || work.run::<_, 6, 4>(vnni),
        );
    } else if let Some(avx2) = pulp::x86::V3::try_new() {
        return avx2.vectorize(
            #[inline(always)]
            || work.run::<_, 4, 2>(avx2),
        );
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(dots) = arm::DotProducts::try_new() {
        return dots.vectorize(
            #[inline(always)]
            || work.run::<_, 6, 4>(dots),
        );
    }
    #[cfg(all(target_family = "wasm", feature = "relaxed-simd"))]
    return wasm::run(work);
    #[cfg(not(all(target_family = "wasm", feature = "relaxed-simd")))]
    crate::pairs::dispatch(InPairs(work))
}

/// The same sums, two levels to a word. It wraps both the instructions and the work that is given them.
#[derive(Clone, Copy)]
pub struct InPairs<Inner>(pub Inner);

impl<Work: WithQuads> WithPairs for InPairs<Work> {
    type Output = Work::Output;

    #[inline(always)]
    fn run<P: Pairs, const ROWS: usize, const VECTORS: usize>(self, pairs: P) -> Work::Output {
        self.0.run::<_, ROWS, VECTORS>(InPairs(pairs))
    }
}

impl<P: Pairs> Quads for InPairs<P> {
    type Level = u16;
    type Vector = P::Vector;
    type Sums = P::Sums;
    const HAS_SHORT_SUMS: bool = false;

    #[inline(always)]
    fn splat(self, word: u32) -> P::Vector {
        self.0.splat(cast(word))
    }

    #[inline(always)]
    fn add_dots(self, sums: P::Sums, inputs: P::Vector, weights: P::Vector) -> P::Sums {
        self.0.add_dots(sums, inputs, weights)
    }

    #[inline(always)]
    fn add_sums(self, totals: P::Vector, sums: P::Sums) -> P::Vector {
        let (mut totals, sums) = ([totals], [self.0.totals(sums)]);
        let lanes = cast_slice_mut::<_, i32>(&mut totals).iter_mut().zip(cast_slice(&sums));
        lanes.for_each(|(total, &sum)| *total = total.wrapping_add(sum));
        totals[0]
    }

    #[inline(always)]
    fn sums_from(self, starts: P::Vector) -> P::Sums {
        self.0.sums_from(starts)
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m256i, __m512i, _mm512_dpbusd_epi32};

    use pulp::x86::V3;

    use super::*;

    pulp::simd_type! {
        pub struct Vnni {
            avx512f: "avx512f",
            avx512vnni: "avx512vnni",
        }
    }

    impl Quads for Vnni {
        type Level = u8;
        type Vector = __m512i;
        type Sums = __m512i;
        const HAS_SHORT_SUMS: bool = false;

        #[inline(always)]
        fn splat(self, word: u32) -> __m512i {
            self.avx512f._mm512_set1_epi32(cast(word))
        }

        #[inline(always)]
        #[expect(unsafe_code, reason = "`self` exists only where the processor has the instruction")]
        fn add_dots(self, sums: __m512i, inputs: __m512i, weights: __m512i) -> __m512i {
            unsafe { _mm512_dpbusd_epi32(sums, inputs, weights) }
        }

        #[inline(always)]
        fn add_sums(self, totals: __m512i, sums: __m512i) -> __m512i {
            self.avx512f._mm512_add_epi32(totals, sums)
        }
    }

    impl Quads for V3 {
        type Level = u8;
        type Vector = __m256i;
        type Sums = __m256i;
        const HAS_SHORT_SUMS: bool = true;

        #[inline(always)]
        fn splat(self, word: u32) -> __m256i {
            self.avx._mm256_set1_epi32(cast(word))
        }

        #[inline(always)]
        fn add_dots(self, sums: __m256i, inputs: __m256i, weights: __m256i) -> __m256i {
            self.avx2._mm256_add_epi16(sums, self.avx2._mm256_maddubs_epi16(inputs, weights))
        }

        #[inline(always)]
        fn add_sums(self, totals: __m256i, sums: __m256i) -> __m256i {
            self.avx2
                ._mm256_add_epi32(totals, self.avx2._mm256_madd_epi16(sums, self.avx._mm256_set1_epi16(1)))
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::int32x4_t;

    use super::*;

    pulp::simd_type! {
        pub struct DotProducts {
            neon: "neon",
            dotprod: "dotprod",
        }
    }

    /// `vdotq_s32`, which is not yet stable.
    #[inline]
    #[target_feature(enable = "dotprod")]
    #[expect(unsafe_code, reason = "the instruction touches only its three registers")]
    fn sdot(mut sums: int32x4_t, inputs: int32x4_t, weights: int32x4_t) -> int32x4_t {
        unsafe {
            std::arch::asm!(
                "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
                inout(vreg) sums,
                in(vreg) inputs,
                in(vreg) weights,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sums
    }

    impl Quads for DotProducts {
        type Level = u8;
        type Vector = int32x4_t;
        type Sums = int32x4_t;
        const HAS_SHORT_SUMS: bool = false;

        #[inline(always)]
        fn splat(self, word: u32) -> int32x4_t {
            self.neon.vdupq_n_s32(cast(word))
        }

        #[inline(always)]
        #[expect(unsafe_code, reason = "`self` exists only where the processor has the instruction")]
        fn add_dots(self, sums: int32x4_t, inputs: int32x4_t, weights: int32x4_t) -> int32x4_t {
            unsafe { sdot(sums, inputs, weights) }
        }

        #[inline(always)]
        fn add_sums(self, totals: int32x4_t, sums: int32x4_t) -> int32x4_t {
            self.neon.vaddq_s32(totals, sums)
        }
    }
}

#[cfg(all(target_family = "wasm", feature = "relaxed-simd"))]
mod wasm {
    use std::arch::wasm32::*;

    use super::*;

    #[derive(Clone, Copy)]
    struct Relaxed;

    #[target_feature(enable = "relaxed-simd")]
    pub fn run<Work: WithQuads>(work: Work) -> Work::Output {
        work.run::<_, 2, 4>(Relaxed)
    }

    impl Quads for Relaxed {
        type Level = u8;
        type Vector = v128;
        type Sums = v128;
        const HAS_SHORT_SUMS: bool = true;

        #[inline(always)]
        fn splat(self, word: u32) -> v128 {
            i32x4_splat(cast(word))
        }

        /// With inputs of 7 bits, every browser gives the same result.
        #[inline(always)]
        fn add_dots(self, sums: v128, inputs: v128, weights: v128) -> v128 {
            i16x8_add(sums, i16x8_relaxed_dot_i8x16_i7x16(weights, inputs))
        }

        #[inline(always)]
        fn add_sums(self, totals: v128, sums: v128) -> v128 {
            i32x4_add(totals, i32x4_extadd_pairwise_i16x8(sums))
        }
    }
}
