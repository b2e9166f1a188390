//! The jobs themselves.

use std::collections::VecDeque;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use burn::prelude::Device;
use gazeprint_core::Viewing;
use gazeprint_formats::{Picture, Profile, read_scanpaths, sha256};
use gazeprint_messages::{Answer, File, Job};
use gazeprint_model::{Backbone, Calibration, Decode, Features, Scene, random_for};

use crate::inbox::Inbox;
use crate::models::Models;
use crate::scope::{report, yield_to_messages};

/// A support set and a few pictures more, at 2.4 MB each.
const PICTURES_KEPT: usize = 24;

/// Ends a prediction that a later request has made pointless.
#[derive(Debug)]
pub struct Replaced;

impl std::fmt::Display for Replaced {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a later request replaced this one")
    }
}

pub struct Engine {
    models: Models,
    inbox: Inbox,
    /// Features by their picture's hash, the most recently used last.
    encoded: VecDeque<(String, Rc<Features>)>,
}

impl Engine {
    pub fn new(device: Device, inbox: Inbox) -> Self {
        Self { models: Models::new(device), inbox, encoded: VecDeque::new() }
    }

    pub async fn run(&mut self, id: u32, job: Job) -> Result<Answer> {
        match job {
            Job::Predict { picture, profile, seconds, draw } => {
                let profile = profile.map(|json| Profile::read(json.as_bytes())).transpose()?;
                let (model, backbone) =
                    self.models.get(id, profile.as_ref().map(|profile| &profile.model.name[..])).await?;
                let viewer = model.viewer(profile.as_ref())?;
                let inbox = self.inbox.clone();
                let on_progress = |share| {
                    ensure!(!inbox.has_moved_on_from(&picture.bytes), Replaced);
                    report(id, "Looking at the picture".into(), Some(share));
                    Ok(())
                };
                let (features, hash) = self.encode(&backbone, &picture, on_progress).await?;
                let decode = if draw.is_some() { Decode::Sample } else { Decode::Typical };
                let mut random = random_for(draw.unwrap_or(0).into(), &hash, 0);
                let scene = Scene::new(&model, &features, None).await?;
                let drawn =
                    scene.predict(&viewer, Viewing { seconds, start: None }, decode, 1, &mut random).await?;
                Ok(Answer::Prediction { size: features.picture, fixations: drawn.concat() })
            }
            Job::Calibrate { scanpaths, pictures, webcam, pointer } => {
                let scanpaths = read_scanpaths(scanpaths.as_bytes())?;
                let (model, backbone) = self.models.get(id, None).await?;
                let mut calibration = Calibration::new(&model, scanpaths[0].subject.clone(), webcam);
                let count = pictures.len();
                for (index, (scanpath, picture)) in scanpaths.into_iter().zip(pictures).enumerate() {
                    let on_progress = |share| {
                        report(
                            id,
                            format!("Learning from picture {} of {count}", index + 1),
                            Some((index as f64 + share) / count as f64),
                        );
                        Ok(())
                    };
                    let (features, hash) = self.encode(&backbone, &picture, on_progress).await?;
                    calibration.add(scanpath, &features, hash).await?;
                }
                let (mut profile, warnings) = calibration.finish().await?;
                profile.pointer = pointer;
                Ok(Answer::Profile { json: profile.write()?, warnings })
            }
            Job::Trace { model, picture, fixations } => {
                let (model, backbone) = self.models.get(id, Some(&model)).await?;
                let (features, _) = self.encode(&backbone, &picture, |_| Ok(())).await?;
                Ok(Answer::Trace(Scene::new(&model, &features, None).await?.trace(fixations).await?))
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
