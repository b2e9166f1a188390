use gazeprint_protocol::Progress;
use leptos::prelude::*;

#[component]
pub fn ProgressView(progress: Progress) -> impl IntoView {
    let Progress { doing, share } = progress;
    view! {
        <p>{format!("{doing}…")}</p>
        <progress value=share aria-label=doing></progress>
    }
}
