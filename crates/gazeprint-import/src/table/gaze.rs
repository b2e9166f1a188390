//! A table's rows, sorted into trials. A viewer's trial is their rows up to the next picture.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use csv::StringRecord;
use gazeprint_core::Problem;
use serde_json::Value;

use super::header::Header;
use super::layouts::{Content, Quirk};
use super::numbers::{Numbers, is_missing};
use super::row::{Format, Row};
use super::rows::{Lookahead, Rows, cell, is_comment};
use super::trial::OpenTrial;
use super::units::TableUnits;
use super::zones::Zones;
use super::{messages, realeye};
use crate::builder::{BLINKS, NO_PICTURE, OTHER_EVENTS, StudyBuilder, Tracker};
use crate::jspsych;
use crate::log::Log;
use crate::options::{Choice, Eye, Role, Setting};
use crate::space::Frame;
use crate::strings::{composed, is_same_text, normalised};
use crate::validity::Movement;

/// A viewer's trial is closed once this many rows pass without one of theirs.
const IDLE_ROWS: u64 = 1 << 18;
/// More rows without a picture are a blank screen. Fewer are events, such as a click.
const MAX_UNNAMED_ROWS: usize = 10;
const MAX_LOGS: usize = 100_000;
/// The roles whose columns hold measurements.
const MEASURES: [Role; 8] =
    [Role::X, Role::Y, Role::Duration, Role::Time, Role::Onset, Role::End, Role::Shown, Role::Hidden];

struct Table<'a, 'b> {
    format: &'a Format,
    builder: &'a mut StudyBuilder<'b>,
    /// The last row's viewer, and their open trials: one for each eye.
    viewer: String,
    open: Vec<OpenTrial>,
    other_viewers: HashMap<String, Vec<OpenTrial>>,
    /// The messages since the last row of gaze.
    pending: Log,
    last_ms: f64,
    last_message: String,
    /// SMI's events need not be in order, so their trials wait for the end of the file.
    logs_by_trial: HashMap<String, Log>,
    waiting: Vec<OpenTrial>,
    zones: Zones,
}

pub fn read(rows: &mut dyn Rows, numbers: Numbers, builder: &mut StudyBuilder) -> Result<()> {
    let (header, mut rows) = Header::read(rows, builder.options)?;
    let units = TableUnits::of(&header, builder.options)?;
    let mut format = Format { header, units, numbers, ignores_onsets: false };
    for cells in rows.early() {
        let row = Row { format: &format, cells, line: 0 };
        MEASURES.iter().for_each(|&role| format.numbers.preview(row.text(role)));
    }
    if let Some(why) = why_onsets_are_unusable(&format, &rows) {
        builder.note(&format!("{why}, so onsets are left out"));
        format.ignores_onsets = true;
    }
    describe(&format, builder);
    let mut table = Table {
        format: &format,
        builder,
        viewer: String::new(),
        open: Vec::new(),
        other_viewers: HashMap::new(),
        pending: Log::default(),
        last_ms: f64::NEG_INFINITY,
        last_message: String::new(),
        logs_by_trial: HashMap::new(),
        waiting: Vec::new(),
        zones: Zones::default(),
    };
    let result = table.read(&mut rows);
    // A misread number may be what made time go backwards.
    format.numbers.check().and(result)
}

/// Fixations that have their durations can do without onsets.
fn why_onsets_are_unusable(format: &Format, rows: &Lookahead) -> Option<&'static str> {
    let header = &format.header;
    if header.layout.content != Content::Fixations || !header.has(Role::Duration) {
        return None;
    }
    let early = || rows.early().map(|cells| Row { format, cells, line: 0 });
    // These rows are read again, and any fault in them is reported then.
    let plain = |row: &Row, role| {
        Some(format.units.time(role)?.in_ms(row.text(role).replace(',', ".").parse().ok()?))
    };
    let clock = if header.has(Role::Onset) { Role::Onset } else { Role::Time };
    let starts = Vec::from_iter(early().filter_map(|row| plain(&row, clock)));
    let repeats = starts.windows(2).filter(|pair| pair[0] > 1e11 && pair[0] == pair[1]).count();
    let is_stopped = repeats > 0 && 3 * repeats >= 2 * (starts.len() - 1);
    if is_stopped && !header.layout.repeats_fixations || early().any(|row| row.has_rounded_clock()) {
        return Some("a spreadsheet has rounded its clock");
    }
    let ratio =
        |row: Row| Some((plain(&row, Role::End)? - plain(&row, Role::Onset)?) / plain(&row, Role::Duration)?);
    let ratios = Vec::from_iter(early().filter_map(ratio));
    // A ratio near a thousand or a thousandth is a wrong unit, which is an error.
    let is_odd = |ratio: &&f64| (0.02..0.8).contains(*ratio) || (1.15..5.0).contains(*ratio);
    (header.layout.is_plain && 2 * ratios.iter().filter(is_odd).count() > ratios.len())
        .then_some("its starts and ends do not fit its durations, as if they were samples' numbers")
}

