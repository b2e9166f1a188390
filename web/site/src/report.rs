//! How the chosen viewer differs from the average one.

use gazeprint_core::{Estimate, Report, TellingFixation, Traits};
use gazeprint_page::Photo;
use leptos::prelude::*;

/// The difference at either end of a gauge: a ratio's logarithm, or for revisiting a share.
const RANGES: [f64; 4] = [0.5, 0.5, 0.5, 0.25];

/// `pictures` are those of the profile that are at hand.
#[component]
pub fn ReportView(report: Report, is_pointer: bool, pictures: RwSignal<Vec<Photo>>) -> impl IntoView {
    let Traits { dwell, saccade_size, centre_pull, revisiting } = report.traits;
    let estimates = [dwell, saccade_size, centre_pull, revisiting].into_iter().zip(RANGES);
    let traits =
        report.describe_traits().into_iter().zip(estimates).map(|((label, text), (estimate, range))| {
            view! { <div><dt>{label}</dt><dd>{gauge(estimate, range)} {text}</dd></div> }
        });
    let telling = report.evidence().map(|(fixation, words)| {
        let fixation = fixation.clone();
        let picture = move || {
            pictures
                .read()
                .iter()
                .find(|photo| Some(&photo.name[..]) == fixation.name.rsplit(['/', '\\']).next())
                .map(|photo| marked(photo, &fixation))
        };
        view! { <li>{picture} <span>{words}</span></li> }
    });
    let telling = report.evidence().next().is_some().then(|| {
        view! {
            <details>
                <summary>"The strongest evidence for the profile"</summary>
                <ol class="telling hint">{telling.collect_view()}</ol>
            </details>
        }
    });
    let verdict =
        if is_pointer { "These describe your pointing, and not your gaze.".into() } else { report.verdict() };
    view! {
        <div class="stack" data-report>
            <dl class="traits">{traits.collect_view()}</dl>
            <p class="hint">{format!("Against {}, with 95% intervals. {}", report.reference(), verdict)}</p>
            {telling}
        </div>
    }
}

/// The average viewer is the tick in the middle.
fn gauge(Estimate { mean, ci95 }: Estimate, range: f64) -> impl IntoView {
    let [low, middle, high] = [-1.0, 0.0, 1.0].map(|side| {
        format!("{:.1}%", 50.0 + 47.0 * ((mean + side * ci95.unwrap_or(0.0)) / range).clamp(-1.0, 1.0))
    });
    view! {
        <svg class="gauge" aria-hidden="true">
            <line x1="0" x2="100%" y1="9" y2="9" />
            <line class="zero" x1="50%" x2="50%" y1="1" y2="17" />
            <line class="interval" x1=low x2=high y1="9" y2="9" />
            <circle cx=middle cy="9" r="5" />
        </svg>
    }
}

fn marked(photo: &Photo, fixation: &TellingFixation) -> impl IntoView + use<> {
    let (width, height) = (photo.size.width, photo.size.height);
    let radius = 0.07 * f64::from(width.max(height));
    view! {
        <div class="frame">
            <img loading="lazy" src=photo.source() alt="" />
            <svg viewBox=format!("0 0 {width} {height}") aria-hidden="true">
                <circle cx=fixation.x cy=fixation.y r=radius stroke-width=radius / 2.0 />
                <circle cx=fixation.x cy=fixation.y r=radius stroke-width=radius / 4.0 />
            </svg>
        </div>
    }
}
