//! The field's usual JSON: a list of `{"name", "subject", "X", "Y", "T"}`.

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::{Fixation, Scanpath, Split, Subject};
use serde::Serialize;
use serde_json::Value;

use crate::table::Table;

pub const MAX_SCANPATH_BYTES: usize = 256 << 20;
/// Comparing two scanpaths costs the product of their lengths, and of their durations.
const MAX_FIXATIONS: usize = 2_000;
pub const MAX_TOTAL_MS: f64 = 600_000.0;
pub const MAX_COORDINATE: f64 = 1e6;
const EXPECTED: &str = r#"expected a JSON list of {"name", "subject", "X", "Y", "T"}, or a table with the columns name, x, y, and time or duration"#;
const NO_SCANPATHS: &str = "there are no scanpaths in it";

/// Reads and checks JSON scanpaths, or a table of fixations or of samples.
pub fn read_scanpaths(bytes: &[u8]) -> Result<Vec<Scanpath>> {
    let (scanpaths, _) = read_gaze(bytes, None)?;
    ensure!(!scanpaths.is_empty(), NO_SCANPATHS);
    Ok(scanpaths)
}

/// The same, with notes on any fixations that were found in samples with that `jitter`. An empty
/// list is allowed: a viewer may have no scanpaths yet.
pub fn read_gaze(bytes: &[u8], jitter: Option<f64>) -> Result<(Vec<Scanpath>, Vec<String>)> {
    ensure!(bytes.len() <= MAX_SCANPATH_BYTES, "the file is over {} MB; split it", MAX_SCANPATH_BYTES >> 20);
    let text = crate::text(bytes);
    ensure!(!text.trim().is_empty(), NO_SCANPATHS);
    let not_json = match json_records(&text) {
        Ok(records) => return Ok((from_records(&records)?, Vec::new())),
        Err(error) => error,
    };
    let table = Table::find(&text, &crate::trials::COLUMNS)?.ok_or(not_json).context(EXPECTED)?;
    let (scanpaths, notes) = crate::trials::read(&table, jitter)?;
    Ok((in_milliseconds(scanpaths)?, notes))
}

/// A stream of values also covers one record per line.
pub(crate) fn json_records(text: &str) -> serde_json::Result<Vec<Value>> {
    let mut records = Vec::new();
    for value in serde_json::Deserializer::from_str(text).into_iter() {
        match value? {
            Value::Array(list) => records.extend(list),
            single => records.push(single),
        }
    }
    Ok(records)
}

pub(crate) fn from_records(records: &[Value]) -> Result<Vec<Scanpath>> {
    let scanpaths = records
        .iter()
        .enumerate()
        .map(|(index, record)| {
            from_record(record).with_context(|| match field(record, "name") {
                Ok(Some(name)) => format!("record {} ({:.80})", index + 1, name.to_string()),
                _ => format!("record {}", index + 1),
            })
        })
        .collect::<Result<Vec<_>>>()?;
    in_milliseconds(scanpaths)
}

fn in_milliseconds(scanpaths: Vec<Scanpath>) -> Result<Vec<Scanpath>> {
    ensure!(
        scanpaths.is_empty()
            || scanpaths.iter().flat_map(|path| &path.fixations).any(|fixation| fixation.ms >= 10.0),
        "every duration is under 10, which looks like seconds; give milliseconds"
    );
    Ok(scanpaths)
}

fn from_record(record: &Value) -> Result<Scanpath> {
    let required = |key| {
        field(record, key)?.with_context(|| format!("it has no {key:?}; each record needs name, X, Y and T"))
    };
    let name = string(required("name")?, "name")?;
    let [xs, ys, durations] = ["X", "Y", "T"].map(|key| numbers(required(key)?, key));
    let mut scanpath =
        Scanpath::new(name, subject(field(record, "subject")?)?, fixations(&xs?, &ys?, &durations?)?);
    if let Some(task) = field(record, "task")? {
        let task = string(task, "task")?;
        scanpath.task = (!task.is_empty() && !task.eq_ignore_ascii_case("none")).then(|| task.to_owned());
    }
    if let Some(split) = field(record, "split")? {
        scanpath.split =
            Some(string(split, "split")?).filter(|split| !split.is_empty()).map(str::parse).transpose()?;
    }
    if let Some(seconds) = field(record, "seconds")? {
        let usable = number(seconds).filter(|&seconds| seconds > 0.0 && seconds <= MAX_TOTAL_MS / 1000.0);
        scanpath.seconds = Some(usable.with_context(|| {
            format!("seconds is {seconds}; give the viewing time in seconds, above 0 and at most 600")
        })?);
    }
    if let Some(start) = field(record, "start")? {
        let place = numbers(start, "start").ok().and_then(|place| <[f64; 2]>::try_from(place).ok());
        let place = place.filter(|place| place.iter().all(|value| value.abs() <= MAX_COORDINATE));
        scanpath.start =
            Some(place.context("start must be [x, y], where the eye was when the picture appeared")?);
    }
    if let Some(onsets) = field(record, "onset")? {
        let onsets = numbers(onsets, "onset")?;
        let fixations = scanpath.fixations.len();
        ensure!(onsets.len() == fixations, "it has {} onsets for {fixations} fixations", onsets.len());
        scanpath.onsets = Some(onsets);
    }
    Ok(scanpath)
}

