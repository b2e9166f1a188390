//! EyeLink's `.asc`: its fixation events, in the trials and on the pictures that its messages give.

use std::io::{BufRead, BufReader, Read};
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Fixation, Size};

use crate::builder::{BLINKS, INCOMPLETE, StudyBuilder};
use crate::catalogue::{names_a_picture, without_parent_steps};
use crate::options::{Eye, Role, TimeUnit};
use crate::space::{Frame, PicturePosition, Space, gaze_point, is_rectangle};
use crate::text::LimitedText;

/// A picture that another follows within this time was a part of the same display.
const SHORTEST_PRESENTATION_MS: f64 = 20.0;
const MAX_EVENTS: usize = 1_000_000;

pub fn is_asc(head: &str) -> bool {
    head.trim_start().starts_with("** CONVERTED FROM")
        || head.split(['\n', '\r']).any(|line| line.starts_with("EFIX L ") || line.starts_with("EFIX R "))
}

struct Event {
    eye: Eye,
    start_ms: f64,
    fixation: Fixation,
}

struct Presentation {
    from_ms: f64,
    /// `None` is a cleared screen.
    picture: Option<(String, Option<PicturePosition>)>,
}

/// The trial being read. The messages that name its picture may come after its recording has ended.
#[derive(Default)]
struct Block {
    id_ms: Option<f64>,
    start_ms: Option<f64>,
    end_ms: Option<f64>,
    events: Vec<Event>,
    presentations: Vec<Presentation>,
    /// The first two different pictures that its other messages name.
    mentioned: Vec<String>,
    /// The value of the variable that the user chose.
    variable: Option<String>,
}

#[derive(Default)]
struct Reader {
    subject: Option<String>,
    /// Its top left, and its size.
    screen: Option<([f64; 2], Size)>,
    has_gaze_coordinates: bool,
    has_fixations: bool,
    trials: usize,
    block: Block,
}

pub fn read(bytes: impl Read, builder: &mut StudyBuilder) -> Result<()> {
    builder.add_format("EyeLink .asc", TimeUnit::Milliseconds);
    let (text, record) = LimitedText::new(bytes);
    let mut text = BufReader::new(text);
    let mut reader = Reader::default();
    let mut line = String::new();
    for number in 1_u64.. {
        line.clear();
        if text.read_line(&mut line)? == 0 {
            break;
        }
        record.reset();
        reader.line(line.trim(), builder).with_context(|| format!("line {number}"))?;
    }
    ensure!(
        reader.has_fixations,
        "it has no fixation events (EFIX); convert the .edf again, with its events"
    );
    reader.end_trial(builder)
}

fn word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.abs() < 1e15)
}

