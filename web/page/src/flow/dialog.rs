//! The window in which a calibration takes place, and which screen it shows.

use gazeprint_logic::flow::Page;
use leptos::html::Dialog;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use crate::flow::accuracy::Accuracy;
use crate::flow::guide::Guide;
use crate::flow::intro::Intro;
use crate::flow::review::Review;
use crate::flow::sensor::Status;
use crate::flow::stage::Stage;
use crate::flow::state::Flow;
use crate::flow::trial::Trial;

#[component]
pub fn FlowDialog(flow: Flow) -> impl IntoView {
    let dialog = NodeRef::<Dialog>::new();
    let page = Memo::new(move |_| Page::of(flow.screen.get(), flow.tested.get()));
    Effect::new(move || {
        let Some(dialog) = dialog.get() else { return };
        page.track();
        if !flow.is_open.get() {
            return dialog.close();
        }
        // The button that had the focus was removed with its page.
        let _ = dialog.show_modal().and_then(|()| dialog.unchecked_ref::<HtmlElement>().focus());
        dialog.set_scroll_top(0);
    });
    let content = move || {
        let page = page.get();
        untrack(|| match page {
            Page::Intro => view! { <Intro flow /> }.into_any(),
            Page::Guide(pause) => view! { <Guide flow pause /> }.into_any(),
            Page::Stage => view! { <Stage flow /> }.into_any(),
            Page::Accuracy => {
                let validation = flow.query(|procedure| procedure.validation().cloned()).flatten();
                validation.map(|validation| view! { <Accuracy flow validation /> }).into_any()
            }
            Page::Review => {
                let parts = flow.recording().zip(flow.pictures());
                parts.map(|(recording, set)| view! { <Review flow recording set /> }).into_any()
            }
            Page::Trial(index) => {
                let recorded =
                    flow.query(|procedure| procedure.recording().scanpaths().get(&index).cloned()).flatten();
                let recorded = recorded.map(|scanpath| scanpath.fixations).unwrap_or_default();
                flow.pictures()
                    .map(|set| view! { <Trial flow photo=set.photos[index].clone() recorded /> })
                    .into_any()
            }
        })
    };
    let name = move || page.get().name();
    let shows_preview = move || {
        matches!(page.get(), Page::Guide(_))
            && matches!(*flow.sensor.status.read(), Status::Starting | Status::Tracking(_))
    };
    view! {
        <dialog node_ref=dialog class:dark=flow.is_dark data-page=name tabindex="-1" aria-label="Calibration" on:close=move |_| flow.close()>
            <div class="sheet">
                <video node_ref=flow.sensor.video class:preview=shows_preview autoplay playsinline prop:muted=true aria-hidden="true"></video>
                {content}
            </div>
            <button class="leave" data-leave aria-label="Stop and close" on:click=move |_| flow.close()>"×"</button>
        </dialog>
    }
}
