//! An `.xlsx` workbook's sheets, as rows.

use std::io::{Cursor, Read, sink};

use anyhow::{Context, Result, ensure};
use calamine::{Cell, DataRef, Reader, Xlsx, XlsxCellReader};
use csv::StringRecord;
use gazeprint_core::MAX_SCANPATH_BYTES;

use super::columns::MAX_COLUMNS;
use super::gaze;
use super::header::Header;
use super::numbers::Numbers;
use super::rows::Rows;
use super::unknown::{likely_titles, unknown_table};
use crate::builder::StudyBuilder;

const DAMAGED: &str = "it is a zip archive, and no whole .xlsx workbook";
/// Limits on unpacked sizes. Sheets are read a row at a time, and the other parts are held in memory.
const MAX_SHEET_BYTES: u64 = 4 << 30;
const MAX_HELD_BYTES: u64 = 64 << 20;
const MAX_ROW_BYTES: usize = 16 << 20;

type Workbook = Xlsx<Cursor<Vec<u8>>>;

/// Reads every sheet that holds gaze. With several, a sheet's name is its default viewer.
pub fn read_workbook(all: impl Read, builder: &mut StudyBuilder) -> Result<()> {
    let mut workbook = open(all)?;
    let options = builder.options;
    let mut names = workbook.sheet_names();
    names.retain(|name| {
        Sheet::open(&mut workbook, name).is_ok_and(|mut sheet| Header::is_in(&mut sheet, options))
    });
    ensure!(!names.is_empty(), unknown_table(&titles(&mut workbook)?, options));
    let file = builder.default_subject.clone();
    for name in &names {
        if names.len() > 1 {
            builder.begin_file(&format!("the sheet {name}"));
            builder.default_subject =
                Some(file.as_ref().map_or(name.clone(), |file| format!("{file}/{name}")));
            builder.note(&format!("the sheets {} were all read", names.join(", ")));
        }
        gaze::read(&mut Sheet::open(&mut workbook, name)?, Numbers::default(), builder)
            .with_context(|| format!("sheet {name}"))?;
    }
    Ok(())
}

pub fn workbook_titles(all: impl Read) -> Result<Vec<String>> {
    titles(&mut open(all)?)
}

fn titles(workbook: &mut Workbook) -> Result<Vec<String>> {
    let each = workbook
        .sheet_names()
        .into_iter()
        .filter_map(|name| Some(likely_titles(&mut Sheet::open(workbook, &name).ok()?)));
    each.max_by_key(Vec::len).context(DAMAGED)
}

fn open(all: impl Read) -> Result<Workbook> {
    let mut bytes = Vec::new();
    all.take(MAX_SCANPATH_BYTES as u64).read_to_end(&mut bytes)?;
    check_sizes(&bytes)?;
    Xlsx::new(Cursor::new(bytes)).context(DAMAGED)
}

/// Checks the sizes that the archive's parts declare, and then that they unpack to those sizes.
fn check_sizes(bytes: &[u8]) -> Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).context(DAMAGED)?;
    let mut totals = [0_u64; 2];
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).context(DAMAGED)?;
        let total = &mut totals[usize::from(part.name_raw().starts_with(b"xl/worksheets/"))];
        *total = total.saturating_add(part.size());
    }
    ensure!(
        totals[0] <= MAX_HELD_BYTES && totals[1] <= MAX_SHEET_BYTES,
        "it unpacks to over the limit of {} GB of sheets or {} MB of other parts; export it as CSV",
        MAX_SHEET_BYTES >> 30,
        MAX_HELD_BYTES >> 20
    );
    for index in 0..archive.len() {
        let part = archive.by_index(index).context(DAMAGED)?;
        let size = part.size();
        ensure!(std::io::copy(&mut part.take(size + 1), &mut sink()).context(DAMAGED)? == size, DAMAGED);
    }
    Ok(())
}

struct Sheet<'a> {
    cells: XlsxCellReader<'a, Cursor<Vec<u8>>>,
    ahead: Option<Cell<DataRef<'a>>>,
    /// A row's empty cells at its end are not stored.
    width: usize,
}

impl<'a> Sheet<'a> {
    fn open(workbook: &'a mut Workbook, name: &str) -> Result<Self> {
        let mut cells = workbook.worksheet_cells_reader(name).context(DAMAGED)?;
        Ok(Self { ahead: cells.next_cell().context(DAMAGED)?, cells, width: 0 })
    }
}

impl Rows for Sheet<'_> {
    fn next(&mut self, row: &mut StringRecord) -> Result<Option<u64>> {
        while let Some((number, _)) = self.ahead.as_ref().map(Cell::get_position) {
            row.clear();
            while let Some(cell) = self.ahead.take_if(|cell| cell.get_position().0 == number) {
                self.ahead = self.cells.next_cell().context(DAMAGED)?;
                let column = cell.get_position().1 as usize;
                ensure!(
                    (row.len()..MAX_COLUMNS).contains(&column) && row.as_slice().len() < MAX_ROW_BYTES,
                    DAMAGED
                );
                (row.len()..column).for_each(|_| row.push_field(""));
                match cell.get_value() {
                    DataRef::Int(number) => row.push_field(&number.to_string()),
                    DataRef::Float(number) => row.push_field(&number.to_string()),
                    DataRef::Bool(truth) => row.push_field(&truth.to_string()),
                    DataRef::String(text) => row.push_field(text),
                    DataRef::SharedString(text) => row.push_field(text),
                    DataRef::Error(error) => row.push_field(&error.to_string()),
                    DataRef::Empty => row.push_field(""),
                    // A spreadsheet may have made it of a number, such as 12.5, which is then lost.
                    DataRef::DateTime(date) => row.push_field(&format!("the date {}", date.as_f64())),
                    DataRef::DateTimeIso(date) | DataRef::DurationIso(date) => {
                        row.push_field(&format!("the date {date}"))
                    }
                }
            }
            if !row.as_slice().trim().is_empty() {
                self.width = self.width.max(row.len());
                (row.len()..self.width).for_each(|_| row.push_field(""));
                return Ok(Some(u64::from(number) + 1));
            }
        }
        Ok(None)
    }
}
