//! Trials in the making. Every reader hands its fixations or samples to these, which hold few samples at a time.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use gazeprint_core::gaze::{Sample, detect_fixations, estimate_jitter};
use gazeprint_core::{Fixation, MAX_COORDINATE, Problem, Remedy, Subject, longest_seconds};

use crate::study::{Space, Trial, listed, printable};
use crate::{Choice, Eye, Options, Role, Study, TimeUnit, Units, checks};

pub const UNNAMED: &str = "unnamed";
pub const BLINKS: &str = "blinks";
pub const OTHER_EVENTS: &str = "rows of saccades and other events";
pub const INCOMPLETE: &str = "fixations without a place or a duration";
const MAX_TRIALS: usize = 1_000_000;
const MAX_FIXATIONS: usize = 20_000_000;
const MOST_NOTES: usize = 20;
/// Fixations are found in a trial whenever it has this many samples, and in closed trials whenever they do together.
const HELD_SAMPLES: usize = 1 << 19;
/// A viewer's jitter is estimated from about this many of their first samples.
const JITTER_SAMPLES: usize = 50_000;
/// Fixations are found in pixels, so fractions are of a usual screen meanwhile.
const USUAL_SCREEN: [f64; 2] = [1920.0, 1080.0];
/// No tracker is faster, and a fixation takes several samples.
const INTERVALS_MS: std::ops::RangeInclusive<f64> = 0.25..=200.0;

pub struct Draft {
    pub trial: Trial,
    /// The file's own id for the trial.
    pub mark: String,
    pub eye: Option<Eye>,
    /// When the picture appeared. Otherwise it is the first sample's time.
    pub zero_ms: Option<f64>,
    order: usize,
    samples: Vec<Sample>,
    /// Lost ones too.
    sample_count: usize,
    last_ms: f64,
}

pub struct Drafts<'a> {
    pub options: &'a Options,
    pub study: Study,
    /// For a file among several that does not say whose it is.
    pub usual_subject: Option<String>,
    opened: usize,
    fixations: usize,
    done: Vec<Draft>,
    waiting: Vec<Draft>,
    waiting_samples: usize,
    jitters: HashMap<Subject, f64>,
    /// How many intervals between samples were within `INTERVALS_MS`, and how many were not.
    intervals: [u64; 2],
    odd_interval: f64,
}

