//! BIDS eye tracking. Its tables have no header, so they are recognised by name and described by sidecars.

use std::io::{Read, read_to_string};
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;
use gazeprint_core::{Fixation, Problem, Remedy, Size, text_reader};
use serde_json::{Map, Value};

use crate::builder::{BLINKS, INCOMPLETE, StudyBuilder};
use crate::catalogue::{names_a_picture, without_parent_steps};
use crate::log::messages::is_blank;
use crate::options::{Choice, Eye, Origin, Role, Setting, TimeUnit};
use crate::source::Source;
use crate::space::{Frame, Space, rounded};
use crate::strings::{normalised, rivals};
use crate::table::numbers::{Numbers, is_missing};
use crate::table::rows::{Lookahead, Rows, TextRows};
use crate::table::title::{place_unit, time_unit, unit_in};
use crate::timeline::Display;
use crate::validity::{Movement, gaze_point};

/// Folders that hold other data sets, made from this one or before it.
const OTHER_DATA_SETS: [&str; 2] = ["derivatives", "sourcedata"];
const MAX_SIDECAR_BYTES: u64 = 16 << 20;
const MAX_EVENTS: usize = 1_000_000;

/// A file name's entities, such as `sub-01`, and what follows them, such as `physio.json`.
fn parts<'a>(source: &'a Source<'_>) -> (Vec<&'a str>, &'a str) {
    let mut entities = Vec::from_iter(source.name.rsplit('/').next().unwrap_or_default().split('_'));
    let suffix = entities.pop().unwrap_or_default();
    (entities, suffix.strip_suffix(".gz").unwrap_or(suffix))
}

pub fn is_recording(source: &Source) -> bool {
    let (entities, suffix) = parts(source);
    suffix == "physio.tsv" && entities.first().is_some_and(|first| first.starts_with("sub-"))
}

fn folder<'a>(source: &'a Source<'_>) -> &'a str {
    source.name.rfind('/').map_or("", |slash| &source.name[..=slash])
}

pub fn read<'b>(sources: &[Source<'b>], chosen: &[&Source<'b>], builder: &mut StudyBuilder) -> Result<()> {
    let is_raw = |source: &&Source| !folder(source).split('/').any(|name| OTHER_DATA_SETS.contains(&name));
    let (raw, derived): (Vec<_>, Vec<_>) =
        chosen.iter().copied().filter(|source| is_recording(source)).partition(is_raw);
    if !raw.is_empty() {
        builder.leave_out("recordings in derivatives or sourcedata", derived.len());
    }
    for source in if raw.is_empty() { derived } else { raw } {
        builder.begin_file(&source.name);
        Physio { source, sources }.read(builder).with_context(|| source.name.clone())?;
    }
    Ok(())
}

/// One `_physio.tsv.gz`, among the data set's files.
struct Physio<'a, 'b> {
    source: &'a Source<'b>,
    sources: &'a [Source<'b>],
}

/// One of the tracker's own fixations, on its clock. Its place is the mean of its samples.
struct Event {
    time_ms: Range<f64>,
    sum: [f64; 2],
    count: f64,
}

