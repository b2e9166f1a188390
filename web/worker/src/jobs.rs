//! Requests, as calls of the engine.

use anyhow::{Context, Result, ensure};
use gazeprint::engine::{
    Draws, Encoded, Engine, ModelChoice, Page, PictureFile, Pipeline, Reading, Scoring, SearchTarget,
    Stimulus, Support,
};
use gazeprint_core::{Picture, Remedy, Viewing};
use gazeprint_model::Target;
use gazeprint_protocol::{
    Answer, CalibrateRequest, Calibrated, Gaze, Job, Likelihood, Models, PictureUrl, PredictRequest,
    Prediction, PrepareRequest, Prepared, TargetUrl, ViewingRequest,
};

use crate::host::{Browser, Linked, LinkedPictures};
use crate::inbox::Inbox;
use crate::live::Kept;
use crate::runner::Runner;

const LOOKING: &str = "Looking at the picture";
pub const MOST_SAMPLES: usize = 10_000;

pub struct Jobs {
    pub engine: Engine<Browser>,
    pub inbox: Inbox,
    pub kept: Kept,
}

impl Jobs {
    pub fn runner(&self) -> &Runner {
        &self.engine.host().vision.runner
    }

    pub async fn run(&mut self, Models { chosen, is_required, own }: Models, job: Job) -> Result<Answer> {
        self.engine.host().own.replace(own);
        self.runner().move_if_quicker();
        let choice = ModelChoice { chosen, is_required };
        Ok(match job {
            Job::Prepare(PrepareRequest { picture, model, is_search }) => {
                let pipeline = self.engine.pipeline(&choice, model.as_ref(), is_search).await?;
                if let Some(picture) = picture {
                    self.encode(&pipeline, picture).await?;
                }
                Answer::Prepared(Prepared { backend: self.runner().backend(), model: pipeline.identity })
            }
            Job::Predict(request) => Answer::Prediction(self.predict(&choice, request).await?),
            Job::Next(request) => Answer::Next(self.next(&choice, *request).await?),
            Job::Run(request) => self.run_of_pictures(&choice, *request).await?,
            Job::Areas { viewing, areas, seed } => {
                Viewing::lasting(viewing.seconds).check_predictable()?;
                let (pipeline, screenfuls, target) = self.encode_page(&choice, &viewing).await?;
                let viewer = pipeline.model.viewer(viewing.viewer.profile())?;
                let page = Page::new(&pipeline.model, &screenfuls, &target)?;
                Answer::Attention(page.areas(&[viewer], &areas, viewing.seconds, seed.into()).await?)
            }
            Job::Likelihood { study, profile, setup, pictures, targets } => {
                let pictures = [
                    &LinkedPictures::new(pictures, Some(Remedy::Pictures)),
                    &LinkedPictures::new(targets, None),
                ];
                let scanpaths = Reading::default().place(*study, pictures[0]).await?.for_a_model()?;
                let progress = async |share| self.inbox.checkpoint("Scoring", share).await;
                let profile = profile.map(|profile| *profile);
                let scoring = Scoring { profiles: profile.as_slice(), setup, keeps_fixations: false };
                let scored = self.engine.likelihood(&choice, scoring, scanpaths, pictures, progress).await?;
                let [viewer, average] = scored.totals();
                Answer::Likelihood(Likelihood { viewer, average, warnings: scored.warnings })
            }
            Job::Designs(request) => Answer::Compared(self.compare(&choice, *request).await?),
            Job::Study(request) => Answer::Studied(self.study(&choice, *request).await?),
            Job::Calibrate(request) => Answer::Profile(self.calibrate(&choice, request).await?),
            Job::Benchmark(request) => Answer::Speed(self.benchmark(&choice, request).await?),
            Job::Trace { picture, fixations } => {
                let pipeline = self.engine.pipeline(&choice, None, false).await?;
                let picture = self.encode(&pipeline, picture).await?;
                let stimulus = Stimulus::new(&pipeline.model, &picture, &Target::Nothing)?;
                Answer::Trace(self.runner().backend(), stimulus.scene.trace(fixations).await?)
            }
        })
    }

