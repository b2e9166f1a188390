//! The page's layout. All of it takes dropped and pasted files.

use gazeprint_webcam::Source;
use leptos::ev;
use leptos::prelude::*;

use crate::files::{files_in, is_gaze};
use crate::live::{Sitting, give_way};
use crate::model_panel::ModelPanel;
use crate::pictures::Pictures;
use crate::profile::ProfileCard;
use crate::result::ResultView;
use crate::search::SearchPanel;
use crate::speed::SpeedPanel;
use crate::state::State;
use crate::support::Support;
use crate::support_panel::SupportPanel;
use crate::viewers::Viewers;
use crate::webcam::{WebcamPanel, flow};

#[component]
pub fn App() -> impl IntoView {
    let state = State::new();
    let support = Support::new(state);
    let last_recorded = RwSignal::default();
    let webcam = flow(state, Source::Webcam, last_recorded);
    let sitting = Sitting::new(state, webcam, last_recorded);
    give_way(state);
    let dropping = RwSignal::new(false);
    let take = move |files: Vec<web_sys::File>| {
        if files.iter().any(|file| is_gaze(file) || support.is_waiting_for(&file.name())) {
            support.add(files)
        } else {
            state.gallery.add(files)
        }
    };
    window_event_listener(ev::dragover, move |event| {
        event.prevent_default();
        dropping.set(true);
    });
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
        <WebcamPanel state webcam sitting />
        <main class:dropping=dropping>
            <ResultView state sitting />
            <div class="side">
                <Pictures state />
                <Viewers state />
                <SearchPanel state />
                <div class="card more">
                    <SupportPanel state support />
                    <ModelPanel state />
                    <SpeedPanel state />
                </div>
            </div>
            <ProfileCard state />
        </main>
    }
}
