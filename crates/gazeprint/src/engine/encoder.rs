//! Pictures and search targets to features, through the host's cache.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use burn::prelude::Device;
use gazeprint_core::{Picture, Problem, Remedy, Scanpath, Screenful, Size, Viewport, sha256};
use gazeprint_model::{Backbone, BackboneConfig, Features, Precision, Target, Tasks, TextTasks};

use super::host::{BackboneFiles, Host, PictureFile, Pictures, unreported};

/// A picture, or a screenful of it, as the backbone gives it.
pub struct Encoded {
    pub features: Features,
    /// Of the picture's file.
    pub sha256: String,
    pub viewport: Viewport,
}

impl Encoded {
    /// For telling a user how the page called `name` was split.
    pub fn describe(name: &str, screenfuls: &[Self]) -> String {
        let (count, size) = (screenfuls.len(), screenfuls[0].viewport.size);
        format!("{name} is seen as {count} screenfuls of {size}, each for the viewing time")
    }
}

/// What a viewer is asked to find, as a user gives it.
#[derive(Default)]
pub enum SearchTarget {
    #[default]
    Nothing,
    Text(String),
    Picture(Picture),
}

impl SearchTarget {
    pub async fn pictured_in(file: &impl PictureFile) -> Result<Self> {
        Picture::decode(&file.read().await?).map(Self::Picture).with_context(|| file.label())
    }

    pub fn is_pictured(&self) -> bool {
        matches!(self, Self::Picture(_))
    }
}

pub struct Encoder<H> {
    host: Arc<H>,
    backbone: Backbone,
    /// `BackboneFiles::identity`
    files: String,
}

impl<H: Host> Encoder<H> {
    pub(super) async fn load(
        host: Arc<H>,
        config: &BackboneConfig,
        precision: Precision,
        device: &Device,
    ) -> Result<Self> {
        let BackboneFiles { config: architecture, weights, identity } = host.backbone(config).await?;
        let backbone = Backbone::load(config, &architecture, weights, precision, device).await;
        Ok(Self { host, backbone: backbone.context("cannot load the backbone")?, files: identity })
    }

    /// The same weights, read at the layers and the grid of `config`.
    pub(super) fn reconfigured(&self, config: &BackboneConfig) -> Option<Self> {
        let own = self.backbone.config();
        let rounded = if H::HAS_ONLY_ROUNDED { own.rounded } else { config.rounded };
        let config = BackboneConfig { name: own.name.clone(), rounded, ..config.clone() };
        let backbone = self.backbone.reconfigured(&config)?;
        Some(Self { host: self.host.clone(), backbone, files: self.files.clone() })
    }

    pub fn backbone(&self) -> &Backbone {
        &self.backbone
    }

