//! Pictures and search targets to features, through the host's cache.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Picture, Problem, Remedy, Scanpath, Screenful, Size, Viewport, sha256};
use gazeprint_model::{BackboneConfig, Features, Grid, Model, Projection, Target, Tasks, TextTasks};

use super::host::{Host, PictureFile, Pictures, unreported};
use super::vision::Vision;

/// A target's picture is stretched to this, whatever its size.
const TARGET_GRID: Grid = Grid { columns: 8, rows: 8 };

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

pub struct Encoder<H: Host> {
    host: Arc<H>,
    backbone: H::Backbone,
    /// From `Host::backbone`.
    files: String,
    /// Of the model that it encodes for.
    projection: Option<Arc<Projection>>,
}

impl<H: Host> Encoder<H> {
    pub(super) async fn load(host: Arc<H>, config: &BackboneConfig) -> Result<Self> {
        let (backbone, files) = host.backbone(config).await?;
        Ok(Self { host, backbone, files, projection: None })
    }

    /// The same weights, read at the layers and the grid of `model`, and with its projection.
    pub fn for_model(&self, model: &Model) -> Result<Self> {
        let name = self.backbone.config().name.clone();
        let backbone =
            self.backbone.reconfigured(&BackboneConfig { name, ..model.config().backbone.clone() });
        Ok(Self {
            host: self.host.clone(),
            backbone: backbone.context("the backbone lacks the model's layers")?,
            files: self.files.clone(),
            projection: model.projection().cloned(),
        })
    }

    pub fn backbone(&self) -> &H::Backbone {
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
            let decode = || decode().with_context(|| file.label());
            let whole = (viewport == size.into()).then_some(&sha256[..]);
            let features = self.features(&name, whole, decode, progress).await?;
            parts.push(Encoded { features, sha256: sha256.clone(), viewport });
        }
        Ok(parts)
    }

    /// The whole picture with left and right exchanged, for training.
    pub async fn encode_mirrored(&self, file: &impl PictureFile) -> Result<Features> {
        let bytes = file.read().await?;
        let decode = || Ok(Picture::decode(&bytes).with_context(|| file.label())?.mirrored());
        self.features(&format!("{} mirrored", sha256(&bytes)), None, decode, unreported).await
    }

    /// `name` tells the picture from all others. `whole` is its file's SHA-256, if it is all of that.
    async fn features(
        &self,
        name: &str,
        whole: Option<&str>,
        decode: impl FnOnce() -> Result<Picture>,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Features> {
        let (key, config) = (self.key(name), self.backbone.config());
        let model = self.projection.as_ref().map(|projection| &projection.model[..]);
        // Features without their values serve only one model.
        let own_key = model.map(|model| self.key(&format!("{name} {model}")));
        if let Some(features) = self.host.cached(&key).or_else(|| self.host.cached(own_key.as_ref()?)) {
            let features =
                if config.is_complete(&features) { features } else { config.complete(features, &decode()?) };
            return Ok(self.projected(features));
        }
        let picture = decode()?;
        let grid = config.grid_for(picture.size(), self.backbone.stride());
        let features = config.complete(Features::new(picture.size(), grid, Vec::new()), &picture);
        if let Some(((model, whole), own_key)) = model.zip(whole).zip(own_key)
            && let projected @ Some(_) = self.backbone.precomputed(model, whole).await
        {
            let features = Features { projected, ..features };
            self.host.cache(&own_key, &features);
            return Ok(features);
        }
        progress(0.0).await?;
        let values = self.backbone.encode(&picture, grid, progress).await?;
        let features = self.projected(Features { values, ..features });
        self.host.cache(&key, &features);
        Ok(features)
    }

    /// After 8-bit products, a model always reads its projection. So precomputed features change no result.
    fn projected(&self, features: Features) -> Features {
        let has = |projection: &Projection| {
            features.projected.as_ref().is_some_and(|own| own.model == projection.model)
        };
        match self.projection.as_ref().filter(|projection| self.backbone.is_narrow() && !has(projection)) {
            Some(projection) => Features { projected: Some(projection.apply(&features.values)), ..features },
            None => features,
        }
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
        let values = self.backbone.encode(picture, TARGET_GRID, unreported).await?;
        let features = Features::new(picture.size(), TARGET_GRID, values);
        self.host.cache(&key, &features);
        Ok(features)
    }

    fn key(&self, picture: &str) -> String {
        let BackboneConfig { cells, grid, .. } = self.backbone.config();
        let grid = grid.map_or(cells.to_string(), |grid| Size::from(grid).to_string());
        sha256(format!("{picture} {grid} {} {}", self.files, self.backbone.settings()).as_bytes())
    }
}

/// Letter case and the spaces around words make no difference.
fn tidied(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase()
}
