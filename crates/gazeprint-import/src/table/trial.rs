//! One eye's consecutive rows of a table, as a recording and its timeline.

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Fixation, Problem, Remedy};

use super::layouts::{Content, Quirk};
use super::row::{Format, Row};
use super::rows::cell;
use super::zones::Zones;
use crate::builder::{INCOMPLETE, StudyBuilder};
use crate::catalogue::names_a_picture;
use crate::log::Log;
use crate::log::messages::is_blank;
use crate::options::{Choice, Eye, Role, TimeUnit};
use crate::recording::{Provenance, Recording, Span};
use crate::space::{Frame, PicturePosition, Space, is_rectangle, rounded};
use crate::strings::rivals;
use crate::timeline::Display;

/// A clock that reads less at a trial's first sample was started with the picture.
const LATEST_FIRST_SAMPLE_MS: f64 = 1000.0;
/// Enough intervals between rows to know the usual one.
const KEPT_STEPS: usize = 100;

pub struct OpenTrial {
    pub recording: Recording,
    /// As its rows have it.
    pub name: String,
    pub log: Log,
    /// Of all its rows.
    pub span: Option<Span>,
    pub unnamed_rows: usize,
    pub last_line: u64,
    /// The id of the last fixation.
    id: String,
    /// When the picture appeared and disappeared, if columns say.
    shown_ms: Option<f64>,
    hidden_ms: Option<f64>,
    /// What to take off each place.
    corner: [f64; 2],
    /// For mapped fixations: the time of each one's last row, and the first intervals between rows.
    last_rows_ms: Vec<f64>,
    steps_ms: Vec<f64>,
}

impl OpenTrial {
    pub fn begin(row: &Row, eye: Option<Eye>, zones: &Zones, builder: &mut StudyBuilder) -> Result<Self> {
        let Format { header, units, .. } = row.format;
        let is_placed = units.space.frame != Frame::Picture && header.layout.quirk != Quirk::Zones;
        let position = Some(row.rectangle()?).filter(|&sides| is_placed && is_rectangle(sides));
        let frame = if position.is_some() { Frame::Screen } else { units.space.frame };
        let space = Space {
            frame,
            position: position.map(PicturePosition::Rectangle),
            screen: row.screen()?,
            ..units.space
        };

        let named = header
            .columns
            .pictures
            .iter()
            .map(|&column| (cell(row.cells, column), Some(header.cells[column].trim())));
        let mut named = named.filter(|(name, _)| names_a_picture(name));
        let rivals = rivals(named.clone());
        let only = named.next().filter(|_| rivals.is_none()).map(|(name, _)| name);
        let picture = row.given(Role::Name).or(only).or(header.above(Role::Name));
        let subject =
            Some(row.text(Role::Subject)).filter(|id| !id.is_empty()).or(header.above(Role::Subject));
        let mut recording = builder.open(subject, picture, row.text(Role::Trial), zones.describe(space))?;
        let Recording { trial, label, .. } = &mut recording;
        label.eye = eye;
        label.section = row.given(Role::Section).unwrap_or_default().into();
        label.provenance = if header.is_own { Provenance::Converted } else { Provenance::Tracker };
        trial.rivals = rivals;
        trial.seconds = row.number(Role::Seconds)?;
        trial.task = row.given(Role::Task).map(Into::into);
        trial.search.target_image = row.given(Role::TargetImage).map(Into::into);
        trial.split = row.given(Role::Split).map(str::parse).transpose()?;
        if let Some(quality) = row.given(Role::Webcam) {
            let remedy = Remedy::NoColumn(Role::Webcam.word().into());
            trial.webcam = Some(quality.parse().map_err(|error| Problem::of(&error).or(remedy))?);
        }

        let zero = row.ms(Role::TrialStart)?.unwrap_or(0.0);
        let [shown, hidden] = [Role::Shown, Role::Hidden].map(|role| row.ms(role));
        Ok(Self {
            recording,
            name: row.text(Role::Name).into(),
            log: Log::default(),
            span: None,
            unnamed_rows: 0,
            last_line: row.line,
            id: String::new(),
            shown_ms: shown?.map(|ms| ms - zero),
            hidden_ms: hidden?.map(|ms| ms - zero),
            corner: zones.corner(),
            last_rows_ms: Vec::new(),
            steps_ms: Vec::new(),
        })
    }

