//! Saving what is on show, as a picture or as figures.

use std::sync::Arc;

use anyhow::{Result, ensure};
use gazeprint_core::draw::{Drawing, sheet};
use gazeprint_core::{AreaResult, fixation_table, write_areas_json, write_scanpaths};
use gazeprint_logic::export::Export;
use gazeprint_logic::view::Mode;
use gazeprint_page::ObjectUrl;
use gazeprint_page::paint::{picture_url, png};
use gazeprint_protocol::{Job, ViewingRequest};
use leptos::prelude::*;

use crate::areas::rows;
use crate::figure::Panel;
use crate::files::save;
use crate::forecast::{Forecast, Selection};
use crate::state::State;
use crate::work::Work;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Png,
    Svg,
    Csv,
    Json,
}

#[component]
pub fn Exports(
    state: State,
    forecast: Memo<Option<Arc<Forecast>>>,
    panels: Memo<Vec<Panel>>,
    has_failed: Memo<bool>,
    work: Work,
) -> impl IntoView {
    let formats = [(Format::Png, "png"), (Format::Svg, "svg"), (Format::Csv, "csv"), (Format::Json, "json")];
    // A click may end the typing of a viewing time, and so come before its prediction.
    let wanted = RwSignal::new(None);
    Effect::new(move || {
        if let Some(((format, ending), forecast)) = wanted.get().zip(forecast.get()) {
            wanted.set(None);
            work.start("Saving", export(state, forecast, panels.get_untracked(), format, ending, work));
        }
    });
    Effect::new(move || {
        state.gallery.chosen.track();
        has_failed.track();
        wanted.set(None);
    });
    let buttons = formats.map(|format @ (_, ending)| {
        view! { <button class="small" data-export=ending disabled=has_failed on:click=move |_| wanted.set(Some(format))>{ending.to_ascii_uppercase()}</button> }
    });
    view! { <div class="field" role="group" aria-label="Save as"><span class="hint" aria-hidden="true">"Save as"</span> {buttons}</div> }
}

async fn export(
    state: State,
    forecast: Arc<Forecast>,
    panels: Vec<Panel>,
    format: Format,
    ending: &str,
    work: Work,
) -> Result<()> {
    let selection @ Selection { photo, viewport, mode, seconds, viewers, .. } = &forecast.selection;
    let is_table_of_areas = *mode == Mode::Areas && matches!(format, Format::Csv | Format::Json);
    let export = Export {
        picture: &photo.name,
        top: (viewport.size != photo.size && !is_table_of_areas).then_some(viewport.top),
        mode: *mode,
        seconds: *seconds,
        search: selection.search(),
    };
    let scanpaths = || export.scanpaths(&viewers.all, &forecast.predictions);
    let text = match (format, mode) {
        (Format::Png | Format::Svg, _) => {
            let picture = picture_url(&photo.source(), *viewport).await?;
            let layers = Vec::from_iter(panels.iter().map(Panel::layers));
            let drawings = panels.iter().zip(&layers).map(|(panel, layers)| {
                (&panel.caption[..], Drawing { picture: Some(&picture), ..panel.drawing(*viewport, layers) })
            });
            sheet(&Vec::from_iter(drawings))
        }
        (_, Mode::Areas) => {
            let results = every_area(state, &forecast, work).await?;
            if format == Format::Csv {
                AreaResult::table(&results).csv()?
            } else {
                write_areas_json(&results)?
            }
        }
        (Format::Csv, _) => fixation_table(&scanpaths()).csv()?,
        (Format::Json, _) => write_scanpaths(&scanpaths())?,
    };
    let url = if format == Format::Png { png(&text).await? } else { ObjectUrl::new(text.as_bytes())? };
    save(&export.file_name(ending), url)
}

/// Those on other screenfuls than the one on show need draws of their own.
async fn every_area(state: State, forecast: &Forecast, work: Work) -> Result<Vec<AreaResult>> {
    let (selection, areas) = (&forecast.selection, untrack(|| state.areas.get()));
    ensure!(!areas.is_empty(), "there are no areas to save; draw one first");
    if areas.iter().all(|area| untrack(|| state.areas.other_screen(area)).is_none()) {
        return Ok(untrack(|| state.areas.results(forecast)));
    }
    let (screenful, mut results) = (untrack(|| state.gallery.screenful()), Vec::new());
    for viewer in &selection.viewers.all {
        let viewing =
            ViewingRequest { picture: selection.photo.link(None), screenful, ..selection.viewing(viewer) };
        let job = Job::Areas { viewing, areas: areas.clone(), seed: 0 };
        let attention = state.engine.get_value().ask(selection.models.clone(), job, work.reporter()).await?;
        results.extend(rows(selection, viewer, &areas, attention));
    }
    Ok(results)
}
