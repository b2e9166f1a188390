//! A report on every viewer in the files of gaze.

use std::sync::Arc;

use anyhow::{Context, Result};
use gazeprint_core::{Profile, counted};
use gazeprint_import::Study;
use gazeprint_logic::remedies;
use gazeprint_page::{ObjectUrl, Photo, alert};
use gazeprint_protocol::{Job, Studied, StudyRequest};
use leptos::prelude::*;

use crate::state::State;
use crate::support::Support;
use crate::work::{Work, WorkView};

const FAILURES_SHOWN: usize = 5;

struct Outcome {
    profiles: Vec<Profile>,
    headlines: Vec<String>,
    failures: Vec<String>,
    /// Each file's name, its link's words and its address.
    files: [(&'static str, &'static str, Arc<ObjectUrl>); 3],
}

#[component]
pub fn StudyPanel(state: State, support: Support, viewers: Signal<usize>) -> impl IntoView {
    let work = Work::default();
    let outcome = RwSignal::<Option<Arc<Outcome>>>::default();
    // A report is of the files and the settings on show, or it is gone.
    Effect::new(move || {
        support.study.track();
        support.placement.track();
        support.setup.track();
        support.pictures.track();
        work.cancel();
        outcome.set(None);
    });
    let start = move |_| {
        outcome.set(None);
        work.start("Reading the pictures", async move {
            outcome.set(Some(run(state, support, work).await?.into()));
            Ok(())
        })
    };
    let results = move || {
        let outcome = outcome.get()?;
        let links = outcome.files.clone().map(|(name, words, url)| view! { <a class="button" download=name href=url.0.clone() data-study-file=name>{words}</a> });
        let failures = outcome.failures.iter().take(FAILURES_SHOWN).map(|failure| alert(failure.clone()));
        let failures = failures.collect_view();
        let (headlines, count) = (outcome.headlines.join(" "), outcome.profiles.len());
        let add =
            move |_| outcome.profiles.iter().rev().cloned().for_each(|profile| state.library.import(profile));
        Some(view! {
            <p class="hint" role="status" data-study-done>{headlines}</p>
            {failures}
            {links}
            {(count > 0).then(|| view! { <button data-add-viewers on:click=add>{format!("Add {} to this page", counted(count, "viewer"))}</button> })}
        })
    };
    view! {
        <Show when=move || { viewers.get() > 1 && !support.pictures.read().is_empty() }>
            <button data-study disabled=move || work.is_busy() on:click=start>
                {move || format!("Report on all {} viewers", viewers.get())}
            </button>
            <WorkView work />
            {results}
        </Show>
    }
}

async fn run(state: State, support: Support, work: Work) -> Result<Outcome> {
    // The worker can read them for as long as they are held.
    let pictures = support.pictures.get_untracked();
    let request = StudyRequest {
        study: Study::clone(&*support.study.get_untracked().context("there is no file of gaze")?),
        placement: support.placement.get_untracked(),
        setup: support.setup.get_untracked(),
        pictures: Photo::links(&pictures),
    };
    let Studied { profiles, headlines, failures, report, viewers, zip } = state
        .engine
        .get_value()
        .ask(untrack(|| state.models.offered()), Job::Study(request.into()), work.reporter())
        .await?;
    let files = [
        ("report.html", "Save the report", ObjectUrl::new(report.as_bytes())?),
        ("viewers.csv", "Save the table of viewers", ObjectUrl::new(viewers.as_bytes())?),
        ("study.zip", "Save everything, with the profiles", ObjectUrl::new(&zip)?),
    ];
    Ok(Outcome {
        profiles,
        headlines,
        failures: failures.iter().map(|failure| failure.message(remedies::site)).collect(),
        files,
    })
}