/// The samples of a saved webcam recording of version 1, which does not state its quality.
const UNGRADED_SAMPLES: [&str; 6] = ["name", "subject", "time", "x", "y", "on_picture"];

/// Tells the builder the table's format, its columns and the settings that apply to it.
fn describe(Format { header, units, .. }: &Format, builder: &mut StudyBuilder) {
    let layout = header.layout;
    let options = builder.options;
    builder.add_tracker(match layout.is_plain {
        _ if layout.is_from_webcam || header.cells.iter().eq(UNGRADED_SAMPLES) => Tracker::Webcam,
        true => Tracker::Unstated,
        false => Tracker::Laboratory,
    });
    let (timed, unread): (&[Role], &[Role]) = match layout.content {
        Content::Fixations => (&[Role::Time, Role::Onset, Role::Duration], &[Role::Blink]),
        Content::Samples => (&[Role::Time], &[Role::Duration, Role::Onset, Role::End, Role::Id]),
        Content::RealEyeTrials => {
            builder.uses([Role::Name, Role::Subject, Role::Trial].map(Setting::Column));
            return builder.add_format(layout.name, layout.duration_unit);
        }
        Content::JsPsych | Content::SceneCamera(_) => return,
    };
    let timed = || timed.iter().copied().filter(|&role| header.has(role));
    timed().filter_map(|role| units.time(role)).for_each(|unit| builder.add_format(layout.name, unit));
    if layout.content == Content::Fixations && !header.has(Role::Duration) {
        builder.note("durations are ends less starts, which can be one sample short");
    }
    let is_read = |role: &Role| header.has(*role) && !unread.contains(role);
    let roles = || Role::ALL.iter().map(|(role, _)| *role);
    builder
        .uses(roles().filter(|role| is_read(role) || options.column(*role) == Some("")).map(Setting::Column));
    let has_durations = is_read(&Role::Duration);
    let shares_unit = has_durations
        && layout.is_plain
        && options.duration_unit.is_none()
        && header.unit(Role::Duration).is_none();
    builder.uses(has_durations.then_some(Setting::DurationUnit));
    builder.uses((shares_unit || timed().any(|role| role != Role::Duration)).then_some(Setting::TimeUnit));
    let reported = roles().take_while(|role| *role != Role::Left).filter(is_read);
    builder.study.columns = reported.filter_map(|role| Some((role, header.title(role)?.into()))).collect();
}

/// For cells that are often empty. With AVX-512, `==` on empty strings takes a third of a row's time.
fn is_equal(a: &str, b: &str) -> bool {
    a.len() == b.len() && (a.is_empty() || a == b)
}

impl Table<'_, '_> {
    fn read(&mut self, rows: &mut Lookahead) -> Result<()> {
        let mut cells = StringRecord::new();
        let mut last_sweep = 0;
        let mut line = 0;
        while let Some(next) = rows.next(&mut cells).with_context(|| format!("after line {}", line.max(1)))? {
            line = next;
            self.add(&Row { format: self.format, cells: &cells, line })
                .with_context(|| format!("line {line}"))?;
            if line > last_sweep + IDLE_ROWS {
                self.close_older(last_sweep)?;
                last_sweep = line;
            }
        }
        self.deliver_pending()?;
        self.close_older(u64::MAX)?;
        for mut trial in std::mem::take(&mut self.waiting) {
            trial.log = self.logs_by_trial.get(&trial.recording.label.trial_id).cloned().unwrap_or_default();
            trial.close(self.format, self.builder)?;
        }
        Ok(())
    }

