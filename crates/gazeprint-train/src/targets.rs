//! Search targets, from text or from picture files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use burn::prelude::Device;
use gazeprint_core::{Picture, Scanpath};
use gazeprint_model::{Roberta, Target, Tasks, TextTasks};
use pollster::block_on;
use tokenizers::Tokenizer;

use crate::{Encoder, picture_path, read_picture_file};

/// Far more than any tokenizer's 512 tokens can hold.
const MOST_BYTES: usize = 16 << 10;

/// Where the pictures of targets are kept, given the folder of the pictures that are searched.
pub fn targets_beside(images: &Path) -> PathBuf {
    if images.file_name().is_some() { images.with_file_name("targets") } else { images.join("../targets") }
}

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

    /// Letter case and the spaces around words make no difference.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>> {
        ensure!(text.len() <= MOST_BYTES, "the target is over the limit of {MOST_BYTES} bytes");
        let tokens = self.tokenizer.encode(tidied(text), true).map_err(|error| anyhow!(error))?;
        block_on(self.network.embed(tokens.get_ids())).context("the target")
    }
}

fn tidied(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase()
}

impl Encoder {
    fn text_encoder(&mut self, name: &str) -> Result<&TextEncoder> {
        let source = self.text_source.as_deref().unwrap_or(name);
        let encoder = self.text.take().map_or_else(|| TextEncoder::load(source, &self.device), Ok)?;
        Ok(self.text.insert(encoder))
    }

    /// For a model that is to be trained on these texts.
    pub(crate) fn text_tasks<'a>(
        &mut self,
        name: &str,
        texts: impl Iterator<Item = &'a str>,
    ) -> Result<Tasks> {
        let encoder = self.text_encoder(name)?;
        let known = texts.map(|text| Ok((tidied(text), encoder.embed(text)?))).collect::<Result<_>>()?;
        Ok(Tasks::Text(TextTasks {
            encoder: name.into(),
            encoder_fingerprint: encoder.fingerprint.clone(),
            known,
        }))
    }

    /// The target that a user names or shows. It is an error if the model cannot take it.
    pub fn target(&mut self, tasks: &Tasks, text: Option<&str>, picture: Option<&Path>) -> Result<Target> {
        let target = match (picture, text, tasks) {
            (Some(file), ..) => {
                let picture =
                    Picture::decode(&read_picture_file(file)?).with_context(|| file.display().to_string())?;
                Target::Pictured(block_on(self.backbone().encode_target(&picture))?)
            }
            (None, Some(text), Tasks::Text(TextTasks { encoder, encoder_fingerprint, known })) => {
                match tidied(text) {
                    text if text.is_empty() => Target::Nothing,
                    text if known.contains_key(&text) => Target::Named(text),
                    text => {
                        let loaded = self.text_encoder(encoder)?;
                        ensure!(
                            loaded.fingerprint == *encoder_fingerprint,
                            "the model was trained with {encoder}, and this text encoder has other weights"
                        );
                        Target::Embedded(loaded.embed(&text)?)
                    }
                }
            }
            (None, text, _) => text.into(),
        };
        tasks.vector(&target).map(|_| target)
    }

    /// A scanpath's target. Only a model of pictured targets reads its `target_image`, which is in `folder`.
    pub fn target_of(&mut self, tasks: &Tasks, scanpath: &Scanpath, folder: &Path) -> Result<Target> {
        let (name, task, pictured) = scanpath.stimulus();
        let pictured = pictured.filter(|_| matches!(tasks, Tasks::Pictured { .. }));
        let file = pictured.map(|file| picture_path(folder, file)).transpose();
        file.and_then(|file| self.target(tasks, task, file.as_deref()))
            .with_context(|| format!("the scanpath on {name}"))
    }
}
