//! Dividing a log among its trials.

use std::mem::{Discriminant, discriminant};

use super::messages::Cue;

/// Messages about one event are sent within this time of each other.
pub const SLACK_MS: f64 = 100.0;
/// A picture that is named longer before its trial may belong to something else, such as the instructions.
const EARLIEST_MS: f64 = 1000.0;

#[derive(Default)]
pub struct Trial {
    pub number: Option<u64>,
    /// `None` if the log says nothing of it.
    pub from_ms: Option<f64>,
    pub to_ms: Option<f64>,
    pub is_cut_short: bool,
    /// In order of time.
    pub cues: Vec<(f64, Cue)>,
}

#[derive(Default)]
struct Draft {
    trial: Trial,
    /// The cues before its first message of a start, and after its last message of an end.
    head: Vec<(f64, Cue)>,
    tail: Vec<(f64, Cue)>,
    opened_ms: Option<f64>,
    /// The latest `TrialId` and `TrialStart`.
    starts: [Option<f64>; 2],
    recording_ms: Option<f64>,
    is_recorded: bool,
    is_over: bool,
}

impl Draft {
    fn add(&mut self, ms: f64, cue: Cue) {
        let is_after = self.is_over && self.trial.to_ms.is_some_and(|to| ms >= to);
        if is_after { &mut self.tail } else { &mut self.trial.cues }.push((ms, cue));
    }

    /// The earliest end holds, unless it is only the last gaze and a message of the end comes with it.
    fn end(&mut self, ms: f64, is_known: bool) {
        let slack = if is_known && self.trial.is_cut_short { SLACK_MS } else { 0.0 };
        if self.trial.to_ms.is_none_or(|to| ms < to + slack) {
            self.trial.to_ms = Some(ms);
            self.trial.is_cut_short = !is_known;
        }
        self.trial.cues.append(&mut self.tail);
        self.is_over = true;
    }

    /// With no message of its own end, what comes just before the next trial may be about that.
    fn give_way(&mut self, ms: f64) {
        self.trial.to_ms = Some(ms);
        self.tail.extend(self.trial.cues.extract_if(.., |(sent, _)| *sent > ms - SLACK_MS));
    }
}

/// The trials in which the tracker was recording. A log that marks none is one trial.
pub fn split(cues: &[(f64, Cue)]) -> Vec<Trial> {
    let mut drafts = drafts(cues);
    let kinds = [Cue::Show(String::new(), None), Cue::Mention(String::new())];
    kinds.iter().for_each(|kind| hand_on(&mut drafts, discriminant(kind), true));
    let variables = [Cue::Variable(String::new()), Cue::Chosen(String::new())];
    variables.iter().for_each(|kind| hand_on(&mut drafts, discriminant(kind), false));
    drafts.into_iter().filter(|draft| draft.is_recorded).map(finish).collect()
}

fn drafts(cues: &[(f64, Cue)]) -> Vec<Draft> {
    let mut is_recording = !cues.iter().any(|(_, cue)| *cue == Cue::RecordingStart);
    let mut drafts = Vec::new();
    let mut draft = Draft { is_recorded: is_recording, ..Draft::default() };
    for (ms, cue) in cues.iter().cloned() {
        let is_over = draft.is_over;
        let opens_next = match cue {
            Cue::RecordingStart => is_over || draft.recording_ms.is_some(),
            Cue::TrialId(_) => is_over || draft.starts[0].is_some(),
            Cue::TrialStart => is_over || draft.starts[1].is_some_and(|start| ms > start + SLACK_MS),
            Cue::RecordingEnd { .. } | Cue::TrialEnd => {
                is_recording &= cue == Cue::TrialEnd;
                draft.end(ms, cue != Cue::RecordingEnd { is_known: false });
                continue;
            }
            _ => {
                draft.add(ms, cue);
                continue;
            }
        };
        if opens_next {
            if !is_over {
                draft.give_way(ms);
            }
            let next = Draft { is_recorded: is_recording, ..Draft::default() };
            drafts.push(std::mem::replace(&mut draft, next));
        }
        if draft.opened_ms.is_none() {
            draft.opened_ms = Some(ms);
            draft.head = std::mem::take(&mut draft.trial.cues);
        } else if drafts.is_empty() && cue != Cue::RecordingStart && draft.starts == [None; 2] {
            // The recording may have started long before its first trial.
            draft.head.extend(draft.trial.cues.extract_if(.., |(sent, _)| *sent > ms - SLACK_MS));
        }
        match cue {
            Cue::TrialId(number) => {
                draft.starts[0] = Some(ms);
                draft.trial.number = number;
            }
            Cue::TrialStart => draft.starts[1] = Some(ms),
            _ => {
                is_recording = true;
                draft.is_recorded = true;
                draft.recording_ms = Some(ms);
            }
        }
    }
    drafts.push(draft);
    drafts
}

/// A picture that is named between two trials belongs to the second if the experiment names its pictures ahead,
/// which the log's two ends show. If they do not, `goes_to_nearer` gives it to the trial that is nearer in time.
fn hand_on(drafts: &mut [Draft], kind: Discriminant<Cue>, goes_to_nearer: bool) {
    let [first, .., last] = &mut *drafts else { return };
    let is_kind = |cue: &Cue| discriminant(cue) == kind;
    let is_early = first.head.iter().any(|(_, cue)| is_kind(cue));
    let is_late = last.tail.iter().any(|(_, cue)| is_kind(cue));
    if let Some(opened_ms) = first.opened_ms.filter(|_| is_late) {
        first.head.retain(|(ms, cue)| !is_kind(cue) || *ms >= opened_ms - EARLIEST_MS);
    }
    for index in 1..drafts.len() {
        let [.., draft, next] = &mut drafts[..=index] else { continue };
        let gap = draft.trial.to_ms.zip(next.opened_ms).filter(|_| goes_to_nearer && draft.is_over);
        let is_nearer = |ms: f64| gap.is_some_and(|(end, start)| start - ms < ms - end);
        let is_for_next = |ms: f64| if is_early == is_late { is_nearer(ms) } else { is_early };
        next.head.extend(draft.tail.extract_if(.., |(ms, cue)| is_kind(cue) && is_for_next(*ms)));
    }
}

fn finish(Draft { mut trial, head, tail, starts, recording_ms, .. }: Draft) -> Trial {
    trial.cues = [head, trial.cues, tail].concat();
    // A start that is announced as the recording ends only labels it.
    let is_timely = |ms: &f64| recording_ms.is_none() || trial.to_ms.is_none_or(|to| *ms < to - SLACK_MS);
    let marked_ms = starts.into_iter().flatten().filter(is_timely).reduce(f64::max);
    trial.from_ms = marked_ms.into_iter().chain(recording_ms).reduce(f64::max);
    trial.cues.sort_by(|a, b| a.0.total_cmp(&b.0));
    let last_shown = trial.cues.iter().rfind(|(_, cue)| matches!(cue, Cue::Show(..))).map(|(ms, _)| *ms);
    let announced_ms = starts.into_iter().flatten().filter(is_timely).reduce(f64::min);
    if let Some(earliest) = announced_ms.map(|ms| ms - EARLIEST_MS).filter(|&ms| last_shown >= Some(ms)) {
        trial.cues.retain(|(ms, cue)| *ms >= earliest || !matches!(cue, Cue::Show(..)));
    }
    trial
}