    /// Without a `viewport`, the whole picture.
    pub async fn encode(
        &self,
        file: &impl PictureFile,
        viewport: Option<Viewport>,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Encoded> {
        let mut encoded =
            self.encode_parts(file, |whole| vec![viewport.unwrap_or(whole.into())], progress).await?;
        Ok(encoded.remove(0))
    }

    /// From the top. Without a `screenful`, only a long page has several.
    pub async fn encode_screenfuls(
        &self,
        file: &impl PictureFile,
        screenful: Option<Screenful>,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Vec<Encoded>> {
        let viewports = |whole| screenful.unwrap_or(Screenful::usual_for(whole)).viewports(whole);
        self.encode_parts(file, viewports, progress).await
    }

    async fn encode_parts(
        &self,
        file: &impl PictureFile,
        viewports: impl FnOnce(Size) -> Vec<Viewport>,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Vec<Encoded>> {
        let bytes = file.read().await?;
        let size = Picture::size_of(&bytes).with_context(|| file.label())?;
        let viewports = viewports(size);
        let sha256 = sha256(&bytes);
        let mut decoded = None;
        let mut parts = Vec::new();
        for (index, &viewport) in viewports.iter().enumerate() {
            let progress = async |share| progress((index as f64 + share) / viewports.len() as f64).await;
            let name = format!("{sha256} {} {}", viewport.top, viewport.size);
            let mut decode = || {
                let whole = decoded.take().map_or_else(|| Picture::decode(&bytes), Ok)?;
                if viewport == Viewport::from(size) {
                    Ok(whole)
                } else {
                    decoded.insert(whole).cropped(viewport)
                }
            };
            let features = self.features(&name, || decode().with_context(|| file.label()), progress).await?;
            parts.push(Encoded { features, sha256: sha256.clone(), viewport });
        }
        Ok(parts)
    }

    /// The whole picture with left and right exchanged, for training.
    pub async fn encode_mirrored(&self, file: &impl PictureFile) -> Result<Features> {
        let bytes = file.read().await?;
        let decode = || Ok(Picture::decode(&bytes).with_context(|| file.label())?.mirrored());
        self.features(&format!("{} mirrored", sha256(&bytes)), decode, unreported).await
    }

    /// `name` tells the picture from all others.
    async fn features(
        &self,
        name: &str,
        decode: impl FnOnce() -> Result<Picture>,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Features> {
        let (key, config) = (self.key(name), self.backbone.config());
        if let Some(features) = self.host.cached(&key) {
            return Ok(if config.is_complete(&features) {
                features
            } else {
                config.complete(features, &decode()?)
            });
        }
        progress(0.0).await?;
        let mut encoding = self.backbone.start(&decode()?);
        while let Some(share) = encoding.step() {
            progress(share).await?;
        }
        let features = encoding.finish().await?;
        self.host.cache(&key, &features);
        Ok(features)
    }

    /// It is an error if a model of `tasks` cannot take it.
    pub async fn target(&self, tasks: &Tasks, target: &SearchTarget) -> Result<Target> {
        let target = match (target, tasks) {
            (SearchTarget::Nothing, _) => Target::Nothing,
            (SearchTarget::Picture(picture), _) => Target::Pictured(self.encode_target(picture).await?),
            (SearchTarget::Text(text), Tasks::Text(tasks)) => self.text_target(tasks, tidied(text))?,
            (SearchTarget::Text(text), _) => Target::Named(text.clone()),
        };
        tasks.vector(&target).map(|_| target)
    }

    /// A trial's target. Only a model of pictured targets reads its `target_image`, which is among `targets`.
    pub async fn target_of(
        &self,
        tasks: &Tasks,
        scanpath: &Scanpath,
        targets: &impl Pictures,
    ) -> Result<Target> {
        let (name, task, pictured) = scanpath.stimulus();
        let encoded = async {
            let target = match pictured.filter(|_| matches!(tasks, Tasks::Pictured { .. })) {
                Some(pictured) => {
                    let found = targets.find(pictured);
                    let (_, file) = found.map_err(|error| Problem::of(&error).or(Remedy::Targets))?;
                    SearchTarget::pictured_in(&file).await?
                }
                None => task.map_or(SearchTarget::Nothing, |task| SearchTarget::Text(task.into())),
            };
            self.target(tasks, &target).await
        };
        encoded.await.with_context(|| format!("the scanpath on {name}"))
    }

    /// For a model that is to be trained on these texts, with the RoBERTa called `encoder`.
    pub fn text_tasks<'a>(&self, encoder: &str, texts: impl Iterator<Item = &'a str>) -> Result<Tasks> {
        let mut tasks = TextTasks {
            encoder: encoder.into(),
            encoder_fingerprint: String::new(),
            known: Default::default(),
        };
        for text in texts.map(tidied) {
            let embedding = self.host.embed_text(encoder, &text)?;
            tasks.encoder_fingerprint = embedding.encoder_fingerprint;
            tasks.known.insert(text, embedding.values);
        }
        Ok(Tasks::Text(tasks))
    }

    fn text_target(&self, tasks: &TextTasks, text: String) -> Result<Target> {
        if text.is_empty() {
            return Ok(Target::Nothing);
        }
        if tasks.known.contains_key(&text) {
            return Ok(Target::Named(text));
        }
        let embedding = self.host.embed_text(&tasks.encoder, &text)?;
        ensure!(
            embedding.encoder_fingerprint == tasks.encoder_fingerprint,
            Problem::new(
                format!(
                    "the model was trained with {}, and this text encoder has other weights",
                    tasks.encoder
                ),
                [Remedy::TextEncoder]
            )
        );
        Ok(Target::Embedded(embedding.values))
    }

    async fn encode_target(&self, picture: &Picture) -> Result<Features> {
        let key = self.key(&format!("target {} {}", sha256(picture.pixels()), picture.size()));
        if let Some(features) = self.host.cached(&key) {
            return Ok(features);
        }
        let features = self.backbone.encode_target(picture).await?;
        self.host.cache(&key, &features);
        Ok(features)
    }

    fn key(&self, picture: &str) -> String {
        sha256(format!("{picture} {} {}", self.files, self.backbone.settings()).as_bytes())
    }
}

/// Letter case and the spaces around words make no difference.
fn tidied(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase()
}
