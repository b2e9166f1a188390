//! What to show when: dots, then each picture after a dot of its own.
//!
//! The host calls `tick` before each frame that it paints, and shows `screen`. A screen counts as
//! having appeared at the next tick. After an interruption, only the current dot or picture is repeated.

use std::collections::VecDeque;

use gazeprint_core::Viewing;
use gazeprint_core::gaze::Sample;

use crate::calibrator::{Calibrator, Purpose};
use crate::interruption::FrameMonitor;
use crate::median::median;
use crate::window::distance;
use crate::{
    Advice, Check, Estimator, Face, Interruption, Observation, Point, Recording, Source, Stimulus, Trial,
    Validation, Window,
};

const DOT_MS: f64 = 1500.0;
/// The eye takes this long to find a dot, and the camera to show it.
const SETTLING_MS: f64 = 700.0;
/// Lets a picture's last frames get through the tracker.
const BLANK_MS: f64 = 300.0;
/// As a share of the window's reference length.
const MAX_DRIFT: f64 = 0.2;
const MAX_HEAD_MOVEMENT: f64 = 0.4;
/// A webcam's visitor gets a rest after this many pictures.
pub const ROUND: usize = 10;
const POINTER_REACH_PX: f64 = 40.0;
/// The pointer may be on the dot as it appears, since the button that goes on is near it.
const LEAST_POINTER_DOT_MS: f64 = 500.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Screen {
    /// Waits for `resume`, as do `Validated` and `Paused`.
    Ready,
    Dot(Point, Purpose),
    Validated,
    Picture(usize),
    Blank,
    Paused(Interruption),
    Finished,
}

impl Screen {
    pub fn is_recording(self) -> bool {
        matches!(self, Self::Dot(..) | Self::Picture(_) | Self::Blank)
    }
}

pub struct Procedure {
    stimuli: Vec<Stimulus>,
    window: Window,
    queue: VecDeque<usize>,
    calibrator: Calibrator,
    recording: Recording,
    screen: Screen,
    appeared_ms: Option<f64>,
    /// When the current picture appeared.
    onset_ms: f64,
    /// The look at the dot before it.
    start: Option<(Check, Vec<Face>)>,
    /// Since the last `resume`.
    pictures_in_a_row: usize,
    may_retry: bool,
    /// A picture stays until `finish`, and is not recorded.
    is_open_ended: bool,
    /// The faces observed since the last dot began.
    faces: Vec<(f64, Face)>,
    pointer_trail: Vec<(f64, Point)>,
    pointer: Option<Point>,
    positioning: Option<Advice>,
    monitor: FrameMonitor,
}

impl Procedure {
    /// The first `count` pictures are shown. `enqueue` asks for others.
    pub fn new(source: Source, stimuli: Vec<Stimulus>, count: usize, window: Window) -> Self {
        Self {
            queue: (0..count.min(stimuli.len())).collect(),
            stimuli,
            window,
            calibrator: Calibrator::default(),
            recording: Recording { source, validations: Vec::new(), trials: Default::default() },
            screen: Screen::Ready,
            appeared_ms: None,
            onset_ms: 0.0,
            start: None,
            pictures_in_a_row: 0,
            may_retry: true,
            is_open_ended: false,
            faces: Vec::new(),
            pointer_trail: Vec::new(),
            pointer: None,
            positioning: None,
            monitor: FrameMonitor::default(),
        }
    }

    /// With the same calibration of the tracker, and nothing recorded.
    pub fn without_pictures(&self) -> Self {
        let mut new = Self::new(self.recording.source, Vec::new(), 0, self.window);
        new.calibrator = self.calibrator.clone();
        new.recording.validations.extend(self.validation().cloned());
        new
    }

    /// Forgets every picture and its gaze, and has this one shown next.
    pub fn replace_pictures(&mut self, stimulus: Stimulus, is_open_ended: bool) {
        (self.stimuli, self.queue, self.is_open_ended) = (vec![stimulus], [0].into(), is_open_ended);
        self.recording.trials.clear();
        self.show(Screen::Ready);
    }

    /// `None` until a validation has accepted it.
    pub fn estimator(&self) -> Option<&Estimator> {
        self.calibrator.estimator()
    }

