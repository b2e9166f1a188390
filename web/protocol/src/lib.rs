//! What a page and its workers say to each other. It is private: both sides are built and shipped
//! together. Files travel as URLs, which for a visitor's own are `blob:` ones.

mod download;
mod files;
mod live;
mod reports;

use gazeprint_core::{
    Area, Attention, Bits, Fixation, ModelIdentity, Problem, Profile, Scanpath, Screenful, Setup, Viewport,
};
use gazeprint_import::{Options, Placement, Study};
use gazeprint_webcam::Observation;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::{JsCast, JsValue};

pub use download::download;
pub use files::{Files, ModuleUrls, url_in};
pub use live::{Lesson, Next, NextRequest, RunRequest, RunStart, RunTask, Wants};
pub use reports::{Compared, DesignsRequest, Studied, StudyRequest};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    WebGpu,
    Cpu,
}

/// A worker's first message. It takes no other until it has replied `Listening`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Takes `Order`s. `None` leaves the backend to the worker.
    Model { backend: Option<Backend>, files: Files },
    /// Takes `[ImageBitmap, ms]`, and answers each with `Tracked`.
    Faces { detector: String, mesh: String },
}

/// In place of a `Role`, for a worker that answers once, with `Read`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reading {
    pub reader: ModuleUrls,
    /// Each a name and a URL.
    pub files: Vec<(String, String)>,
    pub options: Options,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelUrls {
    pub config: String,
    pub weights: String,
}

/// The models on offer. The engine decides which one a job needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Models {
    /// For the average viewer and new profiles: a built-in model's name, or a key of `own`.
    pub chosen: Option<String>,
    /// A profile does not bring its own model, and so is rebuilt for the chosen one.
    pub is_required: bool,
    /// The user's. A profile finds its model under its weights' SHA-256, or as the chosen one.
    pub own: Vec<(String, ModelUrls)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PictureUrl {
    pub name: String,
    pub url: String,
    /// `None` is all of it, which a prediction may split into screenfuls.
    pub viewport: Option<Viewport>,
}

/// Something to search for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetUrl {
    pub picture: PictureUrl,
    /// Its left, top, width and height there. `None` is all of it.
    pub part: Option<[u32; 4]>,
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
    pub models: Models,
    pub job: Job,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Job {
    Prepare(PrepareRequest),
    Predict(PredictRequest),
    Next(Box<NextRequest>),
    Run(Box<RunRequest>),
    Areas {
        viewing: ViewingRequest,
        areas: Vec<Area>,
        seed: u32,
    },
    Designs(Box<DesignsRequest>),
    Calibrate(CalibrateRequest),
    Study(Box<StudyRequest>),
    /// Without a profile, the viewer is the average one.
    Likelihood {
        study: Box<Study>,
        profile: Option<Box<Profile>>,
        setup: Setup,
        pictures: PictureUrls,
        targets: PictureUrls,
    },
    /// Times predictions, in a worker that has made none.
    Benchmark(PredictRequest),
    /// The networks' raw outputs, for comparing backends.
    Trace {
        picture: PictureUrl,
        fixations: Vec<Fixation>,
    },
}

/// Loads a model, and encodes a picture for later jobs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PrepareRequest {
    pub picture: Option<PictureUrl>,
    /// The model of the profile that those jobs are for.
    pub model: Option<ModelIdentity>,
    pub is_search: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Viewer {
    /// Under this model, to stand beside a profile of it.
    Average(Option<ModelIdentity>),
    Profile(Box<Profile>),
}

impl Viewer {
    pub fn profile(&self) -> Option<&Profile> {
        if let Self::Profile(profile) = self { Some(profile) } else { None }
    }

    pub fn model(&self) -> Option<&ModelIdentity> {
        match self {
            Self::Average(model) => model.as_ref(),
            Self::Profile(profile) => Some(&profile.model),
        }
    }
}

