//! EyeLink's `.asc`: its fixation events, and its messages.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::{Fixation, Size};

use crate::builder::{BLINKS, INCOMPLETE, StudyBuilder};
use crate::log::Log;
use crate::log::messages::{Cue, cues, delayed, number, word};
use crate::options::{Eye, TimeUnit};
use crate::space::{Frame, Space, is_rectangle};
use crate::text::LimitedText;
use crate::validity::gaze_point;

const MAX_EVENTS: usize = 4_000_000;
/// A time this long before the last recording's start belongs to another session.
const CLOCK_RESET_MS: f64 = 1000.0;

pub fn is_asc(head: &str) -> bool {
    head.trim_start().starts_with("** CONVERTED FROM")
        || head.split(['\n', '\r']).any(|line| line.starts_with("EFIX L ") || line.starts_with("EFIX R "))
}

struct Event {
    eye: Eye,
    start_ms: f64,
    fixation: Fixation,
}

/// The screen's top left, and its size.
type Screen = ([f64; 2], Size);

/// What was recorded on one run of the tracker's clock.
#[derive(Default)]
struct Session {
    log: Log,
    events: Vec<Event>,
    /// The starts and ends of fixations and blinks.
    activity: Vec<[f64; 2]>,
    /// Each screen, with the time from which it holds.
    screens: Vec<(f64, Screen)>,
    start_ms: Option<f64>,
    /// Until a recording's `END`: when its last event ended, and the log's length then.
    unended: Option<(f64, usize)>,
}

#[derive(Default)]
struct Reader {
    subject: Option<String>,
    screen: Option<Screen>,
    has_gaze_coordinates: bool,
    has_fixations: bool,
    session: Session,
}

pub fn read(bytes: impl Read, builder: &mut StudyBuilder) -> Result<()> {
    builder.add_format("EyeLink .asc", TimeUnit::Milliseconds);
    let (text, mut record) = LimitedText::new(bytes);
    let mut text = BufReader::new(text);
    let mut reader = Reader::default();
    let mut line = String::new();
    for number in 1_u64.. {
        line.clear();
        if text.read_line(&mut line)? == 0 {
            break;
        }
        let line = line.trim();
        record.end(line.is_empty())?;
        if !line.starts_with(|first: char| first.is_ascii_digit()) {
            reader.line(line, builder).with_context(|| format!("line {number}"))?;
        }
    }
    ensure!(
        reader.has_fixations,
        "it has no fixation events (EFIX); convert the .edf again, with its events"
    );
    reader.end_session(builder)
}

impl Session {
    /// A recording with no `END` ended with its last event.
    fn end_unended(&mut self) {
        if let Some((ms, index)) = self.unended.take() {
            self.log.insert(index, ms, Cue::RecordingEnd { is_known: false });
        }
    }

    fn add_activity(&mut self, start_ms: f64, ms: f64) -> Result<()> {
        self.activity.push([start_ms, start_ms + ms]);
        self.unended = self.unended.map(|(end, _)| (end.max(start_ms + ms), self.log.len()));
        ensure!(self.activity.len() <= MAX_EVENTS, "it has over the limit of {MAX_EVENTS} events; split it");
        Ok(())
    }
}

impl Reader {
    fn line(&mut self, line: &str, builder: &mut StudyBuilder) -> Result<()> {
        let (kind, rest) = word(line);
        let time = || number(word(rest).0).with_context(|| format!("{kind} has no time"));
        if let ("MSG" | "START", Some(start)) = (kind, self.session.start_ms)
            && time()? < start - CLOCK_RESET_MS
        {
            self.end_session(builder)?;
        }
        let session = &mut self.session;
        match kind {
            "**" => {
                let path = rest.strip_prefix("CONVERTED FROM ").and_then(|rest| rest.split(" using ").next());
                let stem = path.and_then(|path| Some(path.rsplit(['/', '\\']).next()?.rsplit_once('.')?.0));
                // Many studies give every recording's .edf one name.
                if builder.default_subject.is_none() && self.subject.is_none() {
                    self.subject = stem.filter(|stem| !stem.contains('\u{fffd}')).map(Into::into);
                }
            }
            "START" => {
                let ms = time()?;
                session.end_unended();
                session.log.extend([(ms, Cue::RecordingStart)])?;
                session.start_ms = Some(ms);
                session.unended = Some((ms, session.log.len()));
            }
            "END" => {
                session.unended = None;
                session.log.extend([(time()?, Cue::RecordingEnd { is_known: true })])?;
            }
            "EVENTS" => {
                let what = match word(rest).0 {
                    "HREF" => "head-referenced",
                    "PUPIL" => "the pupil's raw places in the camera",
                    _ => return Ok(()),
                };
                bail!(
                    "its events are {what}, and not on the screen; convert the .edf again, with gaze events"
                )
            }
            "EBLINK" => {
                builder.leave_out(BLINKS, 1);
                let mut times = rest.split_whitespace().skip(1).map(number);
                if let Some((start, end)) = times.next().flatten().zip(times.next().flatten()) {
                    session.add_activity(start, end - start)?;
                }
            }
            "EFIX" => self.fixation(rest, builder)?,
            "MSG" => self.message(time()?, word(rest).1, builder)?,
            _ => {}
        }
        Ok(())
    }

