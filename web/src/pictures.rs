//! Choosing a picture: the visitor's own, or a sample.

use anyhow::{Context, Result};
use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::Deserialize;

use crate::browser::{fetch, take_files};
use crate::state::{Outcome, Source, State};

const FOLDER: &str = "pictures";

/// An entry of the picture set's manifest.
#[derive(Clone, PartialEq, Deserialize)]
pub struct Sample {
    pub file: String,
    pub title: String,
    pub credit: String,
}

impl Sample {
    pub fn url(&self) -> String {
        format!("{FOLDER}/{}", self.file)
    }
}

#[derive(Clone, Copy)]
pub struct Samples(RwSignal<Vec<Sample>>);

impl Samples {
    pub fn load(state: State) -> Self {
        let samples = Self(RwSignal::default());
        samples.reload(state);
        samples
    }

    /// Fetches the manifest, and predicts on its first picture unless the visitor was quicker.
    pub fn reload(self, state: State) {
        spawn_local(async move {
            let first = manifest().await.and_then(|samples| {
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

async fn manifest() -> Result<Vec<Sample>> {
    serde_json::from_slice(&fetch(&format!("{FOLDER}/manifest.json")).await?)
        .context("the sample pictures' manifest is damaged")
}

#[component]
pub fn Pictures(state: State, samples: Samples) -> impl IntoView {
    let thumbnail = move |sample: Sample| {
        let (url, title, own) = (sample.url(), sample.title.clone(), sample.clone());
        let is_chosen = move || {
            matches!(&*state.source.read(), Some(Source::Sample(chosen)) if *chosen == own).to_string()
        };
        view! {
            <button aria-pressed=is_chosen on:click=move |_| state.choose_picture(Source::Sample(sample.clone()))>
                <img src=url alt=title />
            </button>
        }
    };
    view! {
        <section class="card">
            <h2>"Picture"</h2>
            <label class="button primary">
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
