//! Tables of the attention that areas of interest get.

use crate::{Area, Attention, Subject};
use anyhow::Result;
use serde::Serialize;

use crate::formats::spreadsheet::as_text;

/// One viewer's attention to one area.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AreaResult {
    pub image: String,
    #[serde(flatten)]
    pub area: Area,
    pub subject: Subject,
    pub seconds: f64,
    #[serde(flatten)]
    pub attention: Attention,
}

pub fn write_areas_json(results: &[AreaResult]) -> Result<String> {
    Ok(serde_json::to_string_pretty(results)? + "\n")
}

pub fn write_areas_csv(results: &[AreaResult]) -> Result<String> {
    let mut table = csv::Writer::from_writer(Vec::new());
    let titles = ["seen", "first_look_ms", "dwell_share"]
        .map(|figure| ["", "_low", "_high"].map(|end| format!("{figure}{end}")));
    table.serialize((["image", "name", "x", "y", "width", "height", "subject", "seconds"], titles))?;
    for AreaResult { image, area, subject, seconds, attention } in results {
        let figures = [Some(attention.seen), attention.first_look_ms, attention.dwell_share].map(|figure| {
            figure.map_or([None; 3], |figure| [figure.mean, figure.low, figure.high].map(Some))
        });
        let sides = [area.x, area.y, area.width, area.height];
        table.serialize((as_text(image), as_text(&area.name), sides, as_text(subject), seconds, figures))?;
    }
    Ok(String::from_utf8(table.into_inner()?)?)
}
