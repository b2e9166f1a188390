//! Where the backbone runs. It starts on the CPU, and moves to a GPU that proves quicker on the visitor's own pictures.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use anyhow::Result;
use gazeprint::engine::unreported;
use gazeprint_model::ModelFiles;
use gazeprint_protocol::{Backend, Files, ModelUrls};
use js_sys::Date;
use wasm_bindgen_futures::spawn_local;

use crate::backbone_module::{Adapter, BackboneModule, Input, adapter};
use crate::download::download_model;
use crate::scope::report;

/// The GPU is tried on this picture, counted from 1. A visitor with only one does not download its code.
const TRIAL_PICTURE: u32 = 2;
/// Of the features' size. The CPU's 8-bit products alone make a difference of about 0.04.
const MOST_DIFFERENCE: f32 = 0.2;

pub struct Runner {
    files: Files,
    backend: Cell<Backend>,
    /// The backend was left to it, and there is a GPU.
    may_move: Cell<bool>,
    module: RefCell<Option<Rc<BackboneModule>>>,
    /// Until the GPU's trial.
    network: RefCell<Option<ModelFiles>>,
    pictures: Cell<u32>,
    /// The GPU's module, once it has passed its trial.
    quicker: RefCell<Option<BackboneModule>>,
}

impl Runner {
    /// The CPU is also the answer when WebGPU is asked for and absent.
    pub async fn new(files: Files, wanted: Option<Backend>) -> Self {
        let adapter = if wanted == Some(Backend::Cpu) { None } else { adapter().await.ok() };
        Self {
            files,
            backend: wanted.filter(|_| adapter.is_some()).unwrap_or(Backend::Cpu).into(),
            may_move: (wanted.is_none() && adapter == Some(Adapter::Hardware)).into(),
            module: RefCell::default(),
            network: RefCell::default(),
            pictures: Cell::default(),
            quicker: RefCell::default(),
        }
    }

    pub fn backend(&self) -> Backend {
        self.backend.get()
    }

    /// Before any picture: takes the GPU, if it would have been tried.
    pub fn skip_trial(&self) {
        if self.may_move.take() {
            self.backend.set(Backend::WebGpu);
        }
    }

    pub async fn module(&self) -> Result<Rc<BackboneModule>> {
        if let Some(module) = self.module.borrow().clone() {
            return Ok(module);
        }
        let [config, weights] =
            ["backbone/config.json", "backbone/model.safetensors"].map(|path| self.files.url(path));
        let network =
            download_model(&ModelUrls { config, weights }, "Downloading the vision network").await?;
        report("Starting the model".into(), None);
        let module = match BackboneModule::load(&self.files, self.backend(), &network).await {
            Err(_) if self.backend.replace(Backend::Cpu) == Backend::WebGpu => {
                BackboneModule::load(&self.files, Backend::Cpu, &network).await
            }
            loaded => loaded,
        };
        self.network.replace(self.may_move.get().then_some(network));
        Ok(self.module.borrow_mut().insert(module?.into()).clone())
    }

    pub async fn encode(
        self: &Rc<Self>,
        input: Input,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Vec<f32>> {
        let module = self.module().await?;
        let started = Date::now();
        let values = module.encode(&input, progress).await?;
        let ms = Date::now() - started;
        self.pictures.update(|count| count + 1);
        if let Some(network) = self.network.borrow_mut().take_if(|_| self.pictures.get() == TRIAL_PICTURE) {
            let (this, expected) = (self.clone(), values.clone());
            spawn_local(async move { this.try_gpu(network, input, expected, ms).await });
        }
        Ok(values)
    }

    /// A GPU that fails, strays or is slower is dropped, and nobody need be told.
    async fn try_gpu(&self, network: ModelFiles, input: Input, expected: Vec<f32>, cpu_ms: f64) {
        let trial = async {
            let gpu = BackboneModule::load(&self.files, Backend::WebGpu, &network).await?;
            // The first pass compiles its shaders.
            let found = gpu.encode(&input, unreported).await?;
            let started = Date::now();
            gpu.encode(&input, unreported).await?;
            let errors: f32 =
                found.iter().zip(&expected).map(|(found, expected)| (found - expected).powi(2)).sum();
            let agrees =
                errors < MOST_DIFFERENCE.powi(2) * expected.iter().map(|value| value * value).sum::<f32>();
            anyhow::Ok((agrees && Date::now() - started < cpu_ms).then_some(gpu))
        };
        if let Ok(Some(gpu)) = trial.await {
            self.quicker.replace(Some(gpu));
        }
    }

    /// Only between jobs, so that one job has one backend.
    pub fn move_if_quicker(&self) {
        if let Some(gpu) = self.quicker.take() {
            self.backend.set(Backend::WebGpu);
            self.module.replace(Some(gpu.into()));
        }
    }
}
