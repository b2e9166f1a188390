//! Downloads, for a page or a worker.

use anyhow::{Context, Result, anyhow, ensure};
use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    AbortController, ReadableStreamDefaultReader, ReadableStreamReadResult, RequestInit, Response, Window,
};

use crate::js_error;

/// A download that brings nothing for so long has stalled. `worker.js` waits as long.
const PATIENCE_MS: i32 = 30_000;

/// `progress` gets the number of bytes so far, and the total.
pub async fn download(url: &str, progress: impl Fn(usize, Option<usize>)) -> Result<Vec<u8>> {
    // A worker's scope has the same methods.
    let scope: Window = js_sys::global().unchecked_into();
    let stop = AbortController::new().map_err(js_error)?;
    let abort = Closure::<dyn Fn()>::new({
        let stop = stop.clone();
        move || stop.abort_with_reason(&js_sys::Error::new("it has stalled"))
    });
    // The timer may outlive a download that is given up.
    let abort = abort.into_js_value().unchecked_into();
    let in_time = async |promise: Promise| {
        let timer = scope
            .set_timeout_with_callback_and_timeout_and_arguments_0(&abort, PATIENCE_MS)
            .map_err(js_error)?;
        let result = JsFuture::from(promise).await;
        scope.clear_timeout_with_handle(timer);
        result.map_err(js_error)
    };
    let attempt = async {
        let options = RequestInit::new();
        options.set_signal(Some(&stop.signal()));
        let response: Response =
            in_time(scope.fetch_with_str_and_init(url, &options)).await?.unchecked_into();
        ensure!(response.ok(), "the server answered {}", response.status());
        let length =
            response.headers().get("content-length").ok().flatten().and_then(|length| length.parse().ok());
        let reader: ReadableStreamDefaultReader =
            response.body().context("it is empty")?.get_reader().unchecked_into();
        let mut bytes = Vec::new();
        loop {
            let chunk: ReadableStreamReadResult = in_time(reader.read()).await?.unchecked_into();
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
