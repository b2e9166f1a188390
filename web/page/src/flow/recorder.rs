//! The procedure, fed by the clock and the sensor. A calibration and a live run each have one.

use std::rc::Rc;

use gazeprint_core::Scanpath;
use gazeprint_core::gaze::Sample;
use gazeprint_webcam::{Interruption, Procedure, Screen, Source};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

use crate::browser::window_size;
use crate::flow::ruler::Ruler;
use crate::flow::sensor::{Event, Sensor, Status};
use crate::{CalibratedCamera, Host, Photo};

pub enum Recorded {
    /// No picture is left.
    Finished,
    /// On an open-ended picture, in its pixels.
    Gaze(Sample),
    Closed,
}

type Listener = Rc<dyn Fn(Recorded)>;

#[derive(Clone, Copy)]
pub struct Recorder {
    pub(crate) source: Source,
    pub is_open: RwSignal<bool>,
    pub(crate) is_dark: RwSignal<bool>,
    /// `None` until the visitor has agreed to begin.
    pub screen: RwSignal<Option<Screen>>,
    pub(crate) sensor: Sensor,
    pub(crate) ruler: Ruler,
    /// In the order of the procedure's stimuli.
    pub(crate) photos: RwSignal<Vec<Photo>>,
    host: StoredValue<Host, LocalStorage>,
    listener: StoredValue<Listener, LocalStorage>,
    procedure: StoredValue<Option<Procedure>>,
    is_ticking: StoredValue<bool>,
}

impl Recorder {
    pub fn new(host: Host, source: Source) -> Self {
        let recorder = Self {
            source,
            is_open: RwSignal::new(false),
            is_dark: RwSignal::new(false),
            screen: RwSignal::new(None),
            sensor: Sensor::new(),
            ruler: Ruler::default(),
            photos: RwSignal::default(),
            host: StoredValue::new_local(host),
            listener: StoredValue::new_local(Rc::new(|_| {})),
            procedure: StoredValue::new(None),
            is_ticking: StoredValue::new(false),
        };
        window_event_listener(leptos::ev::resize, move |_| {
            recorder.act(|procedure| procedure.resize(window_size()))
        });
        // It bubbles up from the document.
        window_event_listener_untyped("visibilitychange", move |_| {
            if document().hidden() {
                recorder.act(|procedure| procedure.interrupt(Interruption::Hidden));
            }
        });
        recorder
    }

    pub fn listen(self, listener: impl Fn(Recorded) + 'static) {
        self.listener.set_value(Rc::new(listener));
    }

    /// The finished pictures and the tracker's calibration are kept.
    pub fn close(self) {
        self.is_open.set(false);
        self.sensor.stop();
        if self.screen.get_untracked().is_some_and(|screen| screen != Screen::Finished) {
            self.act(Procedure::stop);
        }
        self.tell(Recorded::Closed);
    }

    pub fn has_camera(self) -> bool {
        matches!(*self.sensor.status.read(), Status::Starting | Status::Tracking(_))
    }

    pub fn release_camera(self) {
        self.sensor.stop();
    }

    /// Takes over `other`'s camera and its calibration, which spares the visitor the dots.
    pub fn continue_from(self, other: Self) {
        self.procedure.set_value(other.procedure.read_value().as_ref().map(Procedure::without_pictures));
        self.sensor.device.set(other.sensor.device.get_untracked());
        self.is_dark.set(other.is_dark.get_untracked());
    }

    /// Shows one picture, at once if the last has just finished, and otherwise when the visitor is ready.
    pub fn show_only(self, photo: Photo, is_open_ended: bool) {
        self.procedure
            .write_value()
            .get_or_insert_with(|| Procedure::new(self.source, Vec::new(), 0, window_size()));
        let stimulus = photo.stimulus();
        self.photos.set(vec![photo]);
        let is_tracking = matches!(*self.sensor.status.read_untracked(), Status::Tracking(_));
        self.act(|procedure| {
            procedure.replace_pictures(stimulus, is_open_ended);
            if is_tracking && procedure.estimator().is_some() {
                procedure.resume();
            }
        });
        if !is_tracking {
            self.start_camera(None);
        }
    }

    /// Ends an open-ended picture.
    pub fn finish(self) {
        self.act(Procedure::finish);
    }

    /// Of the picture that `show_only` showed, unless it was skipped.
    pub fn scanpath(self) -> Option<Scanpath> {
        self.procedure.read_value().as_ref()?.recording().scanpaths().into_values().next()
    }

    /// That of the tracker's last validation.
    pub fn quality(self) -> Option<gazeprint_core::gaze::Quality> {
        self.procedure.read_value().as_ref()?.validation()?.quality()
    }

    pub(crate) fn calibrated_camera(self) -> Option<CalibratedCamera> {
        let estimator = self.procedure.read_value().as_ref()?.estimator()?.clone();
        Some(CalibratedCamera {
            estimator,
            window: window_size(),
            device: self.sensor.device.get_untracked(),
        })
    }

    /// The first `count` of the `photos` are to be shown.
    pub(crate) fn begin(self, photos: Vec<Photo>, count: usize) {
        let stimuli = photos.iter().map(Photo::stimulus).collect();
        self.procedure.set_value(Some(Procedure::new(self.source, stimuli, count, window_size())));
        self.photos.set(photos);
    }

    pub(crate) fn forget(self) {
        self.sensor.stop();
        self.procedure.set_value(None);
        self.screen.set(None);
    }

    /// `None` means the same one as before.
    pub(crate) fn start_camera(self, device: Option<String>) {
        self.sensor.start(
            self.host.get_value(),
            device.or(self.sensor.device.get_untracked()),
            move |event| {
                let mut gaze = None;
                self.act(|procedure| match event {
                    Event::Frame(ms, observation) => gaze = procedure.observe(ms, observation),
                    Event::Unplugged => {
                        procedure.interrupt(Interruption::Unplugged);
                        if procedure.screen() == Screen::Ready {
                            self.sensor.status.set(Status::Failed(Interruption::Unplugged.to_string()));
                        }
                    }
                    Event::Failed if procedure.screen() == Screen::Finished => {}
                    Event::Failed => procedure.stop(),
                    Event::Changed => {
                        procedure.stop();
                        procedure.interrupt(Interruption::Unplugged);
                    }
                });
                gaze.into_iter().for_each(|sample| self.tell(Recorded::Gaze(sample)));
            },
        );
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
            self.tell(Recorded::Finished);
        }
        if !self.is_ticking.get_value() {
            self.tick_while_recording();
        }
    }

    fn tell(self, event: Recorded) {
        self.listener.get_value()(event);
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