impl<'a> Drafts<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            study: Study::default(),
            usual_subject: None,
            opened: 0,
            fixations: 0,
            done: Vec::new(),
            waiting: Vec::new(),
            waiting_samples: 0,
            jitters: HashMap::new(),
            intervals: [0; 2],
            odd_interval: 0.0,
        }
    }

    pub fn recognise(&mut self, format: &str, time_unit: TimeUnit) {
        self.study.formats.insert(format.into());
        self.study.time_units.insert(time_unit.word().into());
    }

    pub fn leave_out(&mut self, what: &str, count: usize) {
        match self.study.left_out.get_mut(what) {
            Some(total) => *total += count as u64,
            None => self.study.left_out.extend((count > 0).then(|| (what.into(), count as u64))),
        }
    }

    pub fn note(&mut self, note: &str) {
        let note = Problem::from(printable(note));
        let notes = &mut self.study.notes;
        if notes.len() < MOST_NOTES && !notes.contains(&note) {
            notes.push(note);
        }
    }

    pub fn open(
        &mut self,
        subject: Option<&str>,
        name: Option<&str>,
        mark: &str,
        space: Space,
    ) -> Result<Draft> {
        self.opened += 1;
        ensure!(self.opened <= MAX_TRIALS, "it has over the limit of {MAX_TRIALS} trials; split it");
        let Options { stimulus, units, origin, .. } = self.options;
        let (id, name) =
            (subject.or(self.usual_subject.as_deref()).unwrap_or(UNNAMED), stimulus.as_deref().or(name));
        for text in [id, name.unwrap_or_default()] {
            ensure!(text.len() <= 4096, "a name is over the limit of 4096 bytes");
            ensure!(!text.contains('\u{fffd}'), "{text:?} is not in UTF-8; save the file as UTF-8");
        }
        let number = id.parse().ok().filter(|number: &i64| number.to_string() == id);
        let trial = Trial {
            name: name.unwrap_or_default().into(),
            is_numbered: name.is_none(),
            subject: number.map_or(id.into(), Subject::Number),
            space: Space {
                units: units.unwrap_or(space.units),
                origin: origin.unwrap_or(space.origin),
                ..space
            },
            fixations: Vec::new(),
            onsets: Vec::new(),
            seconds: None,
            start: None,
            start_ms: None,
            task: None,
            search: Default::default(),
            split: None,
        };
        let (mark, order) = (mark.into(), self.opened);
        Ok(Draft {
            trial,
            mark,
            eye: None,
            zero_ms: None,
            order,
            samples: Vec::new(),
            sample_count: 0,
            last_ms: 0.0,
        })
    }

    pub fn add_fixation(
        &mut self,
        draft: &mut Draft,
        fixation: Fixation,
        onset_ms: Option<f64>,
    ) -> Result<()> {
        self.fixations += 1;
        ensure!(
            self.fixations <= MAX_FIXATIONS,
            "it has over the limit of {MAX_FIXATIONS} fixations; split it"
        );
        ensure!(fixation.ms >= 0.0, "a fixation lasts {} ms, and cannot be negative", fixation.ms);
        draft.trial.fixations.push(fixation);
        draft.trial.onsets.extend(onset_ms);
        Ok(())
    }

    pub fn add_sample(&mut self, draft: &mut Draft, ms: f64, place: Option<[f64; 2]>) -> Result<()> {
        let ms = ms - *draft.zero_ms.get_or_insert(ms);
        ensure!(ms.is_finite(), "the time is too large");
        let interval = if draft.sample_count == 0 { 0.0 } else { ms - draft.last_ms };
        ensure!(interval >= 0.0, "time goes backwards; sort each picture's rows by time");
        if INTERVALS_MS.contains(&interval) {
            self.intervals[0] += 1;
        } else if interval > 0.0 {
            (self.intervals[1], self.odd_interval) = (self.intervals[1] + 1, interval);
        }
        (draft.last_ms, draft.sample_count) = (ms, draft.sample_count + 1);
        let [across, down] = draft.scale();
        match place {
            Some([x, y]) => draft.samples.push(Sample { ms, x: x * across, y: y * down }),
            None => self.leave_out("samples lost, as in blinks", 1),
        }
        if draft.samples.len() >= HELD_SAMPLES {
            self.estimate_jitters(std::slice::from_ref(draft));
            self.detect(draft, true)?;
        }
        Ok(())
    }

    pub fn close(&mut self, mut draft: Draft) -> Result<()> {
        if draft.sample_count > 1 && draft.trial.seconds.is_none() {
            draft.trial.seconds = Some(seconds_of(draft.last_ms, draft.sample_count));
        }
        if draft.samples.is_empty() {
            self.keep(draft);
            return Ok(());
        }
        self.waiting_samples += draft.samples.capacity();
        self.waiting.push(draft);
        if self.waiting_samples >= HELD_SAMPLES { self.detect_in_waiting() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<Study> {
        self.detect_in_waiting()?;
        ensure!(
            self.intervals[0] >= self.intervals[1],
            Problem::new(
                format!("its samples are {:.3} ms apart, and need 5 to 4,000 a second", self.odd_interval),
                [Remedy::TimeUnit]
            )
        );
        self.done.sort_by_key(|draft| draft.order);
        self.keep_one_eye();
        let mut counts = HashMap::<Subject, u64>::new();
        for Draft { trial, mark, .. } in self.done.iter_mut().filter(|draft| draft.trial.is_numbered) {
            let count = counts.entry(trial.subject.clone()).or_default();
            *count += 1;
            trial.name = format!("trial-{}", mark.parse().unwrap_or(*count));
        }
        let [least, most] = [f64::min, f64::max].map(|pick| self.jitters.values().copied().reduce(pick));
        if let Some((least, most)) = least.zip(most) {
            let range =
                if least == most { format!("{least:.1}") } else { format!("{least:.1} to {most:.1}") };
            self.note(&format!("fixations were found in the samples, taking their jitter as {range} px"));
        }
        self.study.trials = self.done.into_iter().map(|draft| draft.trial).collect();
        if self.study.is_empty() && !self.study.is_plain_json() {
            let reasons = listed(self.study.reasons());
            ensure!(reasons.is_empty(), "no fixation is left in it ({reasons})");
            anyhow::bail!("it has a header and no rows");
        }
        checks::are_plausible(&self.study.trials)?;
        if !self.study.columns.is_empty() {
            if self.study.columns.iter().all(|(role, _)| *role != Role::Trial) {
                checks::are_together(&self.study.trials)?;
            }
            checks::are_in_order(&self.study.trials)?;
        }
        Ok(self.study)
    }

    fn keep(&mut self, mut draft: Draft) {
        let Trial { fixations, onsets, seconds, .. } = &mut draft.trial;
        if fixations.is_empty() {
            return self.leave_out("trials with no fixation", 1);
        }
        if onsets.len() != fixations.len() || !onsets.iter().all(|ms| ms.is_finite()) {
            onsets.clear();
        }
        if seconds.take_if(|seconds| !(*seconds > 0.0 && *seconds <= longest_seconds(fixations))).is_some() {
            self.leave_out("viewing times that their fixations belie", 1);
        }
        fixations.shrink_to_fit();
        onsets.shrink_to_fit();
        self.done.push(draft);
    }

    fn detect_in_waiting(&mut self) -> Result<()> {
        let waiting = std::mem::take(&mut self.waiting);
        self.waiting_samples = 0;
        self.estimate_jitters(&waiting);
        waiting
            .into_iter()
            .try_for_each(|mut draft| self.detect(&mut draft, false).map(|()| self.keep(draft)))
    }

    fn estimate_jitters(&mut self, drafts: &[Draft]) {
        let mut by_viewer = HashMap::<_, (usize, Vec<_>)>::new();
        for draft in drafts.iter().filter(|draft| !self.jitters.contains_key(&draft.trial.subject)) {
            let (count, trials) = by_viewer.entry(&draft.trial.subject).or_default();
            let taken = draft.samples.len().min(JITTER_SAMPLES - *count);
            trials.extend((taken > 0).then(|| &draft.samples[..taken]));
            *count += taken;
        }
        for (viewer, (_, trials)) in by_viewer {
            let jitter = self.options.jitter.or_else(|| estimate_jitter(trials));
            self.jitters.extend(jitter.map(|jitter| (viewer.clone(), jitter)));
        }
    }

    /// If `more_will_come`, the last fixation may not be over, and its samples stay.
    fn detect(&mut self, draft: &mut Draft, more_will_come: bool) -> Result<()> {
        let mut samples = std::mem::take(&mut draft.samples);
        let jitter = self.jitters.get(&draft.trial.subject);
        let mut found = jitter.map_or(Vec::new(), |&jitter| detect_fixations(&samples, jitter));
        let start_of = |ms: f64| samples.partition_point(|sample| sample.ms < ms);
        if let Some(last) = found.pop_if(|last| more_will_come && start_of(last.onset_ms) > HELD_SAMPLES / 2)
        {
            draft.samples = samples.split_off(start_of(last.onset_ms));
        }
        let [across, down] = draft.scale();
        found.into_iter().try_for_each(|each| {
            let Fixation { x, y, ms } = each.fixation;
            self.add_fixation(draft, Fixation { x: x / across, y: y / down, ms }, Some(each.onset_ms))
        })
    }

    /// Of a trial's eyes, the chosen one or else the one with the most fixations. The left wins a tie.
    fn keep_one_eye(&mut self) {
        let (mut repeats, mut best, mut losers) = (HashMap::new(), HashMap::new(), HashSet::new());
        for Draft { trial, mark, eye, order, .. } in &self.done {
            let Some(eye) = *eye else { continue };
            let showing = (&trial.subject, &trial.name, mark);
            let repeat = *repeats.entry((showing, eye)).and_modify(|count| *count += 1).or_insert(0);
            let merit = (Some(eye) == self.options.eye, trial.fixations.len(), eye == Eye::Left, *order);
            let rival = best.entry((showing, repeat)).or_insert(merit);
            if *rival != merit {
                losers.insert(merit.min(*rival).3);
                *rival = merit.max(*rival);
            }
        }
        let second = self.done.extract_if(.., |draft| losers.contains(&draft.order));
        let count = second.map(|draft| draft.trial.fixations.len()).sum();
        self.leave_out("fixations of a second eye", count);
    }
}

impl Draft {
    fn scale(&self) -> [f64; 2] {
        if self.trial.space.units == Units::Fractions { USUAL_SCREEN } else { [1.0; 2] }
    }
}

/// Trackers mark a lost eye with a huge number, too.
pub fn place(x: Option<f64>, y: Option<f64>) -> Option<[f64; 2]> {
    Some([x?, y?]).filter(|place| place.iter().all(|value| value.abs() <= MAX_COORDINATE))
}

/// How long `count` samples took, when the last came `span_ms` after the first.
pub fn seconds_of(span_ms: f64, count: usize) -> f64 {
    (span_ms * count as f64 / (count - 1) as f64 / 10.0).round() / 100.0
}

/// Undoes the rounding errors of changing a unit.
pub fn tidy(value: f64) -> f64 {
    (value * 1e3).round() / 1e3
}
