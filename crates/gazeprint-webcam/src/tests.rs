//! The procedure on a made-up visitor, whose features are a noisy linear function of their gaze.

use gazeprint_core::Size;
use gazeprint_core::gaze::Quality;
use gazeprint_import::read_scanpaths;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::*;

const WINDOW: Window = Window { width: 1600.0, height: 900.0 };
const PICTURE: Size = Size::new(800, 600);
/// In the picture's pixels. The eye starts in the middle, and stays 600 ms at each.
const ROUTE: [Point; 5] = [[400.0, 300.0], [150.0, 120.0], [650.0, 150.0], [600.0, 480.0], [200.0, 450.0]];
/// From capture to arrival.
const DELAY_MS: f64 = 60.0;

struct Visitor {
    procedure: Procedure,
    window: Window,
    random: ChaCha8Rng,
    now: f64,
    since: (Screen, f64),
    noise: f32,
    ticks_per_frame: u32,
    follows_dots: bool,
    head_shift: f32,
    instead: Option<Observation>,
}

impl Visitor {
    fn new(source: Source) -> Self {
        let stimuli = (0..20).map(|index| Stimulus { name: format!("{index}.jpg"), size: PICTURE });
        Self {
            procedure: Procedure::new(source, stimuli.collect(), 10, WINDOW),
            window: WINDOW,
            random: ChaCha8Rng::seed_from_u64(1),
            now: 5000.0,
            since: (Screen::Ready, 0.0),
            noise: 0.2,
            ticks_per_frame: 2,
            follows_dots: true,
            head_shift: 0.0,
            instead: None,
        }
    }

    fn face(&mut self, [x, y]: Point) -> Face {
        let [x, y] = [x / WINDOW.width - 0.5 + 4.0 * f64::from(self.head_shift), y / WINDOW.height - 0.5];
        let cell = |index: u16| {
            let angle = f64::from(index);
            (x * angle.sin() + y * angle.cos()) as f32 + self.noise * self.random.random_range(-1.0..1.0)
        };
        Face {
            eyes: (0..24).map(cell).collect(),
            head: Head { place: [0.5 + self.head_shift, 0.5], size: 0.4, angles: [0.0; 3] },
            eye_width: 30.0,
            openness: 0.3,
            brightness: 0.5,
            pupil: [0.0; 2],
        }
    }

    fn gaze(&self) -> Point {
        match self.since {
            (Screen::Dot(place, _), _) if self.follows_dots => place,
            (Screen::Picture(_), since) => {
                let Placement { origin, scale } = self.window.place(PICTURE);
                let place = ROUTE[((self.now - DELAY_MS - since) / 600.0) as usize % ROUTE.len()];
                [0, 1].map(|axis| origin[axis] + scale * place[axis])
            }
            _ => self.window.at([0.5; 2]),
        }
    }

    /// Goes on until the procedure waits or `is_there`.
    fn run_until(&mut self, is_there: impl Fn(Screen) -> bool) -> Screen {
        if !self.procedure.screen().is_recording() {
            self.procedure.resume();
        }
        for tick in 0.. {
            let screen = self.procedure.screen();
            if !screen.is_recording() || is_there(screen) {
                break;
            }
            self.now += 1000.0 / 60.0;
            if screen != self.since.0 {
                self.since = (screen, self.now);
            }
            if self.procedure.recording().source == Source::Pointer {
                self.procedure.point_at(self.gaze());
            } else if tick % self.ticks_per_frame == 0 {
                let observation =
                    self.instead.clone().unwrap_or_else(|| Observation::Face(self.face(self.gaze())));
                self.procedure.observe(self.now - DELAY_MS, observation);
            }
            self.procedure.tick(self.now);
        }
        self.procedure.screen()
    }

    fn run(&mut self) -> Screen {
        self.run_until(|_| false)
    }

    fn verdict(&mut self) -> Verdict {
        assert_eq!(self.run(), Screen::Validated);
        self.procedure.validation().unwrap().verdict
    }

    fn at_the_third_picture() -> Self {
        let mut visitor = Self::new(Source::Webcam);
        visitor.run();
        assert_eq!(visitor.run_until(|screen| screen == Screen::Picture(2)), Screen::Picture(2));
        visitor
    }

    fn finished(&self) -> usize {
        self.procedure.recording().trials.len()
    }
}

