//! Choosing the instruction set at run time, so that one build suits every processor.

use pulp::{Simd, WithSimd};

#[cfg(target_arch = "x86_64")]
pub fn dispatch<Work: WithSimd>(work: Work) -> Work::Output {
    use pulp::x86::{V3, V4};
    match (V4::try_new(), V3::try_new()) {
        (Some(avx512), _) => Simd::vectorize(avx512, work),
        (None, Some(avx2)) => Simd::vectorize(avx2, work),
        (None, None) => Simd::vectorize(pulp::Scalar, work),
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub fn dispatch<Work: WithSimd>(work: Work) -> Work::Output {
    pulp::Arch::new().dispatch(work)
}

/// Compiles plain loops once for each instruction set. Only what is inlined into `work` gains.
pub fn vectorised<Output>(work: impl FnOnce() -> Output) -> Output {
    struct Plain<Work>(Work);
    impl<Output, Work: FnOnce() -> Output> WithSimd for Plain<Work> {
        type Output = Output;

        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) -> Output {
            self.0()
        }
    }
    dispatch(Plain(work))
}

/// AVX-512 and NEON have 32 registers. wasm claims as many, but mostly runs on x86's 16.
pub const fn has_many_registers<S: Simd>() -> bool {
    S::REGISTER_COUNT >= 32 && !cfg!(target_family = "wasm")
}
