//! Two designs side by side: what is compared, and asking for its figures.

mod rows;
mod view;

use std::sync::Arc;

use anyhow::Result;
use gazeprint_core::{Area, Problem};
use gazeprint_import::MAX_AREAS_PER_PICTURE;
use gazeprint_logic::remedies;
use gazeprint_logic::view::{Mode, area_between};
use gazeprint_page::{Photo, Task};
use gazeprint_protocol::{Backend, Compared, DesignsRequest, Job, Progress};
use leptos::prelude::*;

use crate::search::Target;
use crate::state::State;

pub use view::DesignsView;

#[derive(Clone, Copy, Default, PartialEq)]
enum Who {
    #[default]
    Chosen,
    Prior,
    OwnProfiles,
}

#[derive(Clone, PartialEq)]
enum Outcome {
    /// An area is still to be marked.
    Idle,
    Working(Progress),
    Done(Arc<Compared>),
    Failed(String),
}

/// The first design is the chosen picture.
#[derive(Clone, Copy)]
pub struct Designs {
    state: State,
    /// The URL of the one that the visitor wants beside it.
    second: RwSignal<Option<String>>,
    who: RwSignal<Who>,
    pair: Memo<Option<[Photo; 2]>>,
    outcome: RwSignal<Outcome>,
    attempts: RwSignal<u32>,
}

impl Designs {
    pub fn new(state: State) -> Self {
        let second = RwSignal::<Option<String>>::default();
        let pair = Memo::new(move |_| {
            let others = others(state);
            let wanted = others.iter().find(|photo| Some(&photo.url.0) == second.read().as_ref());
            Some([state.gallery.photo()?, wanted.or(others.first())?.clone()])
        });
        let outcome = RwSignal::new(Outcome::Idle);
        let this =
            Self { state, second, who: RwSignal::default(), pair, outcome, attempts: RwSignal::new(0) };
        let wanted = Memo::new(move |_| {
            let is_shown = state.live.read().is_none() && state.mode.get() == Mode::Designs;
            Some((is_shown.then(|| this.request())??, state.models.offered()))
        });
        Effect::new(move |_: Option<Option<Task>>| {
            this.attempts.track();
            outcome.set(Outcome::Idle);
            let (request, _) = wanted.get()?;
            let on_progress = move |progress| outcome.set(Outcome::Working(progress));
            on_progress(Progress::of("Starting the model"));
            Some(Task::spawn(async move {
                outcome.set(match this.ask(request, on_progress).await {
                    Ok(compared) => Outcome::Done(compared.into()),
                    Err(error) => Outcome::Failed(Problem::of(&error).message(remedies::site_prediction)),
                })
            }))
        });
        this
    }

    /// The result's `data-state`, and the backend once there are figures.
    pub fn phase(self) -> (&'static str, Option<Backend>) {
        match &*self.outcome.read() {
            Outcome::Idle => ("done", None),
            Outcome::Working(_) => ("working", None),
            Outcome::Done(compared) => ("done", Some(compared.backend)),
            Outcome::Failed(_) => ("error", None),
        }
    }

    fn compared(self) -> Option<Arc<Compared>> {
        if let Outcome::Done(compared) = self.outcome.get() { Some(compared) } else { None }
    }

    /// `None` until there is an area.
    fn request(self) -> Option<DesignsRequest> {
        let State { areas, library, search, typed_seconds, .. } = self.state;
        let mut designs = self.pair.get()?.map(|photo| (photo.link(None), areas.on(&photo)));
        if designs[0].0.name == designs[1].0.name {
            designs[1].0.name += " (second)";
        }
        let target = search.target.read().as_ref().map(Target::link);
        let profiles = |viewers: Vec<gazeprint_logic::viewer::Viewer>| {
            let suited = viewers.into_iter().filter(|viewer| viewer.suits(target.is_some()));
            Vec::from_iter(suited.filter_map(|viewer| Some(viewer.profile?.without_support())))
        };
        let own = || profiles(library.viewers.get().into_iter().filter(|viewer| viewer.is_own).collect());
        let (profiles, population) = match self.who.get() {
            Who::Chosen => (profiles(Vec::from_iter(library.viewer())), None),
            Who::Prior => (Vec::new(), Some(Vec::new())),
            Who::OwnProfiles => (Vec::new(), Some(own()).filter(|own| !own.is_empty())),
        };
        let has_areas = designs.iter().any(|(_, areas)| !areas.is_empty());
        // An old profile's own time is in its support, which is not sent.
        let seconds =
            if self.who.get() == Who::Chosen { Some(self.state.seconds()) } else { typed_seconds.get() };
        has_areas.then(|| DesignsRequest {
            designs: designs.into(),
            profiles,
            population,
            target,
            seconds,
            has_report: false,
        })
    }

    async fn ask(
        self,
        request: DesignsRequest,
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<Compared> {
        let State { engine, models, .. } = self.state;
        engine.get_value().ask(untrack(|| models.offered()), Job::Designs(request.into()), on_progress).await
    }

    /// Of the areas on either design, each once.
    fn names(self) -> Vec<String> {
        let mut names = Vec::new();
        for Area { name, .. } in
            self.pair.get().into_iter().flatten().flat_map(|photo| self.state.areas.on(&photo))
        {
            names.extend((!names.contains(&name)).then_some(name));
        }
        names
    }

    fn area(self, design: usize, name: &str) -> Option<Area> {
        self.state.areas.on(&self.pair.get()?[design]).into_iter().find(|area| area.name == name)
    }

    /// In place of any of its name, unless it lies off the design.
    fn put(self, design: usize, area: Area) {
        let Some(photo) = self.pair.get_untracked().map(|pair| pair[design].clone()) else { return };
        self.state.areas.edit_on(&photo, |areas| match areas.iter().position(|old| old.name == area.name) {
            _ if !area.overlaps(photo.size.into()) => {}
            Some(place) => areas[place] = area,
            None => areas.extend((areas.len() < MAX_AREAS_PER_PICTURE).then_some(area)),
        });
    }

    /// A new area, at one place on both.
    fn add(self, from: [f64; 2], to: [f64; 2]) {
        let others = untrack(|| {
            Vec::from_iter(
                self.pair.get().into_iter().flatten().flat_map(|photo| self.state.areas.on(&photo)),
            )
        });
        let area = area_between(from, to, &others);
        (0..2).for_each(|design| self.put(design, area.clone()));
    }

    fn edit_both(self, edit: impl Fn(&mut Vec<Area>)) {
        self.pair.get_untracked().iter().flatten().for_each(|photo| self.state.areas.edit_on(photo, &edit));
    }
}

/// The pictures that can stand beside the chosen one. The visitor's own come first.
fn others(state: State) -> Vec<Photo> {
    let chosen = state.gallery.photo();
    state.gallery.all().into_iter().filter(|photo| Some(photo) != chosen.as_ref()).collect()
}