/// Who looks at what, and for how long.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ViewingRequest {
    pub picture: PictureUrl,
    /// `None` is free viewing.
    pub target: Option<TargetUrl>,
    pub viewer: Viewer,
    /// For a picture with no viewport. `None` splits only a long page.
    pub screenful: Option<Screenful>,
    /// Of each screenful.
    pub seconds: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PredictRequest {
    pub viewing: ViewingRequest,
    /// How many scanpaths to draw at random. `None` asks for the typical one.
    pub samples: Option<usize>,
    pub seed: u32,
}

/// What a profile is made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Gaze {
    /// Files as they were read. Without `skips_missing`, a missing picture is an error.
    Study { study: Box<Study>, subject: Option<String>, placement: Placement, skips_missing: bool },
    /// One viewer's, in their pictures' pixels.
    Scanpaths(Vec<Scanpath>),
    /// To be rebuilt.
    Profile(Box<Profile>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CalibrateRequest {
    pub gaze: Gaze,
    /// Only what the user has said. The engine works out the rest.
    pub setup: Setup,
    pub pictures: PictureUrls,
    /// The pictures of search targets.
    pub targets: PictureUrls,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PictureUrls {
    /// They are matched to the gaze's names whatever their letter case, folders and ending.
    Files(Vec<PictureUrl>),
    /// Its absolute URL. The gaze's names are paths in it.
    Folder(String),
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
        problem: Problem,
    },
    /// The worker or its device is at fault, not a request. The page should replace it.
    Broken {
        message: String,
    },
    Tracked {
        ms: f64,
        observation: Box<Observation>,
    },
    Read {
        /// Of the first file's columns.
        titles: Vec<String>,
        study: Result<Box<Study>, Problem>,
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
    Next(Next),
    Lesson(Lesson),
    Attention(Vec<Attention>),
    Compared(Compared),
    Profile(Calibrated),
    Studied(Studied),
    Likelihood(Likelihood),
    Speed(Speed),
    Trace(Backend, [Vec<f32>; 3]),
}

/// Lets a job's caller name the answer that it expects by its type.
macro_rules! answers {
    ($($variant:ident($kind:ty)),*) => {$(
        impl TryFrom<Answer> for $kind {
            type Error = ();

            fn try_from(answer: Answer) -> Result<Self, ()> {
                if let Answer::$variant(inner) = answer { Ok(inner) } else { Err(()) }
            }
        }
    )*};
}

answers!(
    Prepared(Prepared),
    Prediction(Prediction),
    Next(Next),
    Lesson(Lesson),
    Attention(Vec<Attention>),
    Compared(Compared),
    Profile(Calibrated),
    Studied(Studied),
    Likelihood(Likelihood),
    Speed(Speed)
);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Likelihood {
    pub viewer: Bits,
    pub average: Bits,
    pub warnings: Vec<Problem>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prepared {
    pub backend: Backend,
    pub model: ModelIdentity,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    pub backend: Backend,
    pub viewport: Viewport,
    /// Of all its screenfuls.
    pub seconds: f64,
    /// In the whole picture's pixels.
    pub draws: Vec<Vec<Fixation>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibrated {
    pub profile: Box<Profile>,
    pub warnings: Vec<Problem>,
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
    /// A live forecast and the running likelihood, after one more fixation and after one more of a webcam's samples.
    pub update_ms: [f64; 2],
    /// The most that the worker's wasm has held, with the backbone's.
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

/// As plain objects, arrays and numbers. A 64-bit integer, such as a viewer's id, may not fit a number.
pub fn to_js(value: &impl Serialize) -> JsValue {
    let serializer = serde_wasm_bindgen::Serializer::json_compatible()
        .serialize_bytes_as_arrays(false)
        .serialize_large_number_types_as_bigints(true);
    value.serialize(&serializer).expect("messages are plain data")
}

pub fn from_js<T: DeserializeOwned>(value: JsValue) -> anyhow::Result<T> {
    serde_wasm_bindgen::from_value(value).map_err(|error| js_error(error.into()))
}

/// What a browser threw.
pub fn js_error(error: JsValue) -> anyhow::Error {
    let error = error.dyn_into::<js_sys::Error>();
    anyhow::Error::msg(error.map_or_else(|other| format!("{other:?}"), |error| error.message().into()))
}
