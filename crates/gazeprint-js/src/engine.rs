//! The jobs themselves.

use std::collections::VecDeque;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use burn::prelude::Device;
use gazeprint_formats::{Picture, Profile, read_scanpaths, sha256};
use gazeprint_messages::{Answer, File, Job, Progress, Reply};
use gazeprint_model::{
    Backbone, CONFIG_FILE, Calibration, Decode, Features, Model, ModelFiles, Sampler, WEIGHTS_FILE,
};

use crate::inbox::Inbox;
use crate::scope::{download, post, yield_to_messages};

const MODEL_FOLDER: &str = "models/isp-senet-1";
const BACKBONE_FOLDER: &str = "backbone";
/// A support set and a few pictures more, at 2.4 MB each.
const PICTURES_KEPT: usize = 16;

/// Ends a prediction that a later request has made pointless.
#[derive(Debug)]
pub struct Replaced;

impl std::fmt::Display for Replaced {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a later request replaced this one")
    }
}

struct Networks {
    model: Model,
    backbone: Backbone,
}

pub struct Engine {
    device: Device,
    inbox: Inbox,
    /// Loaded by the first job that can, so that a failed download can be tried again.
    networks: Option<Rc<Networks>>,
    /// Features by their picture's hash, the most recently used last.
    encoded: VecDeque<(String, Rc<Features>)>,
}

impl Engine {
    pub fn new(device: Device, inbox: Inbox) -> Self {
        Self { device, inbox, networks: None, encoded: VecDeque::new() }
    }

    pub async fn run(&mut self, id: u32, job: Job) -> Result<Answer> {
        let networks = match &self.networks {
            Some(networks) => networks.clone(),
            None => self.networks.insert(Rc::new(load(id, &self.device).await?)).clone(),
        };
        let Networks { model, backbone } = &*networks;
        match job {
            Job::Predict { picture, profile, seed } => {
                let profile = profile.map(|json| Profile::read(json.as_bytes())).transpose()?;
                let viewer = model.viewer(profile.as_ref())?;
                let inbox = self.inbox.clone();
                let on_progress = |share| {
                    ensure!(!inbox.has_moved_on_from(&picture.bytes), Replaced);
                    report(id, "Looking at the picture".into(), Some(share));
                    Ok(())
                };
                let (features, hash) = self.encode(backbone, &picture, on_progress).await?;
                let forecasts = model.forecast(&features, None, &[viewer]).await?;
                let fixations = Sampler::for_picture(Decode::Sample, seed.into(), &hash).draw(&forecasts[0]);
                Ok(Answer::Prediction { size: features.picture, fixations })
            }
            Job::Calibrate { scanpaths, pictures } => {
                let mut calibration = Calibration::new(model);
                let count = pictures.len();
                for (index, (scanpath, picture)) in
                    read_scanpaths(scanpaths.as_bytes())?.into_iter().zip(pictures).enumerate()
                {
                    let on_progress = |share| {
                        report(
                            id,
                            format!("Learning from picture {} of {count}", index + 1),
                            Some((index as f64 + share) / count as f64),
                        );
                        Ok(())
                    };
                    let (features, hash) = self.encode(backbone, &picture, on_progress).await?;
                    calibration.add(scanpath, &features, hash).await?;
                }
                let (profile, warnings) = calibration.finish()?;
                Ok(Answer::Profile { json: profile.write()?, warnings })
            }
            Job::Trace { picture, fixations } => {
                let (features, _) = self.encode(backbone, &picture, |_| Ok(())).await?;
                Ok(Answer::Trace(model.trace(&features, &fixations).await?))
            }
        }
    }

    /// A picture's features and hash. An error from `on_progress` ends the work.
    async fn encode(
        &mut self,
        backbone: &Backbone,
        file: &File,
        on_progress: impl Fn(f64) -> Result<()>,
    ) -> Result<(Rc<Features>, String)> {
        let hash = sha256(&file.bytes);
        let kept = self
            .encoded
            .iter()
            .position(|(kept, _)| *kept == hash)
            .and_then(|index| self.encoded.remove(index));
        let features = match kept {
            Some((_, features)) => features,
            None => {
                on_progress(0.0)?;
                let mut encoding =
                    backbone.start(&Picture::decode(&file.bytes).with_context(|| file.name.clone())?);
                while let Some(share) = encoding.step().await? {
                    yield_to_messages().await?;
                    on_progress(share)?;
                }
                Rc::new(encoding.finish().await?)
            }
        };
        if self.encoded.len() == PICTURES_KEPT {
            self.encoded.pop_front();
        }
        self.encoded.push_back((hash.clone(), features.clone()));
        Ok((features, hash))
    }
}

fn report(id: u32, doing: String, share: Option<f64>) {
    post(&Reply::Progress { id, progress: Progress { doing, share } });
}

async fn load(id: u32, device: &Device) -> Result<Networks> {
    let fetch = async |folder: &str, file: &str| download(&format!("{folder}/{file}"), |_, _| {}).await;
    report(id, "Downloading the model".into(), None);
    let files = ModelFiles {
        config: fetch(MODEL_FOLDER, CONFIG_FILE).await?,
        weights: fetch(MODEL_FOLDER, WEIGHTS_FILE).await?,
    };
    let model = Model::load(files, device).context("cannot load the model")?;
    let architecture = fetch(BACKBONE_FOLDER, "config.json").await?;
    let weights = download(&format!("{BACKBONE_FOLDER}/model.safetensors"), |done, total| {
        let share = total.map(|total| done as f64 / total as f64);
        report(id, format!("Downloading the model ({} MB)", done / 1_000_000), share);
    })
    .await?;
    report(id, "Starting the model".into(), None);
    let backbone = Backbone::load(&model.config().backbone, &architecture, weights, device)
        .await
        .context("cannot load the backbone")?;
    model.config().check_backbone(&backbone)?;
    Ok(Networks { model, backbone })
}
