//! The guided calibration's pages, and which pictures it shows when.

use std::ops::Range;

use gazeprint_webcam::{Interruption, ROUND, Recording, Screen, Source};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Page {
    Intro,
    Guide(Option<Interruption>),
    /// It lasts through all the dots and pictures.
    Stage,
    Accuracy,
    Review,
    /// The profile's test on this picture.
    Trial(usize),
}

impl Page {
    /// `screen` is `None` until the visitor has agreed to begin.
    pub fn of(screen: Option<Screen>, tested: Option<usize>) -> Self {
        match screen {
            None => Self::Intro,
            Some(Screen::Ready) => Self::Guide(None),
            Some(Screen::Paused(cause)) => Self::Guide(Some(cause)),
            Some(Screen::Dot(..) | Screen::Picture(_) | Screen::Blank) => Self::Stage,
            Some(Screen::Validated) => Self::Accuracy,
            Some(Screen::Finished) => tested.map_or(Self::Review, Self::Trial),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Intro => "intro",
            Self::Guide(_) => "guide",
            Self::Stage => "stage",
            Self::Accuracy => "accuracy",
            Self::Review => "review",
            Self::Trial(_) => "trial",
        }
    }
}

/// What follows the last picture.
#[derive(Debug, PartialEq)]
pub enum Ending {
    Calibrate,
    ShowTest,
    /// A test was given up. The profile stays as it is.
    DropTest,
}

impl Ending {
    pub fn of(tested: Option<usize>, recording: &Recording) -> Self {
        match tested {
            None => Self::Calibrate,
            Some(picture) if recording.trials.contains_key(&picture) => Self::ShowTest,
            Some(_) => Self::DropTest,
        }
    }
}

/// A picture set's indices: first those to calibrate on, and then those held out to test the profile on.
pub struct Schedule {
    pub held_out: Range<usize>,
}

impl Schedule {
    /// How many pictures are shown unasked, if the set has them. The pointer is only a try-out.
    pub fn usual_count(source: Source) -> usize {
        if source == Source::Webcam { 2 * ROUND } else { ROUND }
    }

    pub fn first_count(&self, source: Source) -> usize {
        self.held_out.start.min(Self::usual_count(source))
    }

    pub fn next_round(&self, recording: &Recording) -> Vec<usize> {
        (0..self.held_out.start).filter(|index| !recording.trials.contains_key(index)).take(ROUND).collect()
    }

    pub fn next_test(&self, recording: &Recording) -> Option<usize> {
        self.held_out.clone().find(|index| !recording.trials.contains_key(index))
    }

    /// The part of `recording` that the profile is made from.
    pub fn support(&self, recording: Recording) -> Recording {
        let mut support = Recording { trials: Default::default(), ..recording };
        support
            .trials
            .extend(recording.trials.into_iter().filter(|(index, _)| !self.held_out.contains(index)));
        support
    }
}

#[cfg(test)]
mod tests {
    use gazeprint_core::Size;
    use gazeprint_webcam::{Procedure, Source, Stimulus, Window};

    use super::*;

    const SCHEDULE: Schedule = Schedule { held_out: 12..14 };

    fn procedure() -> Procedure {
        let stimuli =
            vec![Stimulus { name: "a.png".into(), size: Size::new(800, 600) }; SCHEDULE.held_out.end];
        Procedure::new(
            Source::Pointer,
            stimuli,
            SCHEDULE.first_count(Source::Pointer),
            Window { width: 800.0, height: 600.0 },
        )
    }

    /// Points at each dot, and at two places in turn on each picture.
    fn record(procedure: &mut Procedure) {
        procedure.resume();
        for frame in 0..10_000 {
            procedure.point_at(match procedure.screen() {
                Screen::Dot(place, _) => place,
                _ => [200.0 + 400.0 * f64::from(frame / 60 % 2), 300.0],
            });
            procedure.tick(16.0 * f64::from(frame));
        }
    }

    #[test]
    fn a_calibration_goes_from_the_intro_through_a_pause_to_the_review() {
        let page = |procedure: &Procedure| Page::of(Some(procedure.screen()), None);
        let mut procedure = procedure();
        assert_eq!([Page::of(None, None), page(&procedure)], [Page::Intro, Page::Guide(None)]);
        procedure.resume();
        assert_eq!(page(&procedure), Page::Stage);
        procedure.interrupt(Interruption::Hidden);
        assert_eq!(page(&procedure), Page::Guide(Some(Interruption::Hidden)));
        record(&mut procedure);
        assert_eq!(page(&procedure), Page::Review);
        assert_eq!(Ending::of(None, procedure.recording()), Ending::Calibrate);
        assert_eq!(SCHEDULE.next_round(procedure.recording()), [10, 11]);
    }

    #[test]
    fn a_test_uses_a_held_out_picture_once_and_stays_out_of_the_profile() {
        let mut procedure = procedure();
        record(&mut procedure);
        let support = procedure.recording().clone();
        for picture in SCHEDULE.held_out {
            assert_eq!(SCHEDULE.next_test(procedure.recording()), Some(picture));
            assert_eq!(Ending::of(Some(picture), procedure.recording()), Ending::DropTest);
            procedure.enqueue(picture);
            record(&mut procedure);
            assert_eq!(Ending::of(Some(picture), procedure.recording()), Ending::ShowTest);
            assert_eq!(Page::of(Some(procedure.screen()), Some(picture)), Page::Trial(picture));
        }
        assert_eq!(SCHEDULE.next_test(procedure.recording()), None);
        assert!(support.trials.len() == ROUND && SCHEDULE.support(procedure.recording().clone()) == support);
    }

    #[test]
    fn a_webcam_gets_twenty_pictures_if_the_set_has_them() {
        assert_eq!(
            [3, 40].map(|count| Schedule { held_out: count..count }.first_count(Source::Webcam)),
            [3, 20]
        );
    }
}
