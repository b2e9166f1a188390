//! The displays of one trial, from its cues.

use anyhow::{Result, bail, ensure};
use gazeprint_core::{Problem, Remedy};

use super::messages::{Cue, Mark};
use super::trials::{SLACK_MS, Trial};
use crate::options::{Options, Role};
use crate::space::PicturePosition;
use crate::strings::{picture_key, rivals};
use crate::timeline::Display;

/// What is drawn within this time is one display.
const SAME_DISPLAY_MS: f64 = 20.0;

pub struct Context<'a> {
    pub activity: &'a [[f64; 2]],
    pub name: Option<&'a str>,
    pub options: &'a Options,
    /// The experiment marks its pictures' onsets, so a trial with no mark ended before its picture.
    pub needs_onset: bool,
}

struct Shown<'a> {
    sent_ms: f64,
    onset_ms: Option<f64>,
    name: &'a str,
    position: Option<PicturePosition>,
}

/// A trial's cues by kind, each in order of time.
struct Cues<'a> {
    trial: &'a Trial,
    context: &'a Context<'a>,
    from_ms: f64,
    to_ms: f64,
    mark: Option<Mark>,
    onsets: Vec<f64>,
    blanks: Vec<f64>,
    /// Whatever takes a picture off the screen.
    ends: Vec<f64>,
}

/// Also gives the number of pictures that were covered at once.
pub fn of(trial: &Trial, context: &Context) -> Result<(Vec<Display>, usize)> {
    let cues = Cues::new(trial, context);
    if !cues.has_gaze(cues.from_ms, cues.to_ms) {
        return Ok((Vec::new(), 0));
    }
    let pictures = cues.pictures();
    // A picture that is drawn after the last gaze only gives Data Viewer a background.
    let is_timely =
        |shown: &Shown| shown.sent_ms < cues.to_ms - SLACK_MS && cues.has_gaze(shown.sent_ms, cues.to_ms);
    match pictures.iter().any(is_timely) {
        true => cues.drawn(pictures),
        false => Ok((cues.named(&pictures)?, 0)),
    }
}

fn first_after(times: &[f64], ms: f64) -> Option<f64> {
    times.get(times.partition_point(|&time| time <= ms)).copied()
}

fn has_near(times: &[f64], ms: f64) -> bool {
    first_after(times, ms - SAME_DISPLAY_MS).is_some_and(|time| time < ms + SAME_DISPLAY_MS)
}

impl<'a> Cues<'a> {
    fn new(trial: &'a Trial, context: &'a Context) -> Self {
        let from_ms = trial.from_ms.unwrap_or(f64::NEG_INFINITY);
        let to_ms = trial.to_ms.unwrap_or(f64::INFINITY);
        let times = |is: &dyn Fn(&Cue) -> bool| {
            Vec::from_iter(trial.cues.iter().filter(|(ms, cue)| *ms < to_ms && is(cue)).map(|(ms, _)| *ms))
        };
        let blanks = times(&|cue| *cue == Cue::Blank);
        let Options { onset_message, offset_message, .. } = context.options;
        let marks = trial.cues.iter().filter_map(|&(ms, ref cue)| match *cue {
            Cue::Onset(Mark::Chosen) => Some((ms, Mark::Chosen)),
            Cue::Onset(_) if onset_message.is_some() => None,
            // Experiment Builder may send the same message for the cross as for the picture.
            Cue::Onset(Mark::SyncTime | Mark::DisplayOn) if has_near(&blanks, ms) => None,
            Cue::Onset(mark) => Some((ms, mark)),
            _ => None,
        });
        let marks = Vec::from_iter(marks.filter(|(ms, _)| *ms < to_ms));
        let mark = marks.iter().map(|(_, mark)| *mark).max();
        let mut onsets =
            Vec::from_iter(marks.iter().filter(|(_, own)| Some(*own) == mark).map(|(ms, _)| *ms));
        onsets.dedup_by(|later, earlier| *later - *earlier < SLACK_MS);
        let ends = match offset_message {
            Some(_) => times(&|cue| *cue == Cue::ChosenEnd),
            None => times(&|cue| matches!(cue, Cue::Clear | Cue::Blank | Cue::DrawList)),
        };
        Self { trial, context, from_ms, to_ms, mark, onsets, blanks, ends }
    }

