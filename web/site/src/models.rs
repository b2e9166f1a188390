//! The models that the visitor has trained.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use gazeprint_page::{ObjectUrl, read};
use gazeprint_protocol::{self as protocol, ModelUrls, PrepareRequest, Progress};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::state::EngineHandle;
use crate::store::{self, StoredChoice, StoredModel};

const CHOICE: &str = "model";
const MAX_CONFIG_BYTES: usize = 16 << 20;
const MAX_WEIGHTS_BYTES: usize = 512 << 20;

#[derive(Clone, PartialEq)]
pub struct OwnModel {
    pub name: String,
    pub weights_sha256: String,
    files: [Arc<ObjectUrl>; 2],
    is_stored: bool,
}

impl OwnModel {
    fn new(stored: &StoredModel, is_stored: bool) -> Result<Self> {
        let files = [ObjectUrl::new(&stored.config)?, ObjectUrl::new(&stored.weights)?];
        Ok(Self {
            name: stored.name.clone(),
            weights_sha256: stored.weights_sha256.clone(),
            files,
            is_stored,
        })
    }

    fn urls(&self) -> ModelUrls {
        ModelUrls { config: self.files[0].0.clone(), weights: self.files[1].0.clone() }
    }
}

#[derive(Clone, Copy)]
pub struct Models {
    engine: EngineHandle,
    pub own: RwSignal<Vec<OwnModel>>,
    /// The weights' hash of the one for the average viewer and for new profiles.
    chosen: RwSignal<Option<String>>,
}

impl Models {
    pub fn new(engine: EngineHandle) -> Self {
        let models = Self { engine, own: RwSignal::default(), chosen: RwSignal::default() };
        spawn_local(async move {
            models.load().await;
            if let Ok(Some(StoredChoice(chosen))) = store::get(CHOICE).await {
                models.chosen.update(|now| *now = now.take().or(chosen));
            }
            store::follow::<StoredModel, _>(move || models.load());
        });
        models
    }

    /// A model that fails to load is reported by the profile that needs it.
    async fn load(self) {
        let Ok(keys) = store::keys::<StoredModel>().await else { return };
        if self.own.read_untracked().iter().any(|own| own.is_stored && !keys.contains(&own.weights_sha256)) {
            self.own.write().retain(|own| !own.is_stored || keys.contains(&own.weights_sha256));
        }
        let has = |key: &String| self.own.read_untracked().iter().any(|own| own.weights_sha256 == *key);
        for key in keys.iter().filter(|key| !has(key)) {
            let stored = store::get(key).await.ok().flatten().filter(|_| !has(key));
            self.own.write().extend(stored.and_then(|stored| OwnModel::new(&stored, true).ok()));
        }
    }

    pub fn chosen(self) -> Option<OwnModel> {
        let key = self.chosen.get()?;
        self.own.read().iter().find(|own| own.weights_sha256 == key).cloned()
    }

    /// By its weights' hash. `None` is the built-in ones.
    pub fn choose(self, key: Option<String>) {
        self.chosen.set(key.clone());
        // Where storage fails, adding the model has said so.
        spawn_local(async move { drop(store::put(CHOICE, &StoredChoice(key)).await) });
    }

    pub fn offered(self) -> protocol::Models {
        self.offered_with(self.chosen().as_ref())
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
        let mut model = OwnModel::new(&stored, false)?;
        let models = untrack(|| self.offered_with(Some(&model)));
        let identity =
            self.engine.get_value().prepare(models, PrepareRequest::default(), on_progress).await?.model;
        model.name = identity.name.clone();
        model.weights_sha256 = identity.weights_sha256.clone();
        stored.name = identity.name;
        stored.weights_sha256 = identity.weights_sha256;
        let saved = store::put(&stored.weights_sha256, &stored).await;
        self.own.update(|own| {
            own.retain(|other| other.weights_sha256 != model.weights_sha256);
            own.push(OwnModel { is_stored: saved.is_ok(), ..model });
        });
        self.choose(Some(stored.weights_sha256));
        saved.context("the model is loaded, but will be gone when you close the page")
    }

    pub async fn remove(self, model: OwnModel) -> Result<()> {
        self.choose(None);
        self.own.write().retain(|own| *own != model);
        store::delete::<StoredModel>(&model.weights_sha256).await
    }
}
