//! The camera and its face tracking, switched on and off together.

use crate::camera::{Camera, CameraError, Device, devices};
use crate::{Host, Tracking};
use gazeprint_webcam::{Advice, Observation};
use leptos::html::Video;
use leptos::prelude::*;
use leptos::task::spawn_local;

#[derive(Clone, PartialEq)]
pub enum Status {
    Off,
    Asking,
    Starting,
    /// With what the visitor should change, if anything.
    Tracking(Option<Advice>),
    Failed(String),
}

pub enum Event {
    /// With the frame's capture time.
    Frame(f64, Observation),
    Unplugged,
    /// Another camera than the last one has opened.
    Changed,
    Failed,
}

#[derive(Clone, Copy)]
pub struct Sensor {
    pub video: NodeRef<Video>,
    pub status: RwSignal<Status>,
    pub devices: RwSignal<Vec<Device>>,
    /// The id of the camera that opened last.
    pub device: RwSignal<Option<String>>,
    running: StoredValue<Option<(Camera, Tracking)>, LocalStorage>,
    /// Counts stops, so that a camera that opens after one is released at once.
    stops: StoredValue<u32>,
}

impl Sensor {
    pub fn new() -> Self {
        Self {
            video: NodeRef::new(),
            status: RwSignal::new(Status::Off),
            devices: RwSignal::default(),
            device: RwSignal::default(),
            running: StoredValue::new_local(None),
            stops: StoredValue::new(0),
        }
    }

    pub fn stop(self) {
        *self.stops.write_value() += 1;
        self.running.set_value(None);
        self.status.set(Status::Off);
        if let Some(video) = self.video.get_untracked() {
            video.set_src_object(None);
        }
    }

    /// `wanted` is a camera's id. If that one is gone, any other will do.
    pub fn start(self, host: Host, wanted: Option<String>, listener: impl Fn(Event) + Copy + 'static) {
        self.stop();
        self.status.set(Status::Asking);
        let stops = self.stops.get_value();
        spawn_local(async move {
            let mut opened = Camera::open(wanted.as_deref()).await;
            if wanted.is_some()
                && matches!(opened, Err(CameraError::Missing))
                && self.stops.get_value() == stops
            {
                opened = Camera::open(None).await;
            }
            if self.stops.get_value() != stops {
                return;
            }
            if let Err(error) =
                opened.map_err(anyhow::Error::msg).and_then(|camera| self.track(&host, camera, listener))
            {
                self.status.set(Status::Failed(error.to_string()));
            }
            self.devices.set(devices().await.unwrap_or_default());
        });
    }

    fn track(
        self,
        host: &Host,
        camera: Camera,
        listener: impl Fn(Event) + Copy + 'static,
    ) -> anyhow::Result<()> {
        let Some(video) = self.video.get_untracked() else { return Ok(()) };
        camera.show_in(&video, move || {
            self.stop();
            listener(Event::Unplugged);
        });
        let tracking = Tracking::start(host, video, move |frame| match frame {
            Ok((ms, observation)) => {
                let status = Status::Tracking(Advice::on(&observation));
                // A camera may repeat a frame, which says nothing new.
                let has_changed = !matches!(observation, Observation::RepeatedFrame)
                    && self.status.read_untracked() != status;
                if has_changed {
                    self.status.set(status);
                }
                listener(Event::Frame(ms, observation));
            }
            Err(message) => {
                self.stop();
                self.status.set(Status::Failed(message));
                listener(Event::Failed);
            }
        })?;
        let id = camera.id();
        let last = self.device.get_untracked();
        if last.is_some() && last != id {
            listener(Event::Changed);
        }
        self.device.set(id);
        self.running.set_value(Some((camera, tracking)));
        self.status.set(Status::Starting);
        Ok(())
    }
}
