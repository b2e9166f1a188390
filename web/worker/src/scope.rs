//! Messages from a worker's global scope.

use gazeprint_protocol::{Progress, Reply, to_js};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::DedicatedWorkerGlobalScope;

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