    pub fn screen(&self) -> Screen {
        self.screen
    }

    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    /// The current calibration's validation.
    pub fn validation(&self) -> Option<&Validation> {
        self.calibrator.validation()
    }

    pub fn next_picture(&self) -> Option<usize> {
        self.queue.front().copied()
    }

    /// Goes on from wherever it stopped. After a refused validation, that is from the first dot.
    pub fn resume(&mut self) {
        if self.validation().is_some_and(|validation| validation.quality().is_none()) {
            self.recalibrate();
        }
        self.monitor = FrameMonitor::default();
        self.pointer = None;
        self.may_retry = true;
        self.pictures_in_a_row = 0;
        self.advance();
    }

    /// Forgets the calibration, and keeps the finished pictures.
    pub fn recalibrate(&mut self) {
        self.calibrator = Calibrator::default();
        self.stop();
    }

    /// A picture that has had its time is kept, though the blank after it is cut short.
    pub fn stop(&mut self) {
        if self.screen == Screen::Blank {
            self.finish_picture([
                self.onset_ms,
                self.appeared_ms.unwrap_or(self.onset_ms + self.picture_ms()),
            ]);
            if self.screen == Screen::Finished {
                return;
            }
        }
        self.show(Screen::Ready);
    }

    /// Skips the pictures that are left.
    pub fn finish(&mut self) {
        self.queue.clear();
        self.advance();
    }

    /// A finished picture stays as it is until its repeat succeeds.
    pub fn enqueue(&mut self, picture: usize) {
        if picture < self.stimuli.len() && !self.queue.contains(&picture) {
            self.queue.push_back(picture);
        }
    }

    pub fn skip_picture(&mut self) {
        self.queue.pop_front();
    }

    pub fn interrupt(&mut self, cause: Interruption) {
        use Interruption::{Drifted, HeadMoved, Resized, Unplugged};
        let has_moved = matches!(cause, Unplugged | Resized | HeadMoved | Drifted);
        if has_moved {
            self.calibrator.invalidate();
        }
        if self.screen.is_recording() || has_moved && !matches!(self.screen, Screen::Ready | Screen::Finished)
        {
            self.show(Screen::Paused(cause));
        }
    }

    pub fn resize(&mut self, window: Window) {
        if std::mem::replace(&mut self.window, window) != window {
            self.interrupt(Interruption::Resized);
        }
    }

    /// `ms` is when the frame was captured. On an open-ended picture it returns the gaze, in that picture's pixels and time.
    pub fn observe(&mut self, ms: f64, observation: Observation) -> Option<Sample> {
        self.monitor.observe(ms, &observation);
        if !self.screen.is_recording() {
            return None;
        }
        self.positioning = Advice::on(&observation);
        let Observation::Face(face) = observation else { return None };
        match self.screen {
            Screen::Picture(index) if self.is_open_ended => {
                let [x, y] =
                    self.window.place(self.stimuli[index].size).to_picture(self.estimator()?.gaze(&face)?);
                Some(Sample { ms: ms - self.appeared_ms.filter(|&appeared| appeared <= ms)?, x, y })
            }
            _ => {
                self.faces.push((ms, face));
                None
            }
        }
    }

    pub fn point_at(&mut self, place: Point) {
        self.pointer = Some(place);
    }

    pub fn tick(&mut self, now: f64) {
        if !self.screen.is_recording() {
            return;
        }
        let appeared = *self.appeared_ms.get_or_insert(now);
        let source = self.recording.source;
        if source == Source::Webcam
            && let Some(cause) = self.monitor.interruption(now)
        {
            return self.interrupt(cause);
        }
        match self.screen {
            Screen::Dot(place, _) if source == Source::Pointer => {
                let is_on_it =
                    self.pointer.is_some_and(|pointer| distance(pointer, place) < POINTER_REACH_PX);
                if is_on_it && now - appeared >= LEAST_POINTER_DOT_MS {
                    self.show(Screen::Picture(self.queue[0]));
                }
            }
            Screen::Dot(place, purpose) if now - appeared >= DOT_MS => {
                let from = appeared + SETTLING_MS;
                let faces: Vec<_> = self.faces.drain(..).filter(|(ms, _)| *ms >= from).collect();
                // The latest frames are still in the tracker, and must not count as lost.
                let ms = faces.last().map_or(now, |(ms, _)| *ms).max(from + (now - from) * 0.8) - from;
                self.finish_dot(place, purpose, faces.into_iter().map(|(_, face)| face).collect(), [ms, now]);
            }
            Screen::Picture(_) if !self.is_open_ended => {
                self.onset_ms = appeared;
                self.pointer_trail.extend(self.pointer.map(|place| (now, place)));
                if now - appeared >= self.picture_ms() {
                    self.show(Screen::Blank);
                }
            }
            Screen::Blank if now - appeared >= BLANK_MS => self.finish_picture([self.onset_ms, appeared]),
            _ => {}
        }
    }

