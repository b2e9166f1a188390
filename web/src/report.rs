//! How the chosen viewer differs from the average one.

use gazeprint_formats::Report;
use leptos::prelude::*;

#[component]
pub fn ReportView(report: Report) -> impl IntoView {
    let traits =
        report.describe_traits().map(|(label, text)| view! { <div><dt>{label}</dt><dd>{text}</dd></div> });
    let fixations = report.telling_fixations.iter().map(|fixation| view! { <li>{fixation.to_string()}</li> });
    view! {
        <section class="card" data-report>
            <h2>"How this viewer differs from the average"</h2>
            <dl class="traits">{traits.collect_view()}</dl>
            <p class="hint">"Measured on their calibration pictures, with 95% intervals. " {report.verdict()}</p>
            <details class="hint">
                <summary>"The fixations that SE-Net weighed most"</summary>
                <ol>{fixations.collect_view()}</ol>
            </details>
        </section>
    }
}
