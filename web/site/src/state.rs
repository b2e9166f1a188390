//! What the visitor has chosen.

use anyhow::Result;
use gazeprint_core::Viewing;
use gazeprint_logic::live::LiveSource;
use gazeprint_logic::view::{Mode, WINDOW_STEPS};
use gazeprint_logic::viewer::Viewer;
use gazeprint_page::{Engine, Host};
use gazeprint_protocol::{Backend, Progress, from_js};
use leptos::prelude::*;
use web_sys::{UrlSearchParams, Worker, WorkerOptions, WorkerType};

use crate::areas::Areas;
use crate::gallery::Gallery;
use crate::library::Library;
use crate::models::Models;
use crate::search::Search;
use crate::surroundings::Surroundings;

pub type EngineHandle = StoredValue<Engine, LocalStorage>;

#[derive(Clone, Copy)]
pub struct State {
    pub engine: EngineHandle,
    pub gallery: Gallery,
    pub library: Library,
    pub models: Models,
    pub areas: Areas,
    pub search: Search,
    pub surroundings: Surroundings,
    /// While there is a source, the Live view is shown in place of `mode`.
    pub live: RwSignal<Option<LiveSource>>,
    has_chosen_view: StoredValue<bool>,
    pub mode: RwSignal<Mode>,
    pub typed_seconds: RwSignal<Option<f64>>,
    /// The heatmap's, in steps of the viewing time.
    pub window: RwSignal<[u32; 2]>,
    /// The seed of the random scanpath on show, or `None` for the typical one.
    pub draw: RwSignal<Option<u32>>,
}

impl State {
    pub fn new() -> Self {
        let new_worker = || {
            let options = WorkerOptions::new();
            options.set_type(WorkerType::Module);
            Worker::new_with_options("./worker.js", &options)
        };
        let engine =
            StoredValue::new_local(Engine::new(Host::new(new_worker, Default::default()), wanted_backend()));
        let gallery = Gallery::new(engine);
        Self {
            engine,
            gallery,
            library: Library::new(),
            models: Models::new(engine),
            areas: Areas::new(gallery),
            search: Search::default(),
            surroundings: Surroundings::new(),
            live: RwSignal::new(Some(LiveSource::Recording)),
            has_chosen_view: StoredValue::new(false),
            mode: RwSignal::new(Mode::Scanpath),
            typed_seconds: RwSignal::new(None),
            window: RwSignal::new([0, WINDOW_STEPS]),
            draw: RwSignal::new(None),
        }
    }

    /// At the visitor's wish. `None` is the view of `mode`.
    pub fn choose_view(self, live: Option<LiveSource>) {
        self.has_chosen_view.set_value(true);
        self.live.set(live);
    }

    /// From the view that the page opened on to a prediction, unless the visitor has chosen a view.
    pub fn leave_opening(self) {
        if !self.has_chosen_view.get_value() && self.live.get_untracked().is_some() {
            self.live.set(None);
        }
    }

    /// Only the average viewer uses the chosen model.
    pub fn show_average(self) {
        self.library.chosen.set(Some(Viewer::AVERAGE_ID.into()));
    }

    pub async fn add_model(
        self,
        files: Vec<web_sys::File>,
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<()> {
        self.models.add(files, on_progress).await.inspect(|()| self.show_average())
    }

    /// The viewing time: the visitor's, or else the chosen viewer's own.
    pub fn seconds(self) -> f64 {
        let own = || Some(self.library.viewer()?.profile?.seconds());
        self.typed_seconds.get().or_else(own).unwrap_or(Viewing::default().seconds)
    }

    pub fn window_seconds(self) -> [f64; 2] {
        self.window.get().map(|step| f64::from(step) / f64::from(WINDOW_STEPS) * self.seconds())
    }
}

/// What `?backend=` asks for.
pub fn wanted_backend() -> Option<Backend> {
    let query = UrlSearchParams::new_with_str(&window().location().search().ok()?).ok()?;
    from_js(query.get("backend")?.to_lowercase().into()).ok()
}
