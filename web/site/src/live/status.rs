//! Whether a live source is ready, and the wait or the failure if it is not.

use anyhow::Result;
use gazeprint_core::Problem;
use gazeprint_logic::remedies;
use gazeprint_page::alert;
use gazeprint_page::flow::ProgressView;
use gazeprint_protocol::{Backend, Progress};
use leptos::prelude::*;

#[derive(Clone, Default, PartialEq)]
pub enum Phase {
    #[default]
    Idle,
    Working(Progress),
    Done(Backend),
    Failed(String),
}

#[derive(Clone, Copy, Default)]
pub struct LiveStatus {
    pub phase: RwSignal<Phase>,
    /// The name of the picture on show.
    pub image: RwSignal<Option<String>>,
}

impl LiveStatus {
    pub fn work(self, doing: &str) {
        self.phase.set(Phase::Working(Progress::of(doing)));
    }

    pub fn reporter(self) -> impl Fn(Progress) + Copy {
        move |progress| self.phase.set(Phase::Working(progress))
    }

    pub fn show_failure(self, result: Result<()>) {
        if let Err(error) = result {
            self.phase.set(Phase::Failed(Problem::of(&error).message(remedies::site_prediction)));
        }
    }

    /// As `data-state` and `data-backend` give them.
    pub fn state(self) -> (&'static str, Option<Backend>) {
        match *self.phase.read() {
            Phase::Working(_) => ("working", None),
            Phase::Failed(_) => ("error", None),
            Phase::Done(backend) => ("done", Some(backend)),
            Phase::Idle => ("done", None),
        }
    }
}

/// `words` are shown unless there is a wait or a failure.
#[component]
pub fn LiveStatusView(
    status: LiveStatus,
    #[prop(into)] words: Signal<String>,
    /// Words that change by themselves several times a second are not read out.
    #[prop(into)]
    is_announced: Signal<bool>,
    #[prop(into)] on_retry: Callback<()>,
) -> impl IntoView {
    let phase = Memo::new(move |_| status.phase.get());
    let content = move || match phase.get() {
        Phase::Working(progress) => view! { <div aria-live="off"><ProgressView progress /></div> }.into_any(),
        Phase::Failed(message) => view! {
            <div class="wait">
                {alert(message)}
                <button data-retry on:click=move |_| on_retry.run(())>"Try again"</button>
            </div>
        }
        .into_any(),
        _ => view! { <p data-words>{words}</p> }.into_any(),
    };
    view! { <div class="status" role="status" aria-live=move || if is_announced.get() { "polite" } else { "off" }>{content}</div> }
}
