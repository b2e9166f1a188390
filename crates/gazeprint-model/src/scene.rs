//! A model on one picture, with the same interface for every predictor.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::live::Density;
use gazeprint_core::metrics::most_typical;
use gazeprint_core::{Fixation, Grid, Heatmap, Problem, Scanpath, Viewing};
use gazeprint_kernels::in_parallel;
use rand::rngs::ChaCha8Rng;

use crate::Bits;
use crate::decode::{Decode, Sampler};
use crate::features::Features;
use crate::history::{PicturePredictor, Replay, SUBCELLS_ACROSS, SaliencyMap};
use crate::live::Forecaster;
use crate::model::{Model, Observation, Trained, Viewer, unusable};
use crate::predictor::{EncodedImage, Predictor, StepDistributions};
use crate::random::random_for;
use crate::senet::{Example, SeNetInput, SeNetOutput};
use crate::task::{StimulusFeatures, Target};
use crate::tensors::{read_back, tensor};
use crate::webcam::WebcamPicture;

/// `Decode::Typical` compares this many sharpened draws with this many plain ones.
const CANDIDATES: usize = 128;
const REFERENCES: usize = 96;
/// Bounds the memory of one pass of the paper's predictors, which grows with its viewers.
const VIEWERS_PER_PASS: usize = 16;
const MOST_CACHED_VIEWERS: usize = 256;
const DENSITY_DRAWS: usize = 4096;

pub struct Scene<'a> {
    model: &'a Model,
    stimulus: StimulusFeatures<'a>,
    prepared: Prepared<'a>,
    /// A cache, by the bits of each viewer's embedding.
    cache: Mutex<HashMap<Vec<u32>, Arc<StepDistributions>>>,
}

enum Prepared<'a> {
    /// Calibration never needs the picture encoded.
    Paper(&'a Predictor, OnceLock<Box<EncodedImage>>),
    History(Box<PicturePredictor>),
}

impl<'a> Scene<'a> {
    pub fn new(model: &'a Model, features: &'a Features, target: &Target) -> Result<Self> {
        let mut stimulus = model.config().tasks.stimulus(features, target)?;
        match model
            .projection()
            .zip(features.projected.as_ref())
            .filter(|(own, given)| own.model == given.model)
        {
            Some((own, given)) => stimulus = stimulus.projected(own.values(given, features.grid.cells())?),
            None => ensure!(!features.values.is_empty(), "the picture's features are another model's"),
        }
        let prepared = match &model.predictor {
            Trained::Paper(predictor) => Prepared::Paper(predictor, OnceLock::new()),
            Trained::History(network, _) => {
                Prepared::History(PicturePredictor::new(network, &stimulus)?.into())
            }
        };
        Ok(Self { model, stimulus, prepared, cache: Mutex::default() })
    }

