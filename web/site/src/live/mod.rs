//! The Live view: the next fixation, forecast from clicks, a recording or the webcam.

mod board;
mod clicks;
mod player;
mod playlist;
mod recording;
mod sitting;
mod status;
mod tally;
mod unscored;
mod webcam;

use gazeprint_logic::live::LiveSource;
use gazeprint_logic::view::Mode;
use leptos::prelude::*;

pub use sitting::Sitting;
pub use status::LiveStatus;
pub use webcam::LiveDialog;

use crate::state::State;

#[component]
pub fn LiveView(state: State, sitting: Sitting, status: LiveStatus) -> impl IntoView {
    let sources = LiveSource::ALL.map(|source| {
        let [name, label] = source.names();
        let is_chosen = move || (state.live.get() == Some(source)).to_string();
        view! { <button class="small" data-source=name aria-pressed=is_chosen on:click=move |_| state.choose_view(Some(source))>{label}</button> }
    });
    let source = Memo::new(move |_| state.live.get());
    let content = move || {
        let source = source.get()?;
        Some(untrack(|| match source {
            LiveSource::Recording => view! { <recording::RecordingView state status /> }.into_any(),
            LiveSource::Clicks => view! { <clicks::ClicksView state status /> }.into_any(),
            LiveSource::Webcam => view! { <webcam::WebcamView state sitting status /> }.into_any(),
        }))
    };
    view! {
        <div class="row">
            <h2>"Where will the eye go next?"</h2>
            <div class="field sources" role="group" aria-label="Gaze from">{sources}</div>
        </div>
        {content}
    }
}

/// A recording has its own pictures and no target, so it gives way when the visitor asks for a prediction. The page
/// opens on one only for a visitor who has no profile.
pub fn give_way(state: State) {
    let leave_recording = move || {
        if state.live.get_untracked() == Some(LiveSource::Recording) {
            state.live.set(None);
        }
    };
    Effect::new(move || {
        if state.gallery.choices.get() > 0 {
            leave_recording();
        }
    });
    Effect::new(move || {
        if state.search.is_picking.get() {
            state.live.set(None);
            // Two designs leave no one picture to pick from.
            if state.mode.get_untracked() == Mode::Designs {
                state.mode.set(Mode::Scanpath);
            }
        } else if state.search.target.read().is_some() {
            leave_recording();
        }
    });
    Effect::new(move || {
        if state.library.viewer().is_some_and(|viewer| viewer.is_own) {
            state.leave_opening();
        }
    });
}