impl Reader {
    fn line(&mut self, line: &str, builder: &mut StudyBuilder) -> Result<()> {
        let (kind, rest) = word(line);
        let time = || number(word(rest).0).with_context(|| format!("{kind} has no time"));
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
                if self.block.start_ms.is_some() {
                    self.end_trial(builder)?;
                }
                self.block.start_ms = Some(time()?);
            }
            "END" => self.block.end_ms = Some(time()?),
            "EVENTS" => ensure!(
                word(rest).0 != "HREF",
                "its events are head-referenced, and not on the screen; convert the .edf again, with gaze events"
            ),
            "EBLINK" => builder.leave_out(BLINKS, 1),
            "EFIX" => self.fixation(rest, builder)?,
            "MSG" => self.message(time()?, word(rest).1, builder)?,
            _ => {}
        }
        let Block { events, presentations, .. } = &self.block;
        ensure!(
            events.len() + presentations.len() <= MAX_EVENTS,
            "a trial has over the limit of {MAX_EVENTS} events"
        );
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
        match gaze_point(number(x), number(y)) {
            Some([x, y]) => self.block.events.push(Event { eye, start_ms, fixation: Fixation { x, y, ms } }),
            None => builder.leave_out(INCOMPLETE, 1),
        }
        Ok(())
    }

    fn message(&mut self, sent_ms: f64, text: &str, builder: &mut StudyBuilder) -> Result<()> {
        // A number before a message says how late it was sent.
        let (ms, text) = number(word(text).0).map_or((sent_ms, text), |late| (sent_ms - late, word(text).1));
        let (command, rest) = word(text.strip_prefix("!V ").unwrap_or(text).trim_start());
        if text.split_whitespace().take(2).any(|word| word == "TRIALID") {
            self.begin_trial(ms, builder)?;
        }
        let mention = match command {
            "GAZE_COORDS" | "DISPLAY_COORDS" => {
                let is_gaze = command == "GAZE_COORDS";
                if is_gaze || !self.has_gaze_coordinates {
                    self.screen = screen(rest);
                    self.has_gaze_coordinates = is_gaze;
                }
                return Ok(());
            }
            "IMGLOAD" | "CLEAR" if text.starts_with("!V ") => {
                self.block
                    .presentations
                    .push(Presentation { from_ms: ms, picture: (command == "IMGLOAD").then(|| image(rest)) });
                return Ok(());
            }
            "TRIAL_VAR" => {
                let (variable, value) = word(rest);
                if builder
                    .options
                    .column(Role::Name)
                    .is_some_and(|chosen| chosen.eq_ignore_ascii_case(variable))
                {
                    self.block.variable = Some(value.into());
                }
                Some(value)
            }
            _ => text.split_whitespace().find(|word| names_a_picture(word)),
        };
        let known = &mut self.block.mentioned;
        if let Some(name) = mention
            .filter(|name| names_a_picture(name) && known.len() < 2 && !known.contains(&(*name).into()))
        {
            known.push(name.into());
        }
        Ok(())
    }

    fn begin_trial(&mut self, ms: f64, builder: &mut StudyBuilder) -> Result<()> {
        let Block { id_ms, start_ms, end_ms, .. } = self.block;
        if end_ms.is_some() {
            self.end_trial(builder)?;
        } else if start_ms.is_some() && id_ms.is_some() {
            // One recording runs through several trials.
            self.block.start_ms = id_ms;
            self.block.end_ms = Some(ms);
            self.end_trial(builder)?;
            self.block.start_ms = Some(ms);
        }
        self.block.id_ms = Some(ms);
        Ok(())
    }

    fn end_trial(&mut self, builder: &mut StudyBuilder) -> Result<()> {
        let mut block = std::mem::take(&mut self.block);
        let Some(start) = block.start_ms.or(block.events.first().map(|event| event.start_ms)) else {
            return Ok(());
        };
        let end = block.end_ms.unwrap_or(f64::INFINITY);
        self.trials += 1;
        block.events.sort_by(|a, b| a.start_ms.total_cmp(&b.start_ms));
        let [left, top] = self.screen.map_or([0.0; 2], |(corner, _)| corner);
        let spans = block.spans(start..end, builder);
        for eye in [Eye::Left, Eye::Right] {
            let events = Vec::from_iter(block.events.iter().filter(|event| event.eye == eye));
            let mut used = 0..0;
            for (time, name, position) in spans.iter().filter(|_| !events.is_empty()) {
                let before = events.partition_point(|event| event.start_ms < time.start);
                let is_under_way =
                    before > 0 && events[before - 1].start_ms + events[before - 1].fixation.ms > time.start;
                let own = before - usize::from(is_under_way)
                    ..events.partition_point(|event| event.start_ms < time.end).max(before);
                builder.leave_out(NO_PICTURE, own.start.saturating_sub(used.end));
                let space = Space {
                    screen: self.screen.map(|(_, size)| size),
                    position: *position,
                    ..Space::pixels(Frame::Screen)
                };
                let name = name.as_deref().map(without_parent_steps);
                let mut pending =
                    builder.open(self.subject.as_deref(), name, &self.trials.to_string(), space)?;
                pending.eye = Some(eye);
                pending.trial.seconds =
                    Some((time.end - time.start).round() / 1000.0).filter(|seconds| seconds.is_finite());
                for Event { start_ms, fixation: at, .. } in &events[own.clone()] {
                    let fixation = Fixation { x: at.x - left, y: at.y - top, ms: at.ms };
                    builder.add_fixation(&mut pending, fixation, Some(start_ms - time.start))?;
                }
                builder.close(pending)?;
                used = own;
            }
            builder.leave_out(NO_PICTURE, events.len() - used.end);
        }
        Ok(())
    }
}

