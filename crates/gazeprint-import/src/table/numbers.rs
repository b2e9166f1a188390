//! Numbers with decimal points or decimal commas. `1,234` needs the rest of the file to tell which it has.

use std::cell::{Cell, OnceCell};

use anyhow::{Context, Result, bail};

const MISSING: [&str; 13] =
    ["", "na", "n/a", "#n/a", "nan", "null", "none", "undefined", "missing", ".", "-", "--", "?"];
const MARKS: [char; 2] = ['.', ','];
/// These separate thousands, and never decimals.
const GAPS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
}

pub fn is_number(cell: &str) -> bool {
    Numbers::default().parse(cell).is_some()
}

/// A spreadsheet writes a long timestamp as `1.71202E+18`, and its last digits are then lost.
pub fn is_rounded(cell: &str) -> bool {
    let exponent = cell.split_once("E+").and_then(|(_, exponent)| exponent.parse::<u8>().ok());
    cell.len() < 14 && exponent.is_some_and(|exponent| exponent >= 11)
}

/// Each array has an entry for the point and one for the comma.
#[derive(Default)]
pub struct Numbers {
    /// A point may separate thousands.
    is_european: bool,
    /// The mark has appeared where it cannot separate thousands.
    is_decimal: [Cell<bool>; 2],
    /// The first number in which the mark could be either and was read as decimal, and the same as thousands.
    as_decimal: [OnceCell<String>; 2],
    as_thousands: [OnceCell<String>; 2],
}

/// Whether `separators` divide its digits in threes.
fn is_grouped(whole: &str, separators: &[char]) -> bool {
    let mut groups = whole.trim_start_matches(['-', '−', '+']).split(separators);
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let is_first =
        |group: &str| (1..=3).contains(&group.len()) && !group.starts_with('0') && is_digits(group);
    groups.next().is_some_and(is_first) && groups.all(|group| group.len() == 3 && is_digits(group))
}

impl Numbers {
    pub fn for_separator(separator: u8) -> Self {
        Self { is_european: separator == b';', ..Self::default() }
    }

    /// Learns from a cell that will be read later which mark is the decimal one.
    pub fn preview(&self, cell: &str) {
        self.parse(cell);
    }

    /// The number, and its mark if that could be either. It is then decimal, unless the other mark is known to be.
    fn parse(&self, cell: &str) -> Option<(f64, Option<usize>)> {
        let plain = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
        let signed = |text: String| plain(&text.replace('−', "-"));
        let Some(at) = cell.bytes().rposition(|byte| byte == b'.' || byte == b',') else {
            let grouped =
                || signed(cell.replace(GAPS, "")).filter(|_| !cell.contains(GAPS) || is_grouped(cell, &GAPS));
            return Some((plain(cell).or_else(grouped)?, None));
        };
        let mark = usize::from(cell.as_bytes()[at] == b',');
        let whole = &cell[..at];
        let number = plain(cell).or_else(|| signed(cell.replace(',', ".")));
        if cell.len() - at == 4 && is_grouped(cell, &MARKS[mark..=mark]) {
            let grouped = || signed(cell.replace(MARKS[mark], ""));
            return match number {
                Some(_) if self.separates_thousands(mark) => Some((grouped()?, Some(mark))),
                Some(number) => Some((number, Some(mark))),
                None => {
                    grouped().map(|number| (number, None)).inspect(|_| self.is_decimal[1 - mark].set(true))
                }
            };
        }
        let number = number.or_else(|| {
            let separators = [&GAPS[..], &[MARKS[1 - mark]]].concat();
            signed(format!("{}.{}", whole.replace(&separators[..], ""), &cell[at + 1..]))
                .filter(|_| is_grouped(whole, &separators))
        })?;
        self.is_decimal[mark].set(true);
        Some((number, None))
    }

    fn separates_thousands(&self, mark: usize) -> bool {
        self.is_decimal[1 - mark].get() && !self.is_decimal[mark].get()
    }

    /// `None` if it is marked as missing. Later numbers may show it to have been misread: see `check`.
    pub fn read(&self, cell: &str, line: u64, title: &str) -> Result<Option<f64>> {
        let place = || format!("{title} is {:.40}", format!("{cell:?}"));
        let parsed = match self.parse(cell) {
            None if is_missing(cell) => return Ok(None),
            parsed => parsed,
        };
        let (number, unsure) =
            parsed.with_context(|| match cell.starts_with(|first: char| first.is_ascii_digit()) {
                true => format!("{}, not a plain number; leave out any unit", place()),
                false => format!("{}, not a number", place()),
            })?;
        if number > 1e11 && is_rounded(cell) {
            bail!("{}, which a spreadsheet has rounded; use the file as it was exported", place());
        }
        if let Some(mark) = unsure {
            let first = if self.separates_thousands(mark) { &self.as_thousands } else { &self.as_decimal };
            first[mark].get_or_init(|| format!("line {line}: {}", place()));
        }
        Ok(Some(number))
    }

    pub fn check(&self) -> Result<()> {
        let [has_points, has_commas] = [0, 1].map(|mark| self.is_decimal[mark].get());
        let may_be_thousands = [has_commas || self.is_european && !has_points, has_points || !has_commas];
        let misread = |mark: usize| {
            let as_decimal = self.as_decimal[mark].get().filter(|_| may_be_thousands[mark]);
            as_decimal.or(self.as_thousands[mark].get().filter(|_| self.is_decimal[mark].get()))
        };
        match (0..2).find_map(misread) {
            Some(place) => {
                bail!(
                    "{place}, which may have decimals or thousands; save it with commas between cells, decimal points and no thousands separator"
                )
            }
            None => Ok(()),
        }
    }
}