    fn add(&mut self, row: &Row) -> Result<()> {
        let header = &self.format.header;
        let layout = header.layout;
        if layout.content == Content::JsPsych {
            let fields =
                header.cells.iter().zip(row.cells).map(|(key, cell)| (key.to_owned(), Value::from(cell)));
            return jspsych::add(&Value::Object(fields.collect()), self.builder);
        }
        if header.title(Role::X) == Some(row.text(Role::X)) {
            return Ok(());
        }
        let has_samples = layout.content == Content::Samples;
        if is_comment(row.cells)
            || ["total", "sum"].iter().any(|word| word.eq_ignore_ascii_case(cell(row.cells, 0)))
        {
            self.builder.leave_out("rows of remarks or totals", 1);
            return if has_samples { self.add_message(row) } else { Ok(()) };
        }
        if layout.content == Content::RealEyeTrials {
            return realeye::add(row, self.builder);
        }
        let event = row.text(Role::Event);
        let is_typed = header.has(Role::Event);
        let is_other = match &header.sample_type {
            Some(own) if is_typed => own != event && normalised(own) != normalised(event),
            _ => (has_samples || cell(row.cells, 0) == "MSG") && messages::is_message(row),
        };
        if is_other {
            self.builder.leave_out("rows of messages", 1);
            return if layout.quirk == Quirk::Zones { self.zones.read(row) } else { self.add_message(row) };
        }
        let movement = Movement::named(event).filter(|_| header.sample_type.is_none());
        let is_gaze = match has_samples {
            true => movement.is_none_or(|movement| movement == Movement::Fixation),
            false => !is_typed || movement == Some(Movement::Fixation),
        };
        if !is_gaze && !has_samples {
            let what = match movement {
                Some(Movement::Blink) => BLINKS,
                Some(Movement::Lost) => "rows in which the eyes were lost",
                _ => OTHER_EVENTS,
            };
            self.builder.leave_out(what, 1);
            // Other events have other columns, but a row that is a sample counts for its trial's length.
            if !layout.repeats_fixations {
                let is_message =
                    movement.is_none() && (layout.quirk == Quirk::MessageRows || header.has(Role::Message));
                return if is_message { self.add_message(row) } else { Ok(()) };
            }
        }
        row.check_shape()?;
        self.add_gaze(row, is_gaze)
    }

    fn waits_for_messages(&self) -> bool {
        let layout = self.format.header.layout;
        layout.quirk == Quirk::MessageRows && layout.content == Content::Fixations
    }

    fn add_message(&mut self, row: &Row) -> Result<()> {
        let log = messages::read_row(row, self.last_ms, self.builder.options)?;
        if !self.waits_for_messages() {
            return self.pending.append(&log);
        }
        ensure!(self.logs_by_trial.len() <= MAX_LOGS, "it has over the limit of {MAX_LOGS} trials; split it");
        self.logs_by_trial.entry(row.text(Role::Trial).into()).or_default().append(&log)
    }

    fn deliver_pending(&mut self) -> Result<()> {
        let pending = std::mem::take(&mut self.pending);
        self.open.iter_mut().try_for_each(|trial| trial.log.append(&pending))
    }

    /// The messages that close the last viewer's trial stay with it.
    fn turn_to(&mut self, viewer: &str) -> Result<()> {
        if is_equal(viewer, &self.viewer) {
            return Ok(());
        }
        let viewer = composed(viewer);
        if viewer != self.viewer {
            let opening = self.pending.split_off_opening();
            self.deliver_pending()?;
            self.pending = opening;
            let (viewer, open) =
                self.other_viewers.remove_entry(&*viewer).unwrap_or_else(|| (viewer.into(), Vec::new()));
            let last = std::mem::replace(&mut self.viewer, viewer);
            self.other_viewers.insert(last, std::mem::replace(&mut self.open, open));
        }
        Ok(())
    }

