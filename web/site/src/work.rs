//! Something that the visitor has started, with its progress and its error.

use anyhow::Result;
use futures::channel::oneshot::{Receiver, channel};
use gazeprint_core::Problem;
use gazeprint_logic::remedies;
use gazeprint_page::flow::ProgressView;
use gazeprint_page::{Task, alert};
use gazeprint_protocol::Progress;
use leptos::prelude::*;
use leptos::task::spawn_local;

#[derive(Clone, Copy, Default)]
pub struct Work {
    progress: RwSignal<Option<Progress>>,
    error: RwSignal<Option<String>>,
    task: StoredValue<Option<Task>>,
    last_ending: StoredValue<Option<Receiver<()>>>,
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

    /// Begins once any earlier work has ended.
    pub fn add(self, doing: &'static str, work: impl Future<Output = Result<()>> + 'static) {
        let (ended, has_ended) = channel::<()>();
        let earlier = self.last_ending.write_value().replace(has_ended);
        spawn_local(async move {
            if let Some(earlier) = earlier {
                let _ = earlier.await;
            }
            self.start(doing, async move {
                let _ended = ended;
                work.await
            });
        });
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
        {move || work.error.get().map(alert)}
    }
}