/// The value under `key` in any letter case. A null counts as absent.
pub(crate) fn field<'a>(record: &'a Value, key: &str) -> Result<Option<&'a Value>> {
    let record =
        record.as_object().context(r#"expected an object with "name", "subject", "X", "Y" and "T""#)?;
    let mut found = record.iter().filter(|(name, _)| name.trim().eq_ignore_ascii_case(key));
    match (found.next(), found.next()) {
        (Some((first, _)), Some((second, _))) => bail!("it has both {first:?} and {second:?}; keep one"),
        (first, _) => Ok(first.map(|(_, value)| value).filter(|value| !value.is_null())),
    }
}

fn string<'a>(value: &'a Value, key: &str) -> Result<&'a str> {
    value.as_str().map(str::trim).with_context(|| format!("{key} must be text"))
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}

/// MATLAB and R write a list of one as a bare number.
fn numbers(value: &Value, key: &str) -> Result<Vec<f64>> {
    let list = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    ensure!(
        list.len() <= MAX_FIXATIONS,
        "{key} has {} values and the limit is {MAX_FIXATIONS}; give fixations, not raw samples",
        list.len()
    );
    list.iter()
        .enumerate()
        .map(|(index, value)| {
            number(value).with_context(|| {
                format!("value {} of {key} is {:.40}, not a number", index + 1, value.to_string())
            })
        })
        .collect()
}

fn subject(value: Option<&Value>) -> Result<Subject> {
    let whole = |value: &Value| {
        value
            .as_i64()
            .or_else(|| value.as_f64().filter(|id| id.fract() == 0.0 && id.abs() < 1e15).map(|id| id as i64))
    };
    match value {
        None => Ok("unnamed".into()),
        Some(Value::String(text)) => Ok(text.trim().into()),
        Some(other) => whole(other).map(Subject::Number).context("subject must be a whole number or text"),
    }
}

fn fixations(xs: &[f64], ys: &[f64], durations: &[f64]) -> Result<Vec<Fixation>> {
    ensure!(
        xs.len() == ys.len() && xs.len() == durations.len(),
        "X, Y and T have {}, {} and {} values; each fixation needs all three",
        xs.len(),
        ys.len(),
        durations.len()
    );
    let fixations: Vec<_> =
        xs.iter().zip(ys).zip(durations).map(|((&x, &y), &ms)| Fixation { x, y, ms }).collect();
    check_fixations(&fixations)?;
    Ok(fixations)
}

pub fn check_fixations(fixations: &[Fixation]) -> Result<()> {
    ensure!(!fixations.is_empty(), "it has no fixations; remove the record");
    ensure!(
        fixations.len() <= MAX_FIXATIONS,
        "it has {} fixations and the limit is {MAX_FIXATIONS}",
        fixations.len()
    );
    if let Some(Fixation { ms, .. }) = fixations.iter().find(|fixation| fixation.ms < 0.0) {
        bail!("T holds {ms}; a duration cannot be negative");
    }
    if let Some(place) =
        fixations.iter().flat_map(|at| [at.x, at.y]).find(|place| place.abs() > MAX_COORDINATE)
    {
        bail!("X or Y holds {place:e}; give the picture's pixels");
    }
    ensure!(
        fixations.iter().map(|fixation| fixation.ms).sum::<f64>() <= MAX_TOTAL_MS,
        "T adds up to over ten minutes; give each fixation's duration in milliseconds"
    );
    Ok(())
}

/// A scanpath as it is written.
#[derive(Serialize)]
pub(crate) struct Record<'a> {
    name: &'a str,
    subject: &'a Subject,
    #[serde(rename = "X")]
    xs: Vec<f64>,
    #[serde(rename = "Y")]
    ys: Vec<f64>,
    #[serde(rename = "T")]
    durations: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    task: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    split: Option<Split>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    onset: Option<&'a [f64]>,
}

impl<'a> From<&'a Scanpath> for Record<'a> {
    fn from(path: &'a Scanpath) -> Self {
        let column = |get: fn(&Fixation) -> f64| path.fixations.iter().map(get).collect();
        Self {
            name: &path.name,
            subject: &path.subject,
            xs: column(|fixation| fixation.x),
            ys: column(|fixation| fixation.y),
            durations: column(|fixation| fixation.ms),
            task: path.task.as_deref(),
            split: path.split,
            seconds: path.seconds,
            start: path.start,
            onset: path.onsets.as_deref(),
        }
    }
}

/// A JSON list with one record on each line.
pub fn write_scanpaths(scanpaths: &[Scanpath]) -> Result<String> {
    let lines = scanpaths
        .iter()
        .map(|path| serde_json::to_string(&Record::from(path)))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(format!("[\n{}\n]\n", lines.join(",\n")))
}
