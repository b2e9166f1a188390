//! BIDS eye tracking. Its tables have no header, so they are recognised by name and described by sidecars.

use std::io::{Read, read_to_string};
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;
use gazeprint_core::{Fixation, Problem, Remedy, Size, text_reader};
use serde_json::{Map, Value};

use crate::builder::{BLINKS, INCOMPLETE, PendingTrial, StudyBuilder};
use crate::catalogue::{names_a_picture, without_parent_steps};
use crate::options::{Eye, Origin, Role, TimeUnit};
use crate::source::Source;
use crate::space::{Frame, Space, gaze_point, rounded};
use crate::strings::normalised;
use crate::table::numbers::{Numbers, is_missing};
use crate::table::rows::{Rows, TextRows};
use crate::table::title::{place_unit, time_unit};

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

pub fn read(sources: &[Source], builder: &mut StudyBuilder) -> Result<()> {
    for source in sources.iter().filter(|source| is_recording(source)) {
        Recording { source, sources }.read(builder).with_context(|| source.name.clone())?;
    }
    Ok(())
}

struct Recording<'a, 'b> {
    source: &'a Source<'b>,
    sources: &'a [Source<'b>],
}

/// When a picture was shown, counted from the recording's first sample.
struct Presentation {
    time_ms: Range<f64>,
    name: Option<String>,
}

/// One of the tracker's own fixations, on its clock. Its place is the mean of its samples.
struct Event {
    time_ms: Range<f64>,
    sum: [f64; 2],
    count: f64,
}

