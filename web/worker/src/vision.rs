//! A backbone that is downloaded only for a picture whose features the site's build has not computed.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result};
use gazeprint::engine::Vision;
use gazeprint_core::{Picture, patches, sha256};
use gazeprint_model::{BackboneConfig, Grid, Projected};
use gazeprint_protocol::{Backend, Files, download};
use serde::Deserialize;

use crate::backbone_module::Input;
use crate::runner::Runner;

/// `backbone/index.json`, which `cargo xtask build` writes.
#[derive(Deserialize)]
struct Index {
    fingerprint: String,
    width: usize,
    blocks: usize,
    patch_size: usize,
    /// The SHA-256 of the model that the `features` are for.
    model: String,
    /// Paths by their pictures' SHA-256. Each is named after the start of its own. Only these are ever asked for, so
    /// the host learns nothing of a visitor's picture.
    features: HashMap<String, String>,
}

/// What every model's backbone has in common.
pub struct Shared {
    files: Files,
    index: OnceCell<Rc<Index>>,
    pub runner: Rc<Runner>,
    /// Not where the backbone itself is to be shown or timed.
    pub uses_precomputed: Cell<bool>,
}

impl Shared {
    pub async fn new(files: Files, wanted: Option<Backend>) -> Self {
        let runner = Rc::new(Runner::new(files.clone(), wanted).await);
        Self {
            files,
            index: OnceCell::new(),
            uses_precomputed: (runner.backend() == Backend::Cpu).into(),
            runner,
        }
    }

    async fn index(&self) -> Result<Rc<Index>> {
        if let Some(index) = self.index.get() {
            return Ok(index.clone());
        }
        let url = self.files.url("backbone/index.json");
        let index = serde_json::from_slice(&download(&url, |_, _| {}).await?)
            .with_context(|| format!("{url} is damaged"))?;
        Ok(self.index.get_or_init(|| Rc::new(index)).clone())
    }
}

#[derive(Clone)]
pub struct Deferred {
    shared: Rc<Shared>,
    index: Rc<Index>,
    config: BackboneConfig,
}

impl Deferred {
    pub async fn open(shared: Rc<Shared>, config: &BackboneConfig) -> Result<Self> {
        Ok(Self { index: shared.index().await?, shared, config: config.clone() })
    }
}

impl Vision for Deferred {
    fn config(&self) -> &BackboneConfig {
        &self.config
    }

    fn fingerprint(&self) -> &str {
        &self.index.fingerprint
    }

    fn channels(&self) -> usize {
        self.index.width * self.config.layers.len()
    }

    fn stride(&self) -> usize {
        self.index.patch_size
    }

    /// A picture keeps its features when the backend changes.
    fn settings(&self) -> String {
        format!("{:?}", self.config.layers)
    }

    fn is_narrow(&self) -> bool {
        self.shared.runner.backend() == Backend::Cpu
    }

    /// Its weights are rounded, whatever a model asks for.
    fn reconfigured(&self, config: &BackboneConfig) -> Option<Self> {
        let has_layers = config.check().is_ok() && config.depth() <= self.index.blocks;
        (has_layers && config.pixels.is_none()).then(|| Self { config: config.clone(), ..self.clone() })
    }

    async fn encode(
        &self,
        picture: &Picture,
        grid: Grid,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Vec<f32>> {
        let patches = patches(picture.pixels(), grid, self.stride());
        self.shared.runner.encode(Input { patches, grid, layers: self.config.layers.clone() }, progress).await
    }

    /// After a failed download, the backbone gives the same.
    async fn precomputed(&self, model: &str, picture: &str) -> Option<Projected> {
        let is_wanted = model == self.index.model && self.shared.uses_precomputed.get();
        let path = self.index.features.get(picture).filter(|_| is_wanted)?;
        let bytes = download(&self.shared.files.url(path), |_, _| {}).await.ok()?;
        let name = path.rsplit('/').next()?.strip_suffix(".bin")?;
        sha256(&bytes).starts_with(name).then(|| Projected { model: model.into(), bytes })
    }
}
