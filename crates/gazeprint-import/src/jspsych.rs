//! One of jsPsych's trials, with the samples of its WebGazer extension.

use std::borrow::Cow;

use anyhow::{Context, Result};
use gazeprint_core::{Problem, field};
use serde_json::Value;

use crate::builder::{StudyBuilder, Tracker};
use crate::catalogue::{names_a_picture, without_parent_steps};
use crate::options::{Role, Setting, TimeUnit};
use crate::space::{Frame, PicturePosition, Space, is_rectangle};
use crate::strings::rivals;
use crate::timeline::Display;
use crate::validity::gaze_point;

pub const GAZE: &str = "webgazer_data";
const SUBJECTS: [&str; 7] =
    ["subject", "subject_id", "participant", "participant_id", "prolific_pid", "workerid", "run_id"];

pub fn add(trial: &Value, builder: &mut StudyBuilder) -> Result<()> {
    builder.add_format("jsPsych with WebGazer", TimeUnit::Milliseconds);
    builder.add_tracker(Tracker::Webcam);
    builder.uses([Role::Name, Role::Subject].map(Setting::Column));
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
    let is_automatic = |role| options.column(role).is_none();
    let subject = chosen(Role::Subject)?
        .or_else(|| SUBJECTS.iter().filter(|_| is_automatic(Role::Subject)).find_map(|key| text(trial, key)));
    let pictures = if is_automatic(Role::Name) { pictures(trial) } else { Vec::new() };
    let rivals = rivals(pictures.iter().map(|&(name, field)| (name, Some(field))));
    let only = pictures.first().filter(|_| rivals.is_none()).map(|(name, _)| (*name).to_owned());
    let name = chosen(Role::Name)?.or(only);
    let trial_id = text(trial, "trial_index").unwrap_or_default();
    let mut recording = builder.open(subject.as_deref(), None, &trial_id, Space::pixels(Frame::Screen))?;
    let duration =
        text(trial, "stimulus_duration").and_then(|ms| ms.parse().ok()).filter(|&ms: &f64| ms > 0.0);
    for sample in samples {
        let ms = sample["t"].as_f64().context("a sample has no time t")?;
        let place = gaze_point(sample["x"].as_f64(), sample["y"].as_f64(), &recording.trial.space);
        builder.add_sample(&mut recording, ms, place, || [0.0].into_iter().chain(duration).collect())?;
    }
    let display = Display {
        from_ms: Some(0.0),
        // A response may have ended the trial sooner.
        to_ms: duration.filter(|&ms| recording.span.is_some_and(|span| ms <= span.last_ms)),
        name: name.as_deref().map(|name| without_parent_steps(name).into()),
        rivals,
        position: target(&*nested(trial, "webgazer_targets")?),
        ..Display::default()
    };
    builder.close(recording, &[display])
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

/// Those that the stimulus names, by itself or in its HTML. Failing that, those in any field. Each has its field.
fn pictures(trial: &Value) -> Vec<(&str, &str)> {
    let named = |is_wanted: fn(&str) -> bool| {
        let fields = trial.as_object().into_iter().flatten().filter(|(key, _)| is_wanted(key));
        let parts = fields.flat_map(|(key, value)| {
            value.as_str().unwrap_or_default().split(['"', '\'']).map(move |part| (part.trim(), &key[..]))
        });
        Vec::from_iter(parts.filter(|(part, _)| names_a_picture(part)))
    };
    Some(named(|key| key == "stimulus")).filter(|names| !names.is_empty()).unwrap_or_else(|| named(|_| true))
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
