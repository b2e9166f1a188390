//! Results as tidy tables: a row for each observation, and a value in each cell.

use std::io::Write;

use serde_json::Value;

use super::spreadsheet::as_text;
use crate::{Interval, Subject};

/// Its rows are made as they are written, so a long one takes no memory.
pub struct Table<'a> {
    pub titles: Vec<String>,
    /// Null is a missing value.
    pub rows: Box<dyn Iterator<Item = Vec<Value>> + 'a>,
}

impl<'a> Table<'a> {
    /// Each of `figures` follows `titles` as three columns, which `Interval::cells` fills.
    pub fn new(titles: &[&str], figures: &[&str], rows: impl Iterator<Item = Vec<Value>> + 'a) -> Self {
        let ends =
            figures.iter().flat_map(|figure| ["", "_low", "_high"].map(|end| format!("{figure}{end}")));
        Self { titles: titles.iter().map(|&title| title.into()).chain(ends).collect(), rows: Box::new(rows) }
    }

    pub fn write_csv(self, output: &mut dyn Write) -> std::io::Result<()> {
        let mut table = csv::Writer::from_writer(output);
        table.write_record(self.titles)?;
        for row in self.rows {
            table.write_record(row.into_iter().map(|cell| match cell {
                Value::Null => String::new(),
                Value::String(text) => as_text(text),
                other => other.to_string(),
            }))?;
        }
        table.flush()
    }

    pub fn csv(self) -> anyhow::Result<String> {
        let mut bytes = Vec::new();
        self.write_csv(&mut bytes)?;
        Ok(String::from_utf8(bytes)?)
    }
}

impl Interval {
    pub fn cells(figure: Option<Self>) -> [Value; 3] {
        figure.map_or_else(Default::default, |figure| [figure.mean, figure.low, figure.high].map(Value::from))
    }
}

impl From<&Subject> for Value {
    fn from(subject: &Subject) -> Self {
        match subject {
            Subject::Number(number) => (*number).into(),
            Subject::Text(text) => text[..].into(),
        }
    }
}

/// To so many decimal places. Adding zero turns −0 into 0.
pub fn rounded(value: f64, places: i32) -> f64 {
    let steps = 10_f64.powi(places);
    (value * steps).round() / steps + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_guarded_and_numbers_and_gaps_are_not() {
        let row = [vec!["-1,\"a\"".into(), (-1.5).into()], Interval::cells(None).into()].concat();
        let table = Table::new(&["name", "x"], &["seen"], [row].into_iter());
        assert_eq!(table.csv().unwrap(), "name,x,seen,seen_low,seen_high\n\"'-1,\"\"a\"\"\",-1.5,,,\n");
    }
}
