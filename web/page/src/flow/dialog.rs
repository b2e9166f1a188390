//! The window in which a recording takes place, and which screen it shows.

use gazeprint_logic::flow::Page;
use leptos::html::Dialog;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use crate::flow::accuracy::Accuracy;
use crate::flow::guide::Guide;
use crate::flow::intro::Intro;
use crate::flow::recorder::Recorder;
use crate::flow::review::Review;
use crate::flow::stage::Stage;
use crate::flow::state::Flow;
use crate::flow::ways_out::WaysOut;

/// `next_step` is offered beside a finished profile.
#[component]
pub fn FlowDialog(flow: Flow, #[prop(optional, into)] next_step: ViewFn) -> impl IntoView {
    let review = move || {
        let (parts, next_step) = (flow.recording().zip(flow.pictures()), next_step.clone());
        parts.map(|(recording, set)| view! { <Review flow recording set next_step /> })
    };
    view! { <RecorderDialog recorder=flow.recorder label="Calibration" intro=move || view! { <Intro flow /> } review ways_out=move || view! { <WaysOut flow /> } /> }
}

/// `intro` comes before the recording and `review` after it, and `overlay` lies on the stage. `ways_out` end each page that waits.
#[component]
pub fn RecorderDialog(
    recorder: Recorder,
    label: &'static str,
    #[prop(into)] intro: ViewFn,
    #[prop(into)] review: ViewFn,
    #[prop(optional, into)] overlay: ViewFn,
    #[prop(optional, into)] ways_out: ViewFn,
) -> impl IntoView {
    let dialog = NodeRef::<Dialog>::new();
    let page = Memo::new(move |_| Page::of(recorder.screen.get()));
    Effect::new(move || {
        let Some(dialog) = dialog.get() else { return };
        page.track();
        if !recorder.is_open.get() {
            return dialog.close();
        }
        // The button that had the focus was removed with its page.
        let _ = dialog.show_modal().and_then(|()| dialog.unchecked_ref::<HtmlElement>().focus());
        dialog.set_scroll_top(0);
    });
    let content = move || {
        let page = page.get();
        untrack(|| match page {
            Page::Intro => intro.run(),
            Page::Guide(pause) => view! { <Guide recorder pause /> {ways_out.run()} }.into_any(),
            Page::Stage => view! { <Stage recorder /> {overlay.run()} }.into_any(),
            Page::Accuracy => {
                let validation = recorder.query(|procedure| procedure.validation().cloned()).flatten();
                validation
                    .map(|validation| view! { <Accuracy recorder validation /> {ways_out.run()} })
                    .into_any()
            }
            Page::Review => review.run(),
        })
    };
    let name = move || page.get().name();
    let shows_preview = move || matches!(page.get(), Page::Guide(_)) && recorder.has_camera();
    view! {
        <dialog node_ref=dialog class:dark=recorder.is_dark data-page=name tabindex="-1" aria-label=label on:close=move |_| recorder.close()>
            <div class="sheet">
                <video node_ref=recorder.sensor.video class:preview=shows_preview autoplay playsinline prop:muted=true aria-hidden="true"></video>
                {content}
            </div>
            <button class="leave" data-leave aria-label="Stop and close" on:click=move |_| recorder.close()>"×"</button>
        </dialog>
    }
}