#[test]
fn the_whole_procedure_finds_the_route_within_two_minutes() {
    let mut visitor = Visitor::new(Source::Webcam);
    assert_eq!(visitor.verdict(), Verdict::Accepted(Quality::Typical));
    assert_eq!(visitor.run(), Screen::Finished);
    assert!(visitor.now - 5000.0 < 120_000.0);

    let recording = visitor.procedure.recording();
    let scanpaths: Vec<_> = recording.scanpaths().into_values().collect();
    assert_eq!((scanpaths.len(), recording.quality()), (10, Quality::Typical));
    for scanpath in &scanpaths {
        let onsets = scanpath.onsets.as_ref().unwrap();
        for (place, onset) in ROUTE[1..].iter().zip([600.0, 1200.0, 1800.0, 2400.0]) {
            assert!(onsets.iter().any(|found| (found - onset).abs() < 70.0), "{scanpath:?}");
            // Noise may split a stay in two, so its place is read halfway through.
            let found = scanpath.fixations[onsets.iter().rposition(|&found| found < onset + 300.0).unwrap()];
            assert!(window::distance([found.x, found.y], *place) < 60.0, "{scanpath:?}");
        }
    }
    let read = |file: anyhow::Result<String>| read_scanpaths(file.unwrap().as_bytes()).unwrap();
    assert_eq!(read(recording.fixations_json(Recording::SUBJECT)), scanpaths);
    assert_eq!(read(recording.samples_csv(Recording::SUBJECT)).len(), 10);

    let geometry =
        Geometry { screen_diagonal_px: WINDOW.diagonal(), screen_diagonal_inches: 15.6, distance_cm: 55.0 };
    let report: serde_json::Value = serde_json::from_str(&recording.quality_json(Some(geometry))).unwrap();
    let figure = |key: &str| report["validations"][0][key].as_f64().unwrap();
    assert!((figure("error_degrees") / figure("error_percent") - 0.41).abs() < 0.01, "{report}");
    assert!(report["pictures"][9]["coverage"].as_f64().unwrap() > 0.99);
}

#[test]
fn validation_grades_or_refuses_with_the_cause() {
    let verdict = |change: fn(&mut Visitor)| {
        let mut visitor = Visitor::new(Source::Webcam);
        change(&mut visitor);
        visitor.verdict()
    };
    assert_eq!(verdict(|visitor| visitor.noise = 0.05), Verdict::Accepted(Quality::Good));
    assert_eq!(verdict(|visitor| visitor.ticks_per_frame = 5), Verdict::Accepted(Quality::Typical));
    assert!(matches!(verdict(|visitor| visitor.noise = 0.5), Verdict::Inaccurate | Verdict::Unsteady));
    assert_eq!(verdict(|visitor| visitor.ticks_per_frame = 10), Verdict::TooSlow);
    assert_eq!(verdict(|visitor| visitor.ticks_per_frame = 50), Verdict::EyesNotSeen);
    assert_eq!(verdict(|visitor| visitor.follows_dots = false), Verdict::Inaccurate);
}

#[test]
fn a_refusal_leads_only_to_a_new_calibration() {
    let mut visitor = Visitor::new(Source::Webcam);
    visitor.follows_dots = false;
    visitor.run();
    assert!(!visitor.procedure.validation().unwrap().advice().is_empty());
    visitor.follows_dots = true;
    assert!(matches!(visitor.run_until(|_| true), Screen::Dot(_, Purpose::Calibration)));
    assert!(matches!(visitor.verdict(), Verdict::Accepted(_)));
}

#[test]
fn trouble_in_the_frames_costs_one_picture_at_most() {
    for (observation, cause) in [
        (Observation::NoFace, Interruption::FaceLost),
        (Observation::SeveralFaces, Interruption::SecondFace),
        (Observation::RepeatedFrame, Interruption::Frozen),
    ] {
        let mut visitor = Visitor::at_the_third_picture();
        visitor.instead = Some(observation);
        assert_eq!((visitor.run(), visitor.finished()), (Screen::Paused(cause), 2));
        visitor.instead = None;
        assert_eq!(visitor.run_until(|screen| matches!(screen, Screen::Picture(_))), Screen::Picture(2));
        assert_eq!((visitor.run(), visitor.finished()), (Screen::Finished, 10));
    }
}

#[test]
fn a_moved_window_or_camera_is_validated_again() {
    let mut visitor = Visitor::at_the_third_picture();
    visitor.procedure.interrupt(Interruption::Hidden);
    assert!(matches!(visitor.run_until(|_| true), Screen::Dot(_, Purpose::Start)));
    visitor.procedure.interrupt(Interruption::Unplugged);
    let started = visitor.now;
    assert!(visitor.run() == Screen::Validated && visitor.now - started < 21_000.0);
    visitor.window.width = 1500.0;
    visitor.procedure.resize(visitor.window);
    assert_eq!(visitor.procedure.screen(), Screen::Paused(Interruption::Resized));
    assert_eq!([visitor.run(), visitor.run()], [Screen::Validated, Screen::Finished]);
    let trials = &visitor.procedure.recording().trials;
    assert_eq!(
        [1, 2].map(|index| (trials[&index].validation, trials[&index].placement.origin[0])),
        [(Some(0), 200.0), (Some(2), 150.0)]
    );
}