    pub fn goes_back(&self, time: Option<f64>) -> bool {
        self.span.zip(time).is_some_and(|(span, ms)| ms < span.last_ms)
    }

    /// Counts any row, whether it is gaze or not.
    pub fn add_row(&mut self, row: &Row, time: Option<f64>) {
        if row.format.header.layout.quirk == Quirk::MappedFixations && self.steps_ms.len() < KEPT_STEPS {
            self.steps_ms
                .extend(self.span.zip(time).map(|(span, ms)| ms - span.last_ms).filter(|&step| step > 0.0));
        }
        time.into_iter().for_each(|ms| Span::extend(&mut self.span, ms));
        self.unnamed_rows = 0;
        self.last_line = row.line;
    }

    pub fn add_sample(&mut self, ms: f64, place: Option<[f64; 2]>, builder: &mut StudyBuilder) -> Result<()> {
        let place = place.map(|[x, y]| [x - self.corner[0], y - self.corner[1]]);
        let changes = || self.log.times().into_iter().chain(self.shown_ms).chain(self.hidden_ms).collect();
        builder.add_sample(&mut self.recording, ms, place, changes)
    }

    pub fn add_fixation(
        &mut self,
        row: &Row,
        place: Option<[f64; 2]>,
        builder: &mut StudyBuilder,
    ) -> Result<()> {
        let layout = row.format.header.layout;
        let onset = row.first_ms([Role::Onset, Role::Time])?;
        let ms = match row.format.header.has(Role::Duration) {
            true => row.ms(Role::Duration)?,
            false => row.ms(Role::End)?.zip(onset).map(|(end, start)| end - start),
        };
        let Some(([x, y], ms)) = place.zip(ms) else {
            builder.leave_out(INCOMPLETE, 1);
            return Ok(());
        };
        let fixation = Fixation { x, y, ms: rounded(ms) };
        let is_mapped = layout.quirk == Quirk::MappedFixations;
        let id = row.text(Role::Id);
        let is_same = |last: &&mut Fixation| match id {
            "" => {
                layout.repeats_fixations
                    && [last.x, last.y] == [x, y]
                    && (is_mapped || last.ms == fixation.ms)
            }
            _ => self.id == id,
        };
        // A later row of the same fixation has its updated place and duration.
        if let Some(last) = self.recording.trial.fixations.last_mut().filter(is_same).filter(|_| ms >= 0.0) {
            *last = fixation;
            self.last_rows_ms.last_mut().zip(onset).into_iter().for_each(|(last, ms)| *last = ms);
            return Ok(());
        }
        let numbers = id.parse::<u64>().ok().zip(self.id.parse::<u64>().ok());
        ensure!(
            !layout.is_plain || numbers.is_none_or(|(this, last)| this > last),
            "the fixations' numbers go backwards; sort the rows by them, or number the trials in a column"
        );
        id.clone_into(&mut self.id);
        self.last_rows_ms.extend(onset.filter(|_| is_mapped));
        builder.add_fixation(&mut self.recording, fixation, onset)
    }

