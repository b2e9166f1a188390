//! The sizes in a `transformers` model's `config.json`.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

const MOST_BLOCKS: usize = 100;

#[derive(Clone, Copy, Deserialize)]
pub struct Architecture {
    #[serde(rename = "hidden_size")]
    pub width: usize,
    #[serde(rename = "num_hidden_layers")]
    pub blocks: usize,
    #[serde(rename = "num_attention_heads")]
    pub heads: usize,
    pub(crate) mlp_ratio: usize,
    image_size: usize,
    pub patch_size: usize,
    #[serde(rename = "layer_norm_eps")]
    pub epsilon: f32,
}

impl Architecture {
    pub fn read(file: &[u8]) -> Result<Self> {
        let sizes: Self =
            serde_json::from_slice(file).context("its config.json does not describe a DINOv2 model")?;
        let Self { width, patch_size, image_size, mlp_ratio, .. } = sizes;
        ensure!(
            [width, patch_size, image_size, mlp_ratio].iter().all(|size| (1..=8192).contains(size))
                && width.is_multiple_of(sizes.heads)
                && patch_size <= image_size
                && sizes.blocks <= MOST_BLOCKS,
            "its config.json has impossible sizes"
        );
        Ok(sizes)
    }

    pub fn check_depth(&self, depth: usize) -> Result<()> {
        ensure!(depth <= self.blocks, "it has {} blocks, not {depth}", self.blocks);
        Ok(())
    }

    /// The patches along a side of the square pictures that it was trained on.
    pub(crate) fn side(&self) -> usize {
        self.image_size / self.patch_size
    }
}
