//! Builds a `Study` from the recordings and the timelines that the readers yield.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use gazeprint_core::gaze::Quality;
use gazeprint_core::{Fixation, Problem, Remedy, Subject, longest_seconds};

use crate::detector::{self, Detector};
use crate::log::Log;
use crate::options::{Choice, Options, Role, Setting, TimeUnit};
use crate::recording::{Label, Labelled, Provenance, Recording, Span};
use crate::space::Space;
use crate::strings::{composed, listed, printable};
use crate::study::{Study, Trial};
use crate::timeline::{self, Cut, Display};
use crate::{checks, duplicates, eyes};

pub const BLINKS: &str = "blinks";
pub const OTHER_EVENTS: &str = "rows of saccades and other events";
pub const INCOMPLETE: &str = "fixations without a place or a duration";
pub const NO_PICTURE: &str = "rows with no picture on show";
const MAX_TRIALS: u32 = 1_000_000;
const MAX_FIXATIONS: usize = 20_000_000;
const MAX_NOTES: usize = 20;
/// Plausible sampling intervals: no tracker is faster, and a slower one cannot resolve fixations.
const INTERVALS_MS: std::ops::RangeInclusive<f64> = 0.25..=200.0;

/// What the formats so far say of the tracker.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tracker {
    #[default]
    Laboratory,
    Unstated,
    Webcam,
}