    fn has_gaze(&self, from_ms: f64, to_ms: f64) -> bool {
        let activity = self.context.activity;
        let begun = &activity[..activity.partition_point(|[start, _]| *start < to_ms)];
        // The two eyes' events overlap, so the last to begin need not be the last to end.
        begun.iter().rev().take(4).any(|[_, end]| *end > from_ms)
    }

    fn ambiguity(&self, what: &str) -> Problem {
        let trial = match (self.trial.number, self.trial.from_ms) {
            (Some(number), _) => format!("trial {number}"),
            (None, Some(ms)) => format!("the trial at {ms} ms"),
            (None, None) => "a trial".into(),
        };
        Problem::new(
            format!("{trial} {what}, and does not say when its picture appeared"),
            [Remedy::OnsetMessage],
        )
    }

    /// Without the repeats of a picture that is still on show.
    fn pictures(&self) -> Vec<Shown<'a>> {
        let mut pictures = Vec::<Shown>::new();
        for (ms, cue) in &self.trial.cues {
            let Cue::Show(name, position) = cue else { continue };
            let is_on_show = |last: &&mut Shown| {
                picture_key(last.name) == picture_key(name)
                    && first_after(&self.ends, last.sent_ms + SAME_DISPLAY_MS).is_none_or(|end| end > *ms)
            };
            match pictures.last_mut().filter(is_on_show) {
                Some(last) => last.position = last.position.or(*position),
                None => pictures.push(Shown { sent_ms: *ms, onset_ms: None, name, position: *position }),
            }
        }
        pictures
    }

    fn texts(&self, of: fn(&Cue) -> Option<&String>) -> Vec<&'a str> {
        let mut texts = Vec::from_iter(self.trial.cues.iter().filter_map(|(_, cue)| Some(&of(cue)?[..])));
        texts.dedup_by_key(|name| picture_key(name));
        texts
    }

    /// What a column or the user's variable calls the picture.
    fn given_names(&self) -> Vec<&'a str> {
        let chosen = self.texts(|cue| if let Cue::Chosen(name) = cue { Some(name) } else { None });
        if chosen.is_empty() { Vec::from_iter(self.context.name) } else { chosen }
    }

    /// `from_ms` and `to_ms` may lie outside the trial.
    fn display(&self, from_ms: f64, to_ms: Option<f64>) -> Display {
        Display {
            from_ms: Some(from_ms.max(self.from_ms)).filter(|ms| ms.is_finite()),
            to_ms: to_ms.map(|ms| ms.min(self.to_ms)).or(self.trial.to_ms),
            is_cut_short: self.trial.is_cut_short && to_ms.is_none_or(|ms| ms >= self.to_ms),
            ..Display::default()
        }
    }

    /// Gives each mark of an onset to the picture that is drawn with it, or else to one that was drawn ahead.
    fn time(&self, pictures: &mut [Shown]) {
        for &onset in &self.onsets {
            let begun = pictures.partition_point(|shown| shown.sent_ms <= onset + SLACK_MS);
            let Some(shown) = pictures[..begun].last_mut() else { continue };
            let has_ended = first_after(&self.ends, shown.sent_ms.max(self.from_ms) + SLACK_MS)
                .is_some_and(|end| end < onset - SAME_DISPLAY_MS);
            // Before the trial began, it cannot have been looked at and taken away.
            if !has_ended || shown.sent_ms < self.from_ms || self.mark >= Some(Mark::PictureOn) {
                shown.onset_ms.get_or_insert(onset);
            }
        }
    }

    /// The displays of a trial whose pictures are drawn as they appear, or ahead of a mark.
    fn drawn(&self, mut pictures: Vec<Shown>) -> Result<(Vec<Display>, usize)> {
        self.time(&mut pictures);
        let start = |shown: &Shown| shown.onset_ms.unwrap_or(shown.sent_ms);
        let nexts = pictures.iter().skip(1).map(|next| Some(start(next))).chain([None]);
        let mut displays = Vec::new();
        let mut covered = 0;
        for (shown, next) in pictures.iter().zip(nexts) {
            let end = first_after(&self.ends, start(shown).max(shown.sent_ms) + SAME_DISPLAY_MS);
            let display = Display {
                name: Some(shown.name.into()),
                position: shown.position,
                ..self.display(start(shown), end.into_iter().chain(next).reduce(f64::min))
            };
            if display.from_ms.zip(display.to_ms).is_some_and(|(from, to)| to - from < SAME_DISPLAY_MS) {
                covered += 1;
            } else if shown.onset_ms.is_some() || self.context.options.onset_message.is_none() {
                displays.push((display, shown.onset_ms.is_some()));
            }
        }
        match self.given_names()[..] {
            [] => {}
            ref names if names.len() == displays.len() => displays
                .iter_mut()
                .zip(names)
                .for_each(|((display, _), name)| display.name = Some((*name).into())),
            [.., name] => {
                let is_it =
                    |display: &Display| display.name.as_deref().map(picture_key) == Some(picture_key(name));
                if displays.iter().any(|(display, _)| is_it(display)) {
                    displays.retain(|(display, _)| is_it(display));
                } else if displays.len() > 1 {
                    displays.retain(|(_, is_marked)| *is_marked);
                    ensure!(
                        displays.len() == 1,
                        self.ambiguity(&format!("draws several pictures but not {name}"))
                    );
                }
                displays.iter_mut().for_each(|(display, _)| display.name = Some(name.into()));
            }
        }
        Ok((displays.into_iter().map(|(display, _)| display).collect(), covered))
    }

    /// When the picture appeared in a trial that does not draw it.
    fn starts(&self) -> Result<Vec<f64>> {
        if !self.onsets.is_empty() {
            ensure!(
                self.onsets.len() == 1 || self.mark >= Some(Mark::PictureOn),
                self.ambiguity(&format!("marks the onsets of {} displays", self.onsets.len()))
            );
            return Ok(self.onsets.clone());
        }
        let lists = self.trial.cues.iter().filter(|(_, cue)| *cue == Cue::DrawList).map(|(ms, _)| *ms);
        let was_seen = |&ms: &f64| {
            let end = first_after(&self.ends, ms + SAME_DISPLAY_MS).unwrap_or(self.to_ms);
            let start = ms.max(self.from_ms);
            end - start >= SLACK_MS && self.has_gaze(start, end) && !has_near(&self.blanks, ms)
        };
        let mut lists = Vec::from_iter(lists.filter(was_seen));
        lists.dedup_by(|later, earlier| *later - *earlier <= SAME_DISPLAY_MS);
        let first_ms = self.trial.from_ms.or(self.context.activity.first().map(|[start, _]| *start));
        let opens_blank = first_ms.is_some_and(|first| {
            first_after(&self.blanks, first - SAME_DISPLAY_MS).is_some_and(|ms| ms < first + SLACK_MS)
        });
        Ok(match lists.len() {
            _ if self.context.needs_onset => Vec::new(),
            0 if opens_blank => bail!(self.ambiguity("begins with a cross or a blank screen")),
            0 => vec![self.from_ms],
            1 => lists,
            count => bail!(self.ambiguity(&format!("draws {count} screens"))),
        })
    }

    /// The displays of a trial that names its picture without saying when it was drawn, or names none.
    fn named(&self, late: &[Shown]) -> Result<Vec<Display>> {
        let mentioned =
            match self.context.options.column(Role::Name) {
                Some(_) => Vec::new(),
                None => self.texts(|cue| {
                    if let Cue::Mention(name) | Cue::Variable(name) = cue { Some(name) } else { None }
                }),
            };
        let drawn = Vec::from_iter(late.iter().map(|shown| shown.name));
        let names = [self.given_names(), drawn, mentioned].into_iter().find(|names| !names.is_empty());
        let names = names.unwrap_or_default();
        let rivals = rivals(names.iter().map(|name| (*name, None)));
        let starts = self.starts()?;
        let display = |(index, &start): (usize, &f64)| {
            // Experiments clear the screen as a trial begins, before they draw on it.
            let first_ms = self.context.activity.first().map_or(start, |[first, _]| *first);
            let settled = match start {
                _ if start > self.from_ms => start + SAME_DISPLAY_MS,
                _ => self.trial.from_ms.unwrap_or(first_ms) + SLACK_MS,
            };
            let end = first_after(&self.ends, settled).into_iter().chain(starts.get(index + 1).copied());
            let name = match names.len() == starts.len() {
                true => Some(names[index]),
                false => names.first().copied().filter(|_| rivals.is_none()),
            };
            let shown = late.get(index).filter(|_| late.len() == starts.len());
            Display {
                name: name.map(Into::into),
                rivals: rivals.clone().filter(|_| name.is_none()),
                position: shown.or(late.first().filter(|_| late.len() == 1)).and_then(|shown| shown.position),
                ..self.display(start, end.reduce(f64::min))
            }
        };
        Ok(starts.iter().enumerate().map(display).collect())
    }
}
