//! Files, fetches and addresses.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use gazeprint_protocol::js_error;
use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, BlobPropertyBag, Document, FileReader, Response, Url, Window};

pub(crate) fn window() -> Window {
    js_sys::global().unchecked_into()
}

pub(crate) fn document() -> Document {
    window().document().expect("a window has a document")
}

pub async fn fetch(url: &str) -> Result<Vec<u8>> {
    let attempt = async {
        let response: Response = JsFuture::from(window().fetch_with_str(url)).await.ok()?.unchecked_into();
        bytes_of(response.ok().then(|| response.array_buffer())?.ok()?).await
    };
    attempt.await.with_context(|| format!("cannot download {url}; check the connection and try again"))
}

pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub async fn read(file: &web_sys::File, limit: usize) -> Result<File> {
    let name = file.name();
    ensure!(file.size() <= limit as f64, "{name} is over the limit of {} MB", limit >> 20);
    let bytes = bytes_of(file.array_buffer())
        .await
        .with_context(|| format!("cannot read {name}; choose a file, not a folder"))?;
    Ok(File { name, bytes })
}

/// The same as UTF-8, whatever a byte-order mark says.
pub async fn read_text(file: &web_sys::File, limit: usize) -> Result<File> {
    let File { name, bytes } = read(file, limit).await?;
    Ok(File { name, bytes: as_utf8(&bytes).await? })
}

pub(crate) async fn as_utf8(bytes: &[u8]) -> Result<Vec<u8>> {
    let reader = FileReader::new().map_err(js_error)?;
    let ended = Promise::new(&mut |resolve, _| reader.set_onloadend(Some(&resolve)));
    let blob = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)));
    blob.and_then(|blob| reader.read_as_text(&blob)).map_err(js_error)?;
    JsFuture::from(ended).await.map_err(js_error)?;
    Ok(reader
        .result()
        .map_err(js_error)?
        .as_string()
        .context("the browser could not read it as text")?
        .into())
}

async fn bytes_of(buffer: Promise) -> Option<Vec<u8>> {
    Some(Uint8Array::new(&JsFuture::from(buffer).await.ok()?).to_vec())
}

/// A `blob:` address, released with its last owner.
#[derive(Debug, PartialEq)]
pub struct ObjectUrl(pub String);

impl ObjectUrl {
    /// Its type keeps a browser that opens it from taking it for a page.
    pub fn new(bytes: &[u8]) -> Result<Arc<Self>> {
        Self::typed(bytes, "application/octet-stream")
    }

    pub(crate) fn typed(bytes: &[u8], media_type: &str) -> Result<Arc<Self>> {
        let options = BlobPropertyBag::new();
        options.set_type(media_type);
        let blob =
            Blob::new_with_u8_array_sequence_and_options(&Array::of1(&Uint8Array::from(bytes)), &options);
        Self::of(&blob.map_err(js_error)?)
    }

    pub(crate) fn of(blob: &Blob) -> Result<Arc<Self>> {
        Ok(Arc::new(Self(Url::create_object_url_with_blob(blob).map_err(js_error)?)))
    }
}

impl Drop for ObjectUrl {
    fn drop(&mut self) {
        // Nothing can be done about an address that will not go.
        let _ = Url::revoke_object_url(&self.0);
    }
}
