//! The areas on the picture, each with its place and its figures.

use std::sync::Arc;

use anyhow::Context;
use gazeprint_core::{Area, AreaResult, Viewport};
use gazeprint_import::MAX_AREA_BYTES;
use gazeprint_page::{alert, read_text};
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
    let all = Memo::new(move |_| areas.get());
    let add = move |_| {
        let Some(Viewport { top, size }) = state.gallery.viewport() else { return };
        let [from, to] = [0.35, 0.65]
            .map(|share| [share * f64::from(size.width), f64::from(top) + share * f64::from(size.height)]);
        areas.add(from, to);
    };
    let load = move |files: Vec<web_sys::File>| {
        work.start("Reading", async move {
            for file in files {
                areas.load(&read_text(&file, MAX_AREA_BYTES).await?).context(file.name())?;
            }
            Ok(())
        })
    };
    let results =
        Memo::new(move |_| forecast.get().map(|forecast| areas.results(&forecast)).unwrap_or_default());
    let row = move |index: usize| {
        let area = Memo::new(move |_| all.read().get(index).cloned());
        view! { <AreaRow state index area forecast results /> }
    };
    let places = move || Vec::from_iter(0..all.read().len());
    view! {
        <div class="actions">
            <button data-add-area on:click=add>"Add an area"</button>
            <FileButton label="Load areas" kind="areas" accept=".json,.csv,.tsv,.txt" on_files=load />
        </div>
        <WorkView work />
        {move || state.gallery.notes.failure.get().map(alert)}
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
        if state.gallery.photo().is_some_and(|photo| new.overlaps(photo.size.into())) {
            state.areas.edit(|areas| areas[index] = new);
        }
    };
    let rename = move |name| state.areas.edit(|areas| areas[index].name = name);
    let figures = move || {
        if let Some(screen) = state.areas.other_screen(&area.get()?) {
            let words = format!("See its figures on screen {}", screen + 1);
            return Some(view! { <button class="link" on:click=move |_| state.gallery.screen.set(screen)>{words}</button> }.into_any());
        }
        let (area, forecast, results) = (area.get()?, forecast.get()?, results.read());
        let rows = forecast.selection.viewers.all.iter().filter_map(|viewer| {
            let own =
                results.iter().find(|result| result.area == area && result.subject == viewer.subject())?;
            Some(attention_row(&viewer.name(), &own.attention))
        });
        Some(figure_table(
            if forecast.selection.target.is_some() { "Searcher" } else { "Viewer" },
            rows.collect(),
        ))
    };
    view! {
        <div class="area" role="group" aria-label=name data-area>
            <div class="sides">
                <NameField name taken=Signal::derive(move || state.areas.get().into_iter().map(|area| area.name).collect()) on_change=Callback::new(rename) />
                <SideFields area on_change=Callback::new(put) />
                <button class="small" on:click=move |_| state.areas.edit(|areas| drop(areas.remove(index)))>"Remove"</button>
            </div>
            {figures}
        </div>
    }
}
