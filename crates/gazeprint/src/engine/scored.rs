//! Scanpaths' log-likelihoods, in total and as tables.

use std::collections::HashMap;

use gazeprint_core::{Bits, Fixation, Problem, Subject, Table, rounded};
use serde_json::Value;

/// Finer than any model's own precision.
const PLACES: i32 = 6;
const BITS: [&str; 6] =
    ["location", "duration", "stop", "average_location", "average_duration", "average_stop"];

pub struct Likelihood {
    /// Whose they are. With none, it holds the average viewer.
    pub profiles: Vec<Subject>,
    pub(super) trials: Vec<ScoredTrial>,
    /// `FoundSetup::summary`, if the scanpaths are one viewer's.
    pub setup: Vec<(&'static str, String)>,
    pub warnings: Vec<Problem>,
}

pub(super) struct ScoredTrial {
    pub name: String,
    pub subject: Subject,
    pub number: usize,
    /// Under each profile, and last under the average viewer.
    pub totals: Vec<Bits>,
    /// Those that were scored, as they were recorded and with their places in the record.
    pub fixations: Vec<(usize, Fixation)>,
    /// `totals` for each of them, if that was asked for.
    pub each: Vec<Vec<Bits>>,
}

/// One viewer's scanpaths under one profile.
pub struct Pairing<'a> {
    pub subject: &'a Subject,
    pub profile: &'a Subject,
    pub own: Bits,
    pub average: Bits,
}

impl Likelihood {
    /// Of all the scanpaths: under the first profile, and under the average viewer.
    pub fn totals(&self) -> [Bits; 2] {
        totals(&Vec::from_iter(&self.trials), 0)
    }

    pub fn pairings(&self) -> Vec<Pairing<'_>> {
        let mut by_viewer: HashMap<_, Vec<_>> = HashMap::new();
        self.trials.iter().for_each(|trial| by_viewer.entry(&trial.subject).or_default().push(trial));
        let mut by_viewer = Vec::from_iter(by_viewer);
        by_viewer.sort_by_cached_key(|(subject, trials)| (subject.order(), trials[0].number));
        let pairs = by_viewer.iter().flat_map(|&(subject, ref trials)| {
            self.profiles.iter().enumerate().map(move |(index, profile)| {
                let [own, average] = totals(trials, index);
                Pairing { subject, profile, own, average }
            })
        });
        pairs.collect()
    }

    /// In bits per fixation.
    pub fn of_pairings(&self) -> Table<'_> {
        let rows = self.pairings().into_iter().map(|Pairing { subject, profile, own, average }| {
            let row = [subject.into(), profile.into(), own.fixations.into()];
            row.into_iter()
                .chain(cells([own, average]))
                .chain([rounded(own.gain_over(average), PLACES).into()])
                .collect()
        });
        Table::new(&[&["subject", "profile", "fixations"], &BITS[..], &["gain"]].concat(), &[], rows)
    }

    /// A row for each fixation under each profile.
    pub fn of_fixations(&self) -> Table<'_> {
        let each = self
            .profiles
            .iter()
            .enumerate()
            .flat_map(|profile| self.trials.iter().map(move |trial| (profile, trial)));
        let rows = each.flat_map(
            |((index, profile), ScoredTrial { name, subject, number, fixations, each, .. })| {
                let bits = each
                    .get(index)
                    .zip(each.last())
                    .into_iter()
                    .flat_map(|(own, average)| own.iter().zip(average));
                fixations.iter().zip(bits).map(move |(&(place, Fixation { x, y, ms }), (&own, &average))| {
                    let mut row = vec![name[..].into(), subject.into(), (*number).into(), place.into()];
                    row.extend([x, y, ms].map(Value::from));
                    row.extend([profile.into()].into_iter().chain(cells([own, average])));
                    row
                })
            },
        );
        Table::new(
            &[&["name", "subject", "trial", "index", "x", "y", "ms", "profile"], &BITS[..]].concat(),
            &[],
            rows,
        )
    }
}

fn totals(trials: &[&ScoredTrial], profile: usize) -> [Bits; 2] {
    let average = trials.iter().filter_map(|trial| trial.totals.last().copied());
    [trials.iter().map(|trial| trial.totals[profile]).sum(), average.sum()]
}

fn cells(both: [Bits; 2]) -> impl Iterator<Item = Value> {
    both.into_iter()
        .flat_map(|bits| bits.per_fixation().into_iter().take(3))
        .map(|bits| rounded(bits, PLACES).into())
}
