//! Saving what is on show, as a picture or as figures.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use gazeprint_core::draw::{Drawing, sheet};
use gazeprint_core::{AreaResult, fixation_table, write_areas_json, write_scanpaths};
use gazeprint_logic::export::Export;
use gazeprint_logic::view::Mode;
use gazeprint_page::ObjectUrl;
use gazeprint_page::paint::{picture_url, png};
use leptos::prelude::*;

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
    work: Work,
) -> impl IntoView {
    let formats = [(Format::Png, "png"), (Format::Svg, "svg"), (Format::Csv, "csv"), (Format::Json, "json")];
    let buttons = formats.map(|(format, ending)| {
        let start = move |_| work.start("Saving", export(state, forecast.get(), panels.get(), format, ending));
        view! { <button class="small" data-export=ending disabled=move || forecast.read().is_none() on:click=start>{ending.to_ascii_uppercase()}</button> }
    });
    view! { <div class="field" role="group" aria-label="Save as"><span class="hint" aria-hidden="true">"Save as"</span> {buttons}</div> }
}

async fn export(
    state: State,
    forecast: Option<Arc<Forecast>>,
    panels: Vec<Panel>,
    format: Format,
    ending: &str,
) -> Result<()> {
    let forecast = forecast.context("there is no prediction yet")?;
    let Selection { photo, viewport, mode, seconds, target, viewers, .. } = &forecast.selection;
    let export = Export {
        picture: &photo.name,
        top: (viewport.size != photo.size).then_some(viewport.top),
        mode: *mode,
        seconds: *seconds,
        search: target.as_ref().map(|target| target.record(photo)).unwrap_or_default(),
    };
    let scanpaths = || export.scanpaths(&viewers.all, &forecast.predictions);
    let text = match (format, mode) {
        (Format::Png | Format::Svg, _) => {
            let picture = picture_url(&photo.url.0, *viewport).await?;
            let layers = Vec::from_iter(panels.iter().map(Panel::layers));
            let drawings = panels.iter().zip(&layers).map(|(panel, layers)| {
                (&panel.caption[..], Drawing { picture: Some(&picture), ..panel.drawing(*viewport, layers) })
            });
            sheet(&Vec::from_iter(drawings))
        }
        (_, Mode::Areas) => {
            let results = untrack(|| state.areas.results(&forecast));
            ensure!(!results.is_empty(), "there are no areas to save; draw one first");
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
