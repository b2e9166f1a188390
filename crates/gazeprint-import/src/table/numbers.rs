//! Numbers with decimal points or decimal commas. `1,234` needs the rest of the file to tell which it has.

use std::cell::{Cell, OnceCell};

use anyhow::{Context, Result, bail};

const MISSING: [&str; 13] =
    ["", "na", "n/a", "#n/a", "nan", "null", "none", "undefined", "missing", ".", "-", "--", "?"];
const MARKS: [char; 2] = ['.', ','];

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
}

/// Each array has an entry for the point and one for the comma.
#[derive(Default)]
pub struct Numbers {
    /// A point may separate thousands.
    is_european: bool,
    /// The mark has appeared where it cannot separate thousands.
    is_decimal: [Cell<bool>; 2],
    /// The first number in which the mark could separate thousands.
    ambiguous: [OnceCell<String>; 2],
}

impl Numbers {
    pub fn for_separator(separator: u8) -> Self {
        Self { is_european: separator == b';', ..Self::default() }
    }

    /// `None` if it is marked as missing. Either mark counts as decimal, until `check` says otherwise.
    pub fn read(&self, cell: &str, line: u64, title: &str) -> Result<Option<f64>> {
        let parse = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
        let number = match parse(cell) {
            None if is_missing(cell) => return Ok(None),
            None => parse(&cell.replace(',', ".").replace('−', "-")),
            number => number,
        };
        let place = || format!("{title} is {:.40}", format!("{cell:?}"));
        let number =
            number.with_context(|| match cell.starts_with(|first: char| first.is_ascii_digit()) {
                true => format!("{}, not a plain number; leave out units and thousands separators", place()),
                false => format!("{}, not a number", place()),
            })?;
        if number > 1e11 && cell.len() < 14 && cell.contains("E+") {
            bail!("{}, which a spreadsheet has rounded; use the file as it was exported", place());
        }
        if let Some(at) = cell.find(MARKS) {
            let whole = cell[..at].trim_start_matches(['-', '−']);
            let mark = usize::from(cell[at..].starts_with(','));
            if cell.len() - at == 4 && (1..=3).contains(&whole.len()) && !whole.starts_with('0') {
                self.ambiguous[mark].get_or_init(|| format!("line {line}: {}", place()));
            } else {
                self.is_decimal[mark].set(true);
            }
        }
        Ok(Some(number))
    }

    pub fn check(&self) -> Result<()> {
        let [has_points, has_commas] = [0, 1].map(|mark| self.is_decimal[mark].get());
        let is_ambiguous = [has_commas || self.is_european && !has_points, has_points || !has_commas];
        match (0..2).filter(|&mark| is_ambiguous[mark]).find_map(|mark| self.ambiguous[mark].get()) {
            Some(place) => {
                bail!(
                    "{place}, which may have decimals or thousands; save it with commas between cells, decimal points and no thousands separator"
                )
            }
            None => Ok(()),
        }
    }
}