    fn picture_ms(&self) -> f64 {
        1000.0 * Viewing::default().seconds * self.recording.source.time_scale()
    }

    fn show(&mut self, screen: Screen) {
        self.screen = screen;
        self.appeared_ms = None;
        if !matches!(screen, Screen::Picture(_) | Screen::Blank) {
            self.faces.clear();
            self.pointer_trail.clear();
        }
    }

    fn advance(&mut self) {
        let dot = self.calibrator.dot(self.window).filter(|_| self.recording.source == Source::Webcam);
        let (place, purpose) = dot.unwrap_or((self.window.at([0.5; 2]), Purpose::Start));
        self.show(if self.queue.is_empty() { Screen::Finished } else { Screen::Dot(place, purpose) });
    }

    fn finish_dot(&mut self, place: Point, purpose: Purpose, faces: Vec<Face>, times @ [ms, _]: [f64; 2]) {
        if purpose == Purpose::Start {
            return self.check_drift(place, faces, ms);
        }
        self.calibrator.add(self.window, &faces, times, self.positioning);
        match self.calibrator.validation() {
            Some(validation) => {
                self.recording.validations.push(validation.clone());
                self.show(Screen::Validated);
            }
            None => self.advance(),
        }
    }

    fn check_drift(&mut self, place: Point, faces: Vec<Face>, ms: f64) {
        let Some(estimator) = self.calibrator.estimator() else { return self.stop() };
        let check = self.calibrator.check(place, &faces, ms);
        if check.error_px.is_some_and(|error| error <= MAX_DRIFT * self.window.reference_length()) {
            self.start = Some((check, faces));
            return self.show(Screen::Picture(self.queue[0]));
        }
        let movement = median(faces.iter().map(|face| estimator.head_movement(face)));
        let has_moved = movement.is_some_and(|movement| movement > MAX_HEAD_MOVEMENT);
        let cause = if has_moved { Interruption::HeadMoved } else { Interruption::Drifted };
        // One failure may be a stray glance, so the dot is repeated once before pausing.
        if std::mem::take(&mut self.may_retry) { self.advance() } else { self.interrupt(cause) }
    }

    fn finish_picture(&mut self, shown_ms @ [from, to]: [f64; 2]) {
        let index = self.queue[0];
        let time_scale = self.recording.source.time_scale();
        // Fitting takes a few frames' time, which the blank screen hides.
        let drift_px = self.start.take().and_then(|(check, faces)| {
            self.calibrator.learn(check.target, from, &faces);
            check.error_px
        });
        let estimator = self.calibrator.estimator();
        let gazes = self.faces.iter().filter_map(|(ms, face)| Some((*ms, estimator?.gaze(face)?)));
        let samples =
            gazes.chain(self.pointer_trail.iter().copied()).filter(|(ms, _)| (from..to).contains(ms));
        let trial = Trial {
            stimulus: self.stimuli[index].clone(),
            placement: self.window.place(self.stimuli[index].size),
            shown_ms,
            ms: (to - from) / time_scale,
            samples: samples.map(|(ms, [x, y])| Sample { ms: (ms - from) / time_scale, x, y }).collect(),
            drift_px,
            validation: self.recording.validations.len().checked_sub(1),
        };
        if !trial.is_usable() {
            return self.interrupt(Interruption::BadPicture);
        }
        self.recording.trials.insert(index, trial);
        self.queue.pop_front();
        self.may_retry = true;
        self.pictures_in_a_row += 1;
        let needs_rest = self.recording.source == Source::Webcam && self.pictures_in_a_row == ROUND;
        if needs_rest && !self.queue.is_empty() { self.interrupt(Interruption::Rest) } else { self.advance() }
    }
}
