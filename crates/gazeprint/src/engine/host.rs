//! What the engine needs of the place where it runs: a disk, or a browser.
#![expect(async_fn_in_trait, reason = "each future is awaited on the thread that made it")]

use std::ops::Range;

use anyhow::Result;
use gazeprint_model::{BackboneConfig, Features, ModelFiles};

use super::vision::Vision;

#[derive(Clone, Debug, PartialEq)]
pub enum ModelSource {
    /// One of `gazeprint_weights::NAMES`.
    BuiltIn(&'static str),
    /// One that `Host::has_model` knows.
    Own(String),
}

pub struct TextEmbedding {
    pub values: Vec<f32>,
    pub encoder_fingerprint: String,
}

pub trait Host {
    type Backbone: Vision;

    /// Whether the user has a model of their own by this name.
    fn has_model(&self, name: &str) -> bool;

    /// Its files, and the folder where a profile will find it again.
    async fn model(&self, source: &ModelSource) -> Result<(ModelFiles, Option<String>)>;

    /// With what keeps apart the cached features of different files.
    async fn backbone(&self, config: &BackboneConfig) -> Result<(Self::Backbone, String)>;

    fn embed_text(&self, encoder: &str, text: &str) -> Result<TextEmbedding>;

    /// `key` is a SHA-256 in hexadecimal. Only the `values` need be kept.
    fn cached(&self, key: &str) -> Option<Features>;

    fn cache(&self, key: &str, features: &Features);
}

pub trait PictureFile {
    /// What messages call it.
    fn label(&self) -> String;

    async fn read(&self) -> Result<Vec<u8>>;
}

/// The pictures that a user has given.
pub trait Pictures {
    type File: PictureFile;

    /// The picture that a recording calls `name`, with its own name.
    fn find(&self, name: &str) -> Result<(String, Self::File)>;
}

/// For a `progress` that nobody shows.
pub async fn unreported(_share: f64) -> Result<()> {
    Ok(())
}

/// The progress of a part of the work, which takes this `range` of the whole.
pub(super) fn part_of(
    progress: &impl AsyncFn(f64) -> Result<()>,
    Range { start, end }: Range<f64>,
) -> impl AsyncFn(f64) -> Result<()> {
    async move |share| progress(start + (end - start) * share).await
}
