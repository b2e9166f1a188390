//! Finding the header of a delimited text file, and reading its cells as people save them.

use anyhow::{Context, Result, bail, ensure};
use csv::{ReaderBuilder, StringRecord, Trim};

use crate::spreadsheet::unguarded;

/// A header is looked for among this many lines, after any titles.
const HEADER_LINES: usize = 50;
const SEPARATORS: [u8; 4] = *b",;\t|";
const MISSING: [&str; 9] = ["", "na", "n/a", "#n/a", "nan", "null", "none", ".", "-"];

#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Name,
    Subject,
    Time,
    X,
    Y,
    Duration,
    Trial,
    Width,
    Height,
    Image,
}

/// In the order of `Column`: its title, and the unit that the title may be followed by.
const TITLES: [(&str, &str); 10] = [
    ("name", ""),
    ("subject", ""),
    ("time", "ms"),
    ("x", "px"),
    ("y", "px"),
    ("duration", "ms"),
    ("trial", ""),
    ("width", "px"),
    ("height", "px"),
    ("image", ""),
];

pub struct Table<'a> {
    text: &'a str,
    separator: u8,
    header: StringRecord,
    /// Where each `Column` is.
    columns: [Option<usize>; TITLES.len()],
    has_decimal_commas: bool,
}

pub struct Row<'a> {
    table: &'a Table<'a>,
    cells: StringRecord,
}

impl<'a> Table<'a> {
    /// `None` if no early line has the titles `x` and `y`. Columns that are not `wanted` are ignored.
    pub fn find(text: &'a str, wanted: &[Column]) -> Result<Option<Self>> {
        let is_header = |cells: &StringRecord| {
            ["x", "y"].iter().all(|axis| cells.iter().any(|cell| title(cell).0 == *axis))
        };
        let found = SEPARATORS.into_iter().find_map(|separator| {
            Some((separator, records(text, separator).take(HEADER_LINES).flatten().find(is_header)?))
        });
        let Some((separator, header)) = found else { return Ok(None) };
        let mut columns = [None; TITLES.len()];
        for (index, cell) in header.iter().enumerate() {
            let (name, unit) = title(cell);
            let column =
                wanted.iter().map(|&column| column as usize).find(|&column| TITLES[column].0 == name);
            let Some(column) = column else { continue };
            let expected = TITLES[column].1;
            ensure!(
                unit.is_empty() || unit == expected || expected.is_empty(),
                "the column {cell:?} must be in {expected}"
            );
            ensure!(columns[column].replace(index).is_none(), "it has two columns called {name}; keep one");
        }
        let mut table = Self { text, separator, header, columns, has_decimal_commas: false };
        // A comma before exactly three digits may as well separate thousands.
        let is_decimal = |cell: &str| {
            cell.split_once(',').is_some_and(|(_, digits)| digits.len() != 3 && !digits.contains(['.', ',']))
        };
        let numeric = [Column::Time, Column::X, Column::Y, Column::Duration, Column::Width, Column::Height];
        let has_decimal_commas =
            table.rows().flatten().any(|row| numeric.iter().any(|&column| is_decimal(row.text(column))));
        table.has_decimal_commas = has_decimal_commas;
        Ok(Some(table))
    }

    pub fn has(&self, column: Column) -> bool {
        self.columns[column as usize].is_some()
    }

    /// Those below the header, apart from empty ones and repeats of the header.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row<'_>>> {
        let is_header =
            |cells: &csv::Result<StringRecord>| cells.as_ref().is_ok_and(|cells| *cells == self.header);
        let is_empty = |cells: &csv::Result<StringRecord>| {
            cells.as_ref().is_ok_and(|cells| cells.iter().all(str::is_empty))
        };
        let below = records(self.text, self.separator).skip_while(move |cells| !is_header(cells));
        below.filter(move |cells| !is_header(cells) && !is_empty(cells)).map(|cells| {
            let row = Row { table: self, cells: cells? };
            let needed = self.columns.iter().flatten().max().map_or(0, |last| last + 1);
            ensure!(
                row.cells.len() >= needed && row.cells.iter().skip(self.header.len()).all(str::is_empty),
                "line {} has {} cells and the header has {}; complete or remove it",
                row.line(),
                row.cells.len(),
                self.header.len()
            );
            Ok(row)
        })
    }
}

impl Row<'_> {
    /// It takes time in proportion to the file, so it is for messages.
    pub fn line(&self) -> usize {
        let (before, after) =
            self.table.text.split_at(self.cells.position().map_or(0, |position| position.byte() as usize));
        // A record's position is the end of the one before it.
        let before =
            &self.table.text[..before.len() + after.len() - after.trim_start_matches(['\r', '\n']).len()];
        1 + before.matches('\n').count().max(before.matches('\r').count())
    }

    /// Empty if the table has no such column.
    pub fn text(&self, column: Column) -> &str {
        self.table.columns[column as usize].and_then(|index| self.cells.get(index)).map_or("", unguarded)
    }

    /// `None` if the cell is empty or marked as missing.
    pub fn number(&self, column: Column) -> Result<Option<f64>> {
        let cell = self.text(column);
        if MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(cell)) {
            return Ok(None);
        }
        let place =
            || format!("line {}: {} is {:.40}", self.line(), TITLES[column as usize].0, format!("{cell:?}"));
        if cell.contains(if self.table.has_decimal_commas { '.' } else { ',' }) {
            bail!(
                "{}, which may have decimals or thousands; use decimal points and no thousands separator",
                place()
            );
        }
        let number =
            cell.replace(',', ".").replace('−', "-").parse().ok().filter(|number: &f64| number.is_finite());
        number.map(Some).with_context(|| format!("{}, not a number", place()))
    }

    pub fn required(&self, column: Column) -> Result<f64> {
        self.number(column)?.with_context(|| {
            format!("line {} has no {}; complete or remove it", self.line(), TITLES[column as usize].0)
        })
    }
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_bytes())
        .into_records()
}

/// A header's cell in lower case, and any unit in brackets after it.
fn title(cell: &str) -> (String, String) {
    let (name, unit) = cell.split_once(['(', '[']).unwrap_or((cell, ""));
    (name.trim().to_lowercase(), unit.trim_end_matches([')', ']']).trim().to_lowercase())
}
