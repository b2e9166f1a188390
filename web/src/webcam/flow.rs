//! One visitor's calibration: the procedure, fed by the clock and the sensor.

use std::sync::Arc;

use gazeprint_webcam::{Interruption, Procedure, Screen, Source, Window};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::prelude::*;

use super::picture_set::{PictureSet, ROUND};
use super::profile::OwnProfile;
use super::ruler::Ruler;
use super::sensor::{Event, Sensor, Status};
use crate::state::State;

#[derive(Clone, Copy)]
pub struct Flow {
    pub source: Source,
    pub is_open: RwSignal<bool>,
    pub is_dark: RwSignal<bool>,
    /// `None` while it loads.
    pub set: RwSignal<Option<Result<Arc<PictureSet>, String>>>,
    /// `None` until the visitor has agreed to begin.
    pub screen: RwSignal<Option<Screen>>,
    pub sensor: Sensor,
    pub ruler: Ruler,
    pub profile: OwnProfile,
    procedure: StoredValue<Option<Procedure>>,
    is_ticking: StoredValue<bool>,
}

fn window_size() -> Window {
    let [width, height] = [window().inner_width(), window().inner_height()]
        .map(|length| length.ok().and_then(|length| length.as_f64()).unwrap_or(1.0));
    Window { width, height }
}

impl Flow {
    pub fn new(state: State, source: Source) -> Self {
        let flow = Self {
            source,
            is_open: RwSignal::new(false),
            is_dark: RwSignal::new(false),
            set: RwSignal::new(None),
            screen: RwSignal::new(None),
            sensor: Sensor::new(),
            ruler: Ruler::default(),
            profile: OwnProfile::new(state),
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
                self.set
                    .set(Some(PictureSet::load().await.map(Arc::new).map_err(|error| format!("{error:#}"))))
            });
        }
    }

    /// What is finished stays, until the page is closed.
    pub fn close(self) {
        self.is_open.set(false);
        self.sensor.stop();
        if self.screen.get_untracked().is_some_and(|screen| screen != Screen::Finished) {
            self.act(Procedure::stop);
        }
    }

    pub fn begin(self) {
        let Some(set) = self.pictures() else { return };
        let stimuli = set.members.iter().map(|member| member.stimulus.clone()).collect();
        self.procedure.set_value(Some(Procedure::new(self.source, stimuli, ROUND, window_size())));
        self.show_pictures([]);
    }

    /// For the next person, whose profile will stand beside this one's.
    pub fn start_over(self) {
        self.sensor.stop();
        self.procedure.set_value(None);
        self.profile.keep();
        self.screen.set(None);
    }

    pub fn show_pictures(self, pictures: impl IntoIterator<Item = usize>) {
        self.act(|procedure| {
            pictures.into_iter().for_each(|picture| procedure.enqueue(picture));
            if self.source == Source::Pointer { procedure.resume() } else { procedure.stop() }
        });
        if self.source == Source::Webcam {
            self.start_camera(None);
        }
    }

    /// `None` means the same one as before.
    pub fn start_camera(self, device: Option<String>) {
        self.sensor.start(device.or(self.sensor.device.get_untracked()), move |event| {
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
        });
    }

    pub fn pictures(self) -> Option<Arc<PictureSet>> {
        self.set.get_untracked()?.ok()
    }

    /// Asks the procedure something, again with each new screen.
    pub fn ask<T>(self, question: impl FnOnce(&Procedure) -> T) -> Option<T> {
        self.screen.track();
        self.procedure.read_value().as_ref().map(question)
    }

    /// Changes the procedure, and shows whatever screen follows.
    pub fn act(self, action: impl FnOnce(&mut Procedure)) {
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
            self.build_profile();
        }
        if !self.is_ticking.get_value() {
            self.tick_while_recording();
        }
    }

    pub fn build_profile(self) {
        if let (Some(procedure), Some(set)) = (&*self.procedure.read_value(), self.pictures()) {
            self.profile.build(procedure.recording(), &set);
        }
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
