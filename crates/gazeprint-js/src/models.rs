//! The site's models and their backbone, each downloaded by the first job that needs it. A failed
//! download is tried again by the next.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result};
use burn::prelude::Device;
use gazeprint_model::{Backbone, CONFIG_FILE, Model, ModelFiles, WEIGHTS_FILE};

use crate::scope::{download, report};

/// The folders in `models/`, the default first. They share one backbone.
const NAMES: [&str; 2] = ["gazeprint-1", "isp-senet-1"];

pub struct Models {
    device: Device,
    models: HashMap<&'static str, Rc<Model>>,
    backbone: Option<Rc<Backbone>>,
}

impl Models {
    pub fn new(device: Device) -> Self {
        Self { device, models: HashMap::new(), backbone: None }
    }

    /// The model of that name, or else the default. Progress is reported to the request `id`.
    pub async fn get(&mut self, id: u32, name: Option<&str>) -> Result<(Rc<Model>, Rc<Backbone>)> {
        let name = NAMES.into_iter().find(|&known| Some(known) == name).unwrap_or(NAMES[0]);
        if !self.models.contains_key(name) {
            report(id, "Downloading the model".into(), None);
            let fetch = async |file: &str| download(&format!("models/{name}/{file}"), |_, _| {}).await;
            let files = ModelFiles { config: fetch(CONFIG_FILE).await?, weights: fetch(WEIGHTS_FILE).await? };
            self.models
                .insert(name, Rc::new(Model::load(files, &self.device).context("cannot load the model")?));
        }
        let model = self.models[name].clone();
        let backbone = match self.backbone.take() {
            Some(backbone) => backbone,
            None => Rc::new(load_backbone(id, &model, &self.device).await?),
        };
        model.config().check_backbone(&backbone)?;
        Ok((model, self.backbone.insert(backbone).clone()))
    }
}

async fn load_backbone(id: u32, model: &Model, device: &Device) -> Result<Backbone> {
    let architecture = download("backbone/config.json", |_, _| {}).await?;
    let weights = download("backbone/model.safetensors", |done, total| {
        let share = total.map(|total| done as f64 / total as f64);
        report(id, format!("Downloading the model ({} MB)", done / 1_000_000), share);
    })
    .await?;
    report(id, "Starting the model".into(), None);
    Backbone::load(&model.config().backbone, &architecture, weights, device)
        .await
        .context("cannot load the backbone")
}
