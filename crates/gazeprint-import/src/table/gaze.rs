//! A table's rows, sorted into trials. A viewer's trial is their rows up to the next picture.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use csv::StringRecord;
use gazeprint_core::{Fixation, Problem};
use serde_json::Value;

use super::header::Header;
use super::layouts::Content;
use super::numbers::{Numbers, is_missing};
use super::rows::{Rows, cell, check_width, is_comment};
use crate::builder::{BLINKS, INCOMPLETE, OTHER_EVENTS, PendingTrial, StudyBuilder, seconds_of};
use crate::catalogue::names_a_picture;
use crate::jspsych;
use crate::options::{Choice, Eye, Role, TimeUnit};
use crate::space::{Frame, PicturePosition, Space, gaze_point, is_rectangle, rounded};

/// A viewer's trial is closed once this many rows pass without one of theirs.
const IDLE_ROWS: u64 = 1 << 18;
/// More rows without a picture are a blank screen. Fewer are events, such as a click.
const MAX_UNNAMED_ROWS: usize = 10;
const MAX_MESSAGES: usize = 100_000;
const NO_PICTURE: &str = "rows with no picture on show";

struct OpenTrial {
    pending: PendingTrial,
    name: String,
    /// The id of the last fixation.
    id: String,
    /// The times of its first and last rows, in ms.
    span: Option<[f64; 2]>,
    rows: usize,
    unnamed_rows: usize,
    last_line: u64,
}

struct Table<'a, 'b> {
    header: Header,
    numbers: Numbers,
    space: Space,
    /// The units of `Time`, `Onset` and `End`.
    clocks: [Option<TimeUnit>; 3],
    duration_unit: TimeUnit,
    /// The picture that a message has named, by trial.
    picture_by_trial: HashMap<String, String>,
    builder: &'a mut StudyBuilder<'b>,
}

pub fn read(rows: &mut dyn Rows, numbers: Numbers, builder: &mut StudyBuilder) -> Result<()> {
    let options = builder.options;
    let mut cells = StringRecord::new();
    let (header, mut line) = Header::read(rows, options, &mut cells)?;
    let [time, onset, end] = [Role::Time, Role::Onset, Role::End].map(|role| header.clock(role, options));
    let space = header.space(options)?;
    let duration_unit = header.duration_unit(options)?;
    let clocks = [time?, onset?, end?];
    let picture_by_trial = HashMap::new();
    let mut table = Table { header, numbers, space, clocks, duration_unit, picture_by_trial, builder };
    table.describe();
    let width = table.header.width();
    let mut last_sweep = 0;
    let mut open = OpenTrials::new();
    let mut read_all = || {
        while let Some(number) = line {
            table.add(&cells, number, width, &mut open).with_context(|| format!("line {number}"))?;
            if number > last_sweep + IDLE_ROWS {
                table.close_older(last_sweep, &mut open)?;
                last_sweep = number;
            }
            line = rows.next(&mut cells).with_context(|| format!("after line {number}"))?;
        }
        table.close_older(u64::MAX, &mut open)
    };
    let result = read_all();
    // A misread number may be what made time go backwards.
    table.numbers.check().and(result)
}

/// Each viewer's open trials, one for each eye.
type OpenTrials = HashMap<String, Vec<OpenTrial>>;

struct Row<'a> {
    cells: &'a StringRecord,
    line: u64,
}

impl Table<'_, '_> {
    fn describe(&mut self) {
        let layout = self.header.layout;
        let has = |role| self.header.column(role).is_some();
        let timing = if layout.content == Content::Samples { Role::Time } else { Role::Duration };
        if layout.content == Content::JsPsych {
            return;
        }
        let units = [
            (Role::Time, self.clocks[0]),
            (Role::Onset, self.clocks[1]),
            (Role::Duration, Some(self.duration_unit)),
        ];
        let units =
            units.into_iter().filter(|(role, _)| has(*role) && (timing == Role::Duration || *role == timing));
        units.filter_map(|(_, unit)| unit).for_each(|unit| self.builder.add_format(layout.name, unit));
        if !has(timing) {
            self.builder.note("durations are ends less starts, which can be one sample short");
        }
        let reported = Role::ALL.iter().take_while(|(role, _)| *role != Role::Left);
        self.builder.study.columns =
            reported.filter_map(|&(role, _)| Some((role, self.header.title(role)?.into()))).collect();
    }

