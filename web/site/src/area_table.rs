//! The areas on the picture, each with its place and its figures.

use std::sync::Arc;

use anyhow::{Context, ensure};
use gazeprint_core::{Area, AreaResult, Viewport};
use gazeprint_import::{AreaFile, Catalogue, MAX_AREA_BYTES, MAX_AREAS_PER_PICTURE};
use gazeprint_page::read_text;
use leptos::prelude::*;

use crate::area_fields::{NameField, SideFields};
use crate::area_figures::{attention_row, figure_table};
use crate::files::FileButton;
use crate::forecast::Forecast;
use crate::keyed::keyed_rows;
use crate::state::State;
use crate::work::{Work, WorkView};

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
    let results =
        Memo::new(move |_| forecast.get().map(|forecast| areas.results(&forecast)).unwrap_or_default());
    let row = move |index: usize| {
        let area = Memo::new(move |_| {
            shown.read().iter().find(|(place, _)| *place == index).map(|(_, area)| area.clone())
        });
        view! { <AreaRow state index area forecast results /> }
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
    results: Memo<Vec<AreaResult>>,
) -> impl IntoView {
    let name = Signal::derive(move || area.get().map(|area| area.name).unwrap_or_default());
    let put = move |new: Area| {
        if state.gallery.viewport().is_some_and(|viewport| new.overlaps(viewport)) {
            state.areas.edit(|areas| areas[index] = new);
        }
    };
    let rename = move |name| state.areas.edit(|areas| areas[index].name = name);
    let figures = move || {
        let (area, forecast, results) = (area.get()?, forecast.get()?, results.read());
        let rows = forecast.selection.viewers.all.iter().filter_map(|viewer| {
            let own =
                results.iter().find(|result| result.area == area && result.subject == viewer.subject())?;
            Some(attention_row(&viewer.name(), &own.attention))
        });
        Some(figure_table("Viewer", rows.collect()))
    };
    view! {
        <div class="area" role="group" aria-label=name data-area>
            <div class="sides">
                <NameField name on_change=Callback::new(rename) />
                <SideFields area on_change=Callback::new(put) />
                <button class="small" on:click=move |_| state.areas.edit(|areas| drop(areas.remove(index)))>"Remove"</button>
            </div>
            {figures}
        </div>
    }
}