const NO_PICTURE: &str = "fixations with no picture on show";

impl Block {
    /// When each picture was on show, and where.
    fn spans(
        &mut self,
        recording: Range<f64>,
        builder: &mut StudyBuilder,
    ) -> Vec<(Range<f64>, Option<String>, Option<PicturePosition>)> {
        let presentations = &mut self.presentations;
        presentations.sort_by(|a, b| a.from_ms.total_cmp(&b.from_ms));
        let pictures = Vec::from_iter(
            presentations
                .iter()
                .filter_map(|presentation| Some((presentation.from_ms, presentation.picture.as_ref()?))),
        );
        let last_start = self.events.last().map_or(recording.end, |event| event.start_ms);
        let whole = match (&self.variable, &pictures[..]) {
            (Some(name), [(_, (_, position))]) => (Some(name.clone()), *position),
            (Some(name), _) => (Some(name.clone()), None),
            (None, []) => (self.mentioned.pop().filter(|_| self.mentioned.is_empty()), None),
            // A message after the last fixation only gives Data Viewer a background, so its time is ignored.
            (None, [(ms, (name, position))]) if *ms > last_start => (Some(name.clone()), *position),
            _ => {
                let ends = presentations.iter().skip(1).map(|next| next.from_ms).chain([recording.end]);
                let spans = presentations.iter().zip(ends).filter_map(|(presentation, end)| {
                    let (name, position) = presentation.picture.clone()?;
                    let time = presentation.from_ms.max(recording.start)..end.min(recording.end);
                    let is_brief = time.end - time.start < SHORTEST_PRESENTATION_MS;
                    builder.leave_out("pictures that another covered or joined at once", is_brief.into());
                    (!is_brief).then_some((time, Some(name), position))
                });
                return spans.collect();
            }
        };
        vec![(recording, whole.0, whole.1)]
    }
}

/// From left, top, right and bottom. The last two are usually one short of the size, and sometimes not.
fn screen(text: &str) -> Option<([f64; 2], Size)> {
    let numbers = Vec::from_iter(text.split([' ', '\t', ',']).filter_map(number));
    let [left, top, right, bottom] = numbers.try_into().ok()?;
    let [width, height] = [right - left, bottom - top].map(|side| (side / 2.0).ceil() * 2.0);
    is_rectangle([left, top, width, height]).then(|| ([left, top], Size::new(width as u32, height as u32)))
}

/// From `FILL path`, or `CENTER` or `TOP_LEFT` with `path x y [width height]`.
fn image(text: &str) -> (String, Option<PicturePosition>) {
    let (anchor, mut path) = word(text);
    let mut numbers = Vec::new();
    while numbers.len() < 4
        && let Some((rest, last)) = path.rsplit_once(char::is_whitespace)
        && let Some(value) = number(last)
    {
        numbers.insert(0, value);
        path = rest.trim_end();
    }
    let area = |sides| is_rectangle(sides).then_some(PicturePosition::Rectangle(sides));
    let position = match (anchor, &numbers[..]) {
        ("FILL", _) => Some(PicturePosition::FullScreen),
        ("CENTER", &[x, y]) => Some(PicturePosition::CentredOn([x, y])),
        ("TOP_LEFT", &[x, y]) => Some(PicturePosition::TopLeftAt([x, y])),
        ("CENTER", &[x, y, width, height]) => area([x - width / 2.0, y - height / 2.0, width, height]),
        ("TOP_LEFT", &[x, y, width, height]) => area([x, y, width, height]),
        _ => None,
    };
    (path.trim_matches('"').into(), position)
}
