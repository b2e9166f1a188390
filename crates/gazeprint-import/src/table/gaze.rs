//! A table's rows, sorted into trials. A viewer's trial is their rows up to the next picture.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use csv::StringRecord;
use gazeprint_core::{Fixation, Problem};
use serde_json::Value;

use super::header::Header;
use super::layouts::Content;
use super::{Numbers, Rows, cell, check_width, is_missing, is_note};
use crate::catalogue::names_a_picture;
use crate::drafts::{BLINKS, Draft, Drafts, INCOMPLETE, OTHER_EVENTS, place, seconds_of, tidy};
use crate::placement::is_rectangle;
use crate::study::{Frame, Shown, Space};
use crate::{Choice, Eye, Role, TimeUnit, jspsych};

/// A viewer who has no row among this many has ended their trial.
const IDLE_ROWS: u64 = 1 << 18;
/// More rows without a picture are a blank screen. Fewer are events, such as a click.
const MOST_UNNAMED_ROWS: usize = 10;
const MOST_MESSAGES: usize = 100_000;
const NO_PICTURE: &str = "rows with no picture on show";

struct Open {
    draft: Draft,
    name: String,
    /// Of the last fixation.
    id: String,
    /// Of its first and last rows, in ms.
    span: Option<[f64; 2]>,
    rows: usize,
    unnamed_rows: usize,
    last_line: u64,
}

struct Table<'a, 'b> {
    header: Header,
    numbers: Numbers,
    space: Space,
    /// Of `Time`, `Onset` and `End`.
    clocks: [Option<TimeUnit>; 3],
    duration_unit: TimeUnit,
    /// The picture that a message has named, by trial.
    announced: HashMap<String, String>,
    drafts: &'a mut Drafts<'b>,
}

pub fn read(rows: &mut dyn Rows, numbers: Numbers, drafts: &mut Drafts) -> Result<()> {
    let (options, mut cells) = (drafts.options, StringRecord::new());
    let (header, mut line) = Header::read(rows, options, &mut cells)?;
    let [time, onset, end] = [Role::Time, Role::Onset, Role::End].map(|role| header.clock(role, options));
    let (space, duration_unit) = (header.space(options)?, header.duration_unit(options)?);
    let (clocks, announced) = ([time?, onset?, end?], HashMap::new());
    let mut table = Table { header, numbers, space, clocks, duration_unit, announced, drafts };
    table.describe();
    let (width, mut swept) = (table.header.width(), 0);
    let mut open = OpenTrials::new();
    let mut read_all = || {
        while let Some(number) = line {
            table.add(&cells, number, width, &mut open).with_context(|| format!("line {number}"))?;
            if number > swept + IDLE_ROWS {
                table.close_older(swept, &mut open)?;
                swept = number;
            }
            line = rows.next(&mut cells).with_context(|| format!("after line {number}"))?;
        }
        table.close_older(u64::MAX, &mut open)
    };
    let result = read_all();
    // A misread number may be what made time go backwards.
    table.numbers.check().and(result)
}

/// By viewer, with one for each eye.
type OpenTrials = HashMap<String, Vec<Open>>;

struct Row<'a> {
    cells: &'a StringRecord,
    line: u64,
}

