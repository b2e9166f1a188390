//! Something that the visitor has started, with its progress and its error.

use anyhow::Result;
use gazeprint_core::Problem;
use gazeprint_logic::remedies;
use gazeprint_page::Task;
use gazeprint_page::flow::ProgressView;
use gazeprint_protocol::Progress;
use leptos::prelude::*;

#[derive(Clone, Copy, Default)]
pub struct Work {
    progress: RwSignal<Option<Progress>>,
    error: RwSignal<Option<String>>,
    task: StoredValue<Option<Task>>,
}

impl Work {
    /// Replaces any earlier work.
    pub fn start(self, doing: &str, work: impl Future<Output = Result<()>> + 'static) {
        self.error.set(None);
        self.progress.set(Some(Progress::of(doing)));
        self.task.set_value(Some(Task::spawn(async move {
            self.error.set(work.await.err().map(|error| Problem::of(&error).message(remedies::site)));
            self.progress.set(None);
        })));
    }

    pub fn reporter(self) -> impl Fn(Progress) {
        move |progress| self.progress.set(Some(progress))
    }

    pub fn is_busy(self) -> bool {
        self.progress.read().is_some()
    }

    pub fn has_failed(self) -> bool {
        self.error.read().is_some()
    }

    pub fn cancel(self) {
        self.task.set_value(None);
        self.progress.set(None);
    }
}

#[component]
pub fn WorkView(work: Work) -> impl IntoView {
    view! {
        <Show when=move || work.is_busy()>
            <div class="wait">
                <div role="status">{move || work.progress.get().map(|progress| view! { <ProgressView progress /> })}</div>
                <button class="small" data-cancel on:click=move |_| work.cancel()>"Cancel"</button>
            </div>
        </Show>
        {move || work.error.get().map(|message| view! { <p class="error" role="alert">{message}</p> })}
    }
}