impl<'b> Recording<'_, 'b> {
    /// The files that apply to this one by BIDS's inheritance, the most specific last.
    fn related_files(&self, suffix: &str) -> Vec<&Source<'b>> {
        let (own, _) = parts(self.source);
        let applies = |source: &&Source| {
            let (entities, its_suffix) = parts(source);
            its_suffix == suffix && entities.iter().all(|entity| own.contains(entity))
        };
        let mut found = Vec::from_iter(self.sources.iter().filter(applies));
        found.sort_by_key(|source| parts(source).0.len());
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
        let time = titled(Role::Time, "timestamp");
        let unit = builder.options.time_unit.or_else(|| time_unit(&units(&sidecar, "timestamp")));
        let clock = time.zip(unit);
        let hertz = sidecar["SamplingFrequency"].as_f64().filter(|&hertz| hertz > 0.0);
        builder.add_format("BIDS", unit.unwrap_or(TimeUnit::Seconds));
        let space = self.space(&sidecar, builder)?;
        let presentations =
            self.presentations(1000.0 * sidecar["StartTime"].as_f64().unwrap_or(0.0), builder)?;
        let mut events = clock.map_or(Ok(Vec::new()), |(_, unit)| self.fixations(unit, builder))?;

        let (entities, _) = parts(self.source);
        let run = Vec::from_iter(entities.iter().copied().filter(|entity| !entity.starts_with("recording-")))
            .join("_");
        let open = |index: usize, builder: &mut StudyBuilder| {
            let Presentation { time_ms, name } = &presentations[index];
            let mut pending = builder.open(
                entities[0].strip_prefix("sub-"),
                name.as_deref(),
                &format!("{run} {index}"),
                space,
            )?;
            pending.eye = sidecar["RecordedEye"].as_str().and_then(Eye::named);
            pending.zero_ms = Some(time_ms.start);
            pending.trial.seconds =
                Some(rounded((time_ms.end - time_ms.start) / 1000.0)).filter(|seconds| seconds.is_finite());
            anyhow::Ok(pending)
        };
        let mut first_ms = None;
        let mut count = 0.0;
        let mut current = None::<(usize, PendingTrial)>;
        each_row(self.source, |cell, _| {
            let stamp = match (clock, hertz) {
                (Some((column, unit)), _) => unit.in_ms(cell(column)?.context("it has no timestamp")?),
                (None, Some(hertz)) => 1000.0 * count / hertz,
                (None, None) => bail!(Problem::new(
                    "its sidecar has no SamplingFrequency, and no Units for timestamp",
                    [Remedy::TimeUnit]
                )),
            };
            count += 1.0;
            let ms = stamp - *first_ms.get_or_insert(stamp);
            let gaze = gaze_point(cell(x)?, cell(y)?);
            if !events.is_empty() {
                let begun = events.partition_point(|event| event.time_ms.start <= stamp);
                if let Some((event, [x, y])) =
                    events[..begun].last_mut().filter(|event| stamp < event.time_ms.end).zip(gaze)
                {
                    event.sum = [event.sum[0] + x, event.sum[1] + y];
                    event.count += 1.0;
                }
                return Ok(());
            }
            let begun = presentations.partition_point(|presentation| presentation.time_ms.start <= ms);
            let index = begun.checked_sub(1).filter(|&index| ms < presentations[index].time_ms.end);
            if current.as_ref().map(|(index, _)| *index) != index {
                current.take().map_or(Ok(()), |(_, pending)| builder.close(pending))?;
                current = index.map(|index| anyhow::Ok((index, open(index, builder)?))).transpose()?;
            }
            builder.leave_out("rows with no picture on show", current.is_none().into());
            current.as_mut().map_or(Ok(()), |(_, pending)| builder.add_sample(pending, ms, gaze))
        })?;
        current.map_or(Ok(()), |(_, pending)| builder.close(pending))?;

        builder.leave_out(INCOMPLETE, events.extract_if(.., |event| event.count == 0.0).count());
        let mut unused = events.len();
        for (index, Presentation { time_ms, .. }) in
            presentations.iter().enumerate().filter(|_| !events.is_empty())
        {
            let [from, to] = [time_ms.start, time_ms.end].map(|ms| ms + first_ms.unwrap_or(0.0));
            let mut pending = open(index, builder)?;
            let later = &events[events.partition_point(|event| event.time_ms.end <= from)..];
            for Event { time_ms, sum, count } in later.iter().take_while(|event| event.time_ms.start < to) {
                let [x, y] = sum.map(|sum| (1e5 * sum / count).round() / 1e5);
                let fixation = Fixation { x, y, ms: rounded(time_ms.end - time_ms.start) };
                builder.add_fixation(&mut pending, fixation, Some(rounded(time_ms.start - from)))?;
                unused = unused.saturating_sub(1);
            }
            builder.close(pending)?;
        }
        builder.leave_out("fixations with no picture on show", unused);
        Ok(())
    }

    fn space(&self, sidecar: &Value, builder: &StudyBuilder) -> Result<Space> {
        let system = sidecar["SampleCoordinateSystem"].as_str().unwrap_or("gaze-on-screen");
        ensure!(
            !["eye-in-head", "gaze-in-world"].contains(&system),
            "its gaze is {system}, and not on a screen or a picture"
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
                    format!("its places are in {unit:?}, which may be neither pixels nor fractions"),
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

    /// From `_events.tsv`. If that names no picture, the recording is one trial.
    fn presentations(&self, start_ms: f64, builder: &StudyBuilder) -> Result<Vec<Presentation>> {
        let mut presentations = Vec::<Presentation>::new();
        let mut header = None;
        let chosen = builder.options.column(Role::Name);
        if let Some(source) = self.related_files("events.tsv").pop() {
            each_row(source, |cell, row| {
                let Some(header) = &header else {
                    header = Some(row.clone());
                    return Ok(());
                };
                let column = |title: &str| header.iter().position(|cell| cell.trim() == title);
                let name = match chosen {
                    Some(title) => row.get(column(title).with_context(|| {
                        Problem::new(format!("it has no column {title:?}"), [Role::Name.remedy()])
                    })?),
                    None => row.iter().find(|cell| names_a_picture(cell.trim())),
                };
                let Some(name) = name.map(str::trim).filter(|name| !is_missing(name)) else { return Ok(()) };
                let [onset, duration] =
                    ["onset", "duration"].map(|title| column(title).map_or(Ok(None), cell));
                let from = 1000.0 * onset?.context("it has no onset")? - start_ms;
                let to = duration?
                    .filter(|&seconds| seconds > 0.0)
                    .map_or(f64::INFINITY, |seconds| from + 1000.0 * seconds);
                presentations
                    .push(Presentation { time_ms: from..to, name: Some(without_parent_steps(name).into()) });
                ensure!(presentations.len() <= MAX_EVENTS, "it has over the limit of {MAX_EVENTS} events");
                Ok(())
            })
            .with_context(|| source.name.clone())?;
        }
        presentations.sort_by(|a, b| a.time_ms.start.total_cmp(&b.time_ms.start));
        for index in 1..presentations.len() {
            presentations[index - 1].time_ms.end =
                presentations[index - 1].time_ms.end.min(presentations[index].time_ms.start);
        }
        presentations.extend(
            presentations.is_empty().then_some(Presentation { time_ms: 0.0..f64::INFINITY, name: None }),
        );
        Ok(presentations)
    }

    /// From `_physioevents.tsv.gz`, if its onsets are on the samples' clock.
    fn fixations(&self, clock: TimeUnit, builder: &mut StudyBuilder) -> Result<Vec<Event>> {
        let sidecar = self.sidecar("physioevents.json")?;
        let mut events = Vec::new();
        let is_on_clock =
            sidecar["OnsetSource"] == "timestamp" || sidecar["ForeignIndexColumn"] == "timestamp";
        let source = self.related_files("physioevents.tsv").pop().filter(|_| is_on_clock);
        let columns = ["onset", "duration", "trial_type"].map(|title| column(&sidecar, title));
        let (Some(source), [Some(onset), Some(duration), Some(kind)]) = (source, columns) else {
            return Ok(events);
        };
        let unit = builder
            .options
            .duration_unit
            .or_else(|| time_unit(&units(&sidecar, "duration")))
            .unwrap_or(clock);
        each_row(source, |cell, row| {
            builder.leave_out(BLINKS, (row.get(kind) == Some("blink")).into());
            if row.get(kind) == Some("fixation") {
                let (onset, duration) =
                    cell(onset)?.zip(cell(duration)?).context("it has no onset or no duration")?;
                let start = clock.in_ms(onset);
                events.push(Event {
                    time_ms: start..start + unit.in_ms(duration),
                    sum: [0.0; 2],
                    count: 0.0,
                });
            }
            ensure!(events.len() <= MAX_EVENTS, "it has over the limit of {MAX_EVENTS} events");
            Ok(())
        })
        .with_context(|| source.name.clone())?;
        events.sort_by(|a, b| a.time_ms.start.total_cmp(&b.time_ms.start));
        Ok(events)
    }
}

fn column(sidecar: &Value, title: &str) -> Option<usize> {
    sidecar["Columns"].as_array()?.iter().position(|column| column == title)
}

fn units(sidecar: &Value, column: &str) -> String {
    normalised(sidecar[column]["Units"].as_str().unwrap_or_default())
}

/// Calls `take` for each row, with a function that parses a column's number and with the row's cells.
fn each_row(
    source: &Source,
    mut take: impl FnMut(&dyn Fn(usize) -> Result<Option<f64>>, &StringRecord) -> Result<()>,
) -> Result<()> {
    let mut rows = TextRows::new(text_reader(source.unpacked()?.1), b'\t');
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
