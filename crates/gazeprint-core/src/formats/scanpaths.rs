//! The field's usual JSON: a list of `{"name", "subject", "X", "Y", "T"}`.

use std::io::Write;

use crate::{Fixation, Scanpath, Search, Subject, Viewing};
use anyhow::{Context, Result, bail, ensure};
use serde::de::{Deserialize, Deserializer, Error};
use serde_json::Value;

use super::table::Table;
use crate::gaze::Sample;

/// The limit for JSON and workbooks, whose memory use grows with the file's size.
pub const MAX_SCANPATH_BYTES: usize = 256 << 20;
/// The longest recording that can be imported. Models and metrics have a lower limit.
pub const MAX_SECONDS: f64 = 86_400.0;
/// Comparing two scanpaths costs the product of their lengths, and of their durations.
const MAX_FIXATIONS: usize = 2_000;
const MAX_TOTAL_MS: f64 = 600_000.0;
pub const MAX_COORDINATE: f64 = 1e6;

/// The records of a JSON list, of a single object, or of one object on each line.
pub fn json_records(text: &str) -> serde_json::Result<Vec<Value>> {
    let mut records = Vec::new();
    for value in serde_json::Deserializer::from_str(text).into_iter() {
        match value? {
            Value::Array(list) => records.extend(list),
            single => records.push(single),
        }
    }
    Ok(records)
}

impl<'de> Deserialize<'de> for Scanpath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let record = Value::deserialize(deserializer)?;
        from_record(&record).map_err(|error| D::Error::custom(format!("{error:#}")))
    }
}

pub fn record_label(record: &Value, number: usize) -> String {
    match field(record, "name") {
        Ok(Some(name)) => format!("record {number} ({:.80})", name.to_string()),
        _ => format!("record {number}"),
    }
}

pub fn from_record(record: &Value) -> Result<Scanpath> {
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
        let longest = longest_seconds(&scanpath.fixations);
        let usable = number(seconds).filter(|&seconds| seconds > 0.0 && seconds <= longest);
        scanpath.seconds =
            Some(usable.with_context(|| format!("seconds is {seconds}; give the viewing time in seconds"))?);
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
    scanpath.start_ms =
        field(record, "start_ms")?.and_then(number).filter(|ms| (0.0..=MAX_TOTAL_MS).contains(ms));
    if let Some(quality) = field(record, "webcam")? {
        let quality = Some(string(quality, "webcam")?).filter(|quality| !quality.is_empty());
        scanpath.webcam = quality.map(str::parse).transpose()?;
    }
    // Other programs use this key for other things, such as a count.
    if let Some(columns) = field(record, "samples")?.filter(|samples| samples.is_object()) {
        scanpath.samples = samples(columns).context("its samples")?;
    }
    scanpath.search = search(record)?;
    Ok(scanpath)
}

fn samples(columns: &Value) -> Result<Vec<Sample>> {
    let [times, xs, ys] =
        ["time", "x", "y"].map(|key| numbers(field(columns, key)?.context("they need time, x and y")?, key));
    let (times, xs, ys) = (times?, xs?, ys?);
    let counts = [times.len(), xs.len(), ys.len()];
    ensure!(counts == [counts[0]; 3], "time, x and y have {counts:?} values; each sample needs all three");
    ensure!(times.is_sorted(), "time goes backwards; sort them by time");
    ensure!(
        xs.iter().chain(&ys).all(|place| place.abs() <= MAX_COORDINATE),
        "x or y is over {MAX_COORDINATE:e}; give the picture's pixels"
    );
    Ok(times.into_iter().zip(xs).zip(ys).map(|((ms, x), y)| Sample { ms, x, y }).collect())
}

fn search(record: &Value) -> Result<Search> {
    let mut search = Search::default();
    if let Some(name) = field(record, "target_image")? {
        search.target_image = Some(string(name, "target_image")?.to_owned()).filter(|name| !name.is_empty());
    }
    // Where the target is absent, files give an empty box, zeros or a word.
    search.bbox = field(record, "bbox")?
        .and_then(|bbox| <[f64; 4]>::try_from(numbers(bbox, "bbox").ok()?).ok())
        .filter(|bbox| {
            bbox[2] > 0.0 && bbox[3] > 0.0 && bbox.iter().all(|side| side.abs() <= MAX_COORDINATE)
        });
    if let Some(found) = field(record, "target_found")? {
        let word = || found.as_str()?.trim().to_lowercase().parse().ok();
        let said = found.as_bool().or_else(word).or_else(|| number(found).map(|number| number != 0.0));
        search.target_found = Some(said.context("target_found must be true, false, 1 or 0")?);
    }
    if let Some(allowed) = field(record, "saccades_allowed")? {
        let count = number(allowed).filter(|count| count.fract() == 0.0 && (1.0..1e9).contains(count));
        search.saccades_allowed =
            Some(count.context("saccades_allowed must be a whole number above 0")? as usize);
    }
    Ok(search)
}

