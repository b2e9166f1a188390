//! Messages and downloads in a worker's global scope.

use anyhow::{Context, Result, anyhow, ensure};
use gazeprint_protocol::{Progress, Reply, js_error, to_js};
use js_sys::{Promise, Uint8Array};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    DedicatedWorkerGlobalScope, MessageChannel, ReadableStreamDefaultReader, ReadableStreamReadResult,
    Response,
};

pub fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

/// A reply that cannot be sent ends the worker, which the page notices.
pub fn post(reply: &impl Serialize) {
    scope().post_message(&to_js(reply)).expect("plain data can be posted");
}

pub fn report(doing: String, share: Option<f64>) {
    post(&Reply::Progress(Progress { doing, share }));
}

/// Lets waiting messages arrive. A timer would do, but hidden tabs slow timers down.
pub async fn yield_to_messages() -> Result<()> {
    let channel = MessageChannel::new().map_err(js_error)?;
    let arrival = Promise::new(&mut |resolve, _| channel.port1().set_onmessage(Some(&resolve)));
    channel.port2().post_message(&JsValue::NULL).map_err(js_error)?;
    JsFuture::from(arrival).await.map_err(js_error)?;
    channel.port1().close();
    Ok(())
}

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
