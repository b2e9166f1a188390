//! Each area's figures, and editing areas without a pointer.

use std::sync::Arc;

use anyhow::{Context, ensure};
use gazeprint_core::{Area, Attention, Interval, Viewport};
use gazeprint_import::{AreaFile, Catalogue, MAX_AREA_BYTES, MAX_AREAS_PER_PICTURE};
use gazeprint_page::read_text;
use leptos::prelude::*;

use crate::files::FileButton;
use crate::forecast::Forecast;
use crate::keyed::keyed_rows;
use crate::state::State;
use crate::work::{Work, WorkView};

type Side = (&'static str, fn(&mut Area) -> &mut f64);
const SIDES: [Side; 4] = [
    ("Left", |area| &mut area.x),
    ("Top", |area| &mut area.y),
    ("Width", |area| &mut area.width),
    ("Height", |area| &mut area.height),
];

/// `work` outlives the table.
#[component]
pub fn AreaTable(state: State, forecast: Memo<Option<Arc<Forecast>>>, work: Work) -> impl IntoView {
    let areas = state.areas;
    let shown = Memo::new(move |_| areas.shown());
    let add = move |_| {
        let Some(Viewport { top, size }) = state.gallery.viewport() else { return };
        let [from, to] = [0.35, 0.65]
            .map(|share| [share * f64::from(size.width), f64::from(top) + share * f64::from(size.height)]);
        areas.add(from, to);
    };
    let load = move |files: Vec<web_sys::File>| {
        work.start("Reading", async move {
            let photo = untrack(|| state.gallery.photo()).context("choose a picture first")?;
            let photos = [state.gallery.own, state.gallery.samples].map(|photos| photos.get_untracked());
            let pictures = Catalogue::new(photos.concat().into_iter().map(|photo| photo.name));
            for file in files {
                let text = read_text(&file, MAX_AREA_BYTES).await?;
                let mut found = AreaFile::parse(&text, &pictures)
                    .and_then(|areas| areas.on(&photo.name))
                    .context(file.name())?;
                found
                    .iter()
                    .try_for_each(|area| area.check_on(photo.size.into()))
                    .context(photo.name.clone())?;
                let known = untrack(|| areas.get());
                found.retain(|area| !known.contains(area));
                ensure!(
                    known.len() + found.len() <= MAX_AREAS_PER_PICTURE,
                    "a picture can have {MAX_AREAS_PER_PICTURE} areas"
                );
                areas.edit(|areas| areas.extend(found));
            }
            Ok(())
        })
    };
    let row = move |index: usize| {
        let area = Memo::new(move |_| {
            shown.read().iter().find(|(place, _)| *place == index).map(|(_, area)| area.clone())
        });
        view! { <AreaRow state index area forecast /> }
    };
    let places = move || Vec::from_iter(shown.read().iter().map(|&(index, _)| index));
    view! {
        <div class="actions">
            <button data-add-area on:click=add>"Add an area"</button>
            <FileButton label="Load areas" kind="areas" accept=".json,.csv,.tsv,.txt" on_files=load />
        </div>
        <WorkView work />
        {keyed_rows(places, usize::to_string, row)}
    }
}

#[component]
fn AreaRow(
    state: State,
    index: usize,
    area: Memo<Option<Area>>,
    forecast: Memo<Option<Arc<Forecast>>>,
) -> impl IntoView {
    let name = move || area.get().map(|area| area.name).unwrap_or_default();
    // A change that would lose the area is undone. Returns the area as it then is.
    let change = move |change: &dyn Fn(&mut Area)| {
        let (old, viewport) = area.get().zip(state.gallery.viewport())?;
        let mut new = old.clone();
        change(&mut new);
        if new.name.is_empty() || !(new.width > 0.0 && new.height > 0.0 && new.overlaps(viewport)) {
            return Some(old);
        }
        state.areas.edit(|areas| areas[index] = new.clone());
        Some(new)
    };
    let sides = SIDES.map(|(label, side)| {
        let changed = move |input: web_sys::HtmlInputElement| {
            if let Some(mut area) = change(&|area| *side(area) = input.value_as_number()) {
                input.set_value_as_number(*side(&mut area));
            }
        };
        let value = move || area.get().map_or(0.0, |mut area| *side(&mut area));
        view! { <label>{label} <input type="number" step="any" prop:value=value on:change:target=move |event| changed(event.target()) /></label> }
    });
    let rename = move |input: web_sys::HtmlInputElement| {
        if let Some(area) = change(&|area| area.name = input.value().trim().into()) {
            input.set_value(&area.name);
        }
    };
    let figures = move || {
        let (area, forecast) = area.get().zip(forecast.get())?;
        let rows =
            forecast.selection.viewers.all.iter().zip(&forecast.predictions).map(|(viewer, predicted)| {
                let Attention { seen, first_look_ms, dwell_share } = area.attention(&predicted.draws);
                let percent = |share: f64| format!("{:.0}", 100.0 * share);
                view! {
                    <tr>
                        <th scope="row">{viewer.name()}</th>
                        {cell(Some(seen), percent, "%")}
                        {cell(first_look_ms, |ms| format!("{:.2}", ms / 1000.0), " s")}
                        {cell(dwell_share, percent, "%")}
                    </tr>
                }
            });
        Some(view! {
            <table>
                <thead><tr><th scope="col">"Viewer"</th><th scope="col">"Seen"</th><th scope="col">"First look"</th><th scope="col">"Share of dwell"</th></tr></thead>
                <tbody>{rows.collect_view()}</tbody>
            </table>
        })
    };
    view! {
        <div class="area" role="group" aria-label=name data-area>
            <div class="sides">
                <label>"Name" <input type="text" maxlength="100" prop:value=name on:change:target=move |event| rename(event.target()) /></label>
                {sides}
                <button class="small" on:click=move |_| state.areas.edit(|areas| drop(areas.remove(index)))>"Remove"</button>
            </div>
            {figures}
        </div>
    }
}

fn cell(figure: Option<Interval>, shown: fn(f64) -> String, unit: &str) -> impl IntoView + use<> {
    let mean = figure.map_or("Too rare".into(), |figure| shown(figure.mean) + unit);
    let interval = figure.map(|figure| format!("{}–{}", shown(figure.low), shown(figure.high)));
    view! { <td><strong>{mean}</strong> " " <small>{interval}</small></td> }
}
