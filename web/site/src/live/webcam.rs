//! The webcam's card in the Live view, and its dialog.

use gazeprint_core::counted;
use gazeprint_page::flow::RecorderDialog;
use leptos::prelude::*;

use super::player::PlayerView;
use super::sitting::Sitting;
use super::status::{LiveStatus, LiveStatusView, Phase};
use super::tally::TallyView;
use super::unscored::Unscored;
use crate::state::State;

const WEAK_EVIDENCE: &str = "A webcam shows little of what sets a person apart, so beating the average viewer can take dozens of pictures, or never be settled.";

#[component]
pub fn WebcamView(state: State, sitting: Sitting, status: LiveStatus) -> impl IntoView {
    status.phase.set(Phase::Idle);
    status.image.set(None);
    let scored = Memo::new(move |_| sitting.tally.read().scores.len());
    let has_learnt = move || sitting.run.get().is_some_and(|run| !run.start.is_fixed);
    let whose = move || match if scored.get() > 0 { sitting.first.get() } else { sitting.wanted_viewer() } {
        Some(viewer) => format!("It predicts with the profile “{}”.", viewer.name()),
        None => "It starts from the average viewer, and learns you as you go.".into(),
    };
    let tick = |choice: RwSignal<bool>, name: &'static str, label: &'static str| {
        view! {
            <label class="field">
                <input type="checkbox" name=name prop:checked=choice on:change:target=move |event| choice.set(event.target().checked()) />
                {label}
            </label>
        }
    };
    let ending = move || {
        match has_learnt() {
        true => view! {
            <button data-keep disabled=sitting.is_busy on:click=move |_| sitting.keep()>
                {move || format!("Keep what it learnt from {}", counted(scored.get(), "picture"))}
            </button>
            <button data-discard disabled=sitting.is_busy on:click=move |_| sitting.discard()>"Discard it"</button>
        }
        .into_any(),
        false => view! { <button data-discard disabled=sitting.is_busy on:click=move |_| sitting.discard()>"Start afresh"</button> }.into_any(),
    }
    };
    view! {
        <p>
            "Look at a run of new pictures, for three seconds each. The forecasts are hidden while you look, and replayed straight afterwards. "
            {whose}
        </p>
        <p class="hint">"Camera frames are measured on this device, and never saved or sent. Your gaze is stored only if you choose to keep it."</p>
        {move || (!state.gallery.own.get().is_empty()).then(|| tick(sitting.uses_own_pictures, "own", "Use the pictures that I added"))}
        {tick(sitting.is_unscored, "unscored", "Show the forecast while I look (unscored)")}
        <div class="actions">
            <button class="primary" data-start-live disabled=sitting.is_busy on:click=move |_| sitting.open()>
                {move || if scored.get() > 0 { "Go on" } else { "Start the camera" }}
            </button>
            {move || (scored.get() > 0).then(ending)}
        </div>
        <LiveStatusView status=sitting.status words=Signal::derive(move || sitting.notice.get().unwrap_or_default()) is_announced=true on_retry=move || sitting.open() />
        <Show when=move || scored.get() != 0>
            <TallyView tally=sitting.tally />
            <p class="hint">{WEAK_EVIDENCE}</p>
        </Show>
    }
}

#[component]
pub fn LiveDialog(sitting: Sitting) -> impl IntoView {
    let Sitting { recorder, player, status, .. } = sitting;
    let waiting = move || {
        let is_paused = Signal::derive(move || !player.is_playing.get());
        view! { <LiveStatusView status words=Signal::derive(move || player.words()) is_announced=is_paused on_retry=move || sitting.open() /> }
    };
    let replay = move || {
        view! {
            <h2>"What was forecast, and where you looked"</h2>
            <div class="replay">
                <div class="stack"><PlayerView player /> {waiting}</div>
                <div class="stack">
                    <TallyView tally=sitting.tally />
                    <p class="hint">"The map is of where the webcam was expected to see your eye. " {WEAK_EVIDENCE}</p>
                    <button data-done on:click=move |_| recorder.close()>"Finish"</button>
                    <p class="hint">{move || Some(format!("Picture: {}.", player.photo.get()?.credit?))}</p>
                </div>
            </div>
        }
    };
    let overlay = move || sitting.is_unscored.get().then(|| view! { <Unscored sitting /> });
    let when_open = move |content: ViewFn| move || recorder.is_open.get().then(|| content.run());
    let (intro, review) = (when_open(waiting.into()), when_open(replay.into()));
    view! { <RecorderDialog recorder label="Live prediction" intro review overlay /> }
}