    fn add_gaze(&mut self, row: &Row, is_gaze: bool) -> Result<()> {
        let Format { header, units, .. } = self.format;
        let layout = header.layout;
        let has_samples = layout.content == Content::Samples;
        let subject = row.text(Role::Subject);
        ensure!(
            !subject.is_empty() || !header.has(Role::Subject),
            "it has no subject; complete or remove it"
        );
        self.turn_to(subject)?;
        if header.has(Role::Name)
            && is_missing(row.text(Role::Name))
            && layout.quirk != Quirk::MessageRows
            && self.builder.options.stimulus.is_none()
        {
            ensure!(!layout.is_plain || has_samples, "it has no picture's name; complete or remove it");
            self.builder.leave_out(NO_PICTURE, is_gaze.into());
            self.open.iter_mut().for_each(|trial| trial.unnamed_rows += 1);
            return Ok(());
        }
        let time = row.first_ms([Role::Time, Role::Onset])?;
        self.last_ms = time.unwrap_or(self.last_ms);
        let invalidity = if is_gaze { row.invalidity()? } else { None };
        ensure!(
            !is_gaze
                || units.space.frame != Frame::Screen
                || row.number(Role::Scroll)?.is_none_or(|scroll| scroll == 0.0),
            Problem::new(
                "the page has scrolled under the screen's pixels, so both x and y must be read from its MCS columns",
                [Role::X.remedy()]
            )
        );
        for &(eye, columns) in &header.columns.places {
            let eye = eye.or_else(|| Eye::named(row.given(Role::Eye)?));
            let index = self.trial_of(row, eye, time)?;
            let trial = &mut self.open[index];
            ensure!(
                !(is_gaze || has_samples) || !trial.goes_back(time),
                Problem::new(
                    "time goes backwards, so each picture's rows need sorting by time, or the trials need numbering in a column, or the times are durations",
                    [Role::Duration.remedy()]
                )
            );
            trial.add_row(row, time);
            let place = if is_gaze { row.place(columns)?.filter(|_| invalidity.is_none()) } else { None };
            match invalidity {
                _ if has_samples => {
                    trial.add_sample(
                        time.context("it has no time; complete or remove it")?,
                        place,
                        self.builder,
                    )?;
                }
                Some(why) => self.builder.leave_out(why, 1),
                None if is_gaze => trial.add_fixation(row, place, self.builder)?,
                None => {}
            }
        }
        // Some trackers repeat the last message in every row.
        let message = row.given(Role::Message).unwrap_or_default();
        if let Some(ms) = time.filter(|_| !is_equal(message, &self.last_message)) {
            self.pending = messages::read_text(ms, message, self.builder.options)?;
            message.clone_into(&mut self.last_message);
            self.deliver_pending()?;
        }
        Ok(())
    }

    /// The index of the open trial that a row belongs to, which it may begin.
    fn trial_of(&mut self, row: &Row, eye: Option<Eye>, time: Option<f64>) -> Result<usize> {
        let layout = self.format.header.layout;
        let is_same = |trial: &OpenTrial| {
            let label = &trial.recording.label;
            is_same_text(&trial.name, row.text(Role::Name))
                && is_equal(&label.trial_id, row.text(Role::Trial))
                && is_equal(&label.section, row.given(Role::Section).unwrap_or_default())
                && trial.unnamed_rows <= MAX_UNNAMED_ROWS
                && (layout.is_plain
                    || layout.has_running_clock && layout.quirk != Quirk::Variables
                    || !trial.goes_back(time))
        };
        let current = self.open.iter().position(|trial| trial.recording.label.eye == eye);
        if let Some(index) = current.filter(|&index| is_same(&self.open[index])) {
            if !self.pending.is_empty() {
                self.deliver_pending()?;
            }
            return Ok(index);
        }
        let other_eye = self.open.iter().position(is_same);
        let mut trial = OpenTrial::begin(row, eye, &self.zones, self.builder)?;
        match other_eye {
            Some(other) => {
                self.deliver_pending()?;
                trial.log = self.open[other].log.clone();
            }
            None if self.open.is_empty() => trial.log = std::mem::take(&mut self.pending),
            None => {
                trial.log = self.pending.split_off_opening();
                self.deliver_pending()?;
            }
        }
        if let Some(index) = current {
            let ended = self.open.swap_remove(index);
            self.close(ended)?;
        }
        self.open.push(trial);
        Ok(self.open.len() - 1)
    }

    fn close(&mut self, trial: OpenTrial) -> Result<()> {
        // A report may have columns for an eye that was not tracked.
        let is_tracked = trial.recording.has_gaze() || self.format.header.columns.places.len() == 1;
        if self.waits_for_messages() {
            self.waiting.push(trial);
        } else if is_tracked {
            trial.close(self.format, self.builder)?;
        }
        Ok(())
    }

    fn close_older(&mut self, line: u64) -> Result<()> {
        let all = self.other_viewers.values_mut().chain([&mut self.open]);
        let mut idle =
            Vec::from_iter(all.flat_map(|trials| trials.extract_if(.., |trial| trial.last_line < line)));
        self.other_viewers.retain(|_, trials| !trials.is_empty());
        idle.sort_by_key(|trial| trial.recording.label.order);
        idle.into_iter().try_for_each(|trial| self.close(trial))
    }
}