    /// `count` scanpaths, drawn from each of the `viewers` in turn. Places are in tenths of a pixel, and durations in whole
    /// milliseconds.
    pub async fn predict(
        &self,
        viewers: &[&Viewer],
        viewing: Viewing,
        decode: Decode,
        count: usize,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<Vec<Fixation>>> {
        let mut draw = async |sampler, count| self.draw(viewers, viewing, sampler, count, random).await;
        match decode {
            Decode::Sample => draw(Sampler::Sample, count).await,
            Decode::Paper => draw(Sampler::Paper, count).await,
            Decode::Typical => {
                let references = draw(Sampler::Sample, REFERENCES).await?;
                let mut typical = Vec::with_capacity(count);
                for _ in 0..count {
                    let mut candidates = draw(Sampler::Sharpened, CANDIDATES).await?;
                    let best = most_typical(&candidates, &references, self.stimulus.features.picture);
                    typical.push(candidates.swap_remove(best));
                }
                Ok(typical)
            }
        }
    }

    async fn draw(
        &self,
        viewers: &[&Viewer],
        viewing: Viewing,
        sampler: Sampler,
        count: usize,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<Vec<Fixation>>> {
        viewing.check_predictable()?;
        match &self.prepared {
            Prepared::Paper(predictor, image) => {
                let mut distributions = Vec::new();
                for viewers in viewers.chunks(VIEWERS_PER_PASS) {
                    distributions.extend(self.step_distributions(predictor, image, viewers).await?);
                }
                let most = viewing.most_fixations.unwrap_or(usize::MAX);
                let each = distributions.iter().cycle().take(count);
                Ok(each.map(|steps| steps.draw(sampler, random).into_iter().take(most).collect()).collect())
            }
            Prepared::History(predictor) => {
                let tilts = Vec::from_iter(viewers.iter().map(|viewer| &viewer.tilt[..]));
                predictor.draw_from(&[predictor.start(viewing)], &tilts, viewing, sampler, count, random)
            }
        }
    }

    /// For each viewer, the likelihood of each scanpath. Fixations off the picture are left out.
    pub async fn likelihoods(&self, viewers: &[&Viewer], scanpaths: &[&Scanpath]) -> Result<Vec<Vec<Bits>>> {
        let each = self.likelihoods_of_each(viewers, scanpaths).await?.into_iter();
        Ok(each.map(|paths| paths.into_iter().map(|bits| bits.into_iter().sum()).collect()).collect())
    }

    /// The same for each of their fixations, with the decision that follows it.
    pub async fn likelihoods_of_each(
        &self,
        viewers: &[&Viewer],
        scanpaths: &[&Scanpath],
    ) -> Result<Vec<Vec<Vec<Bits>>>> {
        let kept = scanpaths.iter().map(|path| self.on_picture(path)).collect::<Result<Vec<_>>>()?;
        let mut bits = Vec::new();
        match &self.prepared {
            Prepared::Paper(predictor, image) => {
                for viewers in viewers.chunks(VIEWERS_PER_PASS) {
                    for steps in self.step_distributions(predictor, image, viewers).await? {
                        let paths = kept.iter().zip(scanpaths);
                        bits.push(
                            paths
                                .map(|(kept, path)| steps.bits_of_each(kept, path.search.was_cut()))
                                .collect(),
                        );
                    }
                }
            }
            Prepared::History(predictor) => {
                bits.resize(viewers.len(), Vec::new());
                let scored = in_parallel(kept.iter().zip(scanpaths), |(kept, path)| {
                    let replay = predictor.replay(kept, Viewing::of(path))?;
                    anyhow::Ok(Vec::from_iter(viewers.iter().map(|viewer| replay.bits_of_each(&viewer.tilt))))
                });
                for path in scored {
                    bits.iter_mut().zip(path?).for_each(|(bits, own)| bits.push(own));
                }
            }
        }
        Ok(bits)
    }

    pub async fn observe(&self, scanpath: &Scanpath) -> Result<Observation> {
        Ok(self.observe_all(&[scanpath]).await?.remove(0))
    }

    /// `observe` in one batch, of at least one scanpath.
    pub async fn observe_all(&self, scanpaths: &[&Scanpath]) -> Result<Vec<Observation>> {
        let kept = scanpaths.iter().map(|path| self.on_picture(path)).collect::<Result<Vec<_>>>()?;
        let output = self.run_senet(&kept)?;
        let [_, width] = output.embedding.dims();
        let rows = read_back(output.embedding).await?;
        let parts = kept.into_iter().zip(scanpaths).zip(rows.chunks(width));
        let observations = in_parallel(parts, |((fixations, scanpath), row)| {
            let replay = match &self.prepared {
                Prepared::Paper(..) => None,
                Prepared::History(predictor) => Some(predictor.replay(&fixations, Viewing::of(scanpath))?),
            };
            Ok(Observation { embedding: row.to_vec(), fixations, replay })
        });
        observations.into_iter().collect()
    }

    /// Where the viewer's fixations in a `window` of seconds fall. The paper's predictors give blurred draws.
    /// Its random numbers come from the `seed` alone, so the same pixels have the same map under any name or in any file.
    pub async fn fixation_density(
        &self,
        viewer: &Viewer,
        viewing: Viewing,
        window: &Range<f64>,
        seed: u64,
    ) -> Result<Density> {
        let random = &mut random_for(seed, "density", 0);
        viewing.check_predictable()?;
        if let Prepared::History(predictor) = &self.prepared {
            return predictor.fixation_density(&viewer.tilt, viewing, window, random);
        }
        let Features { picture, grid, .. } = *self.stimulus.features;
        let draws = self.draw(&[viewer], viewing, Sampler::Sample, DENSITY_DRAWS, random).await?;
        let places = draws.iter().flatten().map(|at| [at.x, at.y]).zip(Viewing::shares_in(&draws, window)?);
        let fine = Grid { columns: SUBCELLS_ACROSS * grid.columns, rows: SUBCELLS_ACROSS * grid.rows };
        Ok(Density::of_weighted(picture.into(), fine.into(), places)
            .blurred(Heatmap::BLUR * picture.diagonal()))
    }

    /// Only the history-aware model of free viewing has one, and not for a small or plain picture.
    pub fn saliency_map(&self) -> Result<Option<SaliencyMap>> {
        match &self.prepared {
            Prepared::History(predictor) if self.model.config().reads_time() => predictor.saliency_map(),
            _ => Ok(None),
        }
    }

    /// How much SE-Net's task attends to each cell of a grid. `None` without a visual-task encoder.
    pub async fn task_attention(&self) -> Result<Option<(Grid, Vec<f32>)>> {
        let Some(senet) = &self.model.config().senet else { return Ok(None) };
        // It does not depend on the fixations.
        let Some(weights) = self.run_senet(&[Vec::new()])?.task_attention else { return Ok(None) };
        Ok(Some((senet.context_grid, read_back(weights).await?)))
    }

    fn run_senet(&self, scanpaths: &[Vec<Fixation>]) -> Result<SeNetOutput> {
        let config = self.model.config();
        let (senet, sizes) = self.model.senet.as_ref().zip(config.senet.as_ref()).with_context(|| {
            unusable(format!(
                "{} has a table of viewers and no SE-Net, so it cannot make a profile",
                config.name
            ))
        })?;
        let examples =
            Vec::from_iter(scanpaths.iter().map(|fixations| Example { stimulus: &self.stimulus, fixations }));
        Ok(senet.forward(SeNetInput::new(&examples, sizes, &config.duration_edges_ms, &self.model.device)))
    }

    /// For reading a webcam's recording of this many seconds, with so many simulated people.
    pub fn for_webcam(&self, seconds: f64, people: usize, random: &mut ChaCha8Rng) -> Result<WebcamPicture> {
        let Prepared::History(predictor) = &self.prepared else { bail!(self.model.no_webcams()) };
        ensure!(self.model.config().reads_time(), self.model.no_webcams());
        Viewing::lasting(seconds).check_predictable()?;
        WebcamPicture::new(predictor, seconds, people, random)
    }

    pub fn into_forecaster(self) -> Result<Forecaster> {
        match self.prepared {
            Prepared::History(predictor) => Ok(Forecaster::new(*predictor)),
            Prepared::Paper(..) => bail!(self.no_forecasts()),
        }
    }

    fn no_forecasts(&self) -> Problem {
        let name = &self.model.config().name;
        unusable(format!("{name} does not read the fixations so far, so it cannot forecast the next"))
    }

    /// Every network's raw output on one scanpath, for comparing devices: the features, the
    /// embedding, and the predictor's.
    pub async fn trace(&self, fixations: Vec<Fixation>) -> Result<[Vec<f32>; 3]> {
        let Observation { embedding, replay, .. } =
            self.observe(&Scanpath::new("", "".into(), fixations)).await?;
        let viewer = Viewer { embedding, tilt: Vec::new() };
        let predicted = match &self.prepared {
            Prepared::Paper(predictor, image) => {
                self.step_distributions(predictor, image, &[&viewer]).await?[0].values()
            }
            Prepared::History(_) => replay.iter().flat_map(Replay::values).collect(),
        };
        Ok([self.stimulus.features.values.clone(), viewer.embedding, predicted])
    }

    fn on_picture(&self, scanpath: &Scanpath) -> Result<Vec<Fixation>> {
        let picture = self.stimulus.features.picture;
        let kept: Vec<_> =
            scanpath.fixations.iter().copied().filter(|fixation| picture.contains(fixation)).collect();
        ensure!(!kept.is_empty(), "the scanpath lies off the {picture} picture");
        Ok(kept)
    }

    async fn step_distributions(
        &self,
        predictor: &Predictor,
        image: &OnceLock<Box<EncodedImage>>,
        viewers: &[&Viewer],
    ) -> Result<Vec<Arc<StepDistributions>>> {
        let key = |viewer: &&Viewer| Vec::from_iter(viewer.embedding.iter().map(|value| value.to_bits()));
        let cache = || self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = viewers.iter().map(|viewer| cache().get(&key(viewer)).cloned()).collect() {
            return Ok(known);
        }
        let embeddings = viewers.iter().flat_map(|viewer| &viewer.embedding).copied().collect();
        let embeddings =
            tensor(embeddings, [viewers.len(), self.model.config().embedding_width()], &self.model.device);
        let image =
            image.get_or_init(|| predictor.encode(&self.stimulus.features, &self.model.device).into());
        let output = predictor.decode(EncodedImage::clone(image), &self.stimulus.task, embeddings);
        let distributions = Vec::from_iter(
            StepDistributions::read(output, self.stimulus.features.picture).await?.into_iter().map(Arc::new),
        );
        let room = MOST_CACHED_VIEWERS.saturating_sub(cache().len());
        cache().extend(viewers.iter().map(key).zip(distributions.clone()).take(room));
        Ok(distributions)
    }
}
