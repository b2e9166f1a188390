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
    /// A window of seconds that holds every fixation.
    pub const ALWAYS: Range<f64> = 0.0..f64::INFINITY;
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

    pub fn window([from, to]: [f64; 2]) -> Result<Range<f64>> {
        ensure!(0.0 <= from && from < to, "the window must end after it begins");
        Ok(from..to)
    }

    /// The share of each of the draws' fixations that lies in a `window` of seconds. It is an error if none does.
    pub fn shares_in(draws: &[Vec<Fixation>], window: &Range<f64>) -> Result<Vec<f64>> {
        let times = draws.iter().flat_map(|draw| Self::timeline(draw));
        let shares = Vec::from_iter(times.map(|(_, Range { start, end })| {
            (end.min(window.end) - start.max(window.start)).max(0.0) / (end - start).max(f64::MIN_POSITIVE)
        }));
        ensure!(
            shares.iter().any(|&share| share > 0.0),
            "no fixation falls in that window; the first begins {} s after the picture appears, and none after it goes",
            Self::LATENCY_SECONDS
        );
        Ok(shares)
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
