//! The two pictures with their areas, and the controls around them.

use anyhow::{Context, Result};
use gazeprint_core::draw::Drawing;
use gazeprint_core::{Area, AreaResult};
use gazeprint_logic::view::area_between;
use gazeprint_page::flow::ProgressView;
use gazeprint_page::{ObjectUrl, Photo, alert};
use gazeprint_protocol::DesignsRequest;
use leptos::prelude::*;

use super::rows::AreaRow;
use super::{Designs, Outcome, Who, others};
use crate::area_pad::AreaPad;
use crate::files::save;
use crate::frame::Frame;
use crate::keyed::keyed_rows;
use crate::viewing::SecondsField;
use crate::work::{Work, WorkView};

const WHO: [(Who, &str); 3] = [
    (Who::Chosen, "The chosen viewer"),
    (Who::Prior, "A population of new viewers"),
    (Who::OwnProfiles, "Your profiles, as a population"),
];

#[component]
pub fn DesignsView(designs: Designs) -> impl IntoView {
    let state = designs.state;
    let names = Memo::new(move |_| designs.names());
    // The area that the next drag moves, on the design that it is made on.
    let moving = RwSignal::<Option<String>>::default();
    let saving = Work::default();
    let seconds = move || {
        designs
            .compared()
            .and_then(|compared| Some(compared.results.first()?.seconds))
            .unwrap_or(state.seconds())
    };
    let second = move || {
        let shown = designs.pair.get().map(|[_, second]| second);
        let option = |photo: Photo| {
            view! { <option value=photo.url.0.clone() prop:selected=Some(&photo) == shown.as_ref()>{photo.title.clone().unwrap_or(photo.name.clone())}</option> }
        };
        others(state).into_iter().map(option).collect_view()
    };
    let who = WHO.map(|(who, label)| {
        let is_missing = move || {
            who == Who::OwnProfiles && !state.library.viewers.read().iter().any(|viewer| viewer.is_own)
        };
        view! { <option disabled=is_missing prop:selected=move || designs.who.get() == who>{label}</option> }
    });
    let add = move |_| {
        if let Some([first, _]) = designs.pair.get() {
            let [from, to] = [0.35, 0.65].map(|share| first.size.sides().map(|side| share * side));
            designs.add(from, to);
        }
    };
    let exports = [("html", "Report"), ("csv", "CSV")].map(|(ending, label)| {
        let start = move |_| saving.start("Saving", export(designs, ending, saving));
        view! { <button class="small" data-export=ending disabled=move || names.read().is_empty() on:click=start>{label}</button> }
    });
    view! {
        <div class="row">
            <label class="field">
                "Beside it"
                <select data-second-design on:change:target=move |event| designs.second.set(Some(event.target().value()))>{second}</select>
            </label>
            <label class="field">
                "Who looks"
                <select data-who on:change:target=move |event| designs.who.set(WHO[event.target().selected_index() as usize].0)>{who}</select>
            </label>
        </div>
        <div class="canvas several designs">{[0, 1].map(|design| view! { <Design designs design moving /> })}</div>
        <div class="status" role="status">{move || status(designs, moving.get())}</div>
        <div class="actions"><button data-add-area on:click=add>"Add an area"</button></div>
        {move || state.gallery.notes.failure.get().map(alert)}
        {keyed_rows(move || names.get(), String::clone, move |name| view! { <AreaRow designs name moving /> })}
        <div class="row tools">
            <SecondsField label="Viewing time" placeholder=Signal::derive(move || seconds().to_string()) value=state.typed_seconds on_change=move |seconds| state.typed_seconds.set(seconds) />
            <div class="field" role="group" aria-label="Save as"><span class="hint" aria-hidden="true">"Save as"</span> {exports}</div>
        </div>
        <WorkView work=saving />
    }
}

#[component]
fn Design(designs: Designs, design: usize, moving: RwSignal<Option<String>>) -> impl IntoView {
    let shown =
        Memo::new(move |_| designs.pair.get().map(|pair| (pair[design].clone(), pair[design].size.into())));
    let drawing = move || {
        let (photo, viewport) = shown.get()?;
        let (areas, mark_scale) =
            (designs.state.areas.on(&photo), designs.state.surroundings.mark_scale(true));
        Some(Drawing { areas: &areas, mark_scale, ..Drawing::new(viewport, &[]) }.svg())
    };
    let mark = move |from, to| match moving.try_update(Option::take).flatten() {
        Some(name) => designs.put(design, Area { name, ..area_between(from, to, &[]) }),
        None => designs.add(from, to),
    };
    let caption = move || {
        shown.get().map(|(photo, _)| format!("{}: {}", ["A", "B"][design], photo.title.unwrap_or(photo.name)))
    };
    view! {
        <figure data-design=design>
            <Frame shown>
                <div inner_html=move || drawing().unwrap_or_default() aria-hidden="true"></div>
                <AreaPad viewport=Signal::derive(move || Some(shown.get()?.1)) on_drag=Callback::new(move |(from, to)| mark(from, to)) />
            </Frame>
            <figcaption>{caption}</figcaption>
        </figure>
    }
}

fn status(designs: Designs, moving: Option<String>) -> AnyView {
    let task =
        if designs.state.search.target.read().is_some() { "searches for the target" } else { "viewings" };
    let words = match (designs.outcome.get(), moving) {
        (_, Some(name)) => format!("Drag over either design to put {name} there."),
        (Outcome::Idle, _) => {
            "Add two pictures of your own, or try these. Then drag over one to mark an area on both.".into()
        }
        (Outcome::Done(_), _) => format!(
            "Figures come from {} predicted {task}. Their 95% intervals cover the chance in those, and not the model's own error.",
            Area::DRAWS
        ),
        (Outcome::Working(progress), _) => {
            return view! { <div aria-live="off"><ProgressView progress /></div> }.into_any();
        }
        (Outcome::Failed(message), _) => {
            let retry =
                view! { <button on:click=move |_| *designs.attempts.write() += 1>"Try again"</button> };
            return view! { <div class="wait">{alert(message)} {retry}</div> }.into_any();
        }
    };
    view! { <p class="sentence">{words}</p> }.into_any()
}

async fn export(designs: Designs, ending: &str, work: Work) -> Result<()> {
    let request = untrack(|| designs.request()).context("there are no areas to save; draw one first")?;
    let compared = match untrack(|| designs.compared()).filter(|_| ending == "csv") {
        Some(compared) => compared,
        None => designs
            .ask(DesignsRequest { has_report: ending == "html", ..request }, work.reporter())
            .await?
            .into(),
    };
    let text = if ending == "csv" {
        AreaResult::table(&compared.results).csv()?
    } else {
        compared.report.clone().unwrap_or_default()
    };
    save(&format!("designs.{ending}"), ObjectUrl::new(text.as_bytes())?)
}
