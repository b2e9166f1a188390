//! One of the wasm modules that `web/backbone` is built into.

use anyhow::{Context, Result, anyhow};
use gazeprint_model::{DeviceFailure, Grid, ModelFiles};
use gazeprint_protocol::{Backend, Files, js_error, to_js};
use js_sys::{ArrayBuffer, Float32Array, Function, Promise, Reflect, Uint8Array, WebAssembly};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::scope::scope;

/// A module whose one function is `i16x8.relaxed_dot_i8x16_i7x16_s`.
const RELAXED_SIMD_PROBE: &[u8] =
    b"\0asm\x01\0\0\0\x01\x07\x01\x60\x02\x7b\x7b\x01\x7b\x03\x02\x01\0\x0a\x0b\x01\x09\0\x20\0\x20\x01\xfd\x92\x02\x0b";

#[wasm_bindgen]
extern "C" {
    /// In `worker.js`.
    #[wasm_bindgen(catch, js_name = loadModule)]
    async fn load_module(urls: JsValue) -> Result<JsValue, JsValue>;

    type Exports;
    #[wasm_bindgen(method)]
    fn load(this: &Exports, architecture: &[u8], weights: &[u8]) -> Promise;

    type Backbone;
    #[wasm_bindgen(method)]
    fn start(this: &Backbone, pixels: &[f32], columns: usize, rows: usize, layers: &[usize]) -> Encoding;
    #[wasm_bindgen(method)]
    fn memory(this: &Backbone) -> WebAssembly::Memory;

    type Encoding;
    #[wasm_bindgen(method)]
    fn step(this: &Encoding) -> Option<f64>;
    #[wasm_bindgen(method)]
    fn finish(this: &Encoding) -> Promise;
    #[wasm_bindgen(method)]
    fn free(this: &Encoding);
}

/// A picture as the module takes it.
pub struct Input {
    pub patches: Vec<f32>,
    pub grid: Grid,
    pub layers: Vec<usize>,
}

pub struct BackboneModule {
    backbone: Backbone,
}

impl BackboneModule {
    pub async fn load(files: &Files, backend: Backend, network: &ModelFiles) -> Result<Self> {
        let name = match backend {
            Backend::WebGpu => "webgpu",
            Backend::Cpu if WebAssembly::validate(&Uint8Array::from(RELAXED_SIMD_PROBE)) == Ok(true) => {
                "relaxed"
            }
            Backend::Cpu => "plain",
        };
        let urls = files.module(&format!("backbone/{name}"));
        // A browser remembers a failed import, so only a new worker can try again.
        let exports = load_module(to_js(&urls)).await.map_err(|error| {
            DeviceFailure(format!("its vision network could not be downloaded ({})", js_error(error)))
        })?;
        let backbone =
            JsFuture::from(exports.unchecked_into::<Exports>().load(&network.config, &network.weights)).await;
        let backbone = backbone.map_err(js_error).context("cannot load the backbone")?.unchecked_into();
        Ok(Self { backbone })
    }

    pub async fn encode(&self, input: &Input, progress: impl AsyncFn(f64) -> Result<()>) -> Result<Vec<f32>> {
        let encoding =
            self.backbone.start(&input.patches, input.grid.columns, input.grid.rows, &input.layers);
        while let Some(share) = encoding.step() {
            progress(share).await.inspect_err(|_| encoding.free())?;
        }
        let values = JsFuture::from(encoding.finish()).await;
        let values = values.map_err(|error| anyhow!(DeviceFailure(js_error(error).to_string())))?;
        Ok(values.unchecked_into::<Float32Array>().to_vec())
    }

    pub fn megabytes(&self) -> f64 {
        megabytes(&self.backbone.memory())
    }
}

pub fn megabytes(memory: &WebAssembly::Memory) -> f64 {
    f64::from(memory.buffer().unchecked_into::<ArrayBuffer>().byte_length()) / 1e6
}

#[derive(Clone, Copy, PartialEq)]
pub enum Adapter {
    Hardware,
    /// It is tens of times slower than the CPU's own kernels.
    Software,
}

/// Reading a property of a missing object is an `Err`, so no WebGPU and no adapter end there.
pub async fn adapter() -> Result<Adapter, JsValue> {
    let get = |object: &JsValue, key: &str| Reflect::get(object, &key.into());
    let gpu = get(&scope().navigator(), "gpu")?;
    let request: Promise = get(&gpu, "requestAdapter")?.dyn_into::<Function>()?.call0(&gpu)?.dyn_into()?;
    let adapter = JsFuture::from(request).await?;
    let is_software = get(&get(&adapter, "info")?, "isFallbackAdapter")?.is_truthy();
    Ok(if is_software { Adapter::Software } else { Adapter::Hardware })
}