    pub async fn predict(&mut self, choice: &ModelChoice, request: PredictRequest) -> Result<Prediction> {
        let PredictRequest { viewing, samples, seed } = request;
        let draws = Draws::new(viewing.seconds, samples, seed.into());
        ensure!((1..=MOST_SAMPLES).contains(&draws.count), "samples must be from 1 to {MOST_SAMPLES}");
        draws.viewing.check_predictable()?;
        let (pipeline, screenfuls, target) = self.encode_page(choice, &viewing).await?;
        let viewer = pipeline.model.viewer(viewing.viewer.profile())?;
        let page = Page::new(&pipeline.model, &screenfuls, &target)?;
        let progress = async |share| self.inbox.checkpoint("Drawing scanpaths", share).await;
        let draws = page.predict(&[viewer], draws, progress).await?;
        Ok(Prediction {
            backend: self.runner().backend(),
            viewport: page.viewport,
            seconds: page.seconds(viewing.seconds),
            draws,
        })
    }

    /// The viewer's model, the picture's screenfuls, and what is searched for.
    pub async fn encode_page(
        &mut self,
        choice: &ModelChoice,
        ViewingRequest { picture, target, viewer, screenful, .. }: &ViewingRequest,
    ) -> Result<(Pipeline<Browser>, Vec<Encoded>, Target)> {
        let pipeline = self.engine.pipeline(choice, viewer.model(), target.is_some()).await?;
        let target = pipeline.target(&search_target(target.clone()).await?).await?;
        let screenfuls = match picture.viewport {
            Some(_) => vec![self.encode(&pipeline, picture.clone()).await?],
            None => {
                let progress = async |share| self.inbox.checkpoint(LOOKING, share).await;
                pipeline.encoder.encode_screenfuls(&Linked(picture.clone()), *screenful, progress).await?
            }
        };
        Ok((pipeline, screenfuls, target))
    }

    async fn calibrate(&mut self, choice: &ModelChoice, request: CalibrateRequest) -> Result<Calibrated> {
        let CalibrateRequest { gaze, setup, pictures, targets } = request;
        let images = LinkedPictures::new(pictures, Some(Remedy::Pictures));
        let targets = LinkedPictures::new(targets, None);
        let support = match gaze {
            Gaze::Study { study, subject, placement, skips_missing } => {
                let reading = Reading { placement, skips_missing, ..Reading::default() };
                Support::of_viewer(*study, subject.as_deref(), &reading, setup, &images).await?
            }
            Gaze::Scanpaths(scanpaths) => Support::new(
                scanpaths.first().context("there are no scanpaths")?.subject.clone(),
                scanpaths,
                setup,
            ),
            Gaze::Profile(profile) => Support::of_profile(*profile, setup, false),
        };
        let pipeline = self.engine.pipeline_for(choice, &support).await?;
        let count = support.scanpaths.len();
        let progress = async |share: f64| {
            let number = (0..count).filter(|&index| index as f64 / count as f64 <= share).count();
            self.inbox.checkpoint(&format!("Learning from picture {number} of {count}"), share).await
        };
        let calibrated = pipeline.calibrate(support, [&images, &targets], progress).await?;
        Ok(Calibrated { profile: calibrated.profile.into(), warnings: calibrated.warnings })
    }

    async fn encode(&self, pipeline: &Pipeline<Browser>, picture: PictureUrl) -> Result<Encoded> {
        let viewport = picture.viewport;
        let progress = async |share| self.inbox.checkpoint(LOOKING, share).await;
        pipeline.encoder.encode(&Linked(picture), viewport, progress).await
    }
}

pub async fn search_target(target: Option<TargetUrl>) -> Result<SearchTarget> {
    let Some(TargetUrl { picture, part }) = target else { return Ok(SearchTarget::Nothing) };
    let file = Linked(picture);
    let Some(part) = part else { return SearchTarget::pictured_in(&file).await };
    let picture = Picture::decode(&file.read().await?).and_then(|whole| whole.part(part));
    picture.map(SearchTarget::Picture).with_context(|| file.label())
}
