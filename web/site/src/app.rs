//! The page's layout. All of it takes dropped and pasted files.

use leptos::ev;
use leptos::prelude::*;

use crate::files::files_in;
use crate::intake::Intake;
use crate::live::{Sitting, give_way};
use crate::model_panel::ModelPanel;
use crate::pictures::Pictures;
use crate::profile::ProfileCard;
use crate::result::ResultView;
use crate::speed::SpeedPanel;
use crate::state::State;
use crate::support::Support;
use crate::support_panel::SupportPanel;
use crate::viewers::Viewers;
use crate::webcam::{WebcamPanel, flow};
use crate::work::WorkView;

#[component]
pub fn App() -> impl IntoView {
    let state = State::new();
    let support = Support::new(state);
    let last_recorded = RwSignal::default();
    let pointer = flow(state, None, RwSignal::default());
    let webcam = flow(state, Some(pointer), last_recorded);
    let sitting = Sitting::new(state, webcam, last_recorded);
    give_way(state);
    let dropping = RwSignal::new(false);
    let intake = Intake::new(state, support);
    let take = move |files| intake.take(files, false);
    let accept = move |event: ev::DragEvent| {
        event.prevent_default();
        dropping.set(true);
    };
    // A replay keeps replacing what is under the pointer, and there the browser only ever asks with `dragenter`.
    window_event_listener(ev::dragenter, accept);
    window_event_listener(ev::dragover, accept);
    window_event_listener(ev::dragleave, move |_| dropping.set(false));
    window_event_listener(ev::drop, move |event| {
        event.prevent_default();
        dropping.set(false);
        take(files_in(event.data_transfer().and_then(|transfer| transfer.files())));
    });
    window_event_listener(ev::paste, move |event| {
        take(files_in(event.clipboard_data().and_then(|transfer| transfer.files())))
    });

    view! {
        <WebcamPanel state webcam pointer sitting />
        <div class="intake" data-intake><WorkView work=intake.work /></div>
        <main class:dropping=dropping>
            <ResultView state sitting />
            <div class="side">
                <Pictures state intake />
                <Viewers state />
                <div class="card more">
                    <SupportPanel state support intake />
                    <ModelPanel state />
                    <SpeedPanel state />
                </div>
            </div>
            <ProfileCard state />
        </main>
    }
}
