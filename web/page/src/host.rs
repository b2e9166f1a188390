//! Where the files and the workers' script are. A bundler gives the package's new addresses.

use std::collections::HashMap;
use std::ops::Deref;
use std::rc::Rc;

use anyhow::{Context, Result};
use gazeprint_core::{ManifestEntry, read_manifest};
use gazeprint_protocol::{Backend, ModelUrls, Role, to_js, url_in};
use wasm_bindgen::prelude::*;
use web_sys::{Url, Worker};

use crate::browser::{document, fetch_text};

#[derive(Clone)]
pub struct Host {
    new_worker: Rc<dyn Fn() -> Result<Worker, JsValue>>,
    /// By their path in the site. Any other is found from the page's address.
    moved: Rc<HashMap<String, String>>,
}

impl Host {
    pub fn new(
        new_worker: impl Fn() -> Result<Worker, JsValue> + 'static,
        moved: HashMap<String, String>,
    ) -> Self {
        Self { new_worker: Rc::new(new_worker), moved: Rc::new(moved) }
    }

    pub(crate) fn spawn(&self, role: &Role) -> Result<Spawned, JsValue> {
        let worker = Spawned((self.new_worker)()?);
        worker.post_message(&to_js(role))?;
        Ok(worker)
    }

    /// An absolute one, since a worker may live elsewhere.
    pub fn url(&self, folder: &str, file: &str) -> String {
        let folder = folder.trim_end_matches('/');
        if let Some(url) = self.moved.get(&format!("{folder}/{file}")) {
            return url.clone();
        }
        let path = url_in(folder, file);
        let base = document().base_uri().ok().flatten().unwrap_or_default();
        Url::new_with_base(&path, &base).map_or(path, |url| url.href())
    }

    pub fn model_in(&self, folder: &str) -> ModelUrls {
        ModelUrls { config: self.url(folder, "model.json"), weights: self.url(folder, "weights.safetensors") }
    }

    pub(crate) fn model_role(&self, backend: Option<Backend>) -> Role {
        let backbone = ModelUrls {
            config: self.url("backbone", "config.json"),
            weights: self.url("backbone", "model.safetensors"),
        };
        let built_in = gazeprint_weights::NAMES
            .iter()
            .map(|&name| (name.into(), self.model_in(&format!("models/{name}"))));
        Role::Model { backend, backbone, built_in: built_in.collect() }
    }

    pub async fn manifest(&self, folder: &str) -> Result<Vec<ManifestEntry>> {
        let url = self.url(folder, "manifest.json");
        read_manifest(&fetch_text(&url).await?).context(url)
    }
}

/// A worker that is terminated when this is dropped.
pub(crate) struct Spawned(Worker);

impl Deref for Spawned {
    type Target = Worker;

    fn deref(&self) -> &Worker {
        &self.0
    }
}

impl Drop for Spawned {
    fn drop(&mut self) {
        self.set_onmessage(None);
        self.set_onerror(None);
        self.terminate();
    }
}
