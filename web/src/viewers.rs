//! Choosing whose gaze to predict.

use std::sync::Arc;

use anyhow::Result;
use leptos::prelude::*;

use crate::browser::{ObjectUrl, fetch};
use crate::state::State;

/// Those of OSIE's viewers with a profile in `public/profiles`. The model never saw them.
const SAMPLE_VIEWERS: [u32; 5] = [10, 11, 12, 13, 14];

#[derive(Clone)]
pub struct Viewer {
    pub label: String,
    profile: ProfileSource,
}

#[derive(Clone)]
enum ProfileSource {
    Average,
    Sample(String),
    Own { json: Arc<str>, download: Arc<ObjectUrl> },
}

impl Viewer {
    pub fn own(label: String, json: &str) -> Result<Self> {
        Ok(Self {
            label,
            profile: ProfileSource::Own { json: json.into(), download: ObjectUrl::new(json.as_bytes())? },
        })
    }

    /// The profile's JSON, or `None` for the average viewer.
    pub async fn profile(&self) -> Result<Option<String>> {
        Ok(match &self.profile {
            ProfileSource::Average => None,
            ProfileSource::Sample(path) => Some(gazeprint_formats::text(&fetch(path).await?).into_owned()),
            ProfileSource::Own { json, .. } => Some(json.to_string()),
        })
    }
}

/// The average viewer, then the sample viewers.
pub fn sample_viewers() -> Vec<Viewer> {
    let sample = |id| Viewer {
        label: format!("Sample viewer {id}"),
        profile: ProfileSource::Sample(format!("profiles/gazeprint-1/osie-{id}.json")),
    };
    let average = Viewer { label: "Average viewer".into(), profile: ProfileSource::Average };
    std::iter::once(average).chain(SAMPLE_VIEWERS.map(sample)).collect()
}

#[component]
pub fn Viewers(state: State) -> impl IntoView {
    let option = move |(index, Viewer { label, profile }): (usize, Viewer)| {
        let save = match profile {
            ProfileSource::Own { download, .. } => Some(
                view! { <a href=download.0.clone() download="profile.json" data-profile>"Save profile"</a> },
            ),
            _ => None,
        };
        view! {
            <div class="row">
                <label>
                    <input type="radio" name="viewer" prop:checked=move || state.chosen_viewer.get() == index on:change=move |_| state.choose_viewer(index) />
                    {label}
                </label>
                {save}
            </div>
        }
    };
    view! {
        <section class="card">
            <h2 id="viewer-heading">"Viewer"</h2>
            <div class="viewers" role="radiogroup" aria-labelledby="viewer-heading">
                {move || state.viewers.get().into_iter().enumerate().map(option).collect_view()}
            </div>
            <p class="hint">"The sample viewers are real people whom the model knows from ten pictures each."</p>
        </section>
    }
}
