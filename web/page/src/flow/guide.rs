//! Getting into position: before the dots, and after whatever stopped them.

use gazeprint_core::counted;
use gazeprint_webcam::{Interruption, Procedure, Recording, Source};
use leptos::prelude::*;

use crate::alert;
use crate::flow::recorder::Recorder;
use crate::flow::sensor::Status;

#[component]
pub fn Guide(recorder: Recorder, pause: Option<Interruption>) -> impl IntoView {
    let has_camera = recorder.source == Source::Webcam;
    let has = |test: fn(&Recording) -> bool| {
        untrack(|| recorder.query(|procedure| test(procedure.recording()))) == Some(true)
    };
    let has_trials = has(|recording| !recording.trials.is_empty());
    let has_validations = has(|recording| !recording.validations.is_empty());
    let can_go_on = move || match recorder.sensor.status.get() {
        Status::Tracking(advice) => advice.is_none_or(|advice| !advice.prevents_tracking()),
        _ => !has_camera,
    };
    let is_first = pause.is_none() && !has_trials && !has_validations;
    let heading = match pause {
        Some(Interruption::Rest) => "A short rest",
        Some(_) => "Paused",
        None => "Get ready",
    };
    let skip = move |procedure: &mut Procedure| {
        procedure.skip_picture();
        procedure.resume();
    };
    let recalibrate = move |procedure: &mut Procedure| {
        procedure.recalibrate();
        procedure.resume();
    };
    view! {
        <h2>{heading}</h2>
        {pause.map(|cause| view! { <p role="alert">{cause.to_string()}</p> })}
        {has_camera.then(|| view! { <CameraControls recorder /> })}
        {(has_camera && is_first).then(|| view! {
            <p class="hint">"Look at the middle of each dot until it moves. Move your eyes, and keep your head still until the last picture. Esc stops at any time."</p>
        })}
        <div class="actions">
            <button class="primary" data-resume disabled=move || !can_go_on() on:click=move |_| recorder.act(Procedure::resume)>
                {if is_first { "Start" } else { "Go on" }}
            </button>
            {(pause == Some(Interruption::BadPicture)).then(|| view! {
                <button disabled=move || !can_go_on() on:click=move |_| recorder.act(skip)>"Skip this picture"</button>
            })}
            {has_validations.then(|| view! {
                <button disabled=move || !can_go_on() on:click=move |_| recorder.act(recalibrate)>"Calibrate again"</button>
            })}
            <FinishEarly recorder />
        </div>
    }
}

/// Ends the recording, and keeps its finished pictures.
#[component]
pub fn FinishEarly(recorder: Recorder) -> impl IntoView {
    let finished = untrack(|| recorder.query(|procedure| procedure.recording().trials.len()));
    finished.filter(|&count| count > 0).map(|count| {
        let label = format!("Finish with {}", counted(count, "picture"));
        view! { <button data-finish on:click=move |_| recorder.act(Procedure::finish)>{label}</button> }
    })
}

#[component]
fn CameraControls(recorder: Recorder) -> impl IntoView {
    let sensor = recorder.sensor;
    let status = move || {
        let text = match sensor.status.get() {
            Status::Failed(message) => {
                return alert(message);
            }
            Status::Off => "The camera is off.".into(),
            Status::Asking => "Waiting for the camera. Your browser may ask you to allow it.".into(),
            Status::Starting => "Starting to look for your face…".into(),
            Status::Tracking(None) => "Your position and light are good.".into(),
            Status::Tracking(Some(advice)) => advice.to_string(),
        };
        view! { <p class="advice" role="status">{text}</p> }.into_any()
    };
    let restart = move || match *sensor.status.read() {
        Status::Off => "Turn the camera on",
        Status::Failed(_) => "Try again",
        _ => "Restart the camera",
    };
    let picker = move || {
        let devices = sensor.devices.get();
        let current = sensor.device.get();
        (devices.len() > 1).then(|| {
            let options = devices.into_iter().map(|device| {
                view! { <option value=device.id.clone() selected=current.as_ref() == Some(&device.id)>{device.label}</option> }
            });
            view! {
                <select aria-label="Camera" on:change:target=move |event| recorder.start_camera(Some(event.target().value()))>
                    {options.collect_view()}
                </select>
            }
        })
    };
    view! {
        {status}
        <div class="actions">
            {picker}
            <button data-camera on:click=move |_| recorder.start_camera(None)>{restart}</button>
            <label class="field hint">
                <input type="checkbox" prop:checked=recorder.is_dark.get_untracked() on:change:target=move |event| recorder.is_dark.set(event.target().checked()) />
                "Dark background, for glasses"
            </label>
        </div>
    }
}