/// The value under `key` in any letter case. A null counts as absent.
pub fn field<'a>(record: &'a Value, key: &str) -> Result<Option<&'a Value>> {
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
        None => Ok(Subject::UNNAMED.into()),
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
    ensure!(!fixations.is_empty(), "it has no fixations; remove the record");
    if let Some(Fixation { ms, .. }) = fixations.iter().find(|fixation| fixation.ms < 0.0) {
        bail!("T holds {ms}; a duration cannot be negative");
    }
    if let Some(place) =
        fixations.iter().flat_map(|at| [at.x, at.y]).find(|place| place.abs() > MAX_COORDINATE)
    {
        bail!("X or Y holds {place:e}; give the picture's pixels");
    }
    Ok(fixations)
}

/// The longest plausible viewing time for these fixations. A larger value is probably in milliseconds.
pub fn longest_seconds(fixations: &[Fixation]) -> f64 {
    let fixating: f64 = fixations.iter().map(|fixation| fixation.ms / 1000.0).sum();
    (100.0 * fixating).clamp(MAX_TOTAL_MS / 1000.0, MAX_SECONDS)
}

pub fn check_length(fixations: &[Fixation]) -> Result<()> {
    ensure!(
        fixations.len() <= MAX_FIXATIONS,
        "it has {} fixations and the limit is {MAX_FIXATIONS}; cut the recording into trials",
        fixations.len()
    );
    ensure!(
        fixations.iter().map(|fixation| fixation.ms).sum::<f64>() <= MAX_TOTAL_MS,
        "its fixations add up to over ten minutes; cut the recording into trials"
    );
    Ok(())
}

/// A JSON list with one record on each line.
pub fn write_scanpaths(scanpaths: &[Scanpath]) -> Result<String> {
    let mut text = Vec::new();
    stream_scanpaths(scanpaths, &mut text)?;
    Ok(String::from_utf8(text)?)
}

/// The same, without holding the text.
pub fn stream_scanpaths(scanpaths: &[Scanpath], output: &mut dyn Write) -> std::io::Result<()> {
    output.write_all(b"[")?;
    for (index, path) in scanpaths.iter().enumerate() {
        output.write_all(if index == 0 { b"\n" } else { b",\n" })?;
        output.write_all(&serde_json::to_vec(path)?)?;
    }
    output.write_all(b"\n]\n")
}

/// A row for each fixation. The columns after `duration` are there if any scanpath needs them.
pub fn fixation_table(scanpaths: &[Scanpath]) -> Table<'_> {
    type Column = (&'static str, fn(&Scanpath, usize) -> Option<Value>);
    let optional: [Column; 6] = [
        ("onset", |path, index| Some((*path.onsets.as_ref()?.get(index)?).into())),
        ("seconds", |path, _| Some(path.seconds?.into())),
        ("task", |path, _| Some(path.task.as_deref()?.into())),
        ("target_image", |path, _| Some(path.search.target_image.as_deref()?.into())),
        ("split", |path, _| Some(path.split?.to_string().into())),
        ("webcam", |path, _| Some(path.webcam?.to_string().into())),
    ];
    let is_usual_time = |path: &Scanpath| path.seconds == Some(Viewing::default().seconds);
    let is_needed = |(title, cell): &Column| {
        scanpaths.iter().any(|path| cell(path, 0).is_some() && !(*title == "seconds" && is_usual_time(path)))
    };
    let (more, cells): (Vec<_>, Vec<_>) = optional.into_iter().filter(is_needed).unzip();
    let each = (1_u32..).zip(scanpaths).flat_map(|(trial, path)| {
        path.fixations.iter().enumerate().map(move |(index, fixation)| (trial, path, index, fixation))
    });
    let rows = each.map(move |(trial, path, index, &Fixation { x, y, ms })| {
        let mut row = vec![path.name[..].into(), (&path.subject).into(), trial.into()];
        row.extend([x, y, ms].map(Value::from));
        row.extend(cells.iter().map(|cell| cell(path, index).unwrap_or_default()));
        row
    });
    Table::new(&[&["name", "subject", "trial", "x", "y", "duration"], &more[..]].concat(), &[], rows)
}