impl Table<'_, '_> {
    fn describe(&mut self) {
        let (layout, has) = (self.header.layout, |role| self.header.column(role).is_some());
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
        units.filter_map(|(_, unit)| unit).for_each(|unit| self.drafts.recognise(layout.name, unit));
        if !has(timing) {
            self.drafts.note("durations are ends less starts, which can be one sample short");
        }
        let shown = Role::ALL.iter().take_while(|(role, _)| *role != Role::Left);
        self.drafts.study.columns =
            shown.filter_map(|&(role, _)| Some((role, self.header.title(role)?.into()))).collect();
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
        let (row, layout) = (&Row { cells, line }, self.header.layout);
        if layout.content == Content::JsPsych {
            let fields =
                self.header.cells.iter().zip(cells).map(|(key, cell)| (key.to_owned(), Value::from(cell)));
            return jspsych::add(&Value::Object(fields.collect()), self.drafts);
        }
        if self.header.title(Role::X) == Some(self.text(row, Role::X)) {
            return Ok(());
        }
        if is_note(cells) || ["total", "sum"].iter().any(|word| word.eq_ignore_ascii_case(cell(cells, 0))) {
            self.drafts.leave_out("rows of remarks or totals", 1);
            return Ok(());
        }
        let event = self.text(row, Role::Event);
        let is_a = |kind: &str| event.get(..kind.len()).is_some_and(|start| start.eq_ignore_ascii_case(kind));
        let is_gaze =
            layout.content == Content::Samples || self.header.column(Role::Event).is_none() || is_a("fix");
        if !is_gaze {
            self.drafts.leave_out(
                if is_a("blink") {
                    BLINKS
                } else if is_a("eyes") {
                    "rows in which the eyes were lost"
                } else {
                    OTHER_EVENTS
                },
                1,
            );
            // Such a row has other columns, unless it is a sample that times its trial.
            if !layout.repeats_fixations {
                self.listen(row);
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
        let (name, eye) = (self.text(row, Role::Name), Eye::named(self.text(row, Role::Eye)));
        let time = self.ms(row, Role::Time)?.map_or_else(|| self.ms(row, Role::Onset), |ms| Ok(Some(ms)))?;
        let current = trials.iter().position(|trial| trial.draft.eye == eye);
        if self.header.column(Role::Name).is_some()
            && is_missing(name)
            && layout.message.is_none()
            && self.drafts.options.stimulus.is_none()
        {
            ensure!(
                !layout.is_plain || layout.content == Content::Samples,
                "it has no picture's name; complete or remove it"
            );
            self.drafts.leave_out(NO_PICTURE, is_gaze.into());
            current.into_iter().for_each(|index| trials[index].unnamed_rows += 1);
            return Ok(());
        }
        let goes_back = |trial: &Open| trial.span.zip(time).is_some_and(|([_, last], ms)| ms < last);
        let goes_on = |trial: &Open| {
            trial.name == name
                && trial.draft.mark == self.text(row, Role::Trial)
                && trial.unnamed_rows <= MOST_UNNAMED_ROWS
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
        (trial.rows, trial.unnamed_rows, trial.last_line) = (trial.rows + 1, 0, line);
        if is_gaze { self.add_gaze(row, time, trial) } else { Ok(()) }
    }

    fn listen(&mut self, row: &Row) {
        let Some(start) = self.header.layout.message.filter(|_| self.announced.len() < MOST_MESSAGES) else {
            return;
        };
        let said = row.cells.iter().find_map(|cell| cell.trim().strip_prefix(start)).map(str::trim);
        if let Some(name) = said.filter(|name| names_a_picture(name)) {
            self.announced.insert(self.text(row, Role::Trial).into(), name.into());
        }
    }

    fn add_gaze(&mut self, row: &Row, time: Option<f64>, trial: &mut Open) -> Result<()> {
        let layout = self.header.layout;
        let is_valid = self.header.column(Role::Valid).is_none()
            || ["1", "true", "valid", "yes"]
                .iter()
                .any(|yes| yes.eq_ignore_ascii_case(self.text(row, Role::Valid)));
        let gaze = place(self.number(row, Role::X)?, self.number(row, Role::Y)?).filter(|_| is_valid);
        ensure!(
            self.space.frame != Frame::Screen
                || self.number(row, Role::Scroll)?.is_none_or(|scroll| scroll == 0.0),
            Problem::new(
                "the page has scrolled under the screen's pixels, so both x and y must be read from its MCS columns",
                [Role::X.remedy()]
            )
        );
        if layout.content == Content::Samples {
            return self.drafts.add_sample(
                &mut trial.draft,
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
            self.drafts.leave_out(if is_valid { INCOMPLETE } else { layout.invalid }, 1);
            return Ok(());
        };
        let (fixation, id) = (Fixation { x, y, ms: tidy(ms) }, self.text(row, Role::Id));
        let is_same = |last: &&mut Fixation| match id {
            "" => layout.repeats_fixations && **last == fixation,
            _ => trial.id == id,
        };
        // A later row knows more of the same fixation.
        if let Some(last) = trial.draft.trial.fixations.last_mut().filter(is_same).filter(|_| ms >= 0.0) {
            *last = fixation;
            return Ok(());
        }
        let numbers = id.parse::<u64>().ok().zip(trial.id.parse::<u64>().ok());
        ensure!(
            !layout.is_plain || numbers.is_none_or(|(this, last)| this > last),
            "the fixations' numbers go backwards; sort the rows by them, or number the trials in a column"
        );
        id.clone_into(&mut trial.id);
        self.drafts.add_fixation(&mut trial.draft, fixation, onset)
    }

    fn begin(&mut self, row: &Row, eye: Option<Eye>) -> Result<Open> {
        let [name, subject, screen, mark, task, split] =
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
        let shown = (is_rectangle(area) && self.space.frame != Frame::Picture).then_some(Shown::In(area));
        let frame = if shown.is_some() { Frame::Screen } else { self.space.frame };
        let space = Space { frame, shown, screen: screen.parse().ok(), ..self.space };
        let picture =
            given(name).or(self.announced.get(mark).map(String::as_str)).or(self.header.above(Role::Name));
        let subject = Some(subject).filter(|id| !id.is_empty()).or(self.header.above(Role::Subject));
        let mut draft = self.drafts.open(subject, picture, mark, space)?;
        (draft.eye, draft.trial.seconds, draft.trial.task) = (eye, seconds?, given(task).map(Into::into));
        draft.trial.split = given(split).map(str::parse).transpose()?;
        Ok(Open {
            draft,
            name: name.into(),
            id: String::new(),
            span: None,
            rows: 0,
            unnamed_rows: 0,
            last_line: row.line,
        })
    }

    fn close(&mut self, Open { mut draft, span, rows, .. }: Open) -> Result<()> {
        let (layout, trial) = (self.header.layout, &mut draft.trial);
        if let Some([first, last]) = span.filter(|_| layout.content == Content::Fixations) {
            let fixating: f64 = trial.fixations.iter().map(|at| at.ms).sum();
            let unit = match self.clocks[0] {
                None if fixating > 0.0 && last - first > 200.0 * fixating => TimeUnit::Microseconds,
                _ => TimeUnit::Milliseconds,
            };
            if self.clocks[0].is_none() {
                self.drafts.recognise(layout.name, unit);
            }
            let zero = if layout.has_running_clock { first } else { 0.0 };
            trial.onsets.iter_mut().for_each(|ms| *ms = tidy(unit.in_ms(*ms - zero)));
            let has_samples =
                self.header.column(Role::Time).is_some() && rows > 3 * trial.fixations.len().max(1);
            trial.seconds = trial.seconds.or(has_samples.then(|| seconds_of(unit.in_ms(last - first), rows)));
        }
        self.drafts.close(draft)
    }

    fn close_older(&mut self, line: u64, open: &mut OpenTrials) -> Result<()> {
        let idle = open.values_mut().flat_map(|trials| trials.extract_if(.., |trial| trial.last_line < line));
        let mut idle = Vec::from_iter(idle);
        open.retain(|_, trials| !trials.is_empty());
        idle.sort_by_key(|trial| trial.last_line);
        idle.into_iter().try_for_each(|trial| self.close(trial))
    }
}
