//! The backbone as a wasm module of its own. `web/worker/src/backbone_module.rs` calls it.

#[cfg(feature = "webgpu")]
mod kernels;
#[cfg(feature = "webgpu")]
mod webgpu;

use std::rc::Rc;

use gazeprint_dinov2::{Architecture, Dinov2, Patches};
use wasm_bindgen::prelude::*;

#[cfg(not(feature = "webgpu"))]
type Arithmetic = gazeprint_dinov2::Fixed;
#[cfg(feature = "webgpu")]
type Arithmetic = webgpu::WebGpu;

#[wasm_bindgen]
pub struct Backbone(Rc<Dinov2<Arithmetic>>);

#[wasm_bindgen]
pub struct Encoding(Rc<Dinov2<Arithmetic>>, gazeprint_dinov2::Encoding<Arithmetic>);

/// From a `config.json` and a `model.safetensors`.
#[wasm_bindgen]
pub async fn load(architecture: Vec<u8>, weights: Vec<u8>) -> Result<Backbone, JsError> {
    console_error_panic_hook::set_once();
    #[cfg(not(feature = "webgpu"))]
    let arithmetic = gazeprint_dinov2::Fixed;
    #[cfg(feature = "webgpu")]
    let arithmetic = webgpu::WebGpu::new().await.map_err(thrown)?;
    let sizes = Architecture::read(&architecture).map_err(thrown)?;
    Ok(Backbone(Dinov2::load(sizes, &weights, sizes.blocks, true, arithmetic).map_err(thrown)?.into()))
}

#[wasm_bindgen]
impl Backbone {
    pub fn start(&self, pixels: Vec<f32>, columns: usize, rows: usize, layers: Vec<usize>) -> Encoding {
        Encoding(self.0.clone(), self.0.start(Patches { pixels, grid: [columns, rows] }, layers))
    }

    pub fn memory(&self) -> JsValue {
        wasm_bindgen::memory()
    }
}

#[wasm_bindgen]
impl Encoding {
    pub fn step(&mut self) -> Option<f64> {
        self.0.step(&mut self.1)
    }

    pub async fn finish(self) -> Result<Vec<f32>, JsError> {
        self.0.finish(self.1).await.map_err(thrown)
    }
}

fn thrown(error: anyhow::Error) -> JsError {
    JsError::new(&format!("{error:#}"))
}
