//! Models, the backbone and pictures by their URLs, and features in memory.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use gazeprint::engine::{Host, ModelSource, PictureFile, Pictures, TextEmbedding};
use gazeprint_core::{Problem, Remedy};
use gazeprint_import::Catalogue;
use gazeprint_model::{BackboneConfig, CONFIG_FILE, Features, ModelFiles, WEIGHTS_FILE};
use gazeprint_protocol::{Files, ModelUrls, PictureUrl, PictureUrls, download, url_in};

use crate::download::download_model;
use crate::vision::{Deferred, Shared};

/// The whole calibration set and a few pictures more, at 2.4 MB each.
const PICTURES_KEPT: usize = 44;

pub struct Browser {
    pub files: Files,
    pub vision: Rc<Shared>,
    /// Those of the request under way.
    pub own: RefCell<Vec<(String, ModelUrls)>>,
    /// The most recently used first.
    pub features: RefCell<VecDeque<(String, Features)>>,
}

impl Browser {
    pub fn forget_latest_picture(&self) {
        self.features.borrow_mut().pop_front();
    }
}

impl Host for Browser {
    type Backbone = Deferred;

    fn has_model(&self, name: &str) -> bool {
        named(&self.own.borrow(), name).is_some()
    }

    async fn model(&self, source: &ModelSource) -> Result<(ModelFiles, Option<String>)> {
        let urls = match source {
            ModelSource::BuiltIn(name) => {
                let [config, weights] =
                    [CONFIG_FILE, WEIGHTS_FILE].map(|file| self.files.url(&format!("models/{name}/{file}")));
                Some(ModelUrls { config, weights })
            }
            ModelSource::Own(name) => named(&self.own.borrow(), name),
        };
        Ok((
            download_model(&urls.context("this page lacks the model")?, "Downloading the model").await?,
            None,
        ))
    }

    async fn backbone(&self, config: &BackboneConfig) -> Result<(Deferred, String)> {
        ensure!(config.pixels.is_none(), "the model needs {}, and a browser has only DINOv2", config.name);
        // A worker only ever has this one.
        Ok((Deferred::open(self.vision.clone(), config).await?, String::new()))
    }

    fn embed_text(&self, encoder: &str, _text: &str) -> Result<TextEmbedding> {
        bail!("a target that the model was not trained on needs {encoder}, which a browser lacks")
    }

    fn cached(&self, key: &str) -> Option<Features> {
        let mut kept = self.features.borrow_mut();
        let index = kept.iter().position(|(own, _)| own == key)?;
        kept.make_contiguous()[..=index].rotate_right(1);
        Some(kept[0].1.clone())
    }

    fn cache(&self, key: &str, features: &Features) {
        let mut kept = self.features.borrow_mut();
        kept.push_front((key.into(), features.clone()));
        kept.truncate(PICTURES_KEPT);
    }
}

fn named(models: &[(String, ModelUrls)], name: &str) -> Option<ModelUrls> {
    models.iter().find(|(own, _)| own == name).map(|(_, urls)| urls.clone())
}

pub struct Linked(pub PictureUrl);

impl PictureFile for Linked {
    fn label(&self) -> String {
        self.0.name.clone()
    }

    async fn read(&self) -> Result<Vec<u8>> {
        download(&self.0.url, |_, _| {}).await.with_context(|| self.label())
    }
}

pub struct LinkedPictures {
    urls: PictureUrls,
    catalogue: Catalogue,
    /// For one that is missing.
    remedy: Option<Remedy>,
}

impl LinkedPictures {
    pub fn new(urls: PictureUrls, remedy: Option<Remedy>) -> Self {
        let catalogue = match &urls {
            PictureUrls::Files(files) => Catalogue::new(files.iter().map(|file| file.name.clone())),
            PictureUrls::Folder(_) => Catalogue::default(),
        };
        Self { urls, catalogue, remedy }
    }
}

impl Pictures for LinkedPictures {
    type File = Linked;

    fn find(&self, name: &str) -> Result<(String, Linked)> {
        let picture = match &self.urls {
            PictureUrls::Folder(folder) => {
                PictureUrl { name: name.into(), url: url_in(folder, name), viewport: None }
            }
            PictureUrls::Files(files) => {
                let found = self.catalogue.find(name)?;
                let file = files.iter().find(|file| Some(&file.name[..]) == found).cloned();
                file.ok_or_else(|| {
                    Problem::new(format!("the picture {name} is missing"), self.remedy.clone())
                })?
            }
        };
        Ok((picture.name.clone(), Linked(picture)))
    }
}
