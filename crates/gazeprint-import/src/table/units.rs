//! The units of a table's places and times: the user's, else its own, else its layout's.

use anyhow::{Result, bail};
use gazeprint_core::{Problem, Remedy};

use super::columns::ROLES;
use super::header::Header;
use super::title::{place_unit, time_unit};
use crate::options::{Options, Role, TimeUnit};
use crate::space::Space;

pub struct TableUnits {
    pub space: Space,
    /// For each role that holds times. `None` is ms or µs, which the durations will tell.
    times: [Option<TimeUnit>; ROLES],
}

impl TableUnits {
    pub fn of(header: &Header, options: &Options) -> Result<Self> {
        let layout = header.layout;
        let mut space = layout.space;
        if let Some((units, frame)) =
            own(header, Role::X, place_unit, Remedy::Units, options.units.is_some())?
        {
            space = Space { frame: frame.unwrap_or(space.frame), ..space }.in_units(units);
        }
        let own_clock = |role| own(header, role, time_unit, Remedy::TimeUnit, options.time_unit.is_some());
        let mut times = [None; ROLES];
        for role in [Role::Time, Role::Onset, Role::End] {
            times[role as usize] = options.time_unit.or(own_clock(role)?).or(layout.clock);
        }
        let rows = times[if header.has(Role::Onset) { Role::Onset } else { Role::Time } as usize];
        for role in [Role::Shown, Role::Hidden, Role::TrialStart] {
            times[role as usize] = options.time_unit.or(own_clock(role)?).or(rows);
        }
        let is_settled = options.duration_unit.is_some();
        let duration = own(header, Role::Duration, time_unit, Remedy::DurationUnit, is_settled)?;
        let shared = options.time_unit.filter(|_| layout.is_plain);
        times[Role::Duration as usize] =
            options.duration_unit.or(duration).or(shared).or(Some(layout.duration_unit));
        Ok(Self { space: space.with(options), times })
    }

    pub fn time(&self, role: Role) -> Option<TimeUnit> {
        self.times[role as usize]
    }
}

/// In a plain table, a unit that `known` does not know is an error unless the user has given the unit.
fn own<T>(
    header: &Header,
    role: Role,
    known: fn(&str) -> Option<T>,
    remedy: Remedy,
    is_settled: bool,
) -> Result<Option<T>> {
    let Some((title, unit)) = header.title(role).zip(header.unit(role)) else { return Ok(None) };
    match known(&unit) {
        None if header.layout.is_plain && !is_settled => bail!(Problem::new(
            format!(
                "the column {title:?} is in {unit:?}, which Gazeprint cannot convert, so it needs converting first unless that is wrong"
            ),
            [remedy]
        )),
        unit => Ok(unit),
    }
}
