//! The page's next step: calibrating the visitor, and then predicting them live.

use gazeprint_logic::live::LiveSource;
use gazeprint_page::flow::{CALIBRATION_FOLDER, Calibration, Flow, FlowDialog, FlowOptions, ProfileStatus};
use gazeprint_webcam::{Recording, Screen, Source};
use leptos::prelude::*;

use crate::live::{LiveDialog, Sitting};
use crate::state::State;
use crate::store::new_id;

/// The name of a profile that the visitor records.
pub const YOU: &str = "You";
const PRIVACY: &str = "Nothing leaves this device. Your profile, which holds your gaze on the pictures, stays in this browser until you delete it.";

/// The webcam's has the `pointer`'s to fall back on. `last` gets the id of each profile that it makes.
pub fn flow(state: State, pointer: Option<Flow>, last: RwSignal<Option<String>>) -> Flow {
    let library = state.library;
    let first_id = StoredValue::new(new_id());
    let id_in = move |flow: Flow| format!("{}-{}", first_id.read_value(), flow.person());
    let recorded_person = StoredValue::new(0);
    let on_profile = move |flow: Flow, Calibration { profile, pictures, .. }: &Calibration| {
        let (id, mut profile) = (id_in(flow), profile.clone());
        let name =
            untrack(|| library.find(&id)).map_or_else(|| library.unused_name(YOU), |viewer| viewer.name());
        profile.rename(name.as_str().into());
        library.put(id.clone(), profile, pictures.clone());
        recorded_person.set_value(flow.person());
        last.set(Some(id));
    };
    let flow = Flow::new(FlowOptions {
        models: Default::default(),
        engine: state.engine.get_value(),
        source: if pointer.is_some() { Source::Webcam } else { Source::Pointer },
        folder: CALIBRATION_FOLDER.into(),
        privacy: PRIVACY,
        subject: Recording::SUBJECT.into(),
        on_profile: Box::new(on_profile),
        on_pointer: pointer.map(|pointer| Box::new(move || pointer.open()) as _),
    });
    // Deleting a profile deletes the recording that it was made from.
    Effect::new(move || {
        if last.read().as_ref().is_some_and(|id| library.find(id).is_none()) {
            // After "Start over", the recording is the next person's.
            if recorded_person.get_value() == flow.person() || flow.calibration().is_some() {
                flow.start_over();
            }
            last.set(None);
        }
    });
    flow
}

#[component]
pub fn WebcamPanel(state: State, webcam: Flow, pointer: Flow, sitting: Sitting) -> impl IntoView {
    Effect::new(move || {
        let is_open =
            [webcam.recorder, pointer.recorder, sitting.recorder].map(|recorder| recorder.is_open.get());
        state.surroundings.is_covered.set(is_open.contains(&true));
    });
    let label = |flow: Flow, at_first: &'static str, tool: &'static str| {
        move || match flow.recorder.screen.get() {
            None => at_first.to_owned(),
            Some(Screen::Finished) => format!("See your {tool} recording"),
            Some(_) => format!("Go on with the {tool}"),
        }
    };
    let calibrated = move || state.library.find(&sitting.last_recorded.get()?);
    let go_live = move |_| {
        webcam.recorder.close();
        state
            .library
            .chosen
            .update(|chosen| *chosen = calibrated().map(|viewer| viewer.id).or(chosen.take()));
        state.choose_view(Some(LiveSource::Webcam));
        sitting.open();
    };
    let live_button = move |is_primary: bool| {
        view! { <button class:primary=is_primary data-go-live on:click=go_live>"Watch it predict you"</button> }
    };
    let is_next = move || calibrated().is_some() && state.live.get() != Some(LiveSource::Webcam);
    // The visitor may have left the dialog before their profile was made.
    let unfinished = |flow: Flow| {
        let is_shown =
            move || !flow.recorder.is_open.get() && (flow.is_building() || flow.failure().is_some());
        view! { <Show when=is_shown><ProfileStatus flow /></Show> }
    };
    view! {
        <section class="next-step" aria-label="Predict your own gaze">
            {move || is_next().then(|| live_button(true))}
            <button class:primary=move || !is_next() && state.live.get() != Some(LiveSource::Webcam) data-webcam on:click=move |_| webcam.open()>
                {label(webcam, "Calibrate with your webcam", "webcam")}
            </button>
            <button class="link" data-pointer on:click=move |_| pointer.open()>
                {label(pointer, "No camera? Try it out with the pointer", "pointer")}
            </button>
            {[webcam, pointer].map(unfinished)}
        </section>
        <FlowDialog flow=webcam next_step=move || live_button(false) />
        <FlowDialog flow=pointer />
        <LiveDialog sitting />
    }
}
