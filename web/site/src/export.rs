//! Saving what is on show, as a picture or as figures.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use gazeprint_core::draw::sheet;
use gazeprint_core::{Scanpath, write_areas_csv, write_areas_json, write_fixations_csv, write_scanpaths};
use gazeprint_page::ObjectUrl;
use gazeprint_page::paint::{picture_url, png};
use leptos::prelude::*;

use crate::figure::Panel;
use crate::files::save;
use crate::forecast::Forecast;
use crate::state::{Mode, State};
use crate::work::Work;

#[derive(Clone, Copy, Debug, PartialEq)]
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
    let buttons = [Format::Png, Format::Svg, Format::Csv, Format::Json].map(|format| {
        let label = format!("{format:?}").to_uppercase();
        let start = move |_| work.start("Saving", export(state, forecast.get(), panels.get(), format));
        view! { <button class="small" data-export=label.to_lowercase() disabled=move || forecast.read().is_none() on:click=start>{label.clone()}</button> }
    });
    view! { <div class="field" role="group" aria-label="Save as"><span class="hint" aria-hidden="true">"Save as"</span> {buttons}</div> }
}

async fn export(
    state: State,
    forecast: Option<Arc<Forecast>>,
    panels: Vec<Panel>,
    format: Format,
) -> Result<()> {
    let forecast = forecast.context("there is no prediction yet")?;
    let ask = &forecast.ask;
    let text = match (format, ask.mode) {
        (Format::Png | Format::Svg, _) => {
            let picture = picture_url(&ask.photo.url.0, ask.viewport).await?;
            let drawings = panels
                .iter()
                .map(|panel| (&panel.caption[..], panel.svg(ask.viewport, Some(&picture), None, 1.0)));
            sheet(ask.viewport.size, &Vec::from_iter(drawings))
        }
        (_, Mode::Areas) => {
            let results = untrack(|| state.areas.results(&forecast));
            ensure!(!results.is_empty(), "there are no areas to save; draw one first");
            if format == Format::Csv { write_areas_csv(&results)? } else { write_areas_json(&results)? }
        }
        (Format::Csv, _) => write_fixations_csv(&scanpaths(&forecast))?,
        (Format::Json, _) => write_scanpaths(&scanpaths(&forecast))?,
    };
    let url = if format == Format::Png { png(&text).await? } else { ObjectUrl::new(text.as_bytes())? };
    let stem = ask.photo.name.rsplit_once('.').map_or(&ask.photo.name[..], |(stem, _)| stem);
    let screen = if ask.viewport.size == ask.photo.size {
        String::new()
    } else {
        format!("-from-{}", ask.viewport.top)
    };
    save(&(format!("{stem}{screen}") + &format!("-{:?}.{format:?}", ask.mode).to_lowercase()), url)
}

/// The numbered ones, or in a view of many draws those.
fn scanpaths(Forecast { ask, gazes, .. }: &Forecast) -> Vec<Scanpath> {
    let each = ask.viewers.iter().zip(gazes).flat_map(|((viewer, _), gaze)| {
        let is_many = matches!(ask.mode, Mode::Heatmap | Mode::Draws);
        let draws = if is_many { &gaze.draws[..] } else { std::slice::from_ref(&gaze.scanpath) };
        draws.iter().map(|fixations| {
            let mut scanpath = Scanpath::new(&ask.photo.name, viewer.subject(), fixations.clone());
            scanpath.seconds = Some(ask.seconds);
            scanpath
        })
    });
    each.collect()
}
