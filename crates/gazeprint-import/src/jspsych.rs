//! One of jsPsych's trials, with the samples of its WebGazer extension.

use std::borrow::Cow;

use anyhow::{Context, Result};
use gazeprint_core::{Problem, field};
use serde_json::Value;

use crate::catalogue::{names_a_picture, without_climbing};
use crate::drafts::{Drafts, place};
use crate::placement::is_rectangle;
use crate::study::{Frame, Shown, Space};
use crate::{Role, TimeUnit};

pub const GAZE: &str = "webgazer_data";
const SUBJECTS: [&str; 7] =
    ["subject", "subject_id", "participant", "participant_id", "prolific_pid", "workerid", "run_id"];

pub fn add(trial: &Value, drafts: &mut Drafts) -> Result<()> {
    drafts.recognise("jsPsych with WebGazer", TimeUnit::Milliseconds);
    drafts.study.is_from_webcam = true;
    let gaze = nested(trial, GAZE)?;
    let Some(samples) = gaze.as_array().filter(|samples| !samples.is_empty()) else {
        let why = if gaze.is_null() {
            "trials without webgazer_data"
        } else {
            "trials whose webgazer_data is empty"
        };
        drafts.leave_out(why, 1);
        return Ok(());
    };
    let options = drafts.options;
    let chosen = |role: Role| {
        let value = |key| {
            text(trial, key).with_context(|| Problem::new(format!("it has no {key:?}"), [role.remedy()]))
        };
        options.column(role).filter(|key| !key.is_empty()).map(value).transpose()
    };
    let subject = chosen(Role::Subject)?.or_else(|| SUBJECTS.iter().find_map(|key| text(trial, key)));
    let name = chosen(Role::Name)?.or_else(|| picture(trial));
    let space = Space { shown: target(&*nested(trial, "webgazer_targets")?), ..Space::pixels(Frame::Screen) };
    let mark = text(trial, "trial_index").unwrap_or_default();
    let mut draft = drafts.open(subject.as_deref(), name.as_deref().map(without_climbing), &mark, space)?;
    draft.zero_ms = Some(0.0);
    for sample in samples {
        let ms = sample["t"].as_f64().context("a sample has no time t")?;
        drafts.add_sample(&mut draft, ms, place(sample["x"].as_f64(), sample["y"].as_f64()))?;
    }
    drafts.close(draft)
}

/// In a CSV it is JSON inside a cell.
fn nested<'a>(trial: &'a Value, key: &str) -> Result<Cow<'a, Value>> {
    Ok(match field(trial, key)? {
        Some(Value::String(cell)) if cell.starts_with(['[', '{']) => {
            Cow::Owned(serde_json::from_str(cell).with_context(|| {
                format!("its {key} is cut short or damaged; a spreadsheet cuts long cells, so use jsPsych's own file")
            })?)
        }
        Some(Value::String(_)) | None => Cow::Owned(Value::Null),
        Some(value) => Cow::Borrowed(value),
    })
}

fn text(trial: &Value, key: &str) -> Option<String> {
    let value = field(trial, key).ok()??;
    Some(value.as_str().map_or_else(|| value.to_string(), |text| text.trim().into()))
        .filter(|text| !text.is_empty())
}

/// The one picture that the stimulus names, by itself or in its HTML. Failing that, the one in any field.
fn picture(trial: &Value) -> Option<String> {
    let only = |texts: Vec<&str>| {
        let parts = texts.into_iter().flat_map(|text| text.split(['"', '\''])).map(str::trim);
        let mut names = parts.filter(|part| names_a_picture(part));
        names.next().filter(|first| names.all(|name| name == *first)).map(String::from)
    };
    only(Vec::from_iter(trial["stimulus"].as_str()))
        .or_else(|| only(trial.as_object()?.values().filter_map(Value::as_str).collect()))
}

/// The image plugins' element, or else the only one that was measured. Before version 7 they were a list.
fn target(targets: &Value) -> Option<Shown> {
    let all: Vec<(&str, &Value)> = match targets {
        Value::Object(targets) => targets.iter().map(|(selector, area)| (&selector[..], area)).collect(),
        Value::Array(targets) => {
            targets.iter().map(|area| (area["selector"].as_str().unwrap_or(""), area)).collect()
        }
        _ => return None,
    };
    let is_image = |selector: &str| selector.starts_with("#jspsych-image") && selector.ends_with("-stimulus");
    let (_, area) = all.iter().find(|(selector, _)| all.len() == 1 || is_image(selector))?;
    let [left, top, right, bottom] = ["left", "top", "right", "bottom"].map(|side| area[side].as_f64());
    Some([left?, top?, right? - left?, bottom? - top?]).filter(|&sides| is_rectangle(sides)).map(Shown::In)
}
