//! Signs that a file is in other units, or another order, than it was read in, and settings that it has no use for.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use gazeprint_core::{MAX_SECONDS, Problem, Remedy};

use crate::options::{Choice, Options, Origin, Role, Setting, Units};
use crate::space::Frame;
use crate::study::Trial;

pub fn are_plausible(trials: &[Trial], options: &Options) -> Result<()> {
    let fixations =
        || trials.iter().flat_map(|trial| trial.fixations.iter().map(|at| (at, trial.space.units)));
    let count = fixations().count();
    let most = |is_odd: &dyn Fn(f64) -> bool| 2 * fixations().filter(|(at, _)| is_odd(at.ms)).count() > count;
    ensure!(
        !most(&|ms| ms < 10.0),
        options.problem("most durations are under 10, which looks like seconds", [Remedy::DurationUnit])
    );
    ensure!(
        !most(&|ms| ms > 30_000.0),
        options
            .problem("most durations are over 30,000, which looks like microseconds", [Remedy::DurationUnit])
    );
    let small = |units, most: f64| {
        fixations().filter(|&(at, own)| own == units && at.x.abs() <= most && at.y.abs() <= most).count()
    };
    ensure!(
        10 * small(Units::Pixels, 1.5) <= 8 * count,
        options.problem(
            "nearly every x and y is about 1 or less, which looks like fractions or PsychoPy's units",
            [Remedy::Units]
        )
    );
    for (units, most) in
        [(Units::Fractions, 5.0), (Units::Percent, 150.0), (Units::Height, 5.0), (Units::PsychopyNorm, 5.0)]
    {
        ensure!(
            2 * small(units, most) >= fixations().filter(|&(_, own)| own == units).count(),
            options.problem(
                &format!("most x and y are too large for {}, which looks like pixels", units.word()),
                [Remedy::Units]
            )
        );
    }
    for Trial { subject, name, fixations, .. } in trials {
        let ms: f64 = fixations.iter().map(|at| at.ms).sum();
        ensure!(
            ms / 1000.0 <= MAX_SECONDS,
            options.problem(
                &format!("viewer {subject} looks at {name} for over the limit of a day"),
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

pub fn are_in_order(trials: &[Trial], options: &Options) -> Result<()> {
    let timed = || trials.iter().filter(|trial| trial.onsets.len() > 1);
    let overlaps = |trial: &&Trial| {
        let lasting: f64 = trial.fixations.iter().rev().skip(1).map(|at| at.ms).sum();
        trial.onsets[trial.onsets.len() - 1] - trial.onsets[0] < lasting / 10.0
    };
    ensure!(
        2 * timed().filter(overlaps).count() <= timed().count(),
        options.problem(
            "each fixation begins long before the last has ended, so a unit of time is wrong or the rows are samples",
            [Remedy::TimeUnit, Remedy::DurationUnit, Remedy::NoColumn(Role::Duration.word().into())]
        )
    );
    Ok(())
}

/// Gaze that is counted from the centre is negative about half of the time, on each axis.
pub fn are_from_a_corner(trials: &[Trial], options: &Options) -> Result<()> {
    let is_assumed = |trial: &&Trial| {
        options.origin.is_none()
            && trial.space.origin == Origin::TopLeft
            && trial.space.frame != Frame::Picture
    };
    let fixations = || trials.iter().filter(is_assumed).flat_map(|trial| &trial.fixations);
    let count = fixations().count();
    let negative = [fixations().filter(|at| at.x < 0.0).count(), fixations().filter(|at| at.y < 0.0).count()];
    let off = fixations().filter(|at| at.x < 0.0 || at.y < 0.0).count();
    ensure!(
        count < 3 || 2 * off <= count || negative.iter().any(|&own| 4 * own < count),
        Problem::new("most places have a negative x or y, as if 0,0 were the centre", [Remedy::Origin])
    );
    Ok(())
}

pub fn are_used(options: &Options, used: &HashSet<Setting>) -> Result<()> {
    let column = |(role, title): &(Role, String)| {
        let why = match title.trim() {
            "" => format!("no column is read as {}", role.word()),
            title => format!("no column or variable {title:?} is read as {}", role.word()),
        };
        (Setting::Column(*role), format!("column {}", role.word()), why)
    };
    let absent = |words: &String| format!("no message has the words {words:?}");
    let others = [
        (
            Setting::TimeUnit,
            "time-unit",
            options.time_unit.map(|_| "it has no times of an unknown unit".into()),
        ),
        (
            Setting::DurationUnit,
            "duration-unit",
            options.duration_unit.map(|_| "it has no durations of an unknown unit".into()),
        ),
        (
            Setting::Eye,
            "eye",
            options.eye.map(|eye| format!("none of its gaze is marked as {:?}", eye.word())),
        ),
        (
            Setting::Jitter,
            "jitter",
            options.jitter.map(|_| "its fixations are not found from samples".into()),
        ),
        (Setting::OnsetMessage, "onset-message", options.onset_message.as_ref().map(absent)),
        (Setting::OffsetMessage, "offset-message", options.offset_message.as_ref().map(absent)),
    ];
    let others = others.into_iter().filter_map(|(setting, name, why)| Some((setting, name.to_owned(), why?)));
    match options.columns.iter().map(column).chain(others).find(|(setting, ..)| !used.contains(setting)) {
        Some((_, name, why)) => {
            let cause = format!("the setting of {} has no effect, since {why}", name.replace('-', " "));
            bail!(Problem::new(cause, [Remedy::Omit(name)]))
        }
        None => Ok(()),
    }
}
