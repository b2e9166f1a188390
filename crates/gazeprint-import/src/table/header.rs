//! Finding a table's header, and what it and the rows near it say about the table.

use anyhow::{Context, Result, bail};
use csv::StringRecord;
use gazeprint_core::Problem;

use super::columns::{Columns, ROLES, Titles};
use super::layouts::{Content, Layout, Quirk};
use super::numbers::is_number;
use super::rows::{Lookahead, Rows, cell};
use super::title::{Title, is_row_of_units, unit_in};
use crate::options::{Options, Role};
use crate::strings::normalised;
use crate::unrecognised::Unrecognised;

/// A header is looked for among this many rows, after any titles.
pub const HEADER_LINES: usize = 100;
/// The titles of the CSV that Gazeprint writes, and those that may follow them.
const OWN_TITLES: [&str; 6] = ["name", "subject", "trial", "x", "y", "duration"];
const OWN_OPTIONAL_TITLES: [&str; 6] = ["onset", "seconds", "task", "target_image", "split", "webcam"];

pub struct Header {
    pub layout: &'static Layout,
    pub cells: StringRecord,
    pub columns: Columns,
    /// It is a CSV as Gazeprint writes them.
    pub is_own: bool,
    /// The `Event` of the rows that are samples, if others are not.
    pub sample_type: Option<String>,
    /// The number of cells up to the last that every row needs.
    pub width: usize,
    /// What the lines above it say.
    preamble: [Option<String>; ROLES],
    /// A row of units under it.
    units: Option<StringRecord>,
}

impl Header {
    pub fn is_header(row: &StringRecord, options: &Options) -> bool {
        Titles::new(row, options).layout().is_some()
    }

    pub fn is_in(rows: &mut dyn Rows, options: &Options) -> bool {
        let mut row = StringRecord::new();
        let early = (0..HEADER_LINES)
            .map_while(|_| rows.next(&mut row).ok()?.map(|_| Self::is_header(&row, options)));
        { early }.any(|is_header| is_header)
    }

    /// Also gives the rows under it.
    pub fn read<'a>(rows: &'a mut dyn Rows, options: &Options) -> Result<(Self, Lookahead<'a>)> {
        let mut cells = StringRecord::new();
        let mut above = Vec::new();
        let patterns = loop {
            rows.next(&mut cells)?
                .filter(|_| above.len() < HEADER_LINES)
                .context("its header is cut short")?;
            match Titles::new(&cells, options).layout() {
                Some(patterns) => break patterns,
                None => above.push(Vec::from_iter(cells.iter().take(4)).join(" ")),
            }
        };
        let layout = patterns.layout;
        if let Content::SceneCamera(remedy) = layout.content {
            bail!(Unrecognised::SceneCamera(Problem::from(format!(
                "it is a {} recording from a scene camera, which moves with the head, so its places lie on no picture; {remedy}",
                layout.name
            ))));
        }
        let mut rows = Lookahead::new(rows);
        let is_of_gaze =
            |row: &&StringRecord| row.iter().filter(|cell| is_number(cell.trim())).nth(1).is_some();
        let early = Vec::from_iter(rows.early().filter(is_of_gaze));
        let columns = Titles::new(&cells, options).columns(patterns, &early)?;
        let width = columns.roles.iter().flatten().chain(columns.places.iter().flat_map(|(_, place)| place));
        let mut header = Self {
            layout,
            is_own: cells.iter().take(6).eq(OWN_TITLES)
                && cells.iter().skip(6).all(|title| OWN_OPTIONAL_TITLES.contains(&title)),
            sample_type: layout.sample_type.map(Into::into),
            width: width.max().map_or(0, |last| last + 1),
            preamble: preamble(layout, &above),
            units: None,
            cells,
            columns,
        };
        if header.is_own && options.column(Role::Task).is_none() {
            header.columns.roles[Role::Task as usize] = header.cells.iter().position(|title| title == "task");
        }
        if layout.quirk == Quirk::Variables {
            header.find_gaze_variable(&early, options)?;
        }
        header.units = rows.early().next().filter(|row| is_row_of_units(row)).cloned();
        if header.units.is_some() {
            rows.skip_one();
        }
        Ok((header, rows))
    }

    /// Labvanced's users name their own variables, so gaze is the one with two numbers that is not the mouse's.
    fn find_gaze_variable(&mut self, early: &[&StringRecord], options: &Options) -> Result<()> {
        let Some((x, variable)) = self.column(Role::X).zip(self.column(Role::Event)) else { return Ok(()) };
        let y = self.column(Role::Y).filter(|_| options.column(Role::Y).is_some()).unwrap_or(x + 1);
        let has_place = |row: &&&StringRecord| is_number(cell(row, x)) && is_number(cell(row, y));
        let mut names = Vec::from_iter(early.iter().filter(has_place).map(|row| cell(row, variable)));
        names.sort_unstable();
        names.dedup();
        let has = |name: &str, words: &[&str]| words.iter().any(|word| normalised(name).contains(word));
        names.retain(|name| !has(name, &["mouse", "cursor", "head"]));
        if names.iter().any(|name| has(name, &["gaze", "eye"])) {
            names.retain(|name| has(name, &["gaze", "eye"]));
        }
        self.sample_type = match names[..] {
            [name] => Some(name.into()),
            [first, second, ..] => {
                bail!("the variables {first:?} and {second:?} could both be gaze; export only one")
            }
            [] => {
                bail!(Unrecognised::Format("none of its variables has the x and y of gaze".to_owned().into()))
            }
        };
        if self.cells.iter().skip(y).all(|title| title.trim().is_empty()) {
            self.cells = self
                .cells
                .iter()
                .take(y)
                .chain(["the second value", "the third value", "the fourth value"])
                .collect();
            let confidence = &mut self.columns.roles[Role::Confidence as usize];
            *confidence = confidence.or(options.column(Role::Confidence).is_none().then_some(y + 2));
        }
        self.columns.roles[Role::Y as usize] = Some(y);
        self.columns.places = vec![(None, [x, y])];
        Ok(())
    }

    pub fn column(&self, role: Role) -> Option<usize> {
        self.columns.roles[role as usize]
    }

    pub fn has(&self, role: Role) -> bool {
        self.column(role).is_some()
    }

    pub fn above(&self, role: Role) -> Option<&str> {
        self.preamble[role as usize].as_deref()
    }

    pub fn title(&self, role: Role) -> Option<&str> {
        self.column(role).map(|column| self.cells[column].trim())
    }

    /// As its title or the row of units has it.
    pub fn unit(&self, role: Role) -> Option<String> {
        let below =
            self.units.as_ref().zip(self.column(role)).map(|(units, column)| unit_in(cell(units, column)));
        below.filter(|unit| !unit.is_empty()).or_else(|| Title::of(self.title(role)?).unit)
    }
}

/// From lines of `key: value`.
fn preamble(layout: &Layout, lines: &[String]) -> [Option<String>; ROLES] {
    let mut values = [const { None }; ROLES];
    for (key, value) in lines.iter().filter_map(|line| line.split_once(':')) {
        let is_key =
            |(_, keys): &&(Role, &str)| keys.split('|').any(|known| normalised(known) == normalised(key));
        if let Some(&(role, _)) = layout.preamble.iter().find(is_key) {
            values[role as usize] = Some(value.trim().to_owned()).filter(|value| !value.is_empty());
        }
    }
    values
}
