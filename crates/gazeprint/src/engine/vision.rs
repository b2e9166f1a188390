//! The backbone as the engine sees it. It runs in this program, or in a module that a browser downloads when it must.
#![expect(async_fn_in_trait, reason = "each future is awaited on the thread that made it")]

use anyhow::Result;
use gazeprint_core::Picture;
use gazeprint_model::{Backbone, BackboneConfig, Grid, Projected};

/// Where a method has no comment, it is as `Backbone`'s.
pub trait Vision: Sized {
    fn config(&self) -> &BackboneConfig;
    fn fingerprint(&self) -> &str;
    fn channels(&self) -> usize;
    fn stride(&self) -> usize;
    fn settings(&self) -> String;
    fn is_narrow(&self) -> bool;
    fn reconfigured(&self, config: &BackboneConfig) -> Option<Self>;

    async fn encode(
        &self,
        picture: &Picture,
        grid: Grid,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Vec<f32>>;

    /// What a `model` reads of a whole `picture`, if that was computed beforehand. Both are given by their SHA-256.
    async fn precomputed(&self, _model: &str, _picture: &str) -> Option<Projected> {
        None
    }
}

impl Vision for Backbone {
    fn config(&self) -> &BackboneConfig {
        self.config()
    }

    fn fingerprint(&self) -> &str {
        self.fingerprint()
    }

    fn channels(&self) -> usize {
        self.channels()
    }

    fn stride(&self) -> usize {
        self.stride()
    }

    fn settings(&self) -> String {
        self.settings()
    }

    fn is_narrow(&self) -> bool {
        self.is_narrow()
    }

    fn reconfigured(&self, config: &BackboneConfig) -> Option<Self> {
        self.reconfigured(config)
    }

    async fn encode(
        &self,
        picture: &Picture,
        grid: Grid,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Vec<f32>> {
        self.encode(picture.pixels(), grid, progress).await
    }
}
