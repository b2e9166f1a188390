//! Files of areas of interest.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use csv::StringRecord;
use gazeprint_core::{Area, MAX_COORDINATE, field, json_records};
use serde_json::Value;

use crate::catalogue::Catalogue;
use crate::json::is_json;
use crate::options::Units;
use crate::table::header::HEADER_LINES;
use crate::table::numbers::Numbers;
use crate::table::rows::{Rows, SEPARATORS, TextRows, cell, check_width, is_comment};
use crate::table::title::{Title, is_row_of_units, place_unit, unit_in};

pub const MAX_AREA_BYTES: usize = 16 << 20;
pub const MAX_AREAS_PER_PICTURE: usize = 500;
const EXPECTED: &str = "expected a table or a JSON list with name, x, y, width and height";
const TITLES: [&str; 6] = ["x", "y", "width", "height", "name", "image"];

pub struct AreaFile {
    areas: Vec<Area>,
    /// The indices of the areas on each picture, and under `None` of those on all.
    on: HashMap<Option<String>, Vec<usize>>,
}

impl AreaFile {
    /// Whether `text` lists areas. A table of fixations may have their five columns too, beside one of time.
    pub fn is_in(text: &str) -> bool {
        const TIMES: [&str; 7] = ["duration", "time", "timestamp", "t", "onset", "start", "end"];
        entries(text).is_ok_and(|(areas, titles)| {
            !areas.is_empty() && TIMES.iter().all(|time| columns(&titles, time).is_empty())
        })
    }

    /// Each `image` in it must be among `pictures`.
    pub fn parse(text: &str, pictures: &Catalogue) -> Result<Self> {
        let (mut areas, _) = entries(text)?;
        ensure!(!areas.is_empty(), "there are no areas in it");
        ensure!(
            areas.iter().any(|(_, area)| area.width > 1.0 || area.height > 1.0),
            "every area is at most 1 wide and high, which looks like fractions; give the picture's pixels"
        );
        // A table of results repeats each area for every viewer.
        let mut distinct = HashSet::new();
        areas.retain(|(image, Area { name, x, y, width, height })| {
            distinct.insert((image.clone(), name.clone(), [x, y, width, height].map(|side| side.to_bits())))
        });
        let mut on: HashMap<_, Vec<_>> = HashMap::new();
        for (index, (image, area)) in areas.iter().enumerate() {
            let own = image
                .as_ref()
                .map_or(vec![None], |image| pictures.matches(image).into_iter().map(Some).collect());
            let image = image.as_deref().unwrap_or_default();
            ensure!(
                !own.is_empty(),
                "{} is on {image:?}, and there is no such picture; correct or remove it",
                area.name
            );
            own.into_iter().for_each(|picture| on.entry(picture.map(Into::into)).or_default().push(index));
        }
        Ok(Self { areas: areas.into_iter().map(|(_, area)| area).collect(), on })
    }

    /// Whether any area is on `picture` alone.
    pub fn names(&self, picture: &str) -> bool {
        self.on.contains_key(&Some(picture.to_owned()))
    }

    /// `picture` is as the catalogue has it. The areas are in the file's order.
    pub fn on(&self, picture: &str) -> Result<Vec<Area>> {
        let own = [None, Some(picture.to_owned())].into_iter().filter_map(|key| self.on.get(&key));
        let areas = Vec::from_iter(
            BTreeSet::from_iter(own.flatten()).into_iter().map(|&index| self.areas[index].clone()),
        );
        ensure!(!areas.is_empty(), "none of its areas is on {picture}; check their `image`");
        ensure!(
            areas.len() <= MAX_AREAS_PER_PICTURE,
            "it has {} areas on {picture} and the limit is {MAX_AREAS_PER_PICTURE}",
            areas.len()
        );
        Ok(areas)
    }
}

/// An area, with its `image`.
type Entry = (Option<String>, Area);

