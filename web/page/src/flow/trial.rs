//! "Test it on me": the visitor's gaze on a picture that their profile has not seen, beside the predictions.

use anyhow::{Result, bail};
use gazeprint_core::draw::{Drawing, Layer};
use gazeprint_core::metrics::Framed;
use gazeprint_core::{Fixation, Viewing};
use gazeprint_protocol::{PredictRequest, Progress, Viewer};
use leptos::prelude::*;

use crate::flow::profile::Building;
use crate::flow::progress::ProgressView;
use crate::flow::state::Flow;
use crate::{Photo, Task};

#[derive(Clone)]
enum Outcome {
    Working(Progress),
    /// For the visitor, and for the average viewer.
    Done([Vec<Fixation>; 2]),
    Failed(String),
}

/// `recorded` is empty if no fixation was found.
#[component]
pub fn Trial(flow: Flow, photo: Photo, recorded: Vec<Fixation>) -> impl IntoView {
    let photo = StoredValue::new(photo);
    let recorded = StoredValue::new(recorded);
    let outcome = RwSignal::new(Outcome::Working(Progress::of("Predicting")));
    let attempts = RwSignal::new(0);
    Effect::new(move |_: Option<Task>| {
        attempts.track();
        let photo = photo.get_value();
        Task::spawn(async move {
            let on_progress = move |progress| drop(outcome.try_set(Outcome::Working(progress)));
            let predicted = predict(flow, &photo, on_progress).await;
            outcome
                .try_set(predicted.map_or_else(|error| Outcome::Failed(format!("{error:#}")), Outcome::Done));
        })
    });
    let rest = move || match outcome.get() {
        Outcome::Working(progress) => view! { <div role="status"><ProgressView progress /></div> }.into_any(),
        Outcome::Failed(message) => view! {
            <div class="stack">
                <p class="error" role="alert">{message}</p>
                <button on:click=move |_| *attempts.write() += 1>"Try again"</button>
            </div>
        }
        .into_any(),
        Outcome::Done(predictions) => {
            let photo = photo.get_value();
            let recorded = recorded.get_value();
            let cards = ["Predicted for you", "Predicted for the average viewer"].into_iter().zip(predictions).map(|(whose, predicted)| {
                let similarity = Framed::new(&predicted, photo.size).scanmatch(&Framed::new(&recorded, photo.size));
                let caption = format!("{whose}: a likeness of {:.2}", similarity.untimed);
                view! { <figure class="stack" data-predicted>{scanpath_thumbnail(&photo, &predicted, whose)}<figcaption>{caption}</figcaption></figure> }
            });
            cards.collect_view().into_any()
        }
    };
    view! {
        <h2>"The prediction and you"</h2>
        <div class="recorded trial">
            <figure class="stack" data-tested=photo.read_value().name.clone()>
                {scanpath_thumbnail(&photo.read_value(), &recorded.read_value(), "Your recording")}
                <figcaption>"What you did"</figcaption>
            </figure>
            {rest}
        </div>
        <p class="hint">
            "Your profile was made without this picture. Likeness is ScanMatch on the places, from 0 to 1. One picture through a webcam is a rough test, and either prediction can win it by chance. "
            {photo.read_value().credit.as_ref().map(|credit| format!("Photo: {credit}."))}
        </p>
        <div class="actions">
            <button class="primary" data-done on:click=move |_| flow.close()>"Done"</button>
            <TestButton flow label="Test on another picture" />
            <button data-back on:click=move |_| flow.tested.set(None)>"Back to the recording"</button>
        </div>
    }
}

#[component]
pub fn TestButton(flow: Flow, label: &'static str) -> impl IntoView {
    move || {
        flow.can_test().then(|| view! { <button data-test on:click=move |_| flow.test()>{label}</button> })
    }
}

async fn predict(
    flow: Flow,
    photo: &Photo,
    on_progress: impl Fn(Progress) + Copy + 'static,
) -> Result<[Vec<Fixation>; 2]> {
    let Building::Done(profile, _) = flow.building.get_untracked() else { bail!("there is no profile yet") };
    let options = flow.options();
    let typical = async |viewer| {
        let request = PredictRequest {
            picture: photo.link(None),
            target: None,
            viewer,
            screenful: None,
            seconds: Viewing::default().seconds,
            samples: None,
            seed: 0,
        };
        anyhow::Ok(options.engine.predict(options.models.clone(), request, on_progress).await?.draws.concat())
    };
    let average = Viewer::Average(Some(profile.model.clone()));
    Ok([typical(Viewer::Profile(profile)).await?, typical(average).await?])
}

pub fn scanpath_thumbnail(photo: &Photo, fixations: &[Fixation], description: &str) -> impl IntoView + use<> {
    let layers = [Layer { label: "", draws: vec![fixations] }];
    // It holds numbers only, so it is safe as markup.
    let drawing = Drawing { mark_scale: 1.7, ..Drawing::new(photo.size.into(), &layers) }.svg();
    view! {
        <div class="frame">
            <img src=photo.url.0.clone() alt=description.to_owned() />
            <div inner_html=drawing aria-hidden="true"></div>
        </div>
    }
}
