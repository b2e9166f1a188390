//! What the page shows, and the prediction that follows from it.

use std::sync::Arc;

use anyhow::{Context, Result};
use gazeprint_core::{Fixation, Size, Viewing};
use gazeprint_formats::{MAX_PICTURE_BYTES, Picture, Profile, Report};
use gazeprint_messages::{Answer, Backend, File, Job, Progress};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::browser::{self, ObjectUrl};
use crate::pictures::Sample;
use crate::viewers::{Viewer, sample_viewers};
use crate::worker::{ModelWorker, Update};

/// Where a picture comes from. It is kept, so that a failed download can be tried again.
#[derive(Clone)]
pub enum Source {
    Sample(Sample),
    Own(web_sys::File),
}

#[derive(Clone, PartialEq)]
pub struct ShownPicture {
    pub name: String,
    /// `None` if the file is not a picture.
    pub url: Option<Arc<ObjectUrl>>,
    pub credit: Option<String>,
}

#[derive(Clone, PartialEq)]
pub struct Prediction {
    pub backend: Backend,
    pub size: Size,
    pub fixations: Vec<Fixation>,
}

#[derive(Clone, PartialEq)]
pub enum Outcome {
    Working(Progress),
    Done(Prediction),
    Failed(String),
}

impl Outcome {
    pub fn working(doing: &str) -> Self {
        Self::Working(Progress { doing: doing.into(), share: None })
    }
}

#[derive(Clone, Copy)]
pub struct State {
    pub worker: StoredValue<ModelWorker, LocalStorage>,
    pub source: RwSignal<Option<Source>, LocalStorage>,
    pub picture: RwSignal<Option<ShownPicture>>,
    pub viewers: RwSignal<Vec<Viewer>>,
    pub chosen_viewer: RwSignal<usize>,
    /// The chosen viewer's, if their profile has one.
    pub report: RwSignal<Option<Report>>,
    pub seconds: RwSignal<Option<f64>>,
    /// The seed of the random scanpath on show, or `None` for the typical one.
    pub draw: RwSignal<Option<u32>>,
    pub outcome: RwSignal<Outcome>,
    /// Counts predictions, so that a slow one cannot overwrite a later one.
    latest: StoredValue<u32>,
}

impl State {
    pub fn new() -> Self {
        Self {
            worker: StoredValue::new_local(ModelWorker::new(browser::wanted_backend())),
            source: RwSignal::new_local(None),
            picture: RwSignal::new(None),
            viewers: RwSignal::new(sample_viewers()),
            chosen_viewer: RwSignal::new(1),
            report: RwSignal::new(None),
            seconds: RwSignal::new(None),
            draw: RwSignal::new(None),
            outcome: RwSignal::new(Outcome::working("Starting")),
            latest: StoredValue::new(0),
        }
    }

    pub fn choose_picture(self, source: Source) {
        self.source.set(Some(source));
        self.draw.set(None);
        self.predict();
    }

    pub fn choose_viewer(self, index: usize) {
        self.chosen_viewer.set(index);
        self.predict();
    }

    /// Adds a viewer and predicts for them.
    pub fn add_viewer(self, viewer: Viewer) {
        self.viewers.write().push(viewer);
        self.choose_viewer(self.viewers.read_untracked().len() - 1);
    }

    pub fn predict(self) {
        let Some(source) = self.source.get_untracked() else { return };
        *self.latest.write_value() += 1;
        let turn = self.latest.get_value();
        let is_latest = move || self.latest.get_value() == turn;
        self.outcome.set(Outcome::working("Starting the model"));
        let viewer = self.viewers.read_untracked()[self.chosen_viewer.get_untracked()].clone();
        spawn_local(async move {
            let (picture, profile) = (source.load().await, viewer.profile().await);
            if !is_latest() {
                return;
            }
            self.show(&source, picture.as_ref().ok());
            let json = profile.as_ref().ok().and_then(Option::as_ref);
            let report = json.and_then(|json| Profile::read(json.as_bytes()).ok()?.report);
            if self.report.read_untracked() != report {
                self.report.set(report);
            }
            let seconds = self.seconds.get_untracked().unwrap_or(Viewing::default().seconds);
            let draw = self.draw.get_untracked();
            let job = match picture
                .and_then(|picture| Ok(Job::Predict { picture, profile: profile?, seconds, draw }))
            {
                Ok(job) => job,
                Err(error) => return self.outcome.set(Outcome::Failed(format!("{error:#}"))),
            };
            self.worker.get_value().send(job, move |update| match update {
                _ if !is_latest() => {}
                Update::Progress(progress) => self.outcome.set(Outcome::Working(progress)),
                Update::Done(backend, Answer::Prediction { size, fixations }) => {
                    self.outcome.set(Outcome::Done(Prediction { backend, size, fixations }))
                }
                Update::Done(..) => self.outcome.set(Outcome::Failed("the model gave no prediction".into())),
                Update::Failed(message) => self.outcome.set(Outcome::Failed(message)),
            });
        });
    }

    fn show(self, source: &Source, file: Option<&File>) {
        let (name, credit) = match source {
            Source::Sample(sample) => {
                (sample.file.clone(), Some(format!("{}. Photo: {}.", sample.title, sample.credit)))
            }
            Source::Own(file) => (file.name(), None),
        };
        let url = file.and_then(|file| ObjectUrl::new(&file.bytes).ok());
        self.picture.set(Some(ShownPicture { name, url, credit }));
    }
}

impl Source {
    async fn load(&self) -> Result<File> {
        let file = match self {
            Self::Sample(sample) => {
                File { name: sample.file.clone(), bytes: browser::fetch(&sample.url()).await? }
            }
            Self::Own(file) => browser::read(file, MAX_PICTURE_BYTES).await?,
        };
        Picture::size_of(&file.bytes).with_context(|| file.name.clone())?;
        Ok(file)
    }
}