/// Also returns the file's titles.
fn entries(text: &str) -> Result<(Vec<Entry>, StringRecord)> {
    ensure!(text.len() <= MAX_AREA_BYTES, "the file is over {} MB; split it", MAX_AREA_BYTES >> 20);

    if is_json(text) || text.trim().is_empty() {
        let records = json_records(text).ok().context(EXPECTED)?;
        let areas = (1..)
            .zip(&records)
            .map(|(number, record)| from_record(record).with_context(|| format!("record {number}")));
        let keys = records.iter().take(1).filter_map(Value::as_object).flat_map(|record| record.keys());
        Ok((areas.collect::<Result<_>>()?, keys.collect()))
    } else {
        let table = SEPARATORS.into_iter().find_map(|separator| {
            let mut rows = TextRows::new(text.as_bytes(), separator);
            let mut cells = StringRecord::new();
            let is_header =
                |cells: &StringRecord| TITLES[..5].iter().all(|title| !columns(cells, title).is_empty());
            let mut early =
                (0..HEADER_LINES).map_while(|_| rows.next(&mut cells).ok()?.map(|_| is_header(&cells)));
            early.any(|is_header| is_header).then_some((rows, cells, Numbers::for_separator(separator)))
        });
        let (mut rows, header, numbers) = table.context(EXPECTED)?;
        Ok((from_table(&mut rows, &header, &numbers)?, header))
    }
}

fn from_record(record: &Value) -> Result<Entry> {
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

fn columns(header: &StringRecord, title: &str) -> Vec<usize> {
    (0..header.len()).filter(|&column| Title::of(&header[column]).name == title).collect()
}

fn from_table(rows: &mut dyn Rows, header: &StringRecord, numbers: &Numbers) -> Result<Vec<Entry>> {
    let found = TITLES.map(|title| columns(header, title));
    for (title, columns) in TITLES.iter().zip(&found) {
        ensure!(columns.len() < 2, "it has two columns called {title}; keep one");
    }
    let check_units = |unit_of: &dyn Fn(usize) -> Option<String>| {
        let is_pixels = |unit: String| place_unit(&unit).is_some_and(|(units, _)| units == Units::Pixels);
        for column in found[..4].iter().map(|columns| columns[0]) {
            ensure!(unit_of(column).is_none_or(is_pixels), "the column {:?} must be in px", &header[column]);
        }
        Ok(())
    };
    check_units(&|column| Title::of(&header[column]).unit)?;
    let mut areas = Vec::new();
    let mut cells = StringRecord::new();
    let width = found.concat().into_iter().max().unwrap_or(0) + 1;
    while let Some(line) = rows.next(&mut cells)? {
        let text = |index: usize| found[index].first().map_or("", |&column| cell(&cells, column));
        let side = |index: usize| {
            let title = TITLES[index];
            numbers
                .read(text(index), line, title)?
                .with_context(|| format!("it has no {title}; complete or remove it"))
        };
        if areas.is_empty() && is_row_of_units(&cells) {
            check_units(&|column| Some(unit_in(cell(&cells, column))).filter(|unit| !unit.is_empty()))?;
        } else if cells != *header && !is_comment(&cells) {
            let area = check_width(&cells, width, header)
                .and_then(|()| entry(text(5), text(4), [side(0)?, side(1)?, side(2)?, side(3)?]));
            areas.push(area.with_context(|| format!("line {line}"))?);
        }
    }
    numbers.check().map(|()| areas)
}

fn entry(image: &str, name: &str, sides @ [x, y, width, height]: [f64; 4]) -> Result<Entry> {
    ensure!(!name.is_empty(), "the area has no name");
    ensure!(sides.iter().all(|side| side.abs() <= MAX_COORDINATE), "give {name} in the picture's pixels");
    ensure!(width > 0.0 && height > 0.0, "the width and height of {name} must be above 0");
    Ok(((!image.is_empty()).then(|| image.into()), Area { name: name.into(), x, y, width, height }))
}
