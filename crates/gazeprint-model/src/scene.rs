//! A model on one picture: all that is asked of a predictor, whichever it is.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use burn::prelude::Tensor;
use gazeprint_core::gaze::Quality;
use gazeprint_core::metrics::most_typical;
use gazeprint_core::{Fixation, Scanpath, Viewing};
use gazeprint_kernels::in_parallel;
use rand::rngs::ChaCha8Rng;

use crate::history::{Baseline, Reading, Replay, View};
use crate::model::Trained;
use crate::predictor::{EncodedImage, Forecast, Predictor};
use crate::senet::{Example, SeNetInput, SeNetOutput};
use crate::{
    Bits, Decode, Features, Grid, Manner, Model, StimulusFeatures, Target, Viewer, read_back, tensor,
};

/// `Decode::Typical` holds this many sharpened draws against this many plain ones.
const CANDIDATES: usize = 128;
const REFERENCES: usize = 96;
/// Bounds the memory of one pass of the paper's predictors, which grows with its viewers.
const VIEWERS_PER_PASS: usize = 16;
const FORECASTS_KEPT: usize = 256;

pub struct Scene<'a> {
    model: &'a Model,
    sight: StimulusFeatures<'a>,
    prepared: Prepared<'a>,
    /// By the bits of each viewer's embedding.
    forecasts: Mutex<HashMap<Vec<u32>, Arc<Forecast>>>,
}

