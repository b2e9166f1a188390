//! JSON, a record at a time: scanpaths, the COCO-Search18 family's, or jsPsych's trials.

use std::io::{BufReader, Read};

use anyhow::{Context, Result};
use gazeprint_core::gaze::Quality;
use gazeprint_core::{Fixation, Problem, Scanpath, Subject, field, from_record, record_label};
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::builder::StudyBuilder;
use crate::jspsych;
use crate::options::{Setting, TimeUnit};
use crate::recording::Provenance;
use crate::space::{Frame, Space, rounded};
use crate::study::{OWN_FORMAT, Trial};
use crate::text::LimitedText;
use crate::unrecognised::Unrecognised;

/// An object that only wraps the list has it under one of these.
const WRAPPERS: [&str; 5] = ["trials", "data", "records", "scanpaths", "fixations"];

/// A table's title may begin with a bracket too. JSON below a remark counts, to get an error about JSON.
pub fn is_json(head: &str) -> bool {
    let mut characters = head.chars().filter(|character| !character.is_whitespace());
    matches!(
        (characters.next(), characters.next()),
        (Some('{'), _) | (Some('['), Some('{' | '[' | ']') | None)
    ) || head.lines().take(3).any(|line| line == "[" || line.starts_with("[{\"") || line.starts_with("{\""))
}

pub fn read(bytes: impl Read, builder: &mut StudyBuilder) -> Result<()> {
    let (text, mut record) = LimitedText::new(bytes);
    let mut count = 0;
    let mut failure = None;
    let mut take = |value: Value| {
        failure = record.end(false).map_err(Into::into).and_then(|()| add(value, &mut count, builder)).err();
        failure.is_none()
    };
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(text));
    // Another value may follow, as with one record on each line.
    let parsed = loop {
        match Records(&mut take).deserialize(&mut json) {
            Ok(()) if json.end().is_err() => continue,
            result => break result,
        }
    };
    failure.map_or(Ok(()), Err)?;
    parsed.context("it is not whole JSON")
}

fn add(mut record: Value, count: &mut usize, builder: &mut StudyBuilder) -> Result<()> {
    let has = |key| field(&record, key).is_ok_and(|value| value.is_some());
    let is_scanpath = has("X");
    let is_jspsych = has("trial_type") || has(jspsych::GAZE);
    let is_coco = has("bbox") && !has("target_image") || has("condition") && has("length");
    let is_other = !is_scanpath && !is_jspsych && !has("name") && *count == 0;
    if let Some(key) = WRAPPERS.iter().find(|&&key| is_other && record[key].is_array()) {
        let Value::Array(records) = record[*key].take() else { return Ok(()) };
        return records.into_iter().try_for_each(|record| add(record, count, builder));
    }
    anyhow::ensure!(
        !is_other,
        Unrecognised::Format(Problem::new(
            r#"expected a list of {"name", "subject", "X", "Y", "T"}, or jsPsych's trials"#,
            []
        ))
    );
    *count += 1;
    if is_jspsych && !is_scanpath {
        return jspsych::add(&record, builder).with_context(|| format!("record {count}"));
    }
    // Some copies cut the places at the first look at the target, and not the durations.
    let places = record["X"].as_array().map(Vec::len).filter(|_| is_coco);
    if let Some((places, durations)) = places.zip(record.get_mut("T").and_then(Value::as_array_mut)) {
        builder.leave_out("durations after a scanpath's last place", durations.len().saturating_sub(places));
        durations.truncate(places);
    }
    let unit = builder.options.duration_unit.or(builder.options.time_unit).unwrap_or(TimeUnit::Milliseconds);
    let has_unit = builder.options.duration_unit.is_some();
    builder.uses([if has_unit { Setting::DurationUnit } else { Setting::TimeUnit }]);
    builder.add_format(if is_coco { "COCO-Search18 JSON" } else { OWN_FORMAT }, unit);
    let added = from_record(&record).and_then(|path| add_scanpath(path, unit, builder));
    added.with_context(|| record_label(&record, *count))
}

fn add_scanpath(path: Scanpath, unit: TimeUnit, builder: &mut StudyBuilder) -> Result<()> {
    let webcam = path.webcam.or(is_ungraded_recording(&path).then_some(Quality::Typical));
    let Scanpath {
        name,
        subject,
        fixations,
        task,
        search,
        split,
        seconds,
        start,
        start_ms,
        onsets,
        samples,
        ..
    } = path;
    let space = Space::pixels(Frame::Unspecified);
    let mut recording = builder.open(Some(&subject.to_string()), Some(&name), "", space)?;
    let in_ms = |unit: TimeUnit, value| {
        if unit == TimeUnit::Milliseconds { value } else { rounded(unit.in_ms(value)) }
    };
    let clock = builder.options.time_unit.unwrap_or(unit);
    builder.uses(onsets.is_some().then_some(Setting::TimeUnit));
    for (index, at) in fixations.into_iter().enumerate() {
        let onset = onsets.as_ref().map(|onsets| in_ms(clock, onsets[index]));
        builder.add_fixation(&mut recording, Fixation { ms: in_ms(unit, at.ms), ..at }, onset)?;
    }
    // An id of digits stays a number or text, as the file has it.
    let is_digits = recording.label.names_viewer && matches!(recording.trial.subject, Subject::Number(_));
    let subject = if is_digits { subject } else { recording.trial.subject.clone() };
    recording.label.provenance = Provenance::Converted;
    builder.keep(
        Trial { subject, task, search, split, seconds, start, start_ms, webcam, samples, ..recording.trial },
        recording.label,
    )
}

/// Whether it is from a saved webcam recording of version 1, which does not state its quality.
fn is_ungraded_recording(Scanpath { subject, seconds, start, start_ms, onsets, .. }: &Scanpath) -> bool {
    start.is_some() && start_ms.is_none() && seconds.is_some() && onsets.is_some() && *subject == "you".into()
}

/// Passes each value of a list, or a single object, to a callback until that returns false.
struct Records<'a>(&'a mut dyn FnMut(Value) -> bool);

impl Records<'_> {
    fn give<E: Error>(&mut self, value: Value) -> Result<(), E> {
        if (self.0)(value) { Ok(()) } else { Err(E::custom("stopped")) }
    }
}

impl<'de> DeserializeSeed<'de> for Records<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Records<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a list of records")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        while let Some(value) = list.next_element()? {
            self.give(value)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, map: A) -> Result<(), A::Error> {
        self.give(Value::deserialize(MapAccessDeserializer::new(map))?)
    }
}
