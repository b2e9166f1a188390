//! Calibrating the visitor with their webcam, or with the pointer in its place.

mod accuracy;
mod camera;
mod dialog;
mod flow;
mod guide;
mod intro;
mod picture_set;
mod profile;
mod review;
mod ruler;
mod sensor;
mod stage;
mod tracking;

use gazeprint_webcam::{Screen, Source};
use leptos::prelude::*;

use crate::state::State;
use dialog::FlowDialog;
use flow::Flow;

#[component]
pub fn WebcamPanel(state: State) -> impl IntoView {
    let [webcam, pointer] = [Source::Webcam, Source::Pointer].map(|source| Flow::new(state, source));
    let label = |flow: Flow, at_first: &'static str, tool: &'static str| {
        move || match flow.screen.get() {
            None => at_first.to_owned(),
            Some(Screen::Finished) => format!("See your {tool} recording"),
            Some(_) => format!("Go on with the {tool}"),
        }
    };
    view! {
        <section class="card">
            <h2>"Predict your own gaze"</h2>
            <p class="hint">"Follow some dots and look at a few pictures. It takes two minutes, and nothing leaves this device."</p>
            <button class="primary" data-webcam on:click=move |_| webcam.open()>{label(webcam, "Calibrate with your webcam", "webcam")}</button>
            <button data-pointer on:click=move |_| pointer.open()>{label(pointer, "No camera? Use the pointer", "pointer")}</button>
        </section>
        <FlowDialog flow=webcam />
        <FlowDialog flow=pointer />
    }
}
