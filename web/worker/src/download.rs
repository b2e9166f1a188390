//! Downloads, with their progress.

use anyhow::{Context, Result, anyhow, ensure};
use gazeprint_model::ModelFiles;
use gazeprint_protocol::{ModelUrls, js_error};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{ReadableStreamDefaultReader, ReadableStreamReadResult, Response};

use crate::scope::{report, scope};

/// `progress` gets the number of bytes so far, and the total.
pub async fn download(url: &str, progress: impl Fn(usize, Option<usize>)) -> Result<Vec<u8>> {
    let attempt = async {
        let response: Response =
            JsFuture::from(scope().fetch_with_str(url)).await.map_err(js_error)?.unchecked_into();
        ensure!(response.ok(), "the server answered {}", response.status());
        let length =
            response.headers().get("content-length").ok().flatten().and_then(|length| length.parse().ok());
        let reader: ReadableStreamDefaultReader =
            response.body().context("it is empty")?.get_reader().unchecked_into();
        let mut bytes = Vec::new();
        loop {
            let chunk: ReadableStreamReadResult =
                JsFuture::from(reader.read()).await.map_err(js_error)?.unchecked_into();
            if chunk.get_done().unwrap_or(true) {
                return Ok(bytes);
            }
            // Growing by doubling would leave wasm, whose memory never shrinks, with twice the file.
            let _ = bytes.try_reserve_exact(length.unwrap_or(0_usize).saturating_sub(bytes.len()));
            bytes.extend(chunk.get_value().unchecked_into::<Uint8Array>().to_vec());
            // A compressed response gives its length before unpacking.
            progress(bytes.len(), length.filter(|&length| length >= bytes.len()));
        }
    };
    attempt
        .await
        .map_err(|error| anyhow!("cannot download {url} ({error}); check the connection and try again"))
}

pub async fn download_model(urls: &ModelUrls, doing: &str) -> Result<ModelFiles> {
    let progress = |done: usize, total: Option<usize>| {
        let of_total = total.map(|total| format!(" of {:.0}", total as f64 / 1e6)).unwrap_or_default();
        report(
            format!("{doing} ({:.0}{of_total} MB)", done as f64 / 1e6),
            total.map(|total| done as f64 / total as f64),
        );
    };
    Ok(ModelFiles {
        config: download(&urls.config, |_, _| {}).await?,
        weights: download(&urls.weights, progress).await?,
    })
}