    fn fixation(&mut self, rest: &str, builder: &mut StudyBuilder) -> Result<()> {
        let parts = <[&str; 6]>::try_from(Vec::from_iter(rest.split_whitespace().take(6)));
        let [eye, start, _, ms, x, y] = parts.ok().context("EFIX is cut short; remove the line")?;
        let ((eye, start_ms), ms) = Eye::named(eye)
            .zip(number(start))
            .zip(number(ms))
            .context("EFIX has no eye, start or duration")?;
        self.has_fixations = true;
        match gaze_point(number(x), number(y), &Space::pixels(Frame::Screen).with(builder.options)) {
            Some([x, y]) => {
                self.session.events.push(Event { eye, start_ms, fixation: Fixation { x, y, ms } })
            }
            None => builder.leave_out(INCOMPLETE, 1),
        }
        self.session.add_activity(start_ms, ms)
    }

    fn message(&mut self, sent_ms: f64, text: &str, builder: &StudyBuilder) -> Result<()> {
        let (late, text) = delayed(text);
        let (command, rest) = word(text);
        let is_gaze = command == "GAZE_COORDS";
        if !is_gaze && command != "DISPLAY_COORDS" {
            return self.session.log.extend(cues(sent_ms - late, text, builder.options));
        }
        if let Some(screen) = screen(rest).filter(|_| is_gaze || !self.has_gaze_coordinates) {
            self.has_gaze_coordinates = is_gaze;
            if self.screen.replace(screen) != Some(screen) || self.session.screens.is_empty() {
                self.session.screens.push((sent_ms, screen));
            }
        }
        ensure!(
            self.session.screens.len() <= MAX_EVENTS,
            "it has over the limit of {MAX_EVENTS} events; split it"
        );
        Ok(())
    }

    fn end_session(&mut self, builder: &mut StudyBuilder) -> Result<()> {
        let mut session = std::mem::take(&mut self.session);
        session.end_unended();
        let Session { log, mut events, mut activity, screens, .. } = session;
        events.sort_by(|a, b| a.start_ms.total_cmp(&b.start_ms));
        activity.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let screen_at = |ms: f64| {
            let begun = screens.partition_point(|(from, _)| *from <= ms);
            screens.get(begun.saturating_sub(1)).map(|(_, screen)| *screen).or(self.screen)
        };
        let mut displays = builder.displays_in(&log, &activity, None)?;
        for display in &mut displays {
            display.screen = screen_at(display.from_ms.unwrap_or(f64::INFINITY)).map(|(_, size)| size);
        }
        for eye in [Eye::Left, Eye::Right] {
            let mut recording =
                builder.open(self.subject.as_deref(), None, "", Space::pixels(Frame::Screen))?;
            recording.label.eye = Some(eye);
            for Event { start_ms, fixation: at, .. } in events.iter().filter(|event| event.eye == eye) {
                let [left, top] = screen_at(*start_ms).map_or([0.0; 2], |(corner, _)| corner);
                let fixation = Fixation { x: at.x - left, y: at.y - top, ms: at.ms };
                builder.add_fixation(&mut recording, fixation, Some(*start_ms))?;
            }
            if recording.has_gaze() {
                builder.close(recording, &displays)?;
            }
        }
        Ok(())
    }
}

/// From left, top, right and bottom. The last two are usually one short of the size, and sometimes not.
fn screen(text: &str) -> Option<Screen> {
    let numbers = Vec::from_iter(text.split([' ', '\t', ',']).filter_map(number));
    let [left, top, right, bottom] = numbers.try_into().ok()?;
    let [width, height] = [right - left, bottom - top].map(|side| (side / 2.0).ceil() * 2.0);
    is_rectangle([left, top, width, height]).then(|| ([left, top], Size::new(width as u32, height as u32)))
}
