//! What a page and its workers say to each other. It is private: both sides are built and shipped
//! together. Files travel as URLs, which for a visitor's own are `blob:` ones.

use gazeprint_core::gaze::Quality;
use gazeprint_core::{Fixation, Recording, Viewport};
use gazeprint_import::Options;
use gazeprint_webcam::Seen;
use serde::{Deserialize, Serialize};
use wasm_bindgen::{JsCast, JsValue};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    WebGpu,
    Cpu,
}

/// A worker's first message. It hears no other until it has said `Listening`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Takes `Order`s. `None` leaves the backend to the worker.
    Model { backend: Option<Backend>, backbone: ModelUrls },
    /// Takes `[ImageBitmap, ms]`, and answers each with `Seen`.
    Faces { detector: String, mesh: String },
    /// Answers once, with `Read`. Each file is a name and a URL.
    Reader { files: Vec<(String, String)>, options: Options },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelUrls {
    pub config: String,
    pub weights: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PictureUrl {
    pub name: String,
    pub url: String,
    /// `None` is all of it.
    pub viewport: Option<Viewport>,
}

/// Something to search for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetUrl {
    pub picture: PictureUrl,
    /// Its left, top, width and height there.
    pub part: [u32; 4],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    Run(Box<Request>),
    /// That request gets no answer.
    Cancel(u32),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub id: u32,
    pub model: ModelUrls,
    pub job: Job,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Job {
    /// Loads the model, and encodes a picture for later jobs.
    Prepare(Option<PictureUrl>),
    Predict(Question),
    Calibrate(Lesson),
    /// Times predictions, in a worker that has made none.
    Benchmark(Question),
    /// The networks' raw outputs, for comparing backends.
    Trace {
        picture: PictureUrl,
        fixations: Vec<Fixation>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub picture: PictureUrl,
    /// `None` is free viewing.
    pub target: Option<TargetUrl>,
    /// A profile's JSON, or `None` for the average viewer.
    pub profile: Option<String>,
    pub seconds: f64,
    /// How many scanpaths to draw at random. `None` asks for the typical one.
    pub samples: Option<usize>,
    pub seed: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lesson {
    /// The text of a file of scanpaths.
    pub scanpaths: String,
    /// Whose to use, if they are several viewers'.
    pub subject: Option<String>,
    pub recording: Recording,
    /// By their name in the scanpaths, with or without its folders.
    pub pictures: Vec<PictureUrl>,
    pub webcam: Option<Quality>,
    pub pointer: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reply {
    Listening,
    /// Of the job under way, on which any others wait.
    Progress(Progress),
    Done {
        id: u32,
        answer: Answer,
    },
    Failed {
        id: u32,
        message: String,
    },
    /// The worker or its device is at fault, not a request. The page should replace it.
    Broken {
        message: String,
    },
    Seen {
        ms: f64,
        seen: Box<Seen>,
    },
    Read {
        /// Of the first file's columns.
        titles: Vec<String>,
        /// As JSON, or why there is none.
        study: Result<String, String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub doing: String,
    /// From 0 to 1, where it is known.
    pub share: Option<f64>,
}

impl Progress {
    pub fn of(doing: &str) -> Self {
        Self { doing: doing.into(), share: None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Prepared(Prepared),
    Prediction(Prediction),
    Profile(Calibrated),
    Speed(Speed),
    Trace(Backend, [Vec<f32>; 3]),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prepared {
    pub backend: Backend,
    /// The model's.
    pub name: String,
    pub weights_sha256: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    pub backend: Backend,
    pub viewport: Viewport,
    /// In the whole picture's pixels.
    pub draws: Vec<Vec<Fixation>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibrated {
    pub json: String,
    pub warnings: Vec<String>,
}

/// Of whole predictions, from the picture's file to its scanpath.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Speed {
    pub backend: Backend,
    /// It includes compiling.
    pub first_ms: f64,
    pub picture_ms: f64,
    /// On a picture that is already encoded.
    pub viewer_ms: f64,
    /// The most that the worker's wasm has held.
    pub megabytes: f64,
    /// Shaders in all, and the rest for each new picture.
    pub gpu: GpuCalls,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GpuCalls {
    pub shaders: u32,
    pub dispatches: u32,
    pub reads: u32,
}

/// A browser knows a chosen file by its name alone.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

/// What a browser threw.
pub fn js_error(error: JsValue) -> anyhow::Error {
    let error = error.dyn_into::<js_sys::Error>();
    anyhow::Error::msg(error.map_or_else(|other| format!("{other:?}"), |error| error.message().into()))
}
