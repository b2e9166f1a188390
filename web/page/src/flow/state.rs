//! One visitor's calibration: its pictures, their recording, and the profile from it.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use gazeprint_core::Problem;
use gazeprint_protocol::{Models, Progress};
use gazeprint_webcam::{Procedure, Recording, Source};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::flow::picture_set::PictureSet;
use crate::flow::profile::{self, Building, Calibration};
use crate::flow::recorder::{Recorded, Recorder};
use crate::{Engine, Task, guard_leaving};

type OnProfile = Box<dyn Fn(Flow, &Calibration)>;

/// What the page around a calibration gives it.
pub struct FlowOptions {
    pub engine: Engine,
    pub models: Models,
    pub source: Source,
    /// Of the picture set.
    pub folder: String,
    /// Tells the visitor what becomes of their gaze.
    pub privacy: &'static str,
    /// The viewer's id in the profile and in the recording's files.
    pub subject: String,
    /// More pictures give the same person a new one.
    pub on_profile: OnProfile,
    /// Opens the pointer's try-out, for someone whom the camera fails.
    pub on_pointer: Option<Box<dyn Fn()>>,
}

#[derive(Clone, Copy)]
pub struct Flow {
    pub recorder: Recorder,
    /// `None` while it loads.
    pub(crate) set: RwSignal<Option<Result<Arc<PictureSet>, String>>>,
    pub(crate) building: RwSignal<Building, LocalStorage>,
    options: StoredValue<Rc<FlowOptions>, LocalStorage>,
    person: StoredValue<u32>,
    encoding: StoredValue<Option<Task>>,
    build: StoredValue<Option<Task>>,
}

impl Flow {
    pub fn new(options: FlowOptions) -> Self {
        let flow = Self {
            recorder: Recorder::new(options.engine.host.clone(), options.source),
            set: RwSignal::new(None),
            building: RwSignal::new_local(Building::Idle),
            options: StoredValue::new_local(Rc::new(options)),
            person: StoredValue::new(0),
            encoding: StoredValue::new(None),
            build: StoredValue::new(None),
        };
        flow.recorder.listen(move |event| match event {
            Recorded::Finished => {
                flow.recorder.release_camera();
                flow.build_profile();
            }
            Recorded::Closed => {
                flow.encoding.set_value(None);
                // Pictures that were added to a finished profile count, however the visitor leaves.
                if untrack(|| flow.calibration().is_some() && flow.has_unused_recording()) {
                    flow.recorder.act(Procedure::finish);
                }
            }
            Recorded::Gaze(_) => {}
        });
        guard_leaving(move || flow.has_unused_recording());
        flow
    }

    pub fn open(self) {
        self.recorder.is_open.set(true);
        if self.pictures().is_none() {
            self.set.set(None);
            spawn_local(async move {
                let options = self.options();
                let set = PictureSet::load(&options.engine.host, &options.folder).await;
                self.set.set(Some(set.map(Arc::new).map_err(|error| format!("{error:#}"))));
                self.encode_ahead(&[]);
            });
        }
        self.encode_ahead(&[]);
    }

    pub(crate) fn begin(self) {
        let Some(set) = self.pictures() else { return };
        self.recorder.begin(set.photos.clone(), set.schedule.first_count(self.recorder.source));
        self.show_pictures([]);
    }

    /// For the next person. It forgets the recording, and any profile that is not yet made from it.
    pub fn start_over(self) {
        self.recorder.forget();
        self.build.set_value(None);
        self.building.set(Building::Idle);
        self.leave_profile();
    }

    /// Any later profile from this recording is a new person's, and does not replace the last.
    pub fn leave_profile(self) {
        *self.person.write_value() += 1;
    }

    pub fn is_building(self) -> bool {
        matches!(*self.building.read(), Building::Working(_))
    }

    /// The profile that was last made, unless another is under way or has failed.
    pub fn calibration(self) -> Option<Rc<Calibration>> {
        if let Building::Done(calibration) = &*self.building.read() {
            Some(calibration.clone())
        } else {
            None
        }
    }

    /// Why the last recording gave no profile.
    pub fn failure(self) -> Option<Problem> {
        if let Building::Failed(problem) = &*self.building.read() { Some(problem.clone()) } else { None }
    }

    /// Counts the people calibrated.
    pub fn person(self) -> u32 {
        self.person.get_value()
    }

    /// Whether the visitor has done anything that no profile holds.
    pub(crate) fn has_unused_recording(self) -> bool {
        let Some(now) = self.recording() else { return false };
        match self.calibration() {
            Some(calibration) => calibration.recording.trials != now.trials,
            None => !now.trials.is_empty() || !now.validations.is_empty(),
        }
    }

    /// The recording's samples, its fixations and its quality report.
    pub fn files(self, recording: &Recording) -> Result<[String; 3]> {
        let subject = &self.options().subject;
        let quality = recording.quality_json(untrack(|| self.recorder.ruler.geometry()));
        Ok([recording.samples_csv(subject)?, recording.fixations_json(subject)?, quality])
    }

    pub(crate) fn recording(self) -> Option<Recording> {
        self.recorder.query(|procedure| procedure.recording().clone())
    }

    pub(crate) fn options(self) -> Rc<FlowOptions> {
        self.options.get_value()
    }

    pub(crate) fn show_pictures(self, pictures: impl IntoIterator<Item = usize>) {
        let pictures = Vec::from_iter(pictures);
        let source = self.recorder.source;
        self.encode_ahead(&pictures);
        self.recorder.act(|procedure| {
            pictures.into_iter().for_each(|picture| procedure.enqueue(picture));
            if source == Source::Pointer { procedure.resume() } else { procedure.stop() }
        });
        if source == Source::Webcam {
            self.recorder.start_camera(None);
        }
    }

    /// Encodes the first pictures and `more` during the recording, so that the profile is ready sooner.
    fn encode_ahead(self, more: &[usize]) {
        let Some(set) = self.pictures().filter(|_| self.recorder.is_open.get_untracked()) else { return };
        let photos = (0..set.schedule.first_count(self.recorder.source))
            .chain(more.iter().copied())
            .map(|index| set.photos[index].clone());
        let photos = photos.collect();
        let options = self.options();
        self.encoding.set_value(Some(Task::spawn(async move { profile::encode(&options, photos).await })));
    }

    pub(crate) fn pictures(self) -> Option<Arc<PictureSet>> {
        self.set.get_untracked()?.ok()
    }

    pub(crate) fn build_profile(self) {
        let (Some(recording), Some(set)) = (untrack(|| self.recording()), self.pictures()) else { return };
        let camera = self.recorder.calibrated_camera();
        self.building.set(Building::Working(Progress::of("Making your profile")));
        self.build.set_value(Some(Task::spawn(async move {
            let options = self.options();
            let on_progress = move |progress| self.building.set(Building::Working(progress));
            self.building.set(match profile::build(&options, recording, &set, on_progress).await {
                Ok(calibration) => {
                    (options.on_profile)(self, &calibration);
                    Building::Done(Calibration { camera, ..calibration }.into())
                }
                Err(error) => Building::Failed(Problem::of(&error)),
            });
        })));
    }
}
