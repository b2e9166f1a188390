//! The built-in models, and those that the visitor has trained.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use gazeprint_page::{ObjectUrl, read};
use gazeprint_protocol::{ModelUrls, Progress};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::state::EngineHandle;
use crate::store::{self, StoredModel};
use crate::viewer::Viewer;

const MAX_CONFIG_BYTES: usize = 16 << 20;
const MAX_WEIGHTS_BYTES: usize = 512 << 20;

#[derive(Clone, PartialEq)]
pub struct OwnModel {
    pub name: String,
    pub weights_sha256: String,
    files: [Arc<ObjectUrl>; 2],
}

impl OwnModel {
    fn new(stored: &StoredModel) -> Result<Self> {
        let files = [ObjectUrl::new(&stored.config)?, ObjectUrl::new(&stored.weights)?];
        Ok(Self { name: stored.name.clone(), weights_sha256: stored.weights_sha256.clone(), files })
    }

    fn urls(&self) -> ModelUrls {
        ModelUrls { config: self.files[0].0.clone(), weights: self.files[1].0.clone() }
    }
}

#[derive(Clone, Copy)]
pub struct Models {
    engine: EngineHandle,
    pub own: RwSignal<Vec<OwnModel>>,
    /// For the average viewer and for new profiles. `None` is the default model.
    pub chosen: RwSignal<Option<OwnModel>>,
}

impl Models {
    pub fn new(engine: EngineHandle) -> Self {
        let models = Self { engine, own: RwSignal::default(), chosen: RwSignal::default() };
        spawn_local(async move {
            // A profile whose model is missing asks for it.
            let stored = store::all().await.unwrap_or_default().into_iter().flatten();
            models.own.write().extend(stored.flat_map(|stored| OwnModel::new(&stored)));
        });
        models
    }

    pub fn current(self) -> ModelUrls {
        self.chosen
            .read()
            .as_ref()
            .map_or_else(|| self.engine.read_value().host.default_model(), OwnModel::urls)
    }

    pub fn of(self, viewer: &Viewer, is_search: bool) -> Result<ModelUrls, String> {
        let Some(model) = viewer.profile.as_ref().map(|profile| &profile.model) else {
            let is_built_in_search = is_search && self.chosen.read().is_none();
            let search =
                self.engine.read_value().host.built_in_model("search").filter(|_| is_built_in_search);
            return Ok(search.unwrap_or_else(|| self.current()));
        };
        let own =
            self.own.read().iter().find(|own| own.weights_sha256 == model.weights_sha256).map(OwnModel::urls);
        own.or_else(|| self.engine.read_value().host.built_in_model(&model.name)).ok_or_else(|| {
            format!("{} needs the model {}; load it under “Your own model”", viewer.name(), model.name)
        })
    }

    /// Takes the two files of a model's folder, and chooses it once the worker has loaded it.
    pub async fn add(
        self,
        files: Vec<web_sys::File>,
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<()> {
        let named =
            |ending| Vec::from_iter(files.iter().filter(|file| file.name().to_lowercase().ends_with(ending)));
        let (&[config], &[weights]) = (&named(".json")[..], &named(".safetensors")[..]) else {
            bail!(
                "choose model.json and weights.safetensors together, from the folder that `gazeprint train` made"
            );
        };
        let (config, weights) =
            (read(config, MAX_CONFIG_BYTES).await?.bytes, read(weights, MAX_WEIGHTS_BYTES).await?.bytes);
        let mut stored = StoredModel { name: String::new(), weights_sha256: String::new(), config, weights };
        let mut model = OwnModel::new(&stored)?;
        let prepared = self.engine.get_value().prepare(model.urls(), None, on_progress).await?;
        (model.name, model.weights_sha256) = (prepared.name, prepared.weights_sha256);
        (stored.name, stored.weights_sha256) = (model.name.clone(), model.weights_sha256.clone());
        self.own.update(|own| {
            own.retain(|other| other.weights_sha256 != model.weights_sha256);
            own.push(model.clone());
        });
        self.chosen.set(Some(model));
        store::put(&stored.weights_sha256, &stored)
            .await
            .context("the model is loaded, but will be gone when you close the page")
    }

    pub async fn remove(self, model: OwnModel) -> Result<()> {
        self.chosen.set(None);
        self.own.write().retain(|own| *own != model);
        store::delete::<StoredModel>(&model.weights_sha256).await
    }
}