#[test]
fn a_few_dots_allow_for_a_moved_head_and_the_pictures_are_kept() {
    for (shift, cause) in [(0.08, Interruption::Drifted), (0.2, Interruption::HeadMoved)] {
        let mut visitor = Visitor::at_the_third_picture();
        visitor.run_until(|screen| matches!(screen, Screen::Dot(..)));
        visitor.head_shift = shift;
        assert_eq!(visitor.run(), Screen::Paused(cause));
        let started = visitor.now;
        assert!(matches!(visitor.verdict(), Verdict::Accepted(Quality::Good | Quality::Typical)));
        assert_eq!(visitor.finished(), 3);
        assert!(visitor.now - started < 21_000.0);
        assert_eq!((visitor.run(), visitor.finished()), (Screen::Finished, 10));
    }
}

#[test]
fn the_dots_before_the_pictures_follow_a_head_that_sinks_slowly() {
    let mut visitor = Visitor::new(Source::Webcam);
    visitor.run();
    for picture in 0..10 {
        visitor.head_shift += 0.015;
        assert_eq!(visitor.run_until(|screen| screen == Screen::Picture(picture)), Screen::Picture(picture));
    }
    assert_eq!(visitor.run(), Screen::Finished);
    // By then the head alone would put the gaze 960 pixels off.
    assert!(visitor.procedure.recording().trials[&9].drift_px.unwrap() < 150.0);
}

#[test]
fn twenty_pictures_have_a_rest_and_take_under_three_minutes() {
    let mut visitor = Visitor::new(Source::Webcam);
    (10..20).for_each(|picture| visitor.procedure.enqueue(picture));
    visitor.run();
    assert_eq!((visitor.run(), visitor.finished()), (Screen::Paused(Interruption::Rest), 10));
    assert_eq!((visitor.run(), visitor.finished()), (Screen::Finished, 20));
    assert!(visitor.now - 5000.0 < 140_000.0);
}

#[test]
fn a_bad_picture_is_repeated_alone_and_more_can_follow() {
    let mut visitor = Visitor::at_the_third_picture();
    let blink = Face { openness: 0.05, ..visitor.face([800.0, 450.0]) };
    visitor.instead = Some(Observation::Face(blink));
    assert_eq!((visitor.run(), visitor.finished()), (Screen::Paused(Interruption::BadPicture), 2));
    visitor.instead = None;
    visitor.run();
    let before = visitor.procedure.recording().trials.clone();
    [4, 11, 11, 20].into_iter().for_each(|picture| visitor.procedure.enqueue(picture));
    assert_eq!(visitor.run_until(|screen| screen == Screen::Picture(11)), Screen::Picture(11));
    visitor.run_until(|screen| screen == Screen::Blank);
    assert_eq!(visitor.run_until(|screen| matches!(screen, Screen::Dot(..))), Screen::Finished);
    assert_eq!(visitor.finished(), 11);
    let after = &visitor.procedure.recording().trials;
    assert_eq!(Vec::from_iter((0..10).filter(|index| before[index] != after[index])), [4]);
}

#[test]
fn the_pointer_needs_no_dots_and_is_trusted_least() {
    let mut visitor = Visitor::new(Source::Pointer);
    assert_eq!(visitor.run(), Screen::Finished);
    let mut recording = visitor.procedure.recording().clone();
    let first = &recording.scanpaths()[&0];
    assert!((first.seconds.unwrap() - 3.0).abs() < 0.05 && first.fixations.len() == 9, "{first:?}");
    assert_eq!([first.fixations[0].x, first.fixations[0].y], ROUTE[1]);
    assert_eq!(recording.quality(), Quality::Poor);

    recording.trials.get_mut(&0).unwrap().stimulus.name = "=1+1.jpg".into();
    assert!(recording.samples_csv(Recording::SUBJECT).unwrap().contains("\n'=1+1.jpg,you,"));
}

