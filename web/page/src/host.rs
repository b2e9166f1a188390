//! Where the files and the workers' script are.

use std::collections::HashMap;
use std::ops::Deref;
use std::rc::Rc;

use anyhow::{Context, Result};
use gazeprint_core::{ManifestEntry, read_manifest};
use gazeprint_protocol::{Files, ModelUrls, to_js, url_in};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::{Url, Worker};

use crate::browser::{document, fetch_text};

#[derive(Clone)]
pub struct Host {
    new_worker: Rc<dyn Fn() -> Result<Worker, JsValue>>,
    pub(crate) files: Rc<Files>,
}

impl Host {
    pub fn new(
        new_worker: impl Fn() -> Result<Worker, JsValue> + 'static,
        moved: HashMap<String, String>,
    ) -> Self {
        Self {
            new_worker: Rc::new(new_worker),
            files: Rc::new(Files { folder: absolute(".".into()), moved }),
        }
    }

    pub(crate) fn spawn(&self, role: &impl Serialize) -> Result<Spawned, JsValue> {
        let worker = Spawned((self.new_worker)()?);
        worker.post_message(&to_js(role))?;
        Ok(worker)
    }

    /// An absolute one. `folder` is the site's own, or any address.
    pub fn url(&self, folder: &str, file: &str) -> String {
        let moved = self.files.moved.get(&format!("{}/{file}", folder.trim_end_matches('/')));
        moved.cloned().unwrap_or_else(|| absolute(url_in(folder, file)))
    }

    pub fn model_in(&self, folder: &str) -> ModelUrls {
        ModelUrls { config: self.url(folder, "model.json"), weights: self.url(folder, "weights.safetensors") }
    }

    pub async fn manifest(&self, folder: &str) -> Result<Vec<ManifestEntry>> {
        let url = self.url(folder, "manifest.json");
        read_manifest(&fetch_text(&url).await?).context(url)
    }
}

fn absolute(address: String) -> String {
    let base = document().base_uri().ok().flatten().unwrap_or_default();
    Url::new_with_base(&address, &base).map_or(address, |url| url.href())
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
