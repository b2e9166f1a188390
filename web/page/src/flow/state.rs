//! One visitor's calibration: the procedure, fed by the clock and the sensor.

use std::rc::Rc;
use std::sync::Arc;

use crate::{Engine, Photo, Task};
use gazeprint_protocol::{ModelUrls, Progress};
use gazeprint_webcam::{Interruption, Procedure, Recording, Screen, Source, Stimulus, Window};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::prelude::*;

use crate::flow::picture_set::PictureSet;
use crate::flow::profile::{self, Building, Made};
use crate::flow::ruler::Ruler;
use crate::flow::sensor::{Event, Sensor, Status};

/// What the page around a calibration gives it.
pub struct Setup {
    pub engine: Engine,
    pub model: ModelUrls,
    pub source: Source,
    /// Of the picture set.
    pub folder: String,
    /// Tells the visitor what becomes of their gaze.
    pub privacy: &'static str,
    pub on_profile: Box<dyn Fn(Made)>,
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
    /// The spare picture that the profile is being tested on.
    pub(crate) tested: RwSignal<Option<usize>>,
    setup: StoredValue<Rc<Setup>, LocalStorage>,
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
    pub fn new(setup: Setup) -> Self {
        let flow = Self {
            source: setup.source,
            is_open: RwSignal::new(false),
            is_dark: RwSignal::new(false),
            set: RwSignal::new(None),
            screen: RwSignal::new(None),
            sensor: Sensor::new(),
            ruler: Ruler::default(),
            building: RwSignal::new(Building::Idle),
            tested: RwSignal::new(None),
            setup: StoredValue::new_local(Rc::new(setup)),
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
                let setup = self.setup();
                let set = PictureSet::load(&setup.engine.host, &setup.folder).await;
                self.set.set(Some(set.map(Arc::new).map_err(|error| format!("{error:#}"))));
                self.encode_ahead(&[]);
            });
        }
        self.encode_ahead(&[]);
    }

    /// What is finished stays, until the page is closed.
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
            set.first_round(),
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
    pub fn failure(self) -> Option<String> {
        let Building::Failed(message) = &*self.building.read() else { return None };
        Some(message.clone())
    }

    /// As in `Made`.
    pub fn person(self) -> u32 {
        self.person.get_value()
    }

    pub fn can_test(self) -> bool {
        matches!(*self.building.read(), Building::Done(..))
            && self.screen.get() == Some(Screen::Finished)
            && self.next_spare().is_some()
    }

    /// Records the visitor on a picture that they have not been shown.
    pub fn test(self) {
        let Some(picture) = untrack(|| self.next_spare()) else { return };
        self.open();
        self.show_pictures([picture]);
        self.tested.set(Some(picture));
    }

    fn next_spare(self) -> Option<usize> {
        let set = self.pictures()?;
        let is_new = |index: &usize| {
            self.ask(|procedure| procedure.recording().trials.contains_key(index)) == Some(false)
        };
        (set.first_spare..set.photos.len()).find(is_new)
    }

    /// What the profile is made from, and so without the tests.
    pub(crate) fn recording(self) -> Option<Recording> {
        let (mut recording, set) = (self.ask(|procedure| procedure.recording().clone())?, self.pictures()?);
        recording.trials.retain(|&index, _| index < set.first_spare);
        Some(recording)
    }

    pub(crate) fn setup(self) -> Rc<Setup> {
        self.setup.get_value()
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

    /// The backbone looks at the first round and `more` while the visitor is busy, so that the profile need not wait for it.
    fn encode_ahead(self, more: &[usize]) {
        let Some(set) = self.pictures().filter(|_| self.is_open.get_untracked()) else { return };
        let photos =
            (0..set.first_round()).chain(more.iter().copied()).map(|index| set.photos[index].clone());
        let (photos, setup) = (photos.collect(), self.setup());
        self.encoding.set_value(Some(Task::spawn(async move { profile::encode(&setup, photos).await })));
    }

    /// `None` means the same one as before.
    pub(crate) fn start_camera(self, device: Option<String>) {
        self.sensor.start(
            self.setup().engine.host.clone(),
            device.or(self.sensor.device.get_untracked()),
            move |event| {
                self.act(|procedure| match event {
                    Event::Seen(ms, seen) => procedure.see(ms, seen),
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

    /// Asks the procedure something, again with each new screen.
    pub(crate) fn ask<T>(self, question: impl FnOnce(&Procedure) -> T) -> Option<T> {
        self.screen.track();
        self.procedure.read_value().as_ref().map(question)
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
            // A test that was given up has nothing to show.
            let is_test = self.tested.get_untracked().is_some();
            let was_recorded = |index: &usize| {
                untrack(|| self.ask(|procedure| procedure.recording().trials.contains_key(index)))
                    == Some(true)
            };
            self.tested.set(self.tested.get_untracked().filter(was_recorded));
            if !is_test {
                self.build_profile();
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
            let (setup, on_progress) =
                (self.setup(), move |progress| self.building.set(Building::Working(progress)));
            self.building.set(
                match profile::build(&setup, self.person.get_value(), recording, &set, on_progress).await {
                    Ok((made, warnings)) => {
                        let profile = made.profile.clone();
                        (setup.on_profile)(made);
                        Building::Done(profile.into(), warnings)
                    }
                    Err(error) => Building::Failed(format!("{error:#}")),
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