impl<'b> Physio<'_, 'b> {
    /// The files that apply to this one by BIDS's inheritance, the most specific last.
    fn related_files(&self, suffix: &str) -> Vec<&Source<'b>> {
        let (own, _) = parts(self.source);
        let applies = |source: &&Source| {
            let (entities, its_suffix) = parts(source);
            its_suffix == suffix
                && folder(self.source).starts_with(folder(source))
                && entities.iter().all(|entity| own.contains(entity))
        };
        let mut found = Vec::from_iter(self.sources.iter().filter(applies));
        found.sort_by_key(|source| (folder(source).len(), parts(source).0.len()));
        found
    }

    fn sidecar(&self, suffix: &str) -> Result<Value> {
        let mut merged = Map::new();
        for source in self.related_files(suffix) {
            let text = read_to_string(text_reader(source.unpacked()?.1.take(MAX_SIDECAR_BYTES)))?;
            let own: Map<_, _> = serde_json::from_str(&text)
                .with_context(|| format!("{} is not a whole JSON object of at most 16 MB", source.name))?;
            merged.extend(own);
        }
        Ok(merged.into())
    }

    fn read(&self, builder: &mut StudyBuilder) -> Result<()> {
        let sidecar = self.sidecar("physio.json")?;
        ensure!(
            sidecar["Columns"].is_array(),
            "its _physio.json, which names its columns, is missing; add it"
        );
        let titled = |role, usual| column(&sidecar, builder.options.column(role).unwrap_or(usual));
        let (Some(x), Some(y)) = (titled(Role::X, "x_coordinate"), titled(Role::Y, "y_coordinate")) else {
            builder.add_format("BIDS", TimeUnit::Seconds);
            builder.leave_out("recordings without x_coordinate and y_coordinate", 1);
            return Ok(());
        };
        builder.uses([Role::X, Role::Y, Role::Time].map(Setting::Column));
        let hertz = sidecar["SamplingFrequency"].as_f64().filter(|&hertz| hertz > 0.0);
        let mut text = rows_of(self.source)?;
        let mut rows = Lookahead::new(&mut text);
        let time = titled(Role::Time, "timestamp");
        builder.uses(time.map(|_| Setting::TimeUnit));
        let stamp = |row: &StringRecord| row.get(time?)?.trim().parse().ok();
        let stamps: Vec<f64> = rows.early().map_while(stamp).collect();
        let unit = builder.options.time_unit.or_else(|| time_unit(&units(&sidecar, "timestamp")));
        let unit = unit.or_else(|| unit_by_rate(&stamps, hertz?));
        let clock = time.zip(unit);
        ensure!(
            clock.is_some() || hertz.is_some(),
            Problem::new(
                "its sidecar has no SamplingFrequency, and no timestamp with Units",
                time.map(|_| Remedy::TimeUnit)
            )
        );
        builder.add_format("BIDS", unit.unwrap_or(TimeUnit::Seconds));
        let first_ms = unit.zip(stamps.first()).map_or(0.0, |(unit, &stamp)| unit.in_ms(stamp));
        let displays = self.displays(first_ms - start_ms(&sidecar, unit, first_ms)?, builder)?;
        let mut events = clock.map_or(Ok(Vec::new()), |(_, unit)| self.fixations(unit, builder))?;

        let (entities, _) = parts(self.source);
        let space = self.space(&sidecar, builder)?;
        let mut recording = builder.open(entities[0].strip_prefix("sub-"), None, "", space)?;
        recording.label.eye = sidecar["RecordedEye"].as_str().and_then(Eye::named);
        recording.zero_ms = Some(first_ms);
        let changes =
            || displays.iter().flat_map(|display| [display.from_ms, display.to_ms]).flatten().collect();
        let mut count = 0.0;
        each_row(&mut rows, |cell, _| {
            let ms = match clock {
                Some((column, unit)) => unit.in_ms(cell(column)?.context("it has no timestamp")?),
                None => 1000.0 * count / hertz.unwrap_or(1.0),
            };
            count += 1.0;
            let gaze = gaze_point(cell(x)?, cell(y)?, &recording.trial.space);
            if events.is_empty() {
                return builder.add_sample(&mut recording, ms, gaze, changes);
            }
            let begun = events.partition_point(|event| event.time_ms.start <= ms);
            if let Some((event, [x, y])) =
                events[..begun].last_mut().filter(|event| ms < event.time_ms.end).zip(gaze)
            {
                event.sum = [event.sum[0] + x, event.sum[1] + y];
                event.count += 1.0;
            }
            Ok(())
        })?;
        builder.leave_out(INCOMPLETE, events.extract_if(.., |event| event.count == 0.0).count());
        for Event { time_ms, sum, count } in events {
            let [x, y] = sum.map(|sum| (1e5 * sum / count).round() / 1e5);
            let fixation = Fixation { x, y, ms: rounded(time_ms.end - time_ms.start) };
            builder.add_fixation(&mut recording, fixation, Some(time_ms.start))?;
        }
        builder.close(recording, &displays)
    }

    fn space(&self, sidecar: &Value, builder: &StudyBuilder) -> Result<Space> {
        let system = sidecar["SampleCoordinateSystem"].as_str().unwrap_or("gaze-on-screen");
        ensure!(
            normalised(system) == "gazeonscreen",
            "its SampleCoordinateSystem is {system:?}, and not gaze-on-screen"
        );
        let unit = units(sidecar, "x_coordinate");
        let units = builder.options.units.or(place_unit(&unit).map(|(units, _)| units));
        let events = self.sidecar("events.json")?;
        let screen = Some(&events["StimulusPresentation"]).filter(|screen| !screen.is_null());
        let screen = screen.unwrap_or(&sidecar["StimulusPresentation"]);
        let origin = match [0, 1].map(|part| screen["ScreenOrigin"][part].as_str()) {
            [Some("top"), Some("left")] => Some(Origin::TopLeft),
            [Some("bottom"), Some("left")] => Some(Origin::BottomLeft),
            _ => (sidecar["EnvironmentCoordinates"] == "top-left").then_some(Origin::TopLeft),
        };
        let size = format!("{}x{}", screen["ScreenResolution"][0], screen["ScreenResolution"][1]);
        Ok(Space {
            units: units.with_context(|| {
                Problem::new(
                    format!("its places are in {unit:?}, which Gazeprint cannot convert"),
                    [Remedy::Units],
                )
            })?,
            origin: builder.options.origin.or(origin).context(Problem::new(
                "it came with no _events.json that puts its ScreenOrigin at the top or bottom left",
                [Remedy::Origin],
            ))?,
            screen: size.replace('"', "").parse::<Size>().ok(),
            ..Space::pixels(Frame::Screen)
        })
    }

    /// From `_events.tsv`, whose onsets count from `zero_ms`. If it names no picture, the recording is one trial.
    fn displays(&self, zero_ms: f64, builder: &mut StudyBuilder) -> Result<Vec<Display>> {
        let mut displays = Vec::new();
        let mut blanks = Vec::new();
        let mut header = None;
        let mut has_stim_files = false;
        let chosen = builder.options.column(Role::Name);
        if let Some(source) = self.related_files("events.tsv").pop() {
            builder.uses([Setting::Column(Role::Name)]);
            each_row(&mut rows_of(source)?, |cell, row| {
                let Some(header) = &header else {
                    header = Some(row.clone());
                    return Ok(());
                };
                let column =
                    |title: &str| header.iter().position(|cell| cell.trim().eq_ignore_ascii_case(title));
                let text = |title: &str| Some(row.get(column(title)?)?.trim());
                let cells = row.iter().map(str::trim).zip(header);
                let names = match (chosen, text("stim_file")) {
                    (Some(""), _) => Vec::new(),
                    (Some(title), _) => {
                        let absent =
                            || Problem::new(format!("it has no column {title:?}"), [Role::Name.remedy()]);
                        vec![(text(title).with_context(absent)?, title)]
                    }
                    (None, Some(name)) if names_a_picture(name) => {
                        // Only now is it known that the other columns are not the pictures.
                        if !std::mem::replace(&mut has_stim_files, true) {
                            displays.clear();
                        }
                        vec![(name, "stim_file")]
                    }
                    (None, _) => cells.filter(|(cell, _)| !has_stim_files && names_a_picture(cell)).collect(),
                };
                let name = names.first().map(|(name, _)| *name).filter(|name| !is_missing(name));
                if name.is_none() && !text("trial_type").is_some_and(is_blank) {
                    return Ok(());
                }
                let [onset, duration] =
                    ["onset", "duration"].map(|title| column(title).map_or(Ok(None), cell));
                let from = rounded(zero_ms + 1000.0 * onset?.context("it has no onset")?);
                let rivals = rivals(names.iter().map(|&(name, title)| (name, Some(title))));
                match name {
                    None => blanks.push(from),
                    Some(name) => displays.push(Display {
                        from_ms: Some(from),
                        to_ms: duration?
                            .filter(|&seconds| seconds > 0.0)
                            .map(|seconds| rounded(from + 1000.0 * seconds)),
                        name: rivals.is_none().then(|| without_parent_steps(name).into()),
                        rivals,
                        ..Display::default()
                    }),
                }
                ensure!(
                    displays.len() + blanks.len() <= MAX_EVENTS,
                    "it has over the limit of {MAX_EVENTS} events"
                );
                Ok(())
            })
            .with_context(|| source.name.clone())?;
        }
        let start = |display: &Display| display.from_ms.unwrap_or(zero_ms);
        displays.sort_by(|a, b| start(a).total_cmp(&start(b)));
        blanks.sort_by(f64::total_cmp);
        displays.extend(displays.is_empty().then(Display::default));
        let (entities, _) = parts(self.source);
        let run =
            Vec::from_iter(entities.into_iter().filter(|entity| !entity.starts_with("recording-"))).join("_");
        for index in 0..displays.len() {
            let next = displays.get(index + 1).map(start);
            let display = &mut displays[index];
            let blank = display.from_ms.and_then(|from| blanks.get(blanks.partition_point(|&ms| ms <= from)));
            display.to_ms = display.to_ms.or(blank.copied()).into_iter().chain(next).reduce(f64::min);
            display.trial_id = Some(format!("{run} {index}"));
        }
        Ok(displays)
    }

    /// From `_physioevents.tsv.gz`, if its onsets are on the samples' clock.
    fn fixations(&self, clock: TimeUnit, builder: &mut StudyBuilder) -> Result<Vec<Event>> {
        let sidecar = self.sidecar("physioevents.json")?;
        let is_on_clock =
            sidecar["OnsetSource"] == "timestamp" || sidecar["ForeignIndexColumn"] == "timestamp";
        let source = self.related_files("physioevents.tsv").pop().filter(|_| is_on_clock);
        let columns = ["onset", "duration", "trial_type"].map(|title| column(&sidecar, title));
        let (Some(source), [Some(onset), Some(duration), Some(kind)]) = (source, columns) else {
            return Ok(Vec::new());
        };
        builder.uses([Setting::DurationUnit]);
        let mut times = Vec::new();
        each_row(&mut rows_of(source)?, |cell, row| {
            let movement = row.get(kind).and_then(Movement::named);
            builder.leave_out(BLINKS, (movement == Some(Movement::Blink)).into());
            if movement == Some(Movement::Fixation) {
                times.push(cell(onset)?.zip(cell(duration)?).context("it has no onset or no duration")?);
            }
            ensure!(times.len() <= MAX_EVENTS, "it has over the limit of {MAX_EVENTS} events");
            Ok(())
        })
        .with_context(|| source.name.clone())?;
        // The standard has durations in seconds, and some converters have them in the clock's unit.
        let are_small = 2 * times.iter().filter(|(_, duration)| *duration < 10.0).count() > times.len();
        let unit = builder.options.duration_unit.or_else(|| time_unit(&units(&sidecar, "duration")));
        let unit = unit.unwrap_or(if are_small { TimeUnit::Seconds } else { clock });
        times.sort_by(|a, b| a.0.total_cmp(&b.0));
        let event = |(onset, duration)| {
            let start = clock.in_ms(onset);
            Event { time_ms: start..start + unit.in_ms(duration), sum: [0.0; 2], count: 0.0 }
        };
        Ok(times.into_iter().map(event).collect())
    }
}

