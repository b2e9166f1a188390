//! An open camera. It is released when dropped, so also when it opens after nobody wants it any more.

use std::fmt;

use gazeprint_protocol::to_js;
use js_sys::Reflect;
use serde_json::json;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{HtmlVideoElement, MediaDeviceInfo, MediaDeviceKind, MediaStream, MediaStreamTrack};

use crate::browser::window;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CameraError {
    Denied,
    Missing,
    Busy,
    Insecure,
    Unsupported,
}

impl From<JsValue> for CameraError {
    fn from(error: JsValue) -> Self {
        // In Firefox and WebKit, an `OverconstrainedError` is no `DOMException`.
        match Reflect::get(&error, &"name".into()).ok().and_then(|name| name.as_string()).as_deref() {
            Some("NotAllowedError" | "SecurityError") => Self::Denied,
            Some("NotFoundError" | "OverconstrainedError") => Self::Missing,
            Some("NotReadableError" | "AbortError") => Self::Busy,
            _ if !window().is_secure_context() => Self::Insecure,
            _ => Self::Unsupported,
        }
    }
}

impl fmt::Display for CameraError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Denied => "The camera is blocked. Allow it with the icon beside this page's address, or in your system's privacy settings.",
            Self::Missing => "No camera was found. Connect one, or switch it on.",
            Self::Busy => "The camera is busy or would not start. Close any other program that uses it.",
            Self::Insecure => "Browsers offer the camera only to pages with an https address.",
            Self::Unsupported => "This browser cannot read frames from a camera. Update it, or try another.",
        })
    }
}

#[derive(Clone, PartialEq)]
pub struct Device {
    pub id: String,
    pub label: String,
}

pub struct Camera(MediaStream);

impl Camera {
    /// `None` leaves the choice to the browser.
    pub async fn open(device: Option<&str>) -> Result<Self, CameraError> {
        // More pixels than these only slow the tracker down.
        let mut video = json!({"width": 1280.0, "height": 720.0, "frameRate": 30.0, "facingMode": "user"});
        if let Some(id) = device {
            video["deviceId"] = json!({"exact": id});
        }
        let constraints = to_js(&json!({"video": video}));
        let request = window()
            .navigator()
            .media_devices()?
            .get_user_media_with_constraints(constraints.unchecked_ref())?;
        Ok(Self(JsFuture::from(request).await?.unchecked_into()))
    }

    /// `on_ended` is called if it is unplugged, or its permission is withdrawn.
    pub fn show_in(&self, video: &HtmlVideoElement, on_ended: impl Fn() + 'static) {
        let on_ended = Closure::<dyn Fn()>::new(on_ended).into_js_value();
        self.tracks().for_each(|track| track.set_onended(Some(on_ended.unchecked_ref())));
        video.set_src_object(Some(&self.0));
    }

    pub fn id(&self) -> Option<String> {
        self.tracks().next()?.get_settings().get_device_id()
    }

    fn tracks(&self) -> impl Iterator<Item = MediaStreamTrack> {
        self.0.get_tracks().into_iter().map(JsCast::unchecked_into)
    }
}

impl Drop for Camera {
    fn drop(&mut self) {
        self.tracks().for_each(|track| track.stop());
    }
}

/// Browsers name cameras only once one has been allowed.
pub async fn devices() -> Result<Vec<Device>, CameraError> {
    let all = JsFuture::from(window().navigator().media_devices()?.enumerate_devices()?).await?;
    let all = all.unchecked_into::<js_sys::Array>().into_iter().map(MediaDeviceInfo::unchecked_from_js);
    let cameras =
        all.filter(|info| info.kind() == MediaDeviceKind::Videoinput && !info.device_id().is_empty());
    Ok(cameras.map(|info| Device { id: info.device_id(), label: info.label() }).collect())
}
