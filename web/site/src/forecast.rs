//! The predictions that the visitor's choices call for. Encoding a picture is a job of its own, so that no
//! other choice interrupts or repeats it.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Error, Result};
use gazeprint_core::{Area, Fixation, Viewport};
use gazeprint_page::{Photo, Task};
use gazeprint_protocol::{Backend, ModelUrls, Prediction, Progress, Question};
use leptos::prelude::*;

use crate::search::Target;
use crate::state::{Mode, State};
use crate::viewer::Viewer;

pub const OVERLAID_DRAWS: usize = 48;
const ANSWERS_KEPT: usize = 24;

#[derive(Clone, PartialEq)]
pub struct Ask {
    pub photo: Photo,
    pub viewport: Viewport,
    pub mode: Mode,
    pub seconds: f64,
    pub draw: Option<u32>,
    pub target: Option<Target>,
    /// The chosen viewer is known from free viewing alone, so the average searcher stands in.
    pub is_stand_in: bool,
    /// The chosen one first, each with their model or the lack of it.
    pub viewers: Vec<(Viewer, Result<ModelUrls, String>)>,
}

/// One viewer's part of an answer. What the mode does not show is empty.
#[derive(Clone, Default, PartialEq)]
pub struct Gaze {
    pub scanpath: Vec<Fixation>,
    pub draws: Vec<Vec<Fixation>>,
}

#[derive(PartialEq)]
pub struct Forecast {
    pub ask: Ask,
    pub backend: Backend,
    pub gazes: Vec<Gaze>,
}

#[derive(Clone, PartialEq)]
pub enum Outcome {
    Working(Progress),
    Done(Arc<Forecast>),
    Failed(String),
}

type Answers = VecDeque<((ModelUrls, Question), Prediction)>;

#[derive(Clone, Copy)]
pub struct Forecaster {
    state: State,
    pub ask: Memo<Option<Ask>>,
    outcome: RwSignal<Outcome>,
    attempts: RwSignal<u32>,
    answers: StoredValue<Answers>,
}

impl Forecaster {
    pub fn new(state: State) -> Self {
        let ask = Memo::new(move |_| ask(state));
        let outcome = RwSignal::new(Outcome::Working(Progress::of("Starting")));
        let this = Self { state, ask, outcome, attempts: RwSignal::new(0), answers: StoredValue::default() };
        let on_progress = move |progress| outcome.set(Outcome::Working(progress));
        let fail = move |error: Error| outcome.set(Outcome::Failed(format!("{error:#}")));

        let wanted =
            Memo::new(move |_| ask.get().map(|ask| (ask.photo, ask.viewport, ask.viewers[0].1.clone())));
        let encoded = RwSignal::new(None);
        Effect::new(move |_: Option<Option<Task>>| {
            this.attempts.track();
            encoded.set(None);
            on_progress(Progress::of("Starting the model"));
            let wanted = wanted.get()?;
            Some(Task::spawn(async move {
                let ((photo, viewport, model), engine) = (wanted.clone(), state.engine.get_value());
                let preparing = async {
                    engine
                        .prepare(model.map_err(Error::msg)?, Some(photo.link(Some(viewport))), on_progress)
                        .await
                };
                preparing.await.map_or_else(fail, |_| encoded.set(Some(wanted)));
            }))
        });
        Effect::new(move |_: Option<Option<Task>>| {
            let (is_encoded, ask) = (encoded.get() == wanted.get(), ask.get()?);
            is_encoded.then(|| {
                on_progress(Progress::of("Drawing scanpaths"));
                Task::spawn(async move {
                    this.answer(ask, on_progress)
                        .await
                        .map_or_else(fail, |done| outcome.set(Outcome::Done(done.into())))
                })
            })
        });
        this
    }

    pub fn outcome(self) -> Outcome {
        match self.state.gallery.chosen.get() {
            Some(Err(problem)) => Outcome::Failed(problem.message),
            _ => self.outcome.get(),
        }
    }

    /// Never one for an earlier question.
    pub fn forecast(self) -> Option<Arc<Forecast>> {
        let Outcome::Done(forecast) = self.outcome() else { return None };
        (self.ask.read().as_ref() == Some(&forecast.ask)).then_some(forecast)
    }

