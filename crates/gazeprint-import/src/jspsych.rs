//! One of jsPsych's trials, with the samples of its WebGazer extension.

use std::borrow::Cow;

use anyhow::{Context, Result};
use gazeprint_core::{Problem, field};
use serde_json::Value;

use crate::builder::StudyBuilder;
use crate::catalogue::{names_a_picture, without_parent_steps};
use crate::options::{Role, TimeUnit};
use crate::space::{Frame, PicturePosition, Space, gaze_point, is_rectangle};

pub const GAZE: &str = "webgazer_data";
const SUBJECTS: [&str; 7] =
    ["subject", "subject_id", "participant", "participant_id", "prolific_pid", "workerid", "run_id"];

pub fn add(trial: &Value, builder: &mut StudyBuilder) -> Result<()> {
    builder.add_format("jsPsych with WebGazer", TimeUnit::Milliseconds);
    builder.study.is_from_webcam = true;
    let gaze = nested(trial, GAZE)?;
    let Some(samples) = gaze.as_array().filter(|samples| !samples.is_empty()) else {
        let why = if gaze.is_null() {
            "trials without webgazer_data"
        } else {
            "trials whose webgazer_data is empty"
        };
        builder.leave_out(why, 1);
        return Ok(());
    };
    let options = builder.options;
    let chosen = |role: Role| {
        let value = |key| {
            text(trial, key).with_context(|| Problem::new(format!("it has no {key:?}"), [role.remedy()]))
        };
        options.column(role).filter(|key| !key.is_empty()).map(value).transpose()
    };
    let subject = chosen(Role::Subject)?.or_else(|| SUBJECTS.iter().find_map(|key| text(trial, key)));
    let name = chosen(Role::Name)?.or_else(|| picture(trial));
    let space =
        Space { position: target(&*nested(trial, "webgazer_targets")?), ..Space::pixels(Frame::Screen) };
    let trial_id = text(trial, "trial_index").unwrap_or_default();
    let mut pending =
        builder.open(subject.as_deref(), name.as_deref().map(without_parent_steps), &trial_id, space)?;
    pending.zero_ms = Some(0.0);
    for sample in samples {
        let ms = sample["t"].as_f64().context("a sample has no time t")?;
        builder.add_sample(&mut pending, ms, gaze_point(sample["x"].as_f64(), sample["y"].as_f64()))?;
    }
    builder.close(pending)
}

/// A field's list or object, which in a CSV is JSON inside a cell.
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
fn target(targets: &Value) -> Option<PicturePosition> {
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
    Some([left?, top?, right? - left?, bottom? - top?])
        .filter(|&sides| is_rectangle(sides))
        .map(PicturePosition::Rectangle)
}
