//! The predictions that the visitor's choices call for. Encoding a picture is a job of its own, so that no
//! other choice interrupts or repeats it.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Error, Result};
use gazeprint_core::{Problem, Search, Viewport};
use gazeprint_logic::remedies;
use gazeprint_logic::view::{Mode, Predicted};
use gazeprint_logic::viewer::ShownViewers;
use gazeprint_page::{Photo, Task};
use gazeprint_protocol::{
    Backend, Models, PredictRequest, Prediction, PrepareRequest, Progress, Viewer, ViewingRequest,
};
use leptos::prelude::*;

use crate::search::Target;
use crate::state::State;

const PREDICTIONS_KEPT: usize = 24;

/// All the choices that a forecast depends on.
#[derive(Clone, PartialEq)]
pub struct Selection {
    pub photo: Photo,
    pub viewport: Viewport,
    pub mode: Mode,
    pub seconds: f64,
    pub draw: Option<u32>,
    pub target: Option<Target>,
    pub viewers: ShownViewers,
    pub models: Models,
}

impl Selection {
    fn of(state: State) -> Option<Self> {
        if state.live.read().is_some() || state.mode.get() == Mode::Designs {
            return None;
        }
        let library = state.library;
        let mode = state.mode.get();
        let target = state.search.target.get();
        let rival = library.rival.get();
        let viewers = ShownViewers::new(
            library.viewer()?,
            &library.viewers.read(),
            rival.as_deref(),
            mode,
            target.is_some(),
        );
        Some(Self {
            photo: state.gallery.photo()?,
            viewport: state.gallery.viewport()?,
            mode,
            seconds: state.seconds(),
            draw: state.draw.get(),
            target,
            viewers,
            models: state.models.offered(),
        })
    }

    /// Empty in free viewing.
    pub fn search(&self) -> Search {
        self.target.as_ref().map(|target| target.record(&self.photo)).unwrap_or_default()
    }

    /// Of one of its viewers, on the screenful that is shown.
    pub fn viewing(&self, viewer: &gazeprint_logic::viewer::Viewer) -> ViewingRequest {
        ViewingRequest {
            picture: self.photo.link(Some(self.viewport)),
            target: self.target.as_ref().map(Target::link),
            viewer: match viewer.profile.as_deref() {
                Some(profile) => Viewer::Profile(profile.without_support().into()),
                None => Viewer::Average(self.preparation().model),
            },
            screenful: None,
            seconds: self.seconds,
        }
    }

    /// With what they are doing, unless it is free viewing.
    pub fn name(&self, viewer: usize) -> String {
        let name = self.viewers.all[viewer].name();
        self.target.as_ref().map_or(name.clone(), |target| format!("{name}, {}", target.in_words()))
    }

    fn preparation(&self) -> PrepareRequest {
        PrepareRequest {
            picture: Some(self.photo.link(Some(self.viewport))),
            model: self.viewers.all[0].profile.as_ref().map(|profile| profile.model.clone()),
            is_search: self.target.is_some(),
        }
    }
}

#[derive(PartialEq)]
pub struct Forecast {
    pub selection: Selection,
    pub backend: Backend,
    /// One for each viewer.
    pub predictions: Vec<Predicted>,
}

#[derive(Clone, PartialEq)]
pub enum Outcome {
    Working(Progress),
    Done(Arc<Forecast>),
    Failed(String),
}

/// The newest first.
type Cache = VecDeque<((Models, PredictRequest), Prediction)>;

#[derive(Clone, Copy)]
pub struct Forecaster {
    state: State,
    pub selection: Memo<Option<Selection>>,
    outcome: RwSignal<Outcome>,
    attempts: RwSignal<u32>,
    cache: StoredValue<Cache>,
}

