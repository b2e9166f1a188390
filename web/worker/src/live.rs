//! Viewings in progress and runs of pictures, which are kept from one request to the next.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Result, ensure};
use gazeprint::engine::{Beginning, Learner, ModelChoice, Watch, webcam_behind};
use gazeprint_core::{ModelIdentity, Remedy, Scanpath, Screenful, Viewing, Viewport};
use gazeprint_model::Model;
use gazeprint_model::live::Situation;
use gazeprint_protocol::{
    Answer, Calibrated, Lesson, Next, NextRequest, PictureUrl, RunRequest, RunStart, RunTask, TargetUrl,
    Wants,
};

use crate::host::LinkedPictures;
use crate::jobs::{Jobs, MOST_SAMPLES};

const WATCHES_KEPT: usize = 8;

/// What a `Watch` was made for. The last is the chosen model.
type Key = (PictureUrl, Option<TargetUrl>, Option<Screenful>, Option<ModelIdentity>, Option<String>);

#[derive(Default)]
pub struct Kept {
    /// The most recently used first.
    watches: VecDeque<(Key, Arc<Model>, Viewport, Watch)>,
    run: Option<(u32, Learner)>,
}

impl Jobs {
    pub async fn next(&mut self, choice: &ModelChoice, request: NextRequest) -> Result<Next> {
        let NextRequest { viewing: asked, start, gaze, setup, run, wants } = request;
        let Wants { forecast, likelihood, continuations, seed } = wants;
        ensure!(continuations <= MOST_SAMPLES, "there can be {MOST_SAMPLES} continuations at most");
        let viewing = Viewing { start, ..Viewing::lasting(asked.seconds) };
        viewing.check_predictable()?;
        let key = (
            asked.picture.clone(),
            asked.target.clone(),
            asked.screenful,
            asked.viewer.model().cloned(),
            choice.chosen.clone(),
        );
        match self.kept.watches.iter().position(|(known, ..)| *known == key) {
            Some(index) => self.kept.watches.make_contiguous()[..=index].rotate_right(1),
            None => {
                let (pipeline, screenfuls, target) = self.encode_page(choice, &asked).await?;
                let watch = Watch::new(&pipeline.model, &screenfuls, &target)?;
                self.kept.watches.push_front((key, pipeline.model, watch.viewport(), watch));
                self.kept.watches.truncate(WATCHES_KEPT);
            }
        }
        let backend = self.runner().backend();
        let (_, model, viewport, watch) = &mut self.kept.watches[0];
        watch.check_start(viewing)?;
        let learner = self.kept.run.as_ref().filter(|(id, _)| run == Some(*id)).map(|(_, learner)| learner);
        let profile = learner.map_or(asked.viewer.profile(), Learner::profile);
        let webcam = learner.and_then(|learner| learner.webcam().cloned());
        let webcam =
            webcam.or_else(|| webcam_behind(&gaze, setup, profile.and_then(|profile| profile.webcam)));
        let situation =
            Situation { tilt: &model.viewer(profile)?.tilt, viewing, gaze: &gaze, webcam: webcam.as_ref() };
        Ok(Next {
            backend,
            viewport: *viewport,
            forecast: forecast.then(|| watch.forecast(situation)).transpose()?,
            eye: if forecast { watch.eye(situation)? } else { None },
            likelihood: likelihood.then(|| watch.likelihood(situation, false)).transpose()?,
            continuations: match continuations {
                0 => Vec::new(),
                count => watch.continuations(situation, count, seed.into())?,
            },
        })
    }

    pub async fn run_of_pictures(&mut self, choice: &ModelChoice, request: RunRequest) -> Result<Answer> {
        let RunRequest { id, start, added, pictures, targets, task } = request;
        let RunStart { profile, setup, is_fixed, is_same_sitting } = start;
        let new = if let RunTask::Replay(path) | RunTask::Add(path) = &task { Some(path) } else { None };
        let is_search = added.iter().chain(new).any(Scanpath::has_pictured_target);
        let pipeline =
            self.engine.pipeline(choice, profile.as_ref().map(|profile| &profile.model), is_search).await?;
        let pictures =
            [&LinkedPictures::new(pictures, Some(Remedy::Pictures)), &LinkedPictures::new(targets, None)];
        let progress = async |share| self.inbox.checkpoint("Learning", share).await;
        self.kept.run.take_if(|(known, learner)| *known != id || learner.added().len() != added.len());
        let backend = self.runner().backend();
        let learner = match &mut self.kept.run {
            Some((_, learner)) => learner,
            absent => {
                let mut learner = Learner::new(Beginning {
                    profile: profile.map(|profile| *profile),
                    setup,
                    is_fixed,
                    is_same_sitting,
                });
                learner.resume(&pipeline, &added, pictures, &progress).await?;
                &mut absent.insert((id, learner)).1
            }
        };
        let mut lesson = Lesson { backend, steps: Vec::new(), score: None };
        match task {
            RunTask::Resume => {}
            RunTask::Replay(path) => lesson.steps = learner.replay(&pipeline, &path, pictures).await?,
            RunTask::Add(path) => {
                let score = learner.add(&pipeline, &path, pictures, &progress).await?;
                // An eye tracker's pictures are read again whenever the estimate of its offset changes.
                if learner.webcam().is_some() {
                    self.engine.host().forget_latest_picture();
                }
                lesson.score =
                    Some((score, learner.profile().map(|profile| profile.without_support().into())));
            }
            RunTask::Keep => {
                let kept = learner.keep(&pipeline, pictures, &progress).await?;
                return Ok(Answer::Profile(Calibrated {
                    profile: kept.profile.into(),
                    warnings: kept.warnings,
                }));
            }
        }
        Ok(Answer::Lesson(lesson))
    }
}
