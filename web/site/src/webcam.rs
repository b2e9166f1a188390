//! The page's next step: calibrating the visitor, and then testing the result on them.

use gazeprint_logic::viewer::unused_name;
use gazeprint_page::flow::{CALIBRATION_FOLDER, Calibration, Flow, FlowDialog, FlowOptions};
use gazeprint_webcam::{Screen, Source};
use leptos::prelude::*;

use crate::library::Library;
use crate::state::State;

const PRIVACY: &str = "Nothing leaves this device. Your profile, which holds your gaze on the pictures, stays in this browser until you delete it.";

fn flow(state: State, source: Source) -> Flow {
    let engine = state.engine.get_value();
    let library = state.library;
    let first_id = Library::new_id();
    let on_profile = move |Calibration { person, mut profile, pictures, .. }| {
        let id = format!("{first_id}-{person}");
        let name = untrack(|| {
            library.find(&id).map_or_else(|| unused_name(&library.viewers.read()), |viewer| viewer.name())
        });
        profile.rename(name.as_str().into());
        library.put(id, profile, pictures);
    };
    Flow::new(FlowOptions {
        models: Default::default(),
        engine,
        source,
        folder: CALIBRATION_FOLDER.into(),
        privacy: PRIVACY,
        on_profile: Box::new(on_profile),
    })
}

#[component]
pub fn WebcamPanel(state: State) -> impl IntoView {
    let [webcam, pointer] = [Source::Webcam, Source::Pointer].map(|source| flow(state, source));
    let label = |flow: Flow, at_first: &'static str, tool: &'static str| {
        move || match flow.screen.get() {
            None => at_first.to_owned(),
            Some(Screen::Finished) => format!("See your {tool} recording"),
            Some(_) => format!("Go on with the {tool}"),
        }
    };
    view! {
        <section class="next-step" aria-label="Predict your own gaze">
            <Show when=move || webcam.can_test()>
                <button class="primary" data-test-me on:click=move |_| webcam.test()>"Test it on me"</button>
            </Show>
            <button class:primary=move || !webcam.can_test() data-webcam on:click=move |_| webcam.open()>
                {label(webcam, "Calibrate with your webcam", "webcam")}
            </button>
            <button class="link" data-pointer on:click=move |_| pointer.open()>
                {label(pointer, "No camera? Try it out with the pointer", "pointer")}
            </button>
        </section>
        <FlowDialog flow=webcam />
        <FlowDialog flow=pointer />
    }
}