    /// Settles the unit of a table of fixations' clock, and whatever depends on it.
    fn time_fixations(&mut self, format: &Format, builder: &mut StudyBuilder) {
        let layout = format.header.layout;
        let Some(span) = self.span else { return };
        let trial = &mut self.recording.trial;
        let fixating: f64 = trial.fixations.iter().map(|at| at.ms).sum();
        let mut unit = TimeUnit::Milliseconds;
        if format.units.time(Role::Time).is_none() {
            if fixating > 0.0 && span.last_ms - span.first_ms > 200.0 * fixating {
                unit = TimeUnit::Microseconds;
            }
            builder.add_format(layout.name, unit);
        }
        let has_samples = format.header.has(Role::Time) && span.rows > 3 * trial.fixations.len().max(1);
        self.steps_ms.sort_by(f64::total_cmp);
        match self.steps_ms.get(self.steps_ms.len() / 2).filter(|_| has_samples) {
            Some(step) => {
                let rows = trial.fixations.iter_mut().zip(&trial.onsets).zip(&self.last_rows_ms);
                rows.for_each(|((at, first), last)| {
                    at.ms = rounded(unit.in_ms(last - first + step)).max(0.0)
                });
            }
            None if layout.quirk == Quirk::MappedFixations => {
                builder.note(
                    "without a row for each sample, mapped fixations have the durations of unmapped ones",
                );
            }
            None => {}
        }
        let times = trial.onsets.iter_mut().chain(&mut self.shown_ms).chain(&mut self.hidden_ms);
        times.for_each(|ms| *ms = unit.in_ms(*ms));
        let span = Span { first_ms: unit.in_ms(span.first_ms), last_ms: unit.in_ms(span.last_ms), ..span };
        self.span = Some(span);
        self.recording.span = has_samples.then_some(span);
    }

    /// When the picture appeared, if nothing else says.
    fn zero_ms(&self, format: &Format) -> Option<f64> {
        let layout = format.header.layout;
        let Span { first_ms, last_ms, .. } = self.span?;
        let is_zero = match self.recording.span {
            // In a plain table, the phases before the picture count on the same clock.
            _ if layout.has_running_clock || layout.is_plain && format.header.has(Role::Section) => false,
            Some(_) if layout.is_plain => first_ms < 0.0 && last_ms > 0.0,
            Some(_) => first_ms < LATEST_FIRST_SAMPLE_MS,
            None => true,
        };
        Some(if is_zero { 0.0 } else { first_ms })
    }

    pub fn close(mut self, format: &Format, builder: &mut StudyBuilder) -> Result<()> {
        let header = &format.header;
        let layout = header.layout;
        if header.is_own {
            return builder.keep(self.recording.trial, self.recording.label);
        }
        if layout.content == Content::Fixations {
            self.time_fixations(format, builder);
        }
        self.recording.zero_ms = self.zero_ms(format);
        self.recording.label.is_zero_assumed =
            layout.is_plain && self.recording.zero_ms == Some(0.0) && self.recording.span.is_none();
        // Data Viewer's onsets count from the trial's start, and its periods are on the tracker's clock.
        let lacks_start = layout.columns[0].iter().any(|(role, _)| *role == Role::TrialStart)
            && !header.has(Role::TrialStart);
        if lacks_start && header.title(Role::Shown).is_some() && builder.options.column(Role::Shown).is_none()
        {
            builder.note("without TRIAL_START_TIME, onsets cannot be counted from the interest period, and are left out");
            let trial = &mut self.recording.trial;
            trial.onsets.clear();
            trial.seconds = trial.seconds.or(self
                .shown_ms
                .take()
                .zip(self.hidden_ms.take())
                .map(|(from, to)| (to - from) / 1000.0));
            self.shown_ms = None;
        }
        let last_ms = self.recording.activity().last().map(|[_, end]| *end);
        ensure!(
            !layout.is_plain || self.shown_ms.zip(last_ms).is_none_or(|(shown, last)| shown < last),
            Problem::new(
                format!(
                    "{} comes after all of a trial's gaze, as if it were on another clock",
                    header.title(Role::Shown).unwrap_or_default()
                ),
                [Remedy::NoColumn(Role::Shown.word().into())]
            )
        );
        let is_sure =
            layout.is_plain || builder.options.column(Role::Name).is_some() || names_a_picture(&self.name);
        let name = Some(&self.name[..]).filter(|name| is_sure && !name.is_empty());
        let mut displays = match self.log.is_empty() {
            _ if is_blank(&self.recording.label.section) => Vec::new(),
            true => vec![Display::default()],
            false => builder.displays_in(&self.log, &self.recording.activity(), name)?,
        };
        for display in &mut displays {
            display.from_ms = display.from_ms.into_iter().chain(self.shown_ms).reduce(f64::max);
            display.to_ms = display.to_ms.into_iter().chain(self.hidden_ms).reduce(f64::min);
        }
        builder
            .close(self.recording, &displays)
            .with_context(|| format!("the trial that ends on line {}", self.last_line))
    }
}