    pub fn try_again(self) {
        *self.attempts.write() += 1;
    }

    async fn answer(self, ask: Ask, on_progress: impl Fn(Progress) + Copy + 'static) -> Result<Forecast> {
        let single = Some((ask.draw.map(|_| 1), ask.draw.unwrap_or(0)));
        let (single, many) = match ask.mode {
            Mode::Scanpath => (single, None),
            Mode::Draws => (single, Some(OVERLAID_DRAWS)),
            Mode::Compare => (single, Some(Area::DRAWS)),
            Mode::Heatmap | Mode::Areas => (None, Some(Area::DRAWS)),
        };
        let (mut gazes, mut backend) = (Vec::new(), Backend::Cpu);
        for (index, (viewer, model)) in ask.viewers.iter().enumerate() {
            let on_progress = move |Progress { doing, share }, count: usize| {
                on_progress(Progress {
                    doing,
                    share: share.map(|share: f64| (index as f64 + share) / count as f64),
                })
            };
            let (model, count) = (model.clone().map_err(Error::msg)?, ask.viewers.len());
            let mut parts = [Vec::new(), Vec::new()];
            for (part, wanted) in parts.iter_mut().zip([single, many.map(|count| (Some(count), 0))]) {
                let Some((samples, seed)) = wanted else { continue };
                let picture = ask.photo.link(Some(ask.viewport));
                let question = Question {
                    picture,
                    target: ask.target.as_ref().map(Target::link),
                    profile: viewer.json()?,
                    seconds: ask.seconds,
                    samples,
                    seed,
                };
                let prediction = self
                    .predict((model.clone(), question), move |progress| on_progress(progress, count))
                    .await?;
                (*part, backend) = (prediction.draws, prediction.backend);
            }
            let [single, draws] = parts;
            gazes.push(Gaze { scanpath: single.concat(), draws });
        }
        Ok(Forecast { ask, backend, gazes })
    }

    async fn predict(
        self,
        key: (ModelUrls, Question),
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<Prediction> {
        let kept = self.answers.with_value(|answers| {
            answers.iter().find(|(kept, _)| *kept == key).map(|(_, answer)| answer.clone())
        });
        if let Some(prediction) = kept {
            return Ok(prediction);
        }
        let prediction =
            self.state.engine.get_value().predict(key.0.clone(), key.1.clone(), on_progress).await?;
        self.answers.update_value(|answers| {
            answers.push_front((key, prediction.clone()));
            answers.truncate(ANSWERS_KEPT);
        });
        Ok(prediction)
    }
}

fn ask(state: State) -> Option<Ask> {
    let (library, mode) = (state.library, state.mode.get());
    let (chosen, target) = (library.viewer()?, state.search.target.get());
    let can_do_it = |viewer: &Viewer| target.is_none() || viewer.may_search();
    let model_of = |viewer: &Viewer| state.models.of(viewer, target.is_some());
    let is_stand_in = !can_do_it(&chosen);
    let viewer = if is_stand_in { Viewer::average() } else { chosen };
    let model = model_of(&viewer);
    let mut viewers = vec![(viewer.clone(), model.clone())];
    if matches!(mode, Mode::Compare | Mode::Areas) && viewer.profile.is_some() {
        viewers.push((Viewer::average(), model));
    }
    if mode == Mode::Compare {
        let others = || {
            library
                .viewers
                .get()
                .into_iter()
                .filter(|other| other.profile.is_some() && other.id != viewer.id && can_do_it(other))
        };
        let chosen = others().find(|other| Some(&other.id) == library.rival.read().as_ref());
        // The average viewer needs someone to stand beside.
        let rival = chosen.or_else(|| others().find(|_| viewer.profile.is_none()));
        viewers.extend(rival.map(|rival| (rival.clone(), model_of(&rival))));
    }
    let (photo, viewport) = state.gallery.photo().zip(state.gallery.viewport())?;
    Some(Ask {
        photo,
        viewport,
        mode,
        seconds: state.seconds.get(),
        draw: state.draw.get(),
        target,
        is_stand_in,
        viewers,
    })
}
