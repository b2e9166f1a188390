//! What will happen and what stays private, before anything is switched on.

use gazeprint_logic::flow::Schedule;
use gazeprint_webcam::Source;
use leptos::prelude::*;

use crate::alert;
use crate::flow::state::Flow;

#[component]
pub fn Intro(flow: Flow) -> impl IntoView {
    let count = move || {
        flow.set.get().and_then(Result::ok).map_or(Schedule::usual_count(flow.recorder.source), |set| {
            set.schedule.first_count(flow.recorder.source)
        })
    };
    let privacy = flow.options().privacy;
    let (explanation, label) = match flow.recorder.source {
        Source::Webcam => (
            view! {
                <h2>"Teach Gazeprint how you look"</h2>
                <ol class="steps">
                    <li>"Allow the camera, and sit so that it sees your face."</li>
                    <li>"Follow a dot with your eyes, for under a minute."</li>
                    <li>"Look at " {count} " pictures, for three seconds each. You can stop sooner."</li>
                </ol>
                <p><strong>"Camera frames are measured on this device, and never saved or sent. "</strong> {privacy}</p>
                <p class="hint">
                    "It takes under three minutes, and works best on a laptop with the window at full size. A webcam is a rough tracker, and does not work for everyone. You will see how well it works for you."
                </p>
            }
            .into_any(),
            "Allow the camera",
        ),
        Source::Pointer => (
            view! {
                <h2>"Try it out with the pointer"</h2>
                <ol class="steps">
                    <li>"Move the pointer, or a finger, onto the dot."</li>
                    <li>"A blurred picture appears for six seconds. It is sharp where you point, so point at whatever you want to see."</li>
                    <li>"Do that for " {count} " pictures."</li>
                </ol>
                <p>
                    <strong>"This is a try-out, not your gaze. "</strong>
                    "It shows how calibrating works. Pointing has never been shown to say anything about where a person looks. " {privacy}
                </p>
            }
            .into_any(),
            "Begin",
        ),
    };
    let next = move || {
        match flow.set.get() {
        None => view! { <p role="status">"Downloading the pictures…"</p> }.into_any(),
        Some(Err(message)) => view! {
            {alert(message)}
            <div class="actions"><button on:click=move |_| flow.open()>"Try again"</button></div>
        }
        .into_any(),
        Some(Ok(set)) => view! {
            {set.notice.clone().map(|notice| view! { <p class="hint" role="status">{notice}</p> })}
            <div class="actions"><button class="primary" data-begin on:click=move |_| flow.begin()>{label}</button></div>
        }
        .into_any(),
    }
    };
    view! { {explanation} {next} }
}
