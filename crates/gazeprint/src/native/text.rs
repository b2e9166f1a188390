//! Text to vectors, for search targets that are named.

use anyhow::{Context, Result, anyhow, ensure};
use burn::prelude::Device;
use gazeprint_model::Roberta;
use pollster::block_on;
use tokenizers::Tokenizer;

use crate::engine::TextEmbedding;

/// Far more than any tokenizer's 512 tokens can hold.
const MOST_BYTES: usize = 16 << 10;

pub struct TextEncoder {
    tokenizer: Tokenizer,
    network: Roberta,
    fingerprint: String,
}

impl TextEncoder {
    /// `source` is a RoBERTa model's folder, or its name on the hub.
    pub fn load(source: &str, device: &Device) -> Result<Self> {
        let (files, tokenizer) = gazeprint_files::pretrained_with_tokenizer(source)?;
        let load = || {
            let tokenizer =
                Tokenizer::from_bytes(tokenizer).map_err(|error| anyhow!("tokenizer.json: {error}"))?;
            let network = Roberta::load(&files.config, files.weights, device)?;
            anyhow::Ok(Self { tokenizer, fingerprint: block_on(network.fingerprint())?, network })
        };
        load().with_context(|| format!("cannot load the text encoder in {}", files.folder.display()))
    }

    pub fn embed(&self, text: &str) -> Result<TextEmbedding> {
        ensure!(text.len() <= MOST_BYTES, "the target is over the limit of {MOST_BYTES} bytes");
        let tokens = self.tokenizer.encode(text, true).map_err(|error| anyhow!(error))?;
        let values = block_on(self.network.embed(tokens.get_ids())).context("the target")?;
        Ok(TextEmbedding { values, encoder_fingerprint: self.fingerprint.clone() })
    }
}
