//! Models and their backbone, each downloaded by the first job that needs it. A failed download is
//! tried again by the next.

use std::collections::VecDeque;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use burn::prelude::Device;
use gazeprint_model::{Backbone, BackboneConfig, Model, ModelFiles, Precision};
use gazeprint_protocol::ModelUrls;

use crate::scope::{download, report};

const MODELS_KEPT: usize = 4;

pub struct Models {
    device: Device,
    models: VecDeque<(ModelUrls, Rc<Model>)>,
    backbone_urls: ModelUrls,
    /// Models may take other layers of it, or another grid.
    backbone: Option<(BackboneConfig, Rc<Backbone>)>,
}

impl Models {
    pub fn new(device: Device, backbone_urls: ModelUrls) -> Self {
        Self { device, models: VecDeque::new(), backbone_urls, backbone: None }
    }

    pub async fn get(&mut self, urls: &ModelUrls) -> Result<(Rc<Model>, Rc<Backbone>)> {
        let model = match self.models.iter().find(|(kept, _)| kept == urls) {
            Some((_, model)) => model.clone(),
            None => {
                let files = fetch(urls, "Downloading the model").await?;
                let model = Rc::new(Model::load(files, &self.device).context("cannot load the model")?);
                self.models.push_front((urls.clone(), model.clone()));
                self.models.truncate(MODELS_KEPT);
                model
            }
        };
        let config = &model.config().backbone;
        ensure!(
            config.pixels.is_none(),
            "{} needs {}, and the site has only DINOv2; use the command line",
            model.config().name,
            config.name
        );
        let is_same = |(kept, _): &(BackboneConfig, _)| {
            BackboneConfig { name: config.name.clone(), ..kept.clone() } == *config
        };
        let backbone = match self.backbone.take().filter(is_same) {
            Some((_, backbone)) => backbone,
            None => {
                let files = fetch(&self.backbone_urls, "Downloading the vision network").await?;
                report("Starting the model".into(), None);
                let loading =
                    Backbone::load(config, &files.config, files.weights, Precision::Fast, &self.device);
                Rc::new(loading.await.context("cannot load the backbone")?)
            }
        };
        self.backbone = Some((config.clone(), backbone.clone()));
        model.config().check_backbone(&backbone)?;
        Ok((model, backbone))
    }
}

async fn fetch(urls: &ModelUrls, doing: &str) -> Result<ModelFiles> {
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
