//! What the page and its workers say to each other. It is private to the site: both sides
//! are built and shipped together.

use gazeprint_core::gaze::Quality;
use gazeprint_core::{Fixation, Size};
use gazeprint_webcam::Seen;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    WebGpu,
    Cpu,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub id: u32,
    /// `None` leaves the choice to the worker. Only a worker's first request decides.
    pub backend: Option<Backend>,
    pub job: Job,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Job {
    /// `profile` is a profile's JSON, or `None` for the average viewer. `draw` seeds a random scanpath,
    /// and `None` asks for the typical one. A later request replaces this one.
    Predict { picture: File, profile: Option<String>, seconds: f64, draw: Option<u32> },
    /// `scanpaths` is one viewer's, as JSON, and `pictures` has the file for each in turn. The rest
    /// is as in a profile.
    Calibrate { scanpaths: String, pictures: Vec<File>, webcam: Option<Quality>, pointer: bool },
    /// The networks' raw outputs, for comparing backends.
    Trace { model: String, picture: File, fixations: Vec<Fixation> },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reply {
    /// The worker now hears requests. Earlier ones would be lost.
    Listening,
    Progress {
        id: u32,
        progress: Progress,
    },
    Done {
        id: u32,
        backend: Backend,
        answer: Answer,
    },
    Failed {
        id: u32,
        message: String,
    },
    /// The device is at fault, not the request. The page should replace the worker.
    Broken {
        message: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub doing: String,
    /// From 0 to 1, where it is known.
    pub share: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Prediction { size: Size, fixations: Vec<Fixation> },
    Profile { json: String, warnings: Vec<String> },
    Trace([Vec<f32>; 3]),
}

/// A worker of this name tracks faces and runs no jobs. It takes `[ImageBitmap, ms]`, and answers each.
pub const FACE_WORKER: &str = "face";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FaceReply {
    /// The worker now hears frames.
    Listening,
    Seen {
        ms: f64,
        seen: Seen,
    },
    Failed {
        message: String,
    },
}
