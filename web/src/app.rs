//! The page's layout. All of it takes dropped files.

use leptos::ev::DragEvent;
use leptos::prelude::*;

use crate::browser::files_in;
use crate::pictures::{Pictures, Samples};
use crate::report::ReportView;
use crate::result::ResultView;
use crate::state::{Source, State};
use crate::support::{Support, SupportPanel, is_gaze};
use crate::viewers::Viewers;
use crate::webcam::WebcamPanel;

#[component]
pub fn App() -> impl IntoView {
    let state = State::new();
    let samples = Samples::load(state);
    let support = Support::new(state);
    let dropping = RwSignal::new(false);

    window_event_listener(leptos::ev::dragover, move |event| {
        event.prevent_default();
        dropping.set(true);
    });
    window_event_listener(leptos::ev::dragleave, move |_| dropping.set(false));
    window_event_listener(leptos::ev::drop, move |event: DragEvent| {
        event.prevent_default();
        dropping.set(false);
        let files = files_in(event.data_transfer().and_then(|transfer| transfer.files()));
        match &files[..] {
            [] => {}
            [picture] if !is_gaze(picture) && !support.is_waiting_for(&picture.name()) => {
                state.choose_picture(Source::Own(picture.clone()))
            }
            _ => support.add(files),
        }
    });

    view! {
        <main class:dropping=dropping>
            <div class="stack">
                <ResultView state samples />
                {move || state.report.get().map(|report| view! { <ReportView report /> })}
            </div>
            <div class="stack">
                <WebcamPanel state />
                <Pictures state samples />
                <Viewers state />
                <SupportPanel support />
            </div>
        </main>
        <footer>
            "Everything is computed on this device: no picture or gaze is uploaded. The model builds on ISP-SENet (Xue et al., 2025) and DINOv2, and is trained on the OSIE (Xu et al., 2014), MIT1003 (Judd et al., 2009) and FiWI (Shen and Zhao, 2014) recordings."
        </footer>
    }
}
