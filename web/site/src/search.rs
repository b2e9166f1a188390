//! Giving the viewer something to look for.

use gazeprint_core::{Area, MAX_PICTURE_BYTES};
use gazeprint_logic::live::moved_by_key;
use gazeprint_logic::target::{record, square_around};
use gazeprint_page::{Photo, read};
use gazeprint_protocol::TargetUrl;
use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::html::Div;
use leptos::prelude::*;

use crate::files::{FileButton, PICTURE_TYPES};
use crate::frame::shares_of;
use crate::state::State;
use crate::work::{Work, WorkView};

#[derive(Clone, PartialEq)]
pub struct Target {
    photo: Photo,
    /// Its left, top, width and height in the photo. `None` is all of it.
    part: Option<[u32; 4]>,
}

impl Target {
    pub fn link(&self) -> TargetUrl {
        TargetUrl { picture: self.photo.link(None), part: self.part }
    }

    pub fn record(&self, searched: &Photo) -> gazeprint_core::Search {
        record(&self.photo.name, self.part, self.photo == *searched)
    }

    /// Where it is, if it was taken from this photo. It has no name, which the last fixation would cover.
    pub fn area_on(&self, photo: &Photo) -> Option<Area> {
        let [x, y, width, height] = self.record(photo).bbox?;
        Some(Area { name: String::new(), x, y, width, height })
    }

    pub fn in_words(&self) -> String {
        format!("searching for {}{}", if self.part.is_some() { "a part of " } else { "" }, self.photo.name)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Search {
    /// `None` is free viewing.
    pub target: RwSignal<Option<Target>>,
    /// The next click on the picture chooses the target.
    pub is_picking: RwSignal<bool>,
}

impl Search {
    fn choose(self, target: Option<Target>) {
        self.is_picking.set(false);
        self.target.set(target);
    }

    fn is_on(self) -> bool {
        self.is_picking.get() || self.target.read().is_some()
    }

    /// Escape ends the picking, and then the search.
    fn step_back(self) {
        self.choose(self.target.get().filter(|_| self.is_picking.get()));
    }
}

/// It switches search on and off.
#[component]
pub fn SearchButton(state: State) -> impl IntoView {
    let search = state.search;
    window_event_listener(leptos::ev::keydown, move |event| {
        if event.key() == "Escape" && search.is_on() && !state.surroundings.is_covered.get() {
            search.step_back();
            focus_search_button();
        }
    });
    let switch = move |_| if search.is_on() { search.choose(None) } else { search.is_picking.set(true) };
    view! { <button class="small" data-search aria-pressed=move || search.is_on().to_string() on:click=switch>"Search"</button> }
}

/// The control that had the focus is about to be removed.
fn focus_search_button() {
    if let Ok(Some(button)) = document().query_selector("[data-search]") {
        let _ = wasm_bindgen::JsCast::unchecked_into::<web_sys::HtmlElement>(button).focus();
    }
}

/// Above every view, while search is on.
#[component]
pub fn SearchBar(search: Search) -> impl IntoView {
    let work = Work::default();
    let load = move |files: Vec<web_sys::File>| {
        work.start("Reading the target", async move {
            let Some(file) = files.first() else { return Ok(()) };
            search.choose(Some(Target {
                part: None,
                photo: Photo::new(read(file, MAX_PICTURE_BYTES).await?)?,
            }));
            Ok(())
        })
    };
    let about = move || {
        match search.target.get().filter(|_| !search.is_picking.get()) {
        None => view! { <p id="search-keys">"Click a small thing to hunt for, or use the arrow keys and Enter."</p> }.into_any(),
        Some(target) => {
            let Target { photo, part } = &target;
            let [x, y, width, height] = part.unwrap_or([0, 0, photo.size.width, photo.size.height]);
            view! {
                <div class="field" data-target-chosen>
                    <svg class="target" aria-hidden="true" viewBox=format!("{x} {y} {width} {height}")>
                        <image href=photo.source() width=photo.size.width height=photo.size.height />
                    </svg>
                    <p class="sentence">{target.in_words()}</p>
                </div>
            }
            .into_any()
        }
    }
    };
    let stop = move |_| {
        search.choose(None);
        focus_search_button();
    };
    view! {
        <div class="row searching" hidden=move || !search.is_on()>
            {about}
            <div class="actions">
                <button class="small" data-pick-target hidden=search.is_picking on:click=move |_| search.is_picking.set(true)>"Pick another"</button>
                <FileButton label="Add a picture of it" kind="target" accept=PICTURE_TYPES on_files=load />
                <button class="small" data-stop-searching on:click=stop>"Stop searching"</button>
            </div>
            <WorkView work />
        </div>
    }
}

#[component]
pub fn TargetPad(state: State) -> impl IntoView {
    let pad = NodeRef::<Div>::new();
    // In shares of the picture, once a key has moved it.
    let cursor = RwSignal::new(None::<[f64; 2]>);
    Effect::new(move || drop(pad.get().map(|pad| pad.focus())));
    let pick = move |place: [f64; 2]| {
        let shown = state.gallery.photo().zip(state.gallery.viewport());
        state.search.choose(
            shown.map(|(photo, viewport)| Target { photo, part: Some(square_around(viewport, place)) }),
        );
    };
    let click = move |event: MouseEvent| pad.get().iter().for_each(|pad| pick(shares_of(&event, pad)));
    let press = move |event: KeyboardEvent| {
        let Some(size) = state.gallery.viewport().map(|viewport| viewport.size) else { return };
        let ([across, down], [width, height]) = (cursor.get().unwrap_or([0.5; 2]), size.sides());
        match (&event.key()[..], moved_by_key([across * width, down * height], &event.key(), size.into())) {
            ("Enter" | " ", _) => {
                pick([across, down]);
                focus_search_button();
            }
            (_, Some([x, y])) => cursor.set(Some([x / width, y / height])),
            (_, None) => return,
        }
        event.prevent_default();
    };
    let percent = move |axis: usize| format!("{}%", 100.0 * cursor.get().map_or(0.5, |place| place[axis]));
    view! {
        <div class="pad picking" data-target-pad node_ref=pad tabindex="0" role="application" aria-label="Pick the thing to search for" aria-describedby="search-keys" on:click=click on:keydown=press>
            <span style:left=move || percent(0) style:top=move || percent(1)></span>
        </div>
    }
}