    fn text<'c>(&self, row: &Row<'c>, role: Role) -> &'c str {
        self.header.column(role).map_or("", |column| cell(row.cells, column))
    }

    fn number(&self, row: &Row, role: Role) -> Result<Option<f64>> {
        let Some(column) = self.header.column(role) else { return Ok(None) };
        self.numbers.read(cell(row.cells, column), row.line, &self.header.cells[column])
    }

    /// A clock of unknown unit is taken for ms, until its trial is closed.
    fn ms(&self, row: &Row, role: Role) -> Result<Option<f64>> {
        let clock = self.clocks[role as usize - Role::Time as usize].unwrap_or(TimeUnit::Milliseconds);
        Ok(self.number(row, role)?.map(|time| clock.in_ms(time)))
    }

    fn add(&mut self, cells: &StringRecord, line: u64, width: usize, open: &mut OpenTrials) -> Result<()> {
        let row = &Row { cells, line };
        let layout = self.header.layout;
        if layout.content == Content::JsPsych {
            let fields =
                self.header.cells.iter().zip(cells).map(|(key, cell)| (key.to_owned(), Value::from(cell)));
            return jspsych::add(&Value::Object(fields.collect()), self.builder);
        }
        if self.header.title(Role::X) == Some(self.text(row, Role::X)) {
            return Ok(());
        }
        if is_comment(cells) || ["total", "sum"].iter().any(|word| word.eq_ignore_ascii_case(cell(cells, 0)))
        {
            self.builder.leave_out("rows of remarks or totals", 1);
            return Ok(());
        }
        let event = self.text(row, Role::Event);
        let is_a = |kind: &str| event.get(..kind.len()).is_some_and(|start| start.eq_ignore_ascii_case(kind));
        let is_gaze =
            layout.content == Content::Samples || self.header.column(Role::Event).is_none() || is_a("fix");
        if !is_gaze {
            self.builder.leave_out(
                if is_a("blink") {
                    BLINKS
                } else if is_a("eyes") {
                    "rows in which the eyes were lost"
                } else {
                    OTHER_EVENTS
                },
                1,
            );
            // Other events have other columns, but a row that is a sample counts for its trial's length.
            if !layout.repeats_fixations {
                self.read_message(row);
                return Ok(());
            }
        }
        check_width(cells, width, &self.header.cells)?;

        let subject = self.text(row, Role::Subject);
        ensure!(
            !subject.is_empty() || self.header.column(Role::Subject).is_none(),
            "it has no subject; complete it, or remove it if it is a row of units"
        );
        if !open.contains_key(subject) {
            open.insert(subject.into(), Vec::new());
        }
        let trials = open.get_mut(subject).context("its viewer is lost")?;
        let name = self.text(row, Role::Name);
        let eye = Eye::named(self.text(row, Role::Eye));
        let time = self.ms(row, Role::Time)?.map_or_else(|| self.ms(row, Role::Onset), |ms| Ok(Some(ms)))?;
        let current = trials.iter().position(|trial| trial.pending.eye == eye);
        if self.header.column(Role::Name).is_some()
            && is_missing(name)
            && layout.message.is_none()
            && self.builder.options.stimulus.is_none()
        {
            ensure!(
                !layout.is_plain || layout.content == Content::Samples,
                "it has no picture's name; complete or remove it"
            );
            self.builder.leave_out(NO_PICTURE, is_gaze.into());
            current.into_iter().for_each(|index| trials[index].unnamed_rows += 1);
            return Ok(());
        }
        let goes_back = |trial: &OpenTrial| trial.span.zip(time).is_some_and(|([_, last], ms)| ms < last);
        let goes_on = |trial: &OpenTrial| {
            trial.name == name
                && trial.pending.trial_id == self.text(row, Role::Trial)
                && trial.unnamed_rows <= MAX_UNNAMED_ROWS
                && (layout.is_plain || layout.has_running_clock || !goes_back(trial))
        };
        let index = match current.filter(|&index| goes_on(&trials[index])) {
            Some(index) => index,
            None => {
                current.map_or(Ok(()), |index| self.close(trials.swap_remove(index)))?;
                trials.push(self.begin(row, eye)?);
                trials.len() - 1
            }
        };
        let trial = &mut trials[index];
        ensure!(
            !is_gaze || !goes_back(trial),
            Problem::new(
                "time goes backwards, so each picture's rows need sorting by time, or the trials need numbering in a column, or the times are durations",
                [Role::Duration.remedy()]
            )
        );
        if let Some(ms) = time {
            trial.span = Some(trial.span.map_or([ms; 2], |[first, last]| [first, last.max(ms)]));
        }
        trial.rows += 1;
        trial.unnamed_rows = 0;
        trial.last_line = line;
        if is_gaze { self.add_gaze(row, time, trial) } else { Ok(()) }
    }

    fn read_message(&mut self, row: &Row) {
        let Some(start) = self.header.layout.message.filter(|_| self.picture_by_trial.len() < MAX_MESSAGES)
        else {
            return;
        };
        let said = row.cells.iter().find_map(|cell| cell.trim().strip_prefix(start)).map(str::trim);
        if let Some(name) = said.filter(|name| names_a_picture(name)) {
            self.picture_by_trial.insert(self.text(row, Role::Trial).into(), name.into());
        }
    }

    fn add_gaze(&mut self, row: &Row, time: Option<f64>, trial: &mut OpenTrial) -> Result<()> {
        let layout = self.header.layout;
        let is_valid = self.header.column(Role::Valid).is_none()
            || ["1", "true", "valid", "yes"]
                .iter()
                .any(|yes| yes.eq_ignore_ascii_case(self.text(row, Role::Valid)));
        let gaze = gaze_point(self.number(row, Role::X)?, self.number(row, Role::Y)?).filter(|_| is_valid);
        ensure!(
            self.space.frame != Frame::Screen
                || self.number(row, Role::Scroll)?.is_none_or(|scroll| scroll == 0.0),
            Problem::new(
                "the page has scrolled under the screen's pixels, so both x and y must be read from its MCS columns",
                [Role::X.remedy()]
            )
        );
        if layout.content == Content::Samples {
            return self.builder.add_sample(
                &mut trial.pending,
                time.context("it has no time; complete or remove it")?,
                gaze,
            );
        }
        let onset = self.ms(row, Role::Onset)?.or(time);
        let ms = match self.header.column(Role::Duration) {
            Some(_) => self.number(row, Role::Duration)?.map(|value| self.duration_unit.in_ms(value)),
            None => self.ms(row, Role::End)?.zip(onset).map(|(end, start)| end - start),
        };
        let Some(([x, y], ms)) = gaze.zip(ms) else {
            self.builder.leave_out(if is_valid { INCOMPLETE } else { layout.invalid }, 1);
            return Ok(());
        };
        let fixation = Fixation { x, y, ms: rounded(ms) };
        let id = self.text(row, Role::Id);
        let is_same = |last: &&mut Fixation| match id {
            "" => layout.repeats_fixations && **last == fixation,
            _ => trial.id == id,
        };
        // A later row of the same fixation has its updated place and duration.
        if let Some(last) = trial.pending.trial.fixations.last_mut().filter(is_same).filter(|_| ms >= 0.0) {
            *last = fixation;
            return Ok(());
        }
        let numbers = id.parse::<u64>().ok().zip(trial.id.parse::<u64>().ok());
        ensure!(
            !layout.is_plain || numbers.is_none_or(|(this, last)| this > last),
            "the fixations' numbers go backwards; sort the rows by them, or number the trials in a column"
        );
        id.clone_into(&mut trial.id);
        self.builder.add_fixation(&mut trial.pending, fixation, onset)
    }

    fn begin(&mut self, row: &Row, eye: Option<Eye>) -> Result<OpenTrial> {
        let [name, subject, screen, trial_id, task, split] =
            [Role::Name, Role::Subject, Role::Screen, Role::Trial, Role::Task, Role::Split]
                .map(|role| self.text(row, role));
        let given = |text| Some(text).filter(|text: &&str| !is_missing(text));
        let [left, top, width, height, across, down, seconds] = [
            Role::Left,
            Role::Top,
            Role::Width,
            Role::Height,
            Role::ScreenWidth,
            Role::ScreenHeight,
            Role::Seconds,
        ]
        .map(|role| self.number(row, role));
        let area = [left?, top?, width?, height?].map(|side| side.unwrap_or(f64::NAN));
        let screen = match across?.zip(down?) {
            Some((across, down)) => format!("{across}x{down}"),
            None => given(screen)
                .or(self.header.above(Role::Screen))
                .unwrap_or_default()
                .replacen(' ', "x", 1)
                .replace("xx", "x"),
        };
        let position = (is_rectangle(area) && self.space.frame != Frame::Picture)
            .then_some(PicturePosition::Rectangle(area));
        let frame = if position.is_some() { Frame::Screen } else { self.space.frame };
        let space = Space { frame, position, screen: screen.parse().ok(), ..self.space };
        let picture = given(name)
            .or(self.picture_by_trial.get(trial_id).map(String::as_str))
            .or(self.header.above(Role::Name));
        let subject = Some(subject).filter(|id| !id.is_empty()).or(self.header.above(Role::Subject));
        let mut pending = self.builder.open(subject, picture, trial_id, space)?;
        pending.eye = eye;
        pending.trial.seconds = seconds?;
        pending.trial.task = given(task).map(Into::into);
        pending.trial.split = given(split).map(str::parse).transpose()?;
        Ok(OpenTrial {
            pending,
            name: name.into(),
            id: String::new(),
            span: None,
            rows: 0,
            unnamed_rows: 0,
            last_line: row.line,
        })
    }

    fn close(&mut self, OpenTrial { mut pending, span, rows, .. }: OpenTrial) -> Result<()> {
        let layout = self.header.layout;
        let trial = &mut pending.trial;
        if let Some([first, last]) = span.filter(|_| layout.content == Content::Fixations) {
            let fixating: f64 = trial.fixations.iter().map(|at| at.ms).sum();
            let unit = match self.clocks[0] {
                None if fixating > 0.0 && last - first > 200.0 * fixating => TimeUnit::Microseconds,
                _ => TimeUnit::Milliseconds,
            };
            if self.clocks[0].is_none() {
                self.builder.add_format(layout.name, unit);
            }
            let zero = if layout.has_running_clock { first } else { 0.0 };
            trial.onsets.iter_mut().for_each(|ms| *ms = rounded(unit.in_ms(*ms - zero)));
            let has_samples =
                self.header.column(Role::Time).is_some() && rows > 3 * trial.fixations.len().max(1);
            trial.seconds = trial.seconds.or(has_samples.then(|| seconds_of(unit.in_ms(last - first), rows)));
        }
        self.builder.close(pending)
    }

    fn close_older(&mut self, line: u64, open: &mut OpenTrials) -> Result<()> {
        let idle = open.values_mut().flat_map(|trials| trials.extract_if(.., |trial| trial.last_line < line));
        let mut idle = Vec::from_iter(idle);
        open.retain(|_, trials| !trials.is_empty());
        idle.sort_by_key(|trial| trial.last_line);
        idle.into_iter().try_for_each(|trial| self.close(trial))
    }
}
