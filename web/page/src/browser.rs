//! Files, fetches and addresses.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use gazeprint_protocol::{download, js_error};
use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, BlobPropertyBag, Document, FileReader, Url, Window};

pub(crate) fn window() -> Window {
    js_sys::global().unchecked_into()
}

pub(crate) fn document() -> Document {
    window().document().expect("a window has a document")
}

pub(crate) fn window_size() -> gazeprint_webcam::Window {
    let [width, height] = [window().inner_width(), window().inner_height()]
        .map(|length| length.ok().and_then(|length| length.as_f64()).unwrap_or(1.0));
    gazeprint_webcam::Window { width, height }
}

pub async fn fetch(url: &str) -> Result<Vec<u8>> {
    download(url, |_, _| {}).await
}

pub async fn fetch_text(url: &str) -> Result<String> {
    text_of(&blob_of(&fetch(url).await?, "")?).await.with_context(|| format!("cannot read {url}"))
}

/// Has the browser ask before the page is reloaded or left, while `would_lose_work`.
pub fn guard_leaving(would_lose_work: impl Fn() -> bool + 'static) {
    leptos::prelude::window_event_listener(leptos::ev::beforeunload, move |event| {
        if would_lose_work() {
            event.prevent_default();
        }
    });
}

fn blob_of(bytes: &[u8], media_type: &str) -> Result<Blob> {
    let options = BlobPropertyBag::new();
    options.set_type(media_type);
    Blob::new_with_u8_array_sequence_and_options(&Array::of1(&Uint8Array::from(bytes)), &options)
        .map_err(js_error)
}

pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub async fn read(file: &web_sys::File, limit: usize) -> Result<File> {
    Ok(File {
        name: file.name(),
        bytes: read_with(file, limit, async |blob| bytes_of(blob.array_buffer()).await).await?,
    })
}

pub async fn read_text(file: &web_sys::File, limit: usize) -> Result<String> {
    read_with(file, limit, text_of).await
}

async fn read_with<T>(
    file: &web_sys::File,
    limit: usize,
    read: impl AsyncFn(&Blob) -> Option<T>,
) -> Result<T> {
    let name = file.name();
    ensure!(file.size() <= limit as f64, "{name} is over the limit of {} MB", limit >> 20);
    read(file).await.with_context(|| format!("cannot read {name}; choose a file, not a folder"))
}

/// UTF-8, unless a byte-order mark says otherwise. `Blob::text` would ignore the mark.
async fn text_of(blob: &Blob) -> Option<String> {
    let reader = FileReader::new().ok()?;
    let ended = Promise::new(&mut |resolve, _| reader.set_onloadend(Some(&resolve)));
    reader.read_as_text(blob).ok()?;
    JsFuture::from(ended).await.ok()?;
    reader.result().ok()?.as_string()
}

async fn bytes_of(buffer: Promise) -> Option<Vec<u8>> {
    Some(Uint8Array::new(&JsFuture::from(buffer).await.ok()?).to_vec())
}

/// A `blob:` address, released with its last owner.
#[derive(Debug, PartialEq)]
pub struct ObjectUrl(pub String);

impl ObjectUrl {
    /// The media type keeps a browser from rendering it as HTML.
    pub fn new(bytes: &[u8]) -> Result<Arc<Self>> {
        Self::typed(bytes, "application/octet-stream")
    }

    pub(crate) fn typed(bytes: &[u8], media_type: &str) -> Result<Arc<Self>> {
        Self::of(&blob_of(bytes, media_type)?)
    }

    pub(crate) fn of(blob: &Blob) -> Result<Arc<Self>> {
        Ok(Arc::new(Self(Url::create_object_url_with_blob(blob).map_err(js_error)?)))
    }
}

impl Drop for ObjectUrl {
    fn drop(&mut self) {
        let _ = Url::revoke_object_url(&self.0);
    }
}
