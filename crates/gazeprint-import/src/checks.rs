//! Signs that a file is in other units, or another order, than it was read in.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use gazeprint_core::{MAX_SECONDS, Problem, Remedy};

use crate::options::{Choice, Role, Units};
use crate::study::Trial;

pub fn are_plausible(trials: &[Trial]) -> Result<()> {
    let fixations =
        || trials.iter().flat_map(|trial| trial.fixations.iter().map(|at| (at, trial.space.units)));
    let count = fixations().count();
    let most = |is_odd: &dyn Fn(f64) -> bool| 2 * fixations().filter(|(at, _)| is_odd(at.ms)).count() > count;
    ensure!(
        !most(&|ms| ms < 10.0),
        Problem::new("most durations are under 10, which looks like seconds", [Remedy::DurationUnit])
    );
    ensure!(
        !most(&|ms| ms > 30_000.0),
        Problem::new("most durations are over 30,000, which looks like microseconds", [Remedy::DurationUnit])
    );
    let small = |units, most: f64| {
        fixations().filter(|&(at, own)| own == units && at.x.abs() <= most && at.y.abs() <= most).count()
    };
    ensure!(
        10 * small(Units::Pixels, 1.5) <= 8 * count,
        Problem::new("nearly every x and y is about 1 or less, which looks like fractions", [Remedy::Units])
    );
    let fractions = fixations().filter(|&(_, units)| units == Units::Fractions).count();
    ensure!(
        2 * small(Units::Fractions, 5.0) >= fractions,
        Problem::new("most x and y are far above 1, which looks like pixels", [Remedy::Units])
    );
    for Trial { subject, name, fixations, .. } in trials {
        let ms: f64 = fixations.iter().map(|at| at.ms).sum();
        ensure!(
            ms / 1000.0 <= MAX_SECONDS,
            Problem::new(
                format!("viewer {subject} looks at {name} for over the limit of a day"),
                [Remedy::TimeUnit]
            )
        );
    }
    Ok(())
}

/// In a table that does not number its trials, each trial's rows must be consecutive.
pub fn are_together(trials: &[Trial]) -> Result<()> {
    let lone = trials.iter().filter(|trial| trial.fixations.len() == 1).count();
    let distinct = HashSet::<_>::from_iter(trials.iter().map(|trial| (&trial.subject, &trial.name))).len();
    ensure!(
        2 * lone <= trials.len() || 3 * distinct > 2 * trials.len(),
        "each picture's fixations are scattered among others; sort the rows by viewer, picture and time"
    );
    Ok(())
}

pub fn are_in_order(trials: &[Trial]) -> Result<()> {
    let timed = || trials.iter().filter(|trial| trial.onsets.len() > 1);
    let overlaps = |trial: &&Trial| {
        let lasting: f64 = trial.fixations.iter().rev().skip(1).map(|at| at.ms).sum();
        trial.onsets[trial.onsets.len() - 1] - trial.onsets[0] < lasting / 10.0
    };
    ensure!(
        2 * timed().filter(overlaps).count() <= timed().count(),
        Problem::new(
            "each fixation begins long before the last has ended, so a unit of time is wrong or the rows are samples",
            [Remedy::TimeUnit, Remedy::DurationUnit, Remedy::NoColumn(Role::Duration.word().into())]
        )
    );
    Ok(())
}
