//! The models that the visitor has trained.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use gazeprint_page::{ObjectUrl, read};
use gazeprint_protocol::{self as protocol, ModelUrls, PrepareRequest, Progress};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::state::EngineHandle;
use crate::store::{self, StoredModel};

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
    /// For the average viewer and for new profiles. `None` is the built-in ones.
    pub chosen: RwSignal<Option<OwnModel>>,
}

impl Models {
    pub fn new(engine: EngineHandle) -> Self {
        let models = Self { engine, own: RwSignal::default(), chosen: RwSignal::default() };
        spawn_local(async move {
            // A model that fails to load is reported by the profile that needs it.
            let stored = store::all().await.unwrap_or_default().into_iter().flatten();
            models.own.write().extend(stored.flat_map(|stored| OwnModel::new(&stored)));
        });
        models
    }

    pub fn offered(self) -> protocol::Models {
        self.offered_with(self.chosen.read().as_ref())
    }

    /// The chosen one goes by its URL, since a new one's hash is not known yet.
    fn offered_with(self, chosen: Option<&OwnModel>) -> protocol::Models {
        let chosen = chosen.map(|model| (model.urls().config, model.urls()));
        let own = self.own.get().into_iter().map(|model| (model.weights_sha256.clone(), model.urls()));
        protocol::Models {
            chosen: chosen.clone().map(|(key, _)| key),
            is_required: false,
            own: own.chain(chosen).collect(),
        }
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
        let config = read(config, MAX_CONFIG_BYTES).await?.bytes;
        let weights = read(weights, MAX_WEIGHTS_BYTES).await?.bytes;
        let mut stored = StoredModel { name: String::new(), weights_sha256: String::new(), config, weights };
        let mut model = OwnModel::new(&stored)?;
        let models = untrack(|| self.offered_with(Some(&model)));
        let identity =
            self.engine.get_value().prepare(models, PrepareRequest::default(), on_progress).await?.model;
        model.name = identity.name.clone();
        model.weights_sha256 = identity.weights_sha256.clone();
        stored.name = identity.name;
        stored.weights_sha256 = identity.weights_sha256;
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
