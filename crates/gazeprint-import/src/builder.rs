//! Builds a `Study` from a reader's fixations or samples, with few samples in memory at a time.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use gazeprint_core::gaze::{Sample, detect_fixations, estimate_jitter};
use gazeprint_core::{Fixation, Problem, Remedy, Subject, longest_seconds};

use crate::checks;
use crate::options::{Choice, Eye, Options, Role, TimeUnit, Units};
use crate::space::Space;
use crate::strings::{listed, printable};
use crate::study::{Study, Trial};

pub const BLINKS: &str = "blinks";
pub const OTHER_EVENTS: &str = "rows of saccades and other events";
pub const INCOMPLETE: &str = "fixations without a place or a duration";
const MAX_TRIALS: usize = 1_000_000;
const MAX_FIXATIONS: usize = 20_000_000;
const MAX_NOTES: usize = 20;
/// Fixations are detected once an open trial, or all waiting trials together, have this many samples.
const HELD_SAMPLES: usize = 1 << 19;
/// A viewer's jitter is estimated from about this many of their first samples.
const JITTER_SAMPLES: usize = 50_000;
/// Detection works in pixels, so fractions are scaled to this screen for it.
const NOMINAL_SCREEN: [f64; 2] = [1920.0, 1080.0];
/// Plausible sampling intervals: no tracker is faster, and a slower one cannot resolve fixations.
const INTERVALS_MS: std::ops::RangeInclusive<f64> = 0.25..=200.0;

pub struct PendingTrial {
    pub trial: Trial,
    /// The file's own id for the trial.
    pub trial_id: String,
    pub eye: Option<Eye>,
    /// When the picture appeared. By default, the first sample's time.
    pub zero_ms: Option<f64>,
    order: usize,
    samples: Vec<Sample>,
    /// Including lost samples.
    sample_count: usize,
    last_ms: f64,
}

pub struct StudyBuilder<'a> {
    pub options: &'a Options,
    pub study: Study,
    /// The viewer of trials that name none, when several files or sheets are read.
    pub default_subject: Option<String>,
    opened: usize,
    fixations: usize,
    done: Vec<PendingTrial>,
    /// Closed trials whose fixations have not been detected yet.
    waiting: Vec<PendingTrial>,
    waiting_samples: usize,
    jitters: HashMap<Subject, f64>,
    /// How many intervals between samples were within `INTERVALS_MS`, and how many were not.
    intervals: [u64; 2],
    odd_interval: f64,
}

