//! Files, fetches and addresses.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use gazeprint_messages::{Backend, File};
use js_sys::{Array, Promise, Uint8Array};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, FileList, HtmlInputElement, Response, Url, UrlSearchParams};

/// What `?backend=` asks for.
pub fn wanted_backend() -> Option<Backend> {
    let query = UrlSearchParams::new_with_str(&window().location().search().ok()?).ok()?;
    serde_wasm_bindgen::from_value(query.get("backend")?.to_lowercase().into()).ok()
}

/// A file of this site, by its path from the page.
pub async fn fetch(path: &str) -> Result<Vec<u8>> {
    let attempt = async {
        let response: Response = JsFuture::from(window().fetch_with_str(path)).await.ok()?.unchecked_into();
        bytes_of(response.ok().then(|| response.array_buffer())?.ok()?).await
    };
    attempt.await.with_context(|| format!("cannot download {path}; check the connection and try again"))
}

pub async fn read(file: &web_sys::File, limit: usize) -> Result<File> {
    let name = file.name();
    ensure!(file.size() <= limit as f64, "{name} is over the limit of {} MB", limit >> 20);
    let bytes = bytes_of(file.array_buffer())
        .await
        .with_context(|| format!("cannot read {name}; choose a file, not a folder"))?;
    Ok(File { name, bytes })
}

async fn bytes_of(buffer: Promise) -> Option<Vec<u8>> {
    Some(Uint8Array::new(&JsFuture::from(buffer).await.ok()?).to_vec())
}

pub fn files_in(list: Option<FileList>) -> Vec<web_sys::File> {
    list.map(|list| (0..list.length()).filter_map(|index| list.get(index)).collect()).unwrap_or_default()
}

/// Empties the input, so that choosing the same file again is a change too.
pub fn take_files(input: &HtmlInputElement) -> Vec<web_sys::File> {
    let files = files_in(input.files());
    input.set_value("");
    files
}

/// A `blob:` address, released with its last owner.
#[derive(PartialEq)]
pub struct ObjectUrl(pub String);

impl ObjectUrl {
    pub fn new(bytes: &[u8]) -> Result<Arc<Self>> {
        let url = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)))
            .and_then(|blob| Url::create_object_url_with_blob(&blob));
        Ok(Arc::new(Self(url.map_err(|_| anyhow!("the browser has no room for the file"))?)))
    }
}

impl Drop for ObjectUrl {
    fn drop(&mut self) {
        // Nothing can be done about an address that will not go.
        let _ = Url::revoke_object_url(&self.0);
    }
}
