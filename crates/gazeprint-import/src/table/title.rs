//! A column's title, however it is spelt, and the unit in it.

use csv::StringRecord;

use super::numbers::is_number;
use crate::options::{TimeUnit, Units};
use crate::space::Frame;
use crate::strings::normalised;

/// Units that Gazeprint cannot convert, and must not take for part of a name.
const FOREIGN_UNITS: [&str; 5] = ["deg", "degrees", "dva", "mm", "cm"];

#[derive(Clone, Debug, PartialEq)]
pub struct Title {
    pub name: String,
    /// Whatever is in brackets, or a unit as the last word.
    pub unit: Option<String>,
}

impl Title {
    pub fn of(cell: &str) -> Self {
        if let Some((name, unit)) = cell.split_once(['(', '[']) {
            return Self { name: normalised(name), unit: Some(unit_in(unit)) };
        }
        if let Some(name) = cell.trim_end().strip_suffix('%') {
            return Self { name: normalised(name), unit: Some(unit_in("%")) };
        }
        let cell = cell.trim_end_matches(|character: char| !character.is_alphanumeric());
        let pairs = cell.chars().zip(cell.char_indices().skip(1));
        let starts_word = |&(before, (_, character)): &(char, (usize, char))| {
            !before.is_alphanumeric() || before.is_lowercase() && character.is_uppercase()
        };
        let (name, last) = cell.split_at(pairs.filter(starts_word).last().map_or(0, |(_, (at, _))| at));
        let unit = normalised(last);
        // Many titles end in "height", and few in that unit.
        let is_height = unit == "height" && !normalised(name).ends_with(['x', 'y']);
        match is_unit(&unit) && !is_height && !normalised(name).is_empty() {
            true => Self {
                name: normalised(name.trim_end_matches(" in ").trim_end_matches("_in_")),
                unit: Some(unit),
            },
            false => Self { name: normalised(cell), unit: None },
        }
    }

    /// A `pattern` without a unit fits any, and one with empty brackets fits none.
    pub fn fits(&self, pattern: &Self) -> bool {
        self.name == pattern.name
            && pattern.unit.as_deref().is_none_or(|unit| unit == self.unit.as_deref().unwrap_or(""))
    }
}

/// From a title's brackets, or a row of units.
pub fn unit_in(text: &str) -> String {
    let text = text.trim();
    normalised(&text.strip_prefix("in ").unwrap_or(text).replace('%', "percent").replace('°', "deg"))
}

pub fn is_row_of_units(row: &StringRecord) -> bool {
    let is_unit_or_none = |cell: &str| is_unit(&unit_in(cell)) || cell.trim() == "-";
    row.iter().any(is_unit_or_none) && !row.iter().any(|cell| is_number(cell.trim()))
}

pub fn is_unit(unit: &str) -> bool {
    place_unit(unit).is_some() || time_unit(unit).is_some() || FOREIGN_UNITS.contains(&unit)
}

/// Tobii's units also give the frame of reference.
pub fn place_unit(unit: &str) -> Option<(Units, Option<Frame>)> {
    Some(match unit {
        "px" | "pix" | "pixel" | "pixels" => (Units::Pixels, None),
        "norm" | "normalized" | "normalised" | "fraction" | "fractions" | "01" => (Units::Fractions, None),
        "percent" | "percents" | "percentage" | "pct" => (Units::Percent, None),
        "height" | "heightunits" => (Units::Height, None),
        "dacspx" | "adcspx" => (Units::Pixels, Some(Frame::Screen)),
        "mcspx" => (Units::Pixels, Some(Frame::Picture)),
        "mcsnorm" => (Units::Fractions, Some(Frame::Picture)),
        _ => return None,
    })
}

pub fn time_unit(unit: &str) -> Option<TimeUnit> {
    Some(match unit {
        "s" | "sec" | "secs" | "second" | "seconds" => TimeUnit::Seconds,
        "ms" | "msec" | "msecs" | "millisecond" | "milliseconds" => TimeUnit::Milliseconds,
        // The micro sign, and the Greek letter.
        "us" | "\u{b5}s" | "\u{3bc}s" | "usec" | "microsecond" | "microseconds" => TimeUnit::Microseconds,
        "ns" | "nsec" | "nanosecond" | "nanoseconds" => TimeUnit::Nanoseconds,
        _ => return None,
    })
}
