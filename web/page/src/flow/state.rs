//! One visitor's calibration: the procedure, fed by the clock and the sensor.

use std::rc::Rc;
use std::sync::Arc;

use gazeprint_core::Problem;
use gazeprint_logic::flow::Ending;
use gazeprint_protocol::{Models, Progress};
use gazeprint_webcam::{Interruption, Procedure, Recording, Screen, Source, Stimulus, Window};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::prelude::*;

use crate::flow::picture_set::PictureSet;
use crate::flow::profile::{self, Building, Calibration};
use crate::flow::ruler::Ruler;
use crate::flow::sensor::{Event, Sensor, Status};
use crate::{Engine, Photo, Task};

/// What the page around a calibration gives it.
pub struct FlowOptions {
    pub engine: Engine,
    pub models: Models,
    pub source: Source,
    /// Of the picture set.
    pub folder: String,
    /// Tells the visitor what becomes of their gaze.
    pub privacy: &'static str,
    pub on_profile: Box<dyn Fn(Calibration)>,
}

#[derive(Clone, Copy)]
pub struct Flow {
    pub(crate) source: Source,
    pub is_open: RwSignal<bool>,
    pub(crate) is_dark: RwSignal<bool>,
    /// `None` while it loads.
    pub(crate) set: RwSignal<Option<Result<Arc<PictureSet>, String>>>,
    /// `None` until the visitor has agreed to begin.
    pub screen: RwSignal<Option<Screen>>,
    pub(crate) sensor: Sensor,
    pub(crate) ruler: Ruler,
    pub(crate) building: RwSignal<Building>,
    /// The held-out picture that the profile is being tested on.
    pub(crate) tested: RwSignal<Option<usize>>,
    options: StoredValue<Rc<FlowOptions>, LocalStorage>,
    person: StoredValue<u32>,
    encoding: StoredValue<Option<Task>>,
    build: StoredValue<Option<Task>>,
    procedure: StoredValue<Option<Procedure>>,
    is_ticking: StoredValue<bool>,
}

fn window_size() -> Window {
    let [width, height] = [window().inner_width(), window().inner_height()]
        .map(|length| length.ok().and_then(|length| length.as_f64()).unwrap_or(1.0));
    Window { width, height }
}

impl Flow {
    pub fn new(options: FlowOptions) -> Self {
        let flow = Self {
            source: options.source,
            is_open: RwSignal::new(false),
            is_dark: RwSignal::new(false),
            set: RwSignal::new(None),
            screen: RwSignal::new(None),
            sensor: Sensor::new(),
            ruler: Ruler::default(),
            building: RwSignal::new(Building::Idle),
            tested: RwSignal::new(None),
            options: StoredValue::new_local(Rc::new(options)),
            person: StoredValue::new(0),
            encoding: StoredValue::new(None),
            build: StoredValue::new(None),
            procedure: StoredValue::new(None),
            is_ticking: StoredValue::new(false),
        };
        window_event_listener(leptos::ev::resize, move |_| {
            flow.act(|procedure| procedure.resize(window_size()))
        });
        // It bubbles up from the document.
        window_event_listener_untyped("visibilitychange", move |_| {
            if document().hidden() {
                flow.act(|procedure| procedure.interrupt(Interruption::Hidden));
            }
        });
        flow
    }