#[test]
fn the_head_and_the_pupil_count_and_blinks_do_not() {
    // This viewer turns their head to look sideways, shows only by their pupils how high they look, and blinks on
    // every dot.
    let mut visitor = Visitor::new(Source::Webcam);
    let mut looking = |[x, y]: Point| {
        let mut face = visitor.face([800.0, 450.0]);
        face.head.angles[0] = (x / 4000.0) as f32;
        face.pupil[1] = (y / 10_000.0) as f32;
        face
    };
    let shut = |face: Face| Face { eyes: vec![3.0; 24], ..face };
    let mut estimator = Estimator::default();
    for cell in 0..25 {
        let place = [f64::from(cell % 5) * 400.0, f64::from(cell / 5) * 225.0];
        let mut faces: Vec<_> = (0..20).map(|_| looking(place)).collect();
        faces.push(shut(looking(place)));
        estimator.add(place, 0.0, &faces);
    }
    assert!(estimator.fit());
    assert!(window::distance(estimator.gaze(&looking([1300.0, 300.0])).unwrap(), [1300.0, 300.0]) < 60.0);
    assert_eq!(estimator.gaze(&shut(looking([1300.0, 300.0]))), None);
}

#[test]
fn a_live_run_needs_no_new_dots_and_an_open_ended_picture_gives_gaze_and_keeps_none() {
    let mut visitor = Visitor::at_the_third_picture();
    visitor.procedure = visitor.procedure.without_pictures();
    let stimulus = Stimulus { name: "new.jpg".into(), size: PICTURE };
    visitor.procedure.replace_pictures(stimulus.clone(), false);
    assert_eq!(visitor.run(), Screen::Finished);
    let scanpaths = visitor.procedure.recording().scanpaths();
    assert_eq!((scanpaths.len(), scanpaths[&0].webcam), (1, Some(Quality::Typical)));

    visitor.procedure.replace_pictures(stimulus, true);
    visitor.run_until(|screen| screen == Screen::Picture(0));
    let (appeared, mut misses) = (visitor.now, Vec::new());
    for ms in (0..300).map(|frame| 33.0 * f64::from(frame)) {
        visitor.procedure.tick(appeared + ms);
        let face = visitor.face(WINDOW.at([0.5; 2]));
        let sample = visitor.procedure.observe(appeared + ms, Observation::Face(face)).unwrap();
        assert!((sample.ms - ms).abs() < 1e-6);
        misses.push((sample.x - 400.0).hypot(sample.y - 300.0));
    }
    assert!(misses.iter().sum::<f64>() / 300.0 < 60.0 && visitor.finished() == 0);
    visitor.procedure.tick(appeared + 13_000.0);
    assert_eq!(visitor.procedure.screen(), Screen::Paused(Interruption::Frozen));
}

#[test]
fn every_picture_that_was_accepted_has_a_scanpath() {
    let mut visitor = Visitor::new(Source::Pointer);
    visitor.run();
    let mut recording = visitor.procedure.recording().clone();
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for (&index, trial) in &mut recording.trials {
        for sample in &mut trial.samples {
            // The sixth is steady and hardly moves, and the others shake.
            let [x, y] = [sample.x, sample.y];
            let shaken = [x, y].map(|at| at + random.random_range(-60.0..60.0));
            [sample.x, sample.y] = if index == 5 { [x, y].map(|at| 300.0 + at / 10.0) } else { shaken };
        }
        assert!(trial.is_usable(), "{index}");
    }
    assert_eq!(recording.scanpaths().len(), recording.trials.len());
}

#[test]
fn after_a_pause_the_pointers_picture_waits_for_its_dot() {
    let mut visitor = Visitor::new(Source::Pointer);
    visitor.run_until(|screen| matches!(screen, Screen::Picture(_)));
    visitor.procedure.interrupt(Interruption::Hidden);
    visitor.procedure.resume();
    let Screen::Dot(place, _) = visitor.procedure.screen() else { panic!("no dot") };
    for (ms, is_shown) in [(0.0, false), (400.0, false), (600.0, true)] {
        visitor.procedure.point_at(place);
        visitor.procedure.tick(1e6 + ms);
        assert_eq!(matches!(visitor.procedure.screen(), Screen::Picture(_)), is_shown);
    }
}

#[test]
fn leaving_just_after_a_picture_keeps_it_and_leaving_during_one_does_not() {
    let mut visitor = Visitor::at_the_third_picture();
    visitor.procedure.stop();
    assert_eq!(visitor.finished(), 2);
    for (finished, then) in (3..10).map(|count| (count, Screen::Ready)).chain([(10, Screen::Finished)]) {
        visitor.run_until(|screen| screen == Screen::Blank);
        visitor.procedure.stop();
        assert_eq!((visitor.finished(), visitor.procedure.screen()), (finished, then));
    }
}

#[test]
fn a_new_picture_does_not_get_the_gaze_on_the_one_before() {
    let mut visitor = Visitor::at_the_third_picture();
    visitor.run_until(|screen| screen == Screen::Blank);
    visitor.procedure.replace_pictures(Stimulus { name: "new.jpg".into(), size: PICTURE }, false);
    visitor.procedure.stop();
    assert_eq!(visitor.finished(), 0);
}
