//! A model on one picture: all that is asked of a predictor, whichever it is.

use anyhow::{Result, bail, ensure};
use gazeprint_core::gaze::Quality;
use gazeprint_core::metrics::most_typical;
use gazeprint_core::{Fixation, Scanpath, Viewing};
use rand::rngs::ChaCha8Rng;

use crate::history::{Baseline, Reading, Replay, View};
use crate::model::Trained;
use crate::predictor::{EncodedImage, Forecast, Predictor};
use crate::senet::{Example, SeNetInput};
use crate::{Bits, Decode, Features, Manner, Model, Viewer, read_back, tensor};

/// `Decode::Typical` holds this many sharpened draws against this many plain ones.
const CANDIDATES: usize = 128;
const REFERENCES: usize = 96;
/// Bounds the memory of one pass of ISP-SENet, which grows with its viewers.
const VIEWERS_PER_PASS: usize = 16;

pub struct Scene<'a> {
    model: &'a Model,
    features: &'a Features,
    task: Vec<f32>,
    prepared: Prepared<'a>,
}

enum Prepared<'a> {
    IspSenet(&'a Predictor, Box<EncodedImage>),
    History(Box<View<'a>>),
}

/// What one real scanpath tells a model about its viewer.
pub struct Observation {
    pub embedding: Vec<f32>,
    /// The fixations that lie on the picture.
    pub fixations: Vec<Fixation>,
    /// SE-Net's attention to each of those that it read.
    pub weights: Vec<f32>,
    /// `None` under ISP-SENet.
    pub replay: Option<Replay>,
    /// For a webcam's scanpath.
    pub reading: Option<Reading>,
}

impl<'a> Scene<'a> {
    /// `task` is what the viewer searches for, or `None` in free viewing.
    pub async fn new(model: &'a Model, features: &'a Features, task: Option<&str>) -> Result<Self> {
        let task = model.config().tasks.vector(task)?;
        let prepared = match &model.predictor {
            Trained::IspSenet(predictor) => {
                Prepared::IspSenet(predictor, predictor.encode(features, &model.device).into())
            }
            Trained::History(network, _) => {
                Prepared::History(View::new(network, features, &model.device).await?.into())
            }
        };
        Ok(Self { model, features, task, prepared })
    }

    /// `count` scanpaths. Places are in tenths of a pixel, and durations in whole milliseconds.
    pub async fn predict(
        &self,
        viewer: &Viewer,
        viewing: Viewing,
        decode: Decode,
        count: usize,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<Vec<Fixation>>> {
        viewing.check_predictable()?;
        let mut draw = async |manner, count| match &self.prepared {
            Prepared::IspSenet(predictor, image) => {
                let forecasts = self.forecast(predictor, image, &[viewer]).await?;
                Ok((0..count).map(|_| forecasts[0].draw(manner, random)).collect())
            }
            Prepared::History(view) => view.draw(&viewer.tilt, viewing, manner, count, random).await,
        };
        match decode {
            Decode::Sample => draw(Manner::Sample, count).await,
            Decode::Paper => draw(Manner::Paper, count).await,
            Decode::Typical => {
                let references = draw(Manner::Sample, REFERENCES).await?;
                let mut typical = Vec::with_capacity(count);
                for _ in 0..count {
                    let mut candidates = draw(Manner::Sharp, CANDIDATES).await?;
                    typical.push(candidates.swap_remove(most_typical(
                        &candidates,
                        &references,
                        self.features.picture,
                    )));
                }
                Ok(typical)
            }
        }
    }

    /// For each viewer, the likelihood of each scanpath. Fixations off the picture are left out.
    pub async fn likelihoods(&self, viewers: &[&Viewer], scanpaths: &[&Scanpath]) -> Result<Vec<Vec<Bits>>> {
        let kept = scanpaths.iter().map(|path| self.on_picture(path)).collect::<Result<Vec<_>>>()?;
        let mut bits = vec![Vec::new(); viewers.len()];
        match &self.prepared {
            Prepared::IspSenet(predictor, image) => {
                for (viewers, bits) in viewers.chunks(VIEWERS_PER_PASS).zip(bits.chunks_mut(VIEWERS_PER_PASS))
                {
                    for (forecast, bits) in self.forecast(predictor, image, viewers).await?.iter().zip(bits) {
                        bits.extend(kept.iter().map(|fixations| forecast.bits(fixations)));
                    }
                }
            }
            Prepared::History(view) => {
                for (fixations, scanpath) in kept.iter().zip(scanpaths) {
                    let replay = view.replay(fixations, Viewing::of(scanpath)).await?;
                    bits.iter_mut()
                        .zip(viewers)
                        .for_each(|(bits, viewer)| bits.push(replay.bits(&viewer.tilt)));
                }
            }
        }
        Ok(bits)
    }

    pub async fn observe(&self, scanpath: &Scanpath) -> Result<Observation> {
        let (config, fixations) = (self.model.config(), self.on_picture(scanpath)?);
        let example = Example { features: self.features, fixations: &fixations, task: &self.task };
        let input = SeNetInput::new(&[example], &config.senet, &config.duration_edges_ms, &self.model.device);
        let output = self.model.senet.forward(input);
        let mut weights = read_back(output.fixation_weights).await?;
        weights.truncate(fixations.len());
        let replay = match &self.prepared {
            Prepared::IspSenet(..) => None,
            Prepared::History(view) => Some(view.replay(&fixations, Viewing::of(scanpath)).await?),
        };
        Ok(Observation {
            embedding: read_back(output.embedding).await?,
            fixations,
            weights,
            replay,
            reading: None,
        })
    }

    /// What `observe_webcam` holds a recording of this quality and length against.
    pub async fn webcam_baseline(
        &self,
        quality: Quality,
        seconds: f64,
        random: &mut ChaCha8Rng,
    ) -> Result<Baseline> {
        let Prepared::History(view) = &self.prepared else { bail!(self.model.no_webcams()) };
        Viewing { seconds, start: None }.check_predictable()?;
        view.baseline(quality, seconds, random).await
    }

    pub async fn observe_webcam(&self, scanpath: &Scanpath, baseline: &Baseline) -> Result<Observation> {
        let mut observation = self.observe(scanpath).await?;
        observation.reading =
            observation.replay.as_ref().map(|replay| baseline.read(replay.webcam_surprise()));
        Ok(observation)
    }

    /// Every network's raw output on one scanpath, for comparing devices: the features, the
    /// embedding, and the predictor's.
    pub async fn trace(&self, fixations: Vec<Fixation>) -> Result<[Vec<f32>; 3]> {
        let Observation { embedding, replay, .. } =
            self.observe(&Scanpath::new("", "".into(), fixations)).await?;
        let viewer = Viewer { embedding, tilt: Vec::new() };
        let predicted = match &self.prepared {
            Prepared::IspSenet(predictor, image) => {
                self.forecast(predictor, image, &[&viewer]).await?[0].values()
            }
            Prepared::History(_) => replay.iter().flat_map(Replay::values).collect(),
        };
        Ok([self.features.values.clone(), viewer.embedding, predicted])
    }

    fn on_picture(&self, scanpath: &Scanpath) -> Result<Vec<Fixation>> {
        let picture = self.features.picture;
        let kept: Vec<_> =
            scanpath.fixations.iter().copied().filter(|fixation| picture.contains(fixation)).collect();
        ensure!(!kept.is_empty(), "the scanpath lies off the {picture} picture");
        Ok(kept)
    }

    async fn forecast(
        &self,
        predictor: &Predictor,
        image: &EncodedImage,
        viewers: &[&Viewer],
    ) -> Result<Vec<Forecast>> {
        let embeddings = viewers.iter().flat_map(|viewer| &viewer.embedding).copied().collect();
        let embeddings =
            tensor(embeddings, [viewers.len(), self.model.config().senet.width], &self.model.device);
        Forecast::read(predictor.decode(image.clone(), &self.task, embeddings), self.features).await
    }
}