enum Prepared<'a> {
    /// Calibration never needs the picture encoded.
    Paper(&'a Predictor, OnceLock<Box<EncodedImage>>),
    History(Box<View<'a>>),
}

/// What one real scanpath tells a model about its viewer.
pub struct Observation {
    pub embedding: Vec<f32>,
    /// The fixations that lie on the picture.
    pub fixations: Vec<Fixation>,
    /// SE-Net's attention to each of those that it read.
    pub weights: Vec<f32>,
    /// `None` under the paper's predictors.
    pub replay: Option<Replay>,
    /// For a webcam's scanpath.
    pub reading: Option<Reading>,
}

impl<'a> Scene<'a> {
    pub fn new(model: &'a Model, features: &'a Features, target: &Target) -> Result<Self> {
        let sight = model.config().tasks.sight(features, target)?;
        let prepared = match &model.predictor {
            Trained::Paper(predictor) => Prepared::Paper(predictor, OnceLock::new()),
            Trained::History(network, _) => Prepared::History(View::new(network, &sight)?.into()),
        };
        Ok(Self { model, sight, prepared, forecasts: Mutex::default() })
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
            Prepared::Paper(predictor, image) => {
                let forecasts = self.forecast(predictor, image, &[viewer]).await?;
                let most = viewing.most_fixations.unwrap_or(usize::MAX);
                Ok((0..count)
                    .map(|_| forecasts[0].draw(manner, random).into_iter().take(most).collect())
                    .collect())
            }
            Prepared::History(view) => view.draw(&viewer.tilt, viewing, manner, count, random),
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
                        self.sight.features.picture,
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
            Prepared::Paper(predictor, image) => {
                for (viewers, bits) in viewers.chunks(VIEWERS_PER_PASS).zip(bits.chunks_mut(VIEWERS_PER_PASS))
                {
                    for (forecast, bits) in self.forecast(predictor, image, viewers).await?.iter().zip(bits) {
                        let paths = kept.iter().zip(scanpaths);
                        bits.extend(
                            paths.map(|(fixations, path)| forecast.bits(fixations, path.search.was_cut())),
                        );
                    }
                }
            }
            Prepared::History(view) => {
                for (fixations, scanpath) in kept.iter().zip(scanpaths) {
                    let replay = view.replay(fixations, Viewing::of(scanpath))?;
                    bits.iter_mut()
                        .zip(viewers)
                        .for_each(|(bits, viewer)| bits.push(replay.bits(&viewer.tilt)));
                }
            }
        }
        Ok(bits)
    }

    pub async fn observe(&self, scanpath: &Scanpath) -> Result<Observation> {
        Ok(self.observe_all(&[scanpath]).await?.remove(0))
    }

    /// It is quicker than one by one. There is at least one scanpath.
    pub async fn observe_all(&self, scanpaths: &[&Scanpath]) -> Result<Vec<Observation>> {
        let kept = scanpaths.iter().map(|path| self.on_picture(path)).collect::<Result<Vec<_>>>()?;
        let output = self.run_senet(&kept)?;
        let ([_, length], [_, width]) = (output.fixation_weights.dims(), output.embedding.dims());
        let rows = read_back(Tensor::cat(vec![output.embedding, output.fixation_weights], 1)).await?;
        let parts = kept.into_iter().zip(scanpaths).zip(rows.chunks(width + length));
        let observations = in_parallel(parts, |((fixations, scanpath), row)| {
            let replay = match &self.prepared {
                Prepared::Paper(..) => None,
                Prepared::History(view) => Some(view.replay(&fixations, Viewing::of(scanpath))?),
            };
            let (embedding, weights) =
                (row[..width].to_vec(), row[width..][..length.min(fixations.len())].to_vec());
            Ok(Observation { embedding, fixations, weights, replay, reading: None })
        });
        observations.into_iter().collect()
    }

    /// How much SE-Net's task attends to each cell of a grid. `None` without a visual-task encoder.
    pub async fn task_attention(&self) -> Result<Option<(Grid, Vec<f32>)>> {
        let Some(senet) = &self.model.config().senet else { return Ok(None) };
        // It is settled before any fixation is read.
        let Some(weights) = self.run_senet(&[Vec::new()])?.task_attention else { return Ok(None) };
        Ok(Some((senet.context_grid, read_back(weights).await?)))
    }

    fn run_senet(&self, scanpaths: &[Vec<Fixation>]) -> Result<SeNetOutput> {
        let config = self.model.config();
        let (senet, sizes) = self.model.senet.as_ref().zip(config.senet.as_ref()).with_context(|| {
            format!("{} has a table of viewers and no SE-Net, so it cannot make a profile; `evaluate` fine-tunes it", config.name)
        })?;
        let examples =
            Vec::from_iter(scanpaths.iter().map(|fixations| Example { sight: &self.sight, fixations }));
        Ok(senet.forward(SeNetInput::new(&examples, sizes, &config.duration_edges_ms, &self.model.device)))
    }

    /// What `observe_webcam` holds a recording of this quality and length against.
    pub fn webcam_baseline(
        &self,
        quality: Quality,
        seconds: f64,
        random: &mut ChaCha8Rng,
    ) -> Result<Baseline> {
        let Prepared::History(view) = &self.prepared else { bail!(self.model.no_webcams()) };
        ensure!(self.model.config().reads_time(), self.model.no_webcams());
        Viewing::lasting(seconds).check_predictable()?;
        view.baseline(quality, seconds, random)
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
            Prepared::Paper(predictor, image) => {
                self.forecast(predictor, image, &[&viewer]).await?[0].values()
            }
            Prepared::History(_) => replay.iter().flat_map(Replay::values).collect(),
        };
        Ok([self.sight.features.values.clone(), viewer.embedding, predicted])
    }

    fn on_picture(&self, scanpath: &Scanpath) -> Result<Vec<Fixation>> {
        let picture = self.sight.features.picture;
        let kept: Vec<_> =
            scanpath.fixations.iter().copied().filter(|fixation| picture.contains(fixation)).collect();
        ensure!(!kept.is_empty(), "the scanpath lies off the {picture} picture");
        Ok(kept)
    }

    async fn forecast(
        &self,
        predictor: &Predictor,
        image: &OnceLock<Box<EncodedImage>>,
        viewers: &[&Viewer],
    ) -> Result<Vec<Arc<Forecast>>> {
        let key = |viewer: &&Viewer| Vec::from_iter(viewer.embedding.iter().map(|value| value.to_bits()));
        let kept = || self.forecasts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = viewers.iter().map(|viewer| kept().get(&key(viewer)).cloned()).collect() {
            return Ok(known);
        }
        let embeddings = viewers.iter().flat_map(|viewer| &viewer.embedding).copied().collect();
        let embeddings =
            tensor(embeddings, [viewers.len(), self.model.config().embedding_width()], &self.model.device);
        let image = image.get_or_init(|| predictor.encode(&self.sight.features, &self.model.device).into());
        let output = predictor.decode(EncodedImage::clone(image), &self.sight.task, embeddings);
        let forecasts = Vec::from_iter(
            Forecast::read(output, self.sight.features.picture).await?.into_iter().map(Arc::new),
        );
        let room = FORECASTS_KEPT.saturating_sub(kept().len());
        kept().extend(viewers.iter().map(key).zip(forecasts.clone()).take(room));
        Ok(forecasts)
    }
}
