//! Choosing a picture: the visitor's own, or a sample.

use anyhow::{Context, Result};
use gazeprint_formats::{ManifestEntry, read_manifest};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::browser::{fetch, take_files};
use crate::state::{Outcome, Source, State};

pub const SAMPLES_FOLDER: &str = "pictures";

/// Of a file in a picture set, whose name may hold `#`, `?` or `%`.
pub fn address(folder: &str, file: &str) -> String {
    let parts = file.split('/').map(|part| String::from(js_sys::encode_uri_component(part)));
    format!("{folder}/{}", Vec::from_iter(parts).join("/"))
}

pub async fn manifest(folder: &str) -> Result<Vec<ManifestEntry>> {
    let path = address(folder, "manifest.json");
    read_manifest(&fetch(&path).await?).context(path)
}

#[derive(Clone, Copy)]
pub struct Samples(RwSignal<Vec<ManifestEntry>>);

impl Samples {
    pub fn load(state: State) -> Self {
        let samples = Self(RwSignal::default());
        samples.reload(state);
        samples
    }

    /// Fetches the manifest, and predicts on its first picture unless the visitor was quicker.
    pub fn reload(self, state: State) {
        spawn_local(async move {
            let first = manifest(SAMPLES_FOLDER).await.and_then(|samples| {
                self.0.set(samples.clone());
                samples.into_iter().next().context("there is no sample picture; choose one of your own")
            });
            match first {
                _ if state.source.read_untracked().is_some() => {}
                Ok(sample) => state.choose_picture(Source::Sample(sample)),
                Err(error) => state.outcome.set(Outcome::Failed(format!("{error:#}"))),
            }
        });
    }
}

#[component]
pub fn Pictures(state: State, samples: Samples) -> impl IntoView {
    let thumbnail = move |sample: ManifestEntry| {
        let (url, title, own) = (
            address(SAMPLES_FOLDER, &sample.file),
            sample.title.clone().unwrap_or(sample.file.clone()),
            sample.clone(),
        );
        let is_chosen = move || {
            matches!(&*state.source.read(), Some(Source::Sample(chosen)) if *chosen == own).to_string()
        };
        view! {
            <button aria-pressed=is_chosen on:click=move |_| state.choose_picture(Source::Sample(sample.clone()))>
                <img src=url alt=title loading="lazy" />
            </button>
        }
    };
    view! {
        <section class="card">
            <h2>"Picture"</h2>
            <label class="button">
                "Choose your own picture"
                <input
                    type="file"
                    accept="image/jpeg,image/png,image/webp"
                    data-picture
                    on:change:target=move |event| {
                        if let Some(file) = take_files(&event.target()).pop() {
                            state.choose_picture(Source::Own(file));
                        }
                    }
                />
            </label>
            <p class="hint">"Or drop one on the page, or try a sample."</p>
            <div class="samples">{move || samples.0.get().into_iter().map(thumbnail).collect_view()}</div>
        </section>
    }
}