/// The unit in which the timestamps' usual step fits the sampling rate.
fn unit_by_rate(stamps: &[f64], hertz: f64) -> Option<TimeUnit> {
    let mut steps =
        Vec::from_iter(stamps.windows(2).map(|pair| pair[1] - pair[0]).filter(|&step| step > 0.0));
    steps.sort_by(f64::total_cmp);
    let step = *steps.get(steps.len() / 2)?;
    TimeUnit::ALL
        .iter()
        .map(|(unit, _)| *unit)
        .find(|unit| (0.4..2.5).contains(&(unit.in_ms(step) * hertz / 1000.0)))
}

/// When the first sample was taken, on the clock of `_events.tsv`.
fn start_ms(sidecar: &Value, unit: Option<TimeUnit>, first_ms: f64) -> Result<f64> {
    let given = &sidecar["StartTime"];
    let values = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
    let first =
        values.first().and_then(|value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()));
    // eye2bids writes the tracker's own clock here, which is no offset.
    let is_clock = |start: f64| {
        unit.is_some_and(|unit| {
            unit != TimeUnit::Seconds && first_ms > 1000.0 && (unit.in_ms(start) - first_ms).abs() < 100.0
        })
    };
    match first {
        Some(start) if is_clock(start) => Ok(0.0),
        Some(start) if values.len() == 1 && start.is_finite() => Ok(1000.0 * start),
        _ if given.is_null() => Ok(0.0),
        _ => bail!("its StartTime is {:.40}, and must be one number of seconds", given.to_string()),
    }
}

fn rows_of<'a>(source: &Source<'a>) -> Result<TextRows<'a>> {
    Ok(TextRows::new(text_reader(source.unpacked()?.1), b'\t'))
}

fn column(sidecar: &Value, title: &str) -> Option<usize> {
    sidecar["Columns"].as_array()?.iter().position(|column| column == title)
}

fn units(sidecar: &Value, column: &str) -> String {
    unit_in(sidecar[column]["Units"].as_str().unwrap_or_default())
}

/// Calls `take` for each row, with a function that parses a column's number and with the row's cells.
fn each_row(
    rows: &mut dyn Rows,
    mut take: impl FnMut(&dyn Fn(usize) -> Result<Option<f64>>, &StringRecord) -> Result<()>,
) -> Result<()> {
    let mut row = StringRecord::new();
    let numbers = Numbers::default();
    while let Some(line) = rows.next(&mut row)? {
        let cell = |column: usize| {
            numbers.read(row.get(column).context("it has too few cells")?.trim(), line, "a cell")
        };
        take(&cell, &row).with_context(|| format!("line {line}"))?;
    }
    numbers.check()
}
