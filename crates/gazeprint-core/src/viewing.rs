//! The circumstances of a look at a picture: for how long, and from where.

use std::ops::Range;

use anyhow::{Result, ensure};

use crate::{Fixation, Scanpath};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewing {
    /// How long the picture is shown.
    pub seconds: f64,
    /// Where the eye is when it appears, in pixels. `None` is the centre.
    pub start: Option<[f64; 2]>,
    /// The trial ends after this many fixations, if not before.
    pub most_fixations: Option<usize>,
    /// It did end so, which makes its end no decision of the viewer's.
    pub was_cut: bool,
    /// `seconds` is a guess, so no decision to stop can be scored.
    pub is_untimed: bool,
}

impl Default for Viewing {
    fn default() -> Self {
        Self::lasting(3.0)
    }
}

impl Viewing {
    /// Typical times, since most recordings hold durations only: from the picture's appearance to
    /// the first chosen fixation, and from the end of one fixation to the next.
    pub const LATENCY_SECONDS: f64 = 0.25;
    pub const SACCADE_SECONDS: f64 = 0.045;
    /// Choosing a typical scanpath costs the square of its length.
    pub const MAX_PREDICTED_SECONDS: f64 = 60.0;

    /// From the centre.
    pub const fn lasting(seconds: f64) -> Self {
        Self { seconds, start: None, most_fixations: None, was_cut: false, is_untimed: false }
    }

    pub fn of(Scanpath { seconds, start, search, is_untimed, .. }: &Scanpath) -> Self {
        Self {
            seconds: seconds.unwrap_or(Self::default().seconds),
            start: *start,
            // Where no start is set apart, the first fixation follows no saccade.
            most_fixations: search.saccades_allowed.map(|saccades| saccades + usize::from(start.is_none())),
            was_cut: search.was_cut(),
            is_untimed: *is_untimed,
        }
    }

    /// Each fixation with its seconds from the picture's appearance, at the typical times.
    pub fn timeline(fixations: &[Fixation]) -> impl Iterator<Item = (&Fixation, Range<f64>)> {
        fixations.iter().scan(Self::LATENCY_SECONDS, |onset, fixation| {
            let time = *onset..*onset + fixation.ms / 1000.0;
            *onset = time.end + Self::SACCADE_SECONDS;
            Some((fixation, time))
        })
    }

    /// Whether `fixations` could not have fitted into the time, give or take a last one that ran over.
    pub fn is_too_short_for(self, fixations: &[Fixation]) -> bool {
        fixations.iter().rev().skip(1).map(|fixation| fixation.ms).sum::<f64>() > 1100.0 * self.seconds
    }

    pub fn check_predictable(self) -> Result<()> {
        ensure!(
            self.seconds > 0.0 && self.seconds <= Self::MAX_PREDICTED_SECONDS,
            "the viewing time is {} seconds, and must be above 0 and at most {}",
            self.seconds,
            Self::MAX_PREDICTED_SECONDS
        );
        Ok(())
    }
}
