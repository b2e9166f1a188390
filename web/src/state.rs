//! What the page shows, and the prediction that follows from it.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use gazeprint_core::{Fixation, Size, Viewing};
use gazeprint_formats::{MAX_PICTURE_BYTES, ManifestEntry, Picture, Profile, Report};
use gazeprint_messages::{Answer, Backend, File, Job, Progress};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::browser::{self, ObjectUrl};
use crate::pictures::{SAMPLES_FOLDER, address};
use crate::viewers::{Viewer, sample_viewers};
use crate::worker::{ModelWorker, Update};

/// Where a picture comes from. It is kept, so that a failed download can be tried again.
#[derive(Clone)]
pub enum Source {
    Sample(ManifestEntry),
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

    /// Puts a viewer in the `place` of another, or else last, and predicts for them. Returns their place.
    pub fn put_viewer(self, place: Option<usize>, viewer: Viewer) -> usize {
        let mut viewers = self.viewers.write();
        match place {
            Some(place) => viewers[place] = viewer,
            None => viewers.push(viewer),
        }
        let place = place.unwrap_or(viewers.len() - 1);
        drop(viewers);
        self.choose_viewer(place);
        place
    }

    /// `on_end` hears the profile's JSON and its warnings.
    pub fn calibrate(
        self,
        job: Job,
        on_progress: impl Fn(Progress) + 'static,
        on_end: impl Fn(Result<(String, Vec<String>)>) + 'static,
    ) {
        self.worker.get_value().send(job, move |update| {
            let message = match update {
                Update::Progress(progress) => return on_progress(progress),
                Update::Done(_, Answer::Profile { json, warnings }) => return on_end(Ok((json, warnings))),
                Update::Done(..) => "the model gave no profile".into(),
                Update::Failed(message) => message,
            };
            on_end(Err(anyhow!(message)));
            // Calibrating replaced any prediction that was under way.
            if matches!(self.outcome.get_untracked(), Outcome::Working(_)) {
                self.predict();
            }
        });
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
                let title = sample.title.as_ref().unwrap_or(&sample.file);
                (
                    sample.file.clone(),
                    sample.credit.as_ref().map(|credit| format!("{title}. Photo: {credit}.")),
                )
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
            Self::Sample(sample) => File {
                name: sample.file.clone(),
                bytes: browser::fetch(&address(SAMPLES_FOLDER, &sample.file)).await?,
            },
            Self::Own(file) => browser::read(file, MAX_PICTURE_BYTES).await?,
        };
        Picture::size_of(&file.bytes).with_context(|| file.name.clone())?;
        Ok(file)
    }
}
