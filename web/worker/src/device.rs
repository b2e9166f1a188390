//! Choosing between WebGPU and the CPU.

use burn::prelude::Device;
use gazeprint_protocol::Backend;
use js_sys::{Function, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::scope::scope;

/// The CPU is also the answer when WebGPU is asked for and absent.
pub async fn choose(wanted: Option<Backend>) -> (Device, Backend) {
    let use_webgpu = match wanted {
        Some(backend) => backend == Backend::WebGpu,
        None => has_hardware_adapter().await.unwrap_or(false),
    };
    if use_webgpu && let Ok(device) = Device::wgpu_options().init_async().await {
        return (device, Backend::WebGpu);
    }
    (Device::flex(), Backend::Cpu)
}

/// Burn accepts a software adapter, which is tens of times slower than its CPU backend.
/// Reading a property of a missing object is an `Err`, so no WebGPU and no adapter end there.
async fn has_hardware_adapter() -> Result<bool, JsValue> {
    let get = |object: &JsValue, key: &str| Reflect::get(object, &key.into());
    let gpu = get(&scope().navigator(), "gpu")?;
    let request: Promise = get(&gpu, "requestAdapter")?.dyn_into::<Function>()?.call0(&gpu)?.dyn_into()?;
    let adapter = JsFuture::from(request).await?;
    Ok(get(&get(&adapter, "info")?, "isFallbackAdapter")?.is_falsy())
}
