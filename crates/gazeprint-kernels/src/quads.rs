//! The instructions behind 8-bit products: four inputs from 0 to 127, times four signed weights in each lane.
//! They do twice the work of those in `pairs`. Some keep two 16-bit sums in each lane, which may wrap on the way.

use pulp::bytemuck::Pod;

pub type Quad = [u8; 4];

pub trait Quads: Copy {
    type Vector: Pod;
    /// Its sums have 16 bits, and so must be widened every few steps.
    const HAS_SHORT_SUMS: bool;

    fn splat(self, quad: Quad) -> Self::Vector;
    fn add_dots(self, sums: Self::Vector, inputs: Self::Vector, weights: Self::Vector) -> Self::Vector;
    /// `totals` have 32 bits.
    fn add_sums(self, totals: Self::Vector, sums: Self::Vector) -> Self::Vector;
}

/// Work that is written once for any `Quads`. `ROWS` by `VECTORS` sums fit in the registers.
pub trait WithQuads {
    type Output;

    fn run<Q: Quads, const ROWS: usize, const VECTORS: usize>(self, quads: Q) -> Self::Output;
}

/// `None` on a processor without such instructions.
pub fn dispatch<Work: WithQuads>(work: Work) -> Option<Work::Output> {
    #[cfg(target_arch = "x86_64")]
    if let Some(vnni) = x86::Vnni::try_new() {
        return Some(vnni.vectorize(
            #[inline(always)]
            || work.run::<_, 6, 4>(vnni),
        ));
    } else if let Some(avx2) = pulp::x86::V3::try_new() {
        return Some(avx2.vectorize(
            #[inline(always)]
            || work.run::<_, 4, 2>(avx2),
        ));
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(dots) = arm::DotProducts::try_new() {
        return Some(dots.vectorize(
            #[inline(always)]
            || work.run::<_, 6, 4>(dots),
        ));
    }
    #[cfg(all(target_family = "wasm", feature = "relaxed-simd"))]
    return Some(wasm::run(work));
    #[cfg(not(all(target_family = "wasm", feature = "relaxed-simd")))]
    {
        drop(work);
        None
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m256i, __m512i, _mm512_dpbusd_epi32};

    use pulp::cast;
    use pulp::x86::V3;

    use super::*;

    pulp::simd_type! {
        pub struct Vnni {
            avx512f: "avx512f",
            avx512vnni: "avx512vnni",
        }
    }

    impl Quads for Vnni {
        type Vector = __m512i;
        const HAS_SHORT_SUMS: bool = false;

        #[inline(always)]
        fn splat(self, quad: Quad) -> __m512i {
            self.avx512f._mm512_set1_epi32(cast(quad))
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
        type Vector = __m256i;
        const HAS_SHORT_SUMS: bool = true;

        #[inline(always)]
        fn splat(self, quad: Quad) -> __m256i {
            self.avx._mm256_set1_epi32(cast(quad))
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

    use pulp::cast;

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
        type Vector = int32x4_t;
        const HAS_SHORT_SUMS: bool = false;

        #[inline(always)]
        fn splat(self, quad: Quad) -> int32x4_t {
            self.neon.vdupq_n_s32(cast(quad))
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
        work.run::<_, 4, 2>(Relaxed)
    }

    impl Quads for Relaxed {
        type Vector = v128;
        const HAS_SHORT_SUMS: bool = true;

        #[inline(always)]
        fn splat(self, quad: Quad) -> v128 {
            i32x4_splat(pulp::cast(quad))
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