    pub fn open(self) {
        self.is_open.set(true);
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

    /// The finished pictures are kept for the next `open`.
    pub fn close(self) {
        self.is_open.set(false);
        self.encoding.set_value(None);
        self.sensor.stop();
        if self.screen.get_untracked().is_some_and(|screen| screen != Screen::Finished) {
            self.act(Procedure::stop);
        }
    }

    pub(crate) fn begin(self) {
        let Some(set) = self.pictures() else { return };
        let stimuli =
            set.photos.iter().map(|Photo { name, size, .. }| Stimulus { name: name.clone(), size: *size });
        self.procedure.set_value(Some(Procedure::new(
            self.source,
            stimuli.collect(),
            set.schedule.first_count(self.source),
            window_size(),
        )));
        self.show_pictures([]);
    }

    /// For the next person. It forgets the recording, and any profile that is not yet made from it.
    pub fn start_over(self) {
        self.sensor.stop();
        self.procedure.set_value(None);
        self.build.set_value(None);
        self.building.set(Building::Idle);
        *self.person.write_value() += 1;
        self.tested.set(None);
        self.screen.set(None);
    }

    pub fn is_building(self) -> bool {
        matches!(*self.building.read(), Building::Working(_))
    }

    /// Why the last recording gave no profile.
    pub fn failure(self) -> Option<Problem> {
        let Building::Failed(problem) = &*self.building.read() else { return None };
        Some(problem.clone())
    }

    /// As in `Calibration`.
    pub fn person(self) -> u32 {
        self.person.get_value()
    }

    pub fn can_test(self) -> bool {
        matches!(*self.building.read(), Building::Done(..))
            && self.screen.get() == Some(Screen::Finished)
            && self.next_test().is_some()
    }

    /// Records the visitor on a picture that they have not been shown.
    pub fn test(self) {
        let Some(picture) = untrack(|| self.next_test()) else { return };
        self.open();
        self.show_pictures([picture]);
        self.tested.set(Some(picture));
    }

    fn next_test(self) -> Option<usize> {
        let set = self.pictures()?;
        self.query(|procedure| set.schedule.next_test(procedure.recording()))?
    }

    /// What the profile is made from, and so without the tests.
    pub(crate) fn recording(self) -> Option<Recording> {
        Some(self.pictures()?.schedule.support(self.query(|procedure| procedure.recording().clone())?))
    }

    pub(crate) fn options(self) -> Rc<FlowOptions> {
        self.options.get_value()
    }

    pub(crate) fn show_pictures(self, pictures: impl IntoIterator<Item = usize>) {
        let pictures = Vec::from_iter(pictures);
        self.encode_ahead(&pictures);
        self.act(|procedure| {
            pictures.into_iter().for_each(|picture| procedure.enqueue(picture));
            if self.source == Source::Pointer { procedure.resume() } else { procedure.stop() }
        });
        if self.source == Source::Webcam {
            self.start_camera(None);
        }
    }

    /// Encodes the first pictures and `more` during the recording, so that the profile is ready sooner.
    fn encode_ahead(self, more: &[usize]) {
        let Some(set) = self.pictures().filter(|_| self.is_open.get_untracked()) else { return };
        let photos = (0..set.schedule.first_count(self.source))
            .chain(more.iter().copied())
            .map(|index| set.photos[index].clone());
        let photos = photos.collect();
        let options = self.options();
        self.encoding.set_value(Some(Task::spawn(async move { profile::encode(&options, photos).await })));
    }

    /// `None` means the same one as before.
    pub(crate) fn start_camera(self, device: Option<String>) {
        self.sensor.start(
            self.options().engine.host.clone(),
            device.or(self.sensor.device.get_untracked()),
            move |event| {
                self.act(|procedure| match event {
                    Event::Frame(ms, observation) => procedure.observe(ms, observation),
                    Event::Unplugged => {
                        procedure.interrupt(Interruption::Unplugged);
                        if procedure.screen() == Screen::Ready {
                            self.sensor.status.set(Status::Failed(Interruption::Unplugged.to_string()));
                        }
                    }
                    Event::Failed => procedure.stop(),
                    Event::Changed => {
                        procedure.stop();
                        procedure.interrupt(Interruption::Unplugged);
                    }
                })
            },
        );
    }

    pub(crate) fn pictures(self) -> Option<Arc<PictureSet>> {
        self.set.get_untracked()?.ok()
    }

    /// Reads the procedure. An effect that calls this runs again with each new screen.
    pub(crate) fn query<T>(self, read: impl FnOnce(&Procedure) -> T) -> Option<T> {
        self.screen.track();
        self.procedure.read_value().as_ref().map(read)
    }

    /// Changes the procedure, and shows whatever screen follows.
    pub(crate) fn act(self, action: impl FnOnce(&mut Procedure)) {
        let screen = self.procedure.write_value().as_mut().map(|procedure| {
            action(procedure);
            procedure.screen()
        });
        if self.screen.get_untracked() == screen {
            return;
        }
        self.screen.set(screen);
        if screen == Some(Screen::Finished) {
            self.sensor.stop();
            match untrack(|| self.query(|procedure| Ending::of(self.tested.get(), procedure.recording()))) {
                Some(Ending::Calibrate) => self.build_profile(),
                Some(Ending::DropTest) => self.tested.set(None),
                Some(Ending::ShowTest) | None => {}
            }
        }
        if !self.is_ticking.get_value() {
            self.tick_while_recording();
        }
    }

    pub(crate) fn build_profile(self) {
        let (Some(recording), Some(set)) = (untrack(|| self.recording()), self.pictures()) else { return };
        self.building.set(Building::Working(Progress::of("Making your profile")));
        self.build.set_value(Some(Task::spawn(async move {
            let options = self.options();
            let on_progress = move |progress| self.building.set(Building::Working(progress));
            self.building.set(
                match profile::build(&options, self.person.get_value(), recording, &set, on_progress).await {
                    Ok((calibration, warnings)) => {
                        let profile = calibration.profile.clone();
                        (options.on_profile)(calibration);
                        Building::Done(profile.into(), warnings)
                    }
                    Err(error) => Building::Failed(Problem::of(&error)),
                },
            );
        })));
    }

    fn tick_while_recording(self) {
        let on_frame = move |now: f64| {
            self.act(|procedure| procedure.tick(now));
            self.tick_while_recording();
        };
        let is_recording = self.screen.get_untracked().is_some_and(Screen::is_recording);
        let request = || window().request_animation_frame(Closure::once_into_js(on_frame).unchecked_ref());
        self.is_ticking.set_value(is_recording && request().is_ok());
    }
}
