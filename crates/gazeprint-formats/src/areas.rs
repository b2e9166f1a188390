//! Files of areas of interest, and tables of the attention that they get.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Area, Attention, Subject};
use serde::Serialize;
use serde_json::Value;

use crate::scanpaths::{MAX_COORDINATE, field, json_records};
use crate::spreadsheet::as_text;
use crate::table::{Column, Table};

pub const MAX_AREA_BYTES: usize = 16 << 20;
pub const MAX_AREAS_PER_PICTURE: usize = 500;
const EXPECTED: &str = "expected a table or a JSON list with name, x, y, width and height";
const SIDES: [Column; 4] = [Column::X, Column::Y, Column::Width, Column::Height];

/// Each area, with the picture that it is on. Without one, it is on every picture.
pub struct AreaFile(Vec<(Option<String>, Area)>);

impl AreaFile {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        ensure!(bytes.len() <= MAX_AREA_BYTES, "the file is over {} MB; split it", MAX_AREA_BYTES >> 20);
        let text = crate::text(bytes);
        let mut areas = match json_records(&text) {
            Ok(records) => (1..)
                .zip(&records)
                .map(|(number, record)| from_record(record).with_context(|| format!("record {number}")))
                .collect::<Result<Vec<_>>>()?,
            Err(not_json) => {
                let columns = [&SIDES[..], &[Column::Name, Column::Image]].concat();
                from_table(&Table::find(&text, &columns)?.ok_or(not_json).context(EXPECTED)?)?
            }
        };
        ensure!(!areas.is_empty(), "there are no areas in it");
        ensure!(
            areas.iter().any(|(_, area)| area.width > 1.0 || area.height > 1.0),
            "every area is at most 1 wide and high, which looks like fractions; give the picture's pixels"
        );
        // A table of results repeats each area for every viewer.
        let mut met = HashSet::new();
        areas.retain(|entry| met.insert(format!("{entry:?}")));
        Ok(Self(areas))
    }

    pub fn on(&self, picture: &str) -> Result<Vec<Area>> {
        let is_it = |image: &str| {
            image.rsplit(['/', '\\']).next().is_some_and(|name| name.eq_ignore_ascii_case(picture))
        };
        let own = self.0.iter().filter(|(image, _)| image.as_deref().is_none_or(is_it));
        let areas: Vec<_> = own.map(|(_, area)| area.clone()).collect();
        ensure!(!areas.is_empty(), "none of its areas is on {picture}; check their `image`");
        ensure!(
            areas.len() <= MAX_AREAS_PER_PICTURE,
            "it has {} areas on {picture} and the limit is {MAX_AREAS_PER_PICTURE}",
            areas.len()
        );
        Ok(areas)
    }
}

fn from_record(record: &Value) -> Result<(Option<String>, Area)> {
    ensure!(record.is_object(), EXPECTED);
    let text = |key| {
        let value = field(record, key)?;
        anyhow::Ok(value.map_or(String::new(), |value| value.as_str().map_or(value.to_string(), Into::into)))
    };
    let number =
        |key| text(key)?.trim().parse().with_context(|| format!("its {key} is missing or no number"));
    entry(
        text("image")?.trim(),
        text("name")?.trim(),
        [number("x")?, number("y")?, number("width")?, number("height")?],
    )
}

fn from_table(table: &Table) -> Result<Vec<(Option<String>, Area)>> {
    ensure!(table.has(Column::Name) && SIDES.iter().all(|&column| table.has(column)), EXPECTED);
    let areas = table.rows().map(|row| {
        let row = row?;
        let [x, y, width, height] = SIDES.map(|column| row.required(column));
        entry(row.text(Column::Image), row.text(Column::Name), [x?, y?, width?, height?])
            .with_context(|| format!("line {}", row.line()))
    });
    areas.collect()
}

fn entry(image: &str, name: &str, sides @ [x, y, width, height]: [f64; 4]) -> Result<(Option<String>, Area)> {
    ensure!(!name.is_empty(), "the area has no name");
    ensure!(sides.iter().all(|side| side.abs() <= MAX_COORDINATE), "give {name} in the picture's pixels");
    ensure!(width > 0.0 && height > 0.0, "the width and height of {name} must be above 0");
    Ok(((!image.is_empty()).then(|| image.into()), Area { name: name.into(), x, y, width, height }))
}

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