pub struct StudyBuilder<'a> {
    pub options: &'a Options,
    pub study: Study,
    /// The viewer of trials that name none, when several files or sheets are read.
    pub default_subject: Option<String>,
    /// The names of the files and sheets so far.
    files: Vec<String>,
    used: HashSet<Setting>,
    /// The first spelling of each name with accents, by its composed form.
    spellings: HashMap<String, String>,
    opened: u32,
    trials: usize,
    fixations: usize,
    done: Vec<Labelled>,
    detector: Detector,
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
            files: Vec::new(),
            used: HashSet::new(),
            spellings: HashMap::new(),
            opened: 0,
            trials: 0,
            fixations: 0,
            done: Vec::new(),
            detector: Detector::new(options.jitter),
            intervals: [0; 2],
            odd_interval: 0.0,
        }
    }

    pub fn begin_file(&mut self, name: &str) {
        self.files.push(name.into());
    }

    pub fn add_format(&mut self, format: &str, time_unit: TimeUnit) {
        self.study.formats.insert(format.into());
        self.study.time_units.insert(time_unit.word().into());
    }

    pub fn add_tracker(&mut self, tracker: Tracker) {
        self.detector.tracker = self.detector.tracker.max(tracker);
    }

    /// A setting that the user gives and no reader uses is an error.
    pub fn uses(&mut self, settings: impl IntoIterator<Item = Setting>) {
        self.used.extend(settings);
    }

    pub fn leave_out(&mut self, what: &str, count: usize) {
        match self.study.left_out.get_mut(what) {
            Some(total) => *total += count as u64,
            None => self.study.left_out.extend((count > 0).then(|| (what.into(), count as u64))),
        }
    }

    pub fn note(&mut self, note: &str) {
        self.warn(note, []);
    }

    pub fn warn(&mut self, cause: &str, remedies: impl IntoIterator<Item = Remedy>) {
        let note = Problem::new(printable(cause), remedies);
        let notes = &mut self.study.notes;
        if notes.len() < MAX_NOTES && !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// A name is the same in both of Unicode's normal forms.
    fn spelt(&mut self, name: &str) -> Result<String> {
        ensure!(name.len() <= 4096, "a name is over the limit of 4096 bytes");
        ensure!(!name.contains('\u{fffd}'), "{name:?} is not in UTF-8; save the file as UTF-8");
        Ok(match name.is_ascii() {
            true => name.into(),
            false => self.spellings.entry(composed(name).into()).or_insert_with(|| name.into()).clone(),
        })
    }

    /// `name` is the picture of the displays that name none.
    pub fn open(
        &mut self,
        subject: Option<&str>,
        name: Option<&str>,
        trial_id: &str,
        space: Space,
    ) -> Result<Recording> {
        self.opened += 1;
        ensure!(self.opened <= MAX_TRIALS, "it has over the limit of {MAX_TRIALS} trials; split it");
        let subject = subject.filter(|&id| id != Subject::UNNAMED);
        let id = subject.or(self.default_subject.as_deref()).unwrap_or(Subject::UNNAMED).to_owned();
        let id = self.spelt(&id)?;
        let number = id.parse().ok().filter(|number: &i64| number.to_string() == id);
        let trial = Trial {
            name: name.unwrap_or_default().into(),
            is_numbered: name.is_none(),
            rivals: None,
            subject: number.map_or(Subject::Text(id), Subject::Number),
            space: space.with(self.options),
            fixations: Vec::new(),
            onsets: Vec::new(),
            seconds: None,
            start: None,
            start_ms: None,
            task: None,
            search: Default::default(),
            split: None,
            webcam: None,
            samples: Vec::new(),
        };
        let label = Label {
            trial_id: trial_id.into(),
            section: "".into(),
            eye: None,
            order: (self.opened, 0),
            file: self.files.len().saturating_sub(1) as u32,
            names_viewer: subject.is_some(),
            is_zero_assumed: false,
            provenance: Provenance::Tracker,
        };
        Ok(Recording { trial, label, samples: Vec::new(), lost_samples: 0, span: None, zero_ms: None })
    }

    fn count_fixations(&mut self, count: usize) -> Result<()> {
        self.fixations += count;
        ensure!(
            self.fixations <= MAX_FIXATIONS,
            "it has over the limit of {MAX_FIXATIONS} fixations; split it"
        );
        Ok(())
    }

    /// In order of time.
    pub fn add_fixation(
        &mut self,
        recording: &mut Recording,
        fixation: Fixation,
        onset_ms: Option<f64>,
    ) -> Result<()> {
        self.count_fixations(1)?;
        ensure!(fixation.ms >= 0.0, "a fixation lasts {} ms, and cannot be negative", fixation.ms);
        recording.trial.fixations.push(fixation);
        recording.trial.onsets.extend(onset_ms);
        Ok(())
    }

    /// `changes` gives the times so far at which the display may have changed.
    pub fn add_sample(
        &mut self,
        recording: &mut Recording,
        ms: f64,
        place: Option<[f64; 2]>,
        changes: impl FnOnce() -> Vec<f64>,
    ) -> Result<()> {
        ensure!(ms.abs() < 1e300, "the time is too large");
        let interval = recording.span.map_or(0.0, |span| ms - span.last_ms);
        ensure!(interval >= 0.0, "time goes backwards; sort each picture's rows by time");
        if INTERVALS_MS.contains(&interval) {
            self.intervals[0] += 1;
        } else if interval > 0.0 {
            self.intervals[1] += 1;
            self.odd_interval = interval;
        }
        Span::extend(&mut recording.span, ms);
        recording.label.provenance = Provenance::Samples;
        match place {
            Some(place) => recording.samples.push(detector::sample(ms, place, recording.trial.space.units)),
            None => recording.lost_samples += 1,
        }
        if detector::is_full(recording) {
            let before = recording.trial.fixations.len();
            self.detector.make_room(recording, changes());
            self.count_fixations(recording.trial.fixations.len() - before)?;
        }
        Ok(())
    }

    /// The timeline in a recording's messages. See `Log::displays`.
    pub fn displays_in(
        &mut self,
        log: &Log,
        activity: &[[f64; 2]],
        name: Option<&str>,
    ) -> Result<Vec<Display>> {
        self.uses(log.settings_used());
        let (displays, covered) = log.displays(activity, name, self.options)?;
        self.leave_out("pictures that another covered or joined at once", covered);
        Ok(displays)
    }

    /// Cuts a trial from the recording for each display.
    pub fn close(&mut self, recording: Recording, displays: &[Display]) -> Result<()> {
        self.leave_out("samples lost, as in blinks", recording.lost_samples);
        self.uses((recording.label.provenance == Provenance::Samples).then_some(Setting::Jitter));
        let (cuts, outside) = timeline::cut(recording, displays);
        self.leave_out("fixations with no picture on show", outside.fixations);
        self.leave_out(NO_PICTURE, outside.samples);
        for cut in cuts {
            if cut.samples.is_empty() {
                self.keep(cut.trial, cut.label)?;
            } else {
                let detected = self.detector.add(cut);
                self.keep_detected(detected)?;
            }
        }
        Ok(())
    }

    fn keep_detected(&mut self, cuts: Vec<Cut>) -> Result<()> {
        cuts.into_iter().try_for_each(|Cut { trial, label, .. }| {
            self.count_fixations(trial.fixations.len())?;
            self.keep(trial, label)
        })
    }

    /// Takes a trial that needs no cutting.
    pub fn keep(&mut self, mut trial: Trial, label: Label) -> Result<()> {
        self.trials += 1;
        ensure!(self.trials <= MAX_TRIALS as usize, "it has over the limit of {MAX_TRIALS} trials; split it");
        if let Some(name) = &self.options.stimulus {
            trial.name = name.clone();
            trial.is_numbered = false;
        }
        trial.name = self.spelt(&trial.name)?;
        let Trial { fixations, onsets, seconds, .. } = &mut trial;
        if fixations.is_empty() {
            self.leave_out("trials with no fixation", 1);
            return Ok(());
        }
        if onsets.len() != fixations.len() || !onsets.iter().all(|ms| ms.is_finite()) {
            onsets.clear();
        }
        if seconds.take_if(|seconds| !(*seconds > 0.0 && *seconds <= longest_seconds(fixations))).is_some() {
            self.leave_out("viewing times that their fixations belie", 1);
        }
        fixations.shrink_to_fit();
        onsets.shrink_to_fit();
        self.done.push(Labelled { trial, label });
        Ok(())
    }

    pub fn finish(mut self) -> Result<Study> {
        let options = self.options;
        let detected = self.detector.finish();
        self.keep_detected(detected)?;
        ensure!(
            self.intervals[0] >= self.intervals[1],
            options.problem(
                &format!("its samples are {:.3} ms apart, and need 5 to 4,000 a second", self.odd_interval),
                [Remedy::TimeUnit]
            )
        );
        let mut trials = std::mem::take(&mut self.done);
        trials.sort_unstable_by_key(|each| each.label.order);
        let has_eye = trials.iter().any(|each| each.label.eye == options.eye);
        self.uses((has_eye || trials.is_empty()).then_some(Setting::Eye));
        checks::are_used(options, &self.used)?;
        let second = eyes::keep_one(&mut trials, options.eye);
        self.leave_out("fixations of a second eye", second);
        for file in trials.chunk_by_mut(|a, b| a.label.file == b.label.file) {
            if timeline::restart_running_clock(file) {
                let cause =
                    "its clock runs on through the trials, so onsets count from each one's first fixation";
                self.warn(cause, [Role::Shown.remedy()]);
            }
        }
        for ((copy, original), count) in duplicates::remove(&mut trials) {
            self.leave_out("trials that another file also has", count);
            let [copy, original] = [copy, original].map(|file| &self.files[file as usize]);
            self.note(&format!("{copy} repeats trials of {original}, which are read once"));
        }
        self.number(&mut trials);
        if self.detector.tracker == Tracker::Webcam {
            trials
                .iter_mut()
                .for_each(|each| each.trial.webcam = each.trial.webcam.or(Some(Quality::Typical)));
        }
        if let Some((least, most)) = self.detector.jitters()
            && trials.iter().any(|each| each.label.provenance == Provenance::Samples)
        {
            let range =
                if least == most { format!("{least:.1}") } else { format!("{least:.1} to {most:.1}") };
            self.note(&format!("fixations were found in the samples, taking their jitter as {range} px"));
        }
        self.study.trials = trials.into_iter().map(|each| each.trial).collect();
        if self.study.is_empty() && !self.study.is_plain_json() {
            let reasons = listed(self.study.reasons());
            ensure!(reasons.is_empty(), "no fixation is left in it ({reasons})");
            bail!("it has a header and no rows");
        }
        self.study.are_units_given = options.units.is_some();
        checks::are_plausible(&self.study.trials, options)?;
        if !self.study.columns.is_empty() {
            if self.study.columns.iter().all(|(role, _)| *role != Role::Trial) {
                checks::are_together(&self.study.trials)?;
            }
            checks::are_from_a_corner(&self.study.trials, options)?;
            checks::are_in_order(&self.study.trials, options)?;
        }
        Ok(self.study)
    }

    /// Names the trials that name no one picture, and warns of those whose parts all name the same.
    fn number(&mut self, trials: &mut [Labelled]) {
        let mut sections = HashMap::new();
        let mut divided = HashSet::new();
        for Labelled { trial, label } in trials.iter().filter(|each| !each.label.section.is_empty()) {
            let first =
                *sections.entry((&trial.subject, &trial.name, &label.trial_id)).or_insert(&label.section);
            divided.extend((*first != label.section).then_some(trial.is_numbered));
        }
        if divided.contains(&false) {
            self.note(
                "some trials have several screens or periods, and each counts as a viewing of the picture",
            );
        }
        if let Some(rivals) =
            trials.iter().find_map(|each| each.trial.rivals.as_ref().filter(|_| each.trial.is_numbered))
        {
            let cause = format!("trials that name several pictures, such as {rivals}, are numbered");
            self.warn(&cause, [Role::Name.remedy()]);
        }
        let mut counts = HashMap::<Subject, u64>::new();
        for Labelled { trial, label } in trials.iter_mut().filter(|each| each.trial.is_numbered) {
            let count = counts.entry(trial.subject.clone()).or_default();
            *count += 1;
            // A data frame may have saved the number as `8.0`.
            let number = label
                .trial_id
                .parse()
                .ok()
                .filter(|number: &f64| number.fract() == 0.0 && (0.0..1e15).contains(number));
            trial.name = format!("trial-{}", number.map_or(*count, |number| number as u64));
            if divided.contains(&true) && !label.section.is_empty() {
                trial.name = format!("{}-{}", trial.name, printable(&label.section));
            }
        }
    }
}
