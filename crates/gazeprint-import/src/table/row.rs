//! One row's values, by their roles.

use anyhow::{Context, Result, ensure};
use csv::StringRecord;
use gazeprint_core::{Problem, Remedy, Size};

use super::header::Header;
use super::layouts::Content;
use super::numbers::{Numbers, is_missing, is_rounded};
use super::rows::{cell, check_width};
use super::units::TableUnits;
use crate::options::{Choice, Role, TimeUnit};
use crate::validity::{any_place, gaze_point, truth};

/// How to read any of a table's rows.
pub struct Format {
    pub header: Header,
    pub units: TableUnits,
    pub numbers: Numbers,
    /// Its fixations' starts are not times, or no longer exact.
    pub ignores_onsets: bool,
}

pub struct Row<'a> {
    pub format: &'a Format,
    pub cells: &'a StringRecord,
    pub line: u64,
}

impl<'a> Row<'a> {
    pub fn text(&self, role: Role) -> &'a str {
        self.format.header.column(role).map_or("", |column| cell(self.cells, column))
    }

    /// Its text, unless that marks a missing value.
    pub fn given(&self, role: Role) -> Option<&'a str> {
        let column = self.format.header.column(role)?;
        Some(cell(self.cells, column)).filter(|text| !is_missing(text))
    }

    fn number_at(&self, column: usize) -> Result<Option<f64>> {
        self.format.numbers.read(cell(self.cells, column), self.line, &self.format.header.cells[column])
    }

    pub fn number(&self, role: Role) -> Result<Option<f64>> {
        self.format.header.column(role).map_or(Ok(None), |column| self.number_at(column))
    }

    /// A clock of unknown unit is taken for ms, until its trial is closed.
    pub fn ms(&self, role: Role) -> Result<Option<f64>> {
        let unit = self.format.units.time(role).unwrap_or(TimeUnit::Milliseconds);
        Ok(self.number(role)?.map(|time| unit.in_ms(time)))
    }

    /// The first of these that it has, unless the table's onsets are ignored.
    pub fn first_ms(&self, [first, second]: [Role; 2]) -> Result<Option<f64>> {
        if self.format.ignores_onsets {
            return Ok(None);
        }
        self.ms(first)?.map_or_else(|| self.ms(second), |ms| Ok(Some(ms)))
    }

    pub fn has_rounded_clock(&self) -> bool {
        [Role::Time, Role::Onset].iter().any(|&role| is_rounded(self.text(role)))
    }

    pub fn check_shape(&self) -> Result<()> {
        let header = &self.format.header;
        check_width(self.cells, header.width, &header.cells)?;
        for &[first, second] in &header.columns.twins {
            ensure!(
                cell(self.cells, first) == cell(self.cells, second),
                "columns {} and {} are both called {:?}, and differ; rename or remove one",
                first + 1,
                second + 1,
                header.cells[first].trim()
            );
        }
        Ok(())
    }

    /// Why the tracker says that its place is no gaze, if it does.
    pub fn invalidity(&self) -> Result<Option<&'static str>> {
        let header = &self.format.header;
        if let Some(title) = header.title(Role::Valid) {
            let unclear = || {
                let cause = format!(
                    "{title} is {:.40}, neither true nor false",
                    format!("{:?}", self.text(Role::Valid))
                );
                Problem::new(cause, [Remedy::NoColumn(Role::Valid.word().into())])
            };
            if !self.given(Role::Valid).map_or(Some(false), truth).with_context(unclear)? {
                return Ok(Some(header.layout.invalid));
            }
        }
        // A fixation's own rows have an id for the blink, if one falls in it.
        let is_sample = header.layout.content == Content::Samples;
        if is_sample && self.given(Role::Blink).is_some_and(|blink| truth(blink) != Some(false)) {
            return Ok(Some("rows in blinks"));
        }
        let is_unsure =
            self.number(Role::Confidence)?.is_some_and(|own| own < header.layout.least_confidence);
        Ok(is_unsure.then_some("rows of low confidence"))
    }

    /// `None` if it marks a lost eye.
    pub fn place(&self, [x, y]: [usize; 2]) -> Result<Option<[f64; 2]>> {
        let x = self.number_at(x)?;
        let y = self.number_at(y)?;
        Ok(if self.format.header.is_own {
            any_place(x, y)
        } else {
            gaze_point(x, y, &self.format.units.space)
        })
    }

    /// Left, top, width and height, which are NaN where missing.
    pub fn rectangle(&self) -> Result<[f64; 4]> {
        let [left, top, width, height] =
            [Role::Left, Role::Top, Role::Width, Role::Height].map(|role| self.number(role));
        Ok([left?, top?, width?, height?].map(|side| side.unwrap_or(f64::NAN)))
    }

    pub fn screen(&self) -> Result<Option<Size>> {
        let size = match self.number(Role::ScreenWidth)?.zip(self.number(Role::ScreenHeight)?) {
            Some((across, down)) => format!("{across}x{down}"),
            None => {
                let size = self.given(Role::Screen).or(self.format.header.above(Role::Screen));
                size.unwrap_or_default().replacen(' ', "x", 1).replace("xx", "x")
            }
        };
        Ok(size.parse().ok())
    }
}
