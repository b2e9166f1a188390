//! The visitor's own gaze on each picture, their profile, and the files of both.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use gazeprint_webcam::{Recording, Source};
use leptos::prelude::*;

use crate::flow::picture_set::PictureSet;
use crate::flow::profile::{Building, Calibration};
use crate::flow::progress::ProgressView;
use crate::flow::state::Flow;
use crate::flow::thumbnail::scanpath_thumbnail;
use crate::flow::ways_out::StartOver;
use crate::{ObjectUrl, alert, note};

#[component]
pub fn Review(flow: Flow, recording: Recording, set: Arc<PictureSet>, next_step: ViewFn) -> impl IntoView {
    let cards = recording.scanpaths().into_iter().map(|(index, scanpath)| {
        view! {
            <figure class="stack" data-recorded=scanpath.name.clone()>
                {scanpath_thumbnail(&set.photos[index], &scanpath.fixations, &format!("Picture {}", index + 1))}
                <button on:click=move |_| flow.show_pictures([index])>{format!("Repeat picture {}", index + 1)}</button>
            </figure>
        }
    });
    let more = set.schedule.next_round(&recording);
    let offer = (!more.is_empty()).then(|| {
        let label = format!("Look at {} more", more.len());
        view! { <button data-more on:click=move |_| flow.show_pictures(more.clone())>{label}</button> }
    });
    let assessment = match flow.recorder.source {
        Source::Pointer => {
            "These are your pointer's rests. They are a try-out, and say nothing about your gaze.".into()
        }
        Source::Webcam => format!(
            "Your recording was {}. It is shown as the camera measured it, before its errors are taken out.",
            recording.quality()
        ),
    };
    let credits =
        BTreeSet::from_iter(recording.trials.keys().filter_map(|&index| set.photos[index].credit.clone()));
    view! {
        <h2>{if flow.recorder.source == Source::Pointer { "Where you pointed" } else { "Where you looked" }}</h2>
        <p>{assessment}</p>
        <ProfileStatus flow />
        <div class="actions">
            <button class="primary" data-done on:click=move |_| flow.recorder.close()>"Done"</button>
            {move || flow.calibration().map(|_| next_step.run())}
            {offer}
            <StartOver flow />
        </div>
        <div class="recorded">{cards.collect_view()}</div>
        <Exports flow recording=recording.clone() />
        {(!credits.is_empty()).then(|| view! { <p class="hint">"Pictures: " {Vec::from_iter(credits).join("; ")} "."</p> })}
    }
}

#[component]
pub fn ProfileStatus(flow: Flow) -> impl IntoView {
    move || {
        match flow.building.get() {
        Building::Idle => ().into_any(),
        Building::Working(progress) => view! { <div role="status"><ProgressView progress /></div> }.into_any(),
        Building::Done(calibration) => {
            let Calibration { profile, warnings, .. } = &*calibration;
            let how_sure = profile.report.as_ref().and_then(|report| report.how_sure()).filter(|_| !profile.pointer);
            view! {
                <p role="status" data-built>
                    <strong>{if profile.pointer { "Your try-out is ready." } else { "Your profile is ready." }}</strong>
                    {how_sure.map(|line| format!(" {line} More pictures make it surer."))}
                </p>
                {warnings.iter().map(|warning| note(warning.cause.clone())).collect_view()}
            }
            .into_any()
        }
        Building::Failed(problem) => view! {
            {alert(problem.cause)}
            <div class="actions"><button data-build-again on:click=move |_| flow.build_profile()>"Try again"</button></div>
        }
        .into_any(),
    }
    }
}

#[component]
fn Exports(flow: Flow, recording: Recording) -> impl IntoView {
    let names =
        [("samples.csv", "Samples"), ("fixations.json", "Fixations"), ("quality.json", "Quality report")];
    let link = |((name, label), text): ((&'static str, &'static str), String)| {
        let address = StoredValue::new(ObjectUrl::new(text.as_bytes())?).read_value().0.clone();
        anyhow::Ok(view! { <a href=address download=name>{label}</a> })
    };
    match flow
        .files(&recording)
        .and_then(|files| names.into_iter().zip(files).map(link).collect::<Result<Vec<_>>>())
    {
        Ok(links) => view! { <p class="actions">"Save the recording:" {links}</p> }.into_any(),
        Err(error) => alert(format!("the recording cannot be saved: {error:#}")),
    }
}