impl<'a> StudyBuilder<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            study: Study::default(),
            default_subject: None,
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

    pub fn add_format(&mut self, format: &str, time_unit: TimeUnit) {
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
        if notes.len() < MAX_NOTES && !notes.contains(&note) {
            notes.push(note);
        }
    }

    pub fn open(
        &mut self,
        subject: Option<&str>,
        name: Option<&str>,
        trial_id: &str,
        space: Space,
    ) -> Result<PendingTrial> {
        self.opened += 1;
        ensure!(self.opened <= MAX_TRIALS, "it has over the limit of {MAX_TRIALS} trials; split it");
        let Options { stimulus, units, origin, .. } = self.options;
        let id = subject.or(self.default_subject.as_deref()).unwrap_or(Subject::UNNAMED);
        let name = stimulus.as_deref().or(name);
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
        let trial_id = trial_id.into();
        let order = self.opened;
        Ok(PendingTrial {
            trial,
            trial_id,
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
        pending: &mut PendingTrial,
        fixation: Fixation,
        onset_ms: Option<f64>,
    ) -> Result<()> {
        self.fixations += 1;
        ensure!(
            self.fixations <= MAX_FIXATIONS,
            "it has over the limit of {MAX_FIXATIONS} fixations; split it"
        );
        ensure!(fixation.ms >= 0.0, "a fixation lasts {} ms, and cannot be negative", fixation.ms);
        pending.trial.fixations.push(fixation);
        pending.trial.onsets.extend(onset_ms);
        Ok(())
    }

    pub fn add_sample(&mut self, pending: &mut PendingTrial, ms: f64, place: Option<[f64; 2]>) -> Result<()> {
        let ms = ms - *pending.zero_ms.get_or_insert(ms);
        ensure!(ms.is_finite(), "the time is too large");
        let interval = if pending.sample_count == 0 { 0.0 } else { ms - pending.last_ms };
        ensure!(interval >= 0.0, "time goes backwards; sort each picture's rows by time");
        if INTERVALS_MS.contains(&interval) {
            self.intervals[0] += 1;
        } else if interval > 0.0 {
            self.intervals[1] += 1;
            self.odd_interval = interval;
        }
        pending.last_ms = ms;
        pending.sample_count += 1;
        let [across, down] = pending.scale();
        match place {
            Some([x, y]) => pending.samples.push(Sample { ms, x: x * across, y: y * down }),
            None => self.leave_out("samples lost, as in blinks", 1),
        }
        if pending.samples.len() >= HELD_SAMPLES {
            self.estimate_jitters(std::slice::from_ref(pending));
            self.detect(pending, true)?;
        }
        Ok(())
    }

    pub fn close(&mut self, mut pending: PendingTrial) -> Result<()> {
        if pending.sample_count > 1 && pending.trial.seconds.is_none() {
            pending.trial.seconds = Some(seconds_of(pending.last_ms, pending.sample_count));
        }
        if pending.samples.is_empty() {
            self.keep(pending);
            return Ok(());
        }
        self.waiting_samples += pending.samples.capacity();
        self.waiting.push(pending);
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
        self.done.sort_by_key(|pending| pending.order);
        self.keep_one_eye();
        let mut counts = HashMap::<Subject, u64>::new();
        for PendingTrial { trial, trial_id, .. } in
            self.done.iter_mut().filter(|pending| pending.trial.is_numbered)
        {
            let count = counts.entry(trial.subject.clone()).or_default();
            *count += 1;
            trial.name = format!("trial-{}", trial_id.parse().unwrap_or(*count));
        }
        let [least, most] = [f64::min, f64::max].map(|pick| self.jitters.values().copied().reduce(pick));
        if let Some((least, most)) = least.zip(most) {
            let range =
                if least == most { format!("{least:.1}") } else { format!("{least:.1} to {most:.1}") };
            self.note(&format!("fixations were found in the samples, taking their jitter as {range} px"));
        }
        self.study.trials = self.done.into_iter().map(|pending| pending.trial).collect();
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

    fn keep(&mut self, mut pending: PendingTrial) {
        let Trial { fixations, onsets, seconds, .. } = &mut pending.trial;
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
        self.done.push(pending);
    }

    fn detect_in_waiting(&mut self) -> Result<()> {
        let waiting = std::mem::take(&mut self.waiting);
        self.waiting_samples = 0;
        self.estimate_jitters(&waiting);
        waiting
            .into_iter()
            .try_for_each(|mut pending| self.detect(&mut pending, false).map(|()| self.keep(pending)))
    }

    fn estimate_jitters(&mut self, batch: &[PendingTrial]) {
        let mut by_viewer = HashMap::<_, (usize, Vec<_>)>::new();
        for pending in batch.iter().filter(|pending| !self.jitters.contains_key(&pending.trial.subject)) {
            let (count, trials) = by_viewer.entry(&pending.trial.subject).or_default();
            let taken = pending.samples.len().min(JITTER_SAMPLES - *count);
            trials.extend((taken > 0).then(|| &pending.samples[..taken]));
            *count += taken;
        }
        for (viewer, (_, trials)) in by_viewer {
            let jitter = self.options.jitter.or_else(|| estimate_jitter(trials));
            self.jitters.extend(jitter.map(|jitter| (viewer.clone(), jitter)));
        }
    }

    /// If `more_will_come`, the last fixation may not be over, and its samples stay.
    fn detect(&mut self, pending: &mut PendingTrial, more_will_come: bool) -> Result<()> {
        let mut samples = std::mem::take(&mut pending.samples);
        let jitter = self.jitters.get(&pending.trial.subject);
        let mut found = jitter.map_or(Vec::new(), |&jitter| detect_fixations(&samples, jitter));
        let start_of = |ms: f64| samples.partition_point(|sample| sample.ms < ms);
        if let Some(last) = found.pop_if(|last| more_will_come && start_of(last.onset_ms) > HELD_SAMPLES / 2)
        {
            pending.samples = samples.split_off(start_of(last.onset_ms));
        }
        let [across, down] = pending.scale();
        found.into_iter().try_for_each(|each| {
            let Fixation { x, y, ms } = each.fixation;
            self.add_fixation(pending, Fixation { x: x / across, y: y / down, ms }, Some(each.onset_ms))
        })
    }

    /// Keeps each trial's chosen eye, or else the one with the most fixations. The left wins a tie.
    fn keep_one_eye(&mut self) {
        let mut repeats = HashMap::new();
        let mut best = HashMap::new();
        let mut dropped = HashSet::new();
        for PendingTrial { trial, trial_id, eye, order, .. } in &self.done {
            let Some(eye) = *eye else { continue };
            let presentation = (&trial.subject, &trial.name, trial_id);
            let repeat = *repeats.entry((presentation, eye)).and_modify(|count| *count += 1).or_insert(0);
            let rank = (Some(eye) == self.options.eye, trial.fixations.len(), eye == Eye::Left, *order);
            let best_rank = best.entry((presentation, repeat)).or_insert(rank);
            if *best_rank != rank {
                dropped.insert(rank.min(*best_rank).3);
                *best_rank = rank.max(*best_rank);
            }
        }
        let second = self.done.extract_if(.., |pending| dropped.contains(&pending.order));
        let count = second.map(|pending| pending.trial.fixations.len()).sum();
        self.leave_out("fixations of a second eye", count);
    }
}

impl PendingTrial {
    fn scale(&self) -> [f64; 2] {
        if self.trial.space.units == Units::Fractions { NOMINAL_SCREEN } else { [1.0; 2] }
    }
}

/// How long `count` samples took, when the last came `span_ms` after the first.
pub fn seconds_of(span_ms: f64, count: usize) -> f64 {
    (span_ms * count as f64 / (count - 1) as f64 / 10.0).round() / 100.0
}