impl Forecaster {
    pub fn new(state: State) -> Self {
        let selection = Memo::new(move |_| Selection::of(state));
        let outcome = RwSignal::new(Outcome::Working(Progress::of("Starting")));
        let this =
            Self { state, selection, outcome, attempts: RwSignal::new(0), cache: StoredValue::default() };
        let on_progress = move |progress| outcome.set(Outcome::Working(progress));
        let fail = move |error: Error| {
            outcome.set(Outcome::Failed(Problem::of(&error).message(remedies::site_prediction)))
        };

        let wanted =
            Memo::new(move |_| selection.get().map(|selection| (selection.preparation(), selection.models)));
        let encoded = RwSignal::new(None);
        Effect::new(move |_: Option<Option<Task>>| {
            this.attempts.track();
            encoded.set(None);
            on_progress(Progress::of("Starting the model"));
            let wanted = wanted.get()?;
            Some(Task::spawn(async move {
                let (request, models) = wanted.clone();
                let prepared = state.engine.get_value().prepare(models, request, on_progress).await;
                prepared.map_or_else(fail, |_| encoded.set(Some(wanted)));
            }))
        });
        Effect::new(move |_: Option<Option<Task>>| {
            let is_encoded = encoded.get() == wanted.get();
            let selection = selection.get()?;
            is_encoded.then(|| {
                on_progress(Progress::of("Drawing scanpaths"));
                Task::spawn(async move {
                    this.compute(selection, on_progress)
                        .await
                        .map_or_else(fail, |done| outcome.set(Outcome::Done(done.into())))
                })
            })
        });
        this
    }

    pub fn outcome(self) -> Outcome {
        match self.state.gallery.chosen.get() {
            Some(Err(failure)) => Outcome::Failed(failure.message),
            _ => self.outcome.get(),
        }
    }

    /// Never one for an earlier selection.
    pub fn forecast(self) -> Option<Arc<Forecast>> {
        let Outcome::Done(forecast) = self.outcome() else { return None };
        (self.selection.read().as_ref() == Some(&forecast.selection)).then_some(forecast)
    }

    pub fn try_again(self) {
        *self.attempts.write() += 1;
    }

    async fn compute(
        self,
        selection: Selection,
        on_progress: impl Fn(Progress) + Copy + 'static,
    ) -> Result<Forecast> {
        let numbered = selection
            .mode
            .has_numbered_scanpath()
            .then_some((selection.draw.map(|_| 1), selection.draw.unwrap_or(0)));
        let many = selection.mode.draws().map(|count| (Some(count), 0));
        let count = selection.viewers.all.len() as f64;
        let mut predictions = Vec::new();
        let mut backend = Backend::Cpu;
        for (index, viewer) in selection.viewers.all.iter().enumerate() {
            let on_progress = move |Progress { doing, share }| {
                on_progress(Progress { doing, share: share.map(|share| (index as f64 + share) / count) })
            };
            let mut parts = [Vec::new(), Vec::new()];
            for (part, wanted) in parts.iter_mut().zip([numbered, many]) {
                let Some((samples, seed)) = wanted else { continue };
                let request = PredictRequest { viewing: selection.viewing(viewer), samples, seed };
                let prediction = self.predict((selection.models.clone(), request), on_progress).await?;
                *part = prediction.draws;
                backend = prediction.backend;
            }
            let [numbered, draws] = parts;
            predictions.push(Predicted { numbered: numbered.concat(), draws });
        }
        Ok(Forecast { selection, backend, predictions })
    }

    async fn predict(
        self,
        key: (Models, PredictRequest),
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<Prediction> {
        let kept = self.cache.with_value(|cache| {
            cache.iter().find(|(kept, _)| *kept == key).map(|(_, prediction)| prediction.clone())
        });
        if let Some(prediction) = kept {
            return Ok(prediction);
        }
        let prediction =
            self.state.engine.get_value().predict(key.0.clone(), key.1.clone(), on_progress).await?;
        self.cache.update_value(|cache| {
            cache.push_front((key, prediction.clone()));
            cache.truncate(PREDICTIONS_KEPT);
        });
        Ok(prediction)
    }
}
