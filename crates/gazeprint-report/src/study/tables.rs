//! A study's numbers.

use anyhow::Result;
use gazeprint_core::{Interval, Table, rounded};
use serde_json::Value;

use super::{Findings, TRAITS, Viewer};

const PLACES: i32 = 4;

impl Findings {
    pub const FILES: [&'static str; 4] = ["viewers.csv", "trials.csv", "reliability.csv", "report.html"];

    /// The folder beside them.
    pub const PROFILES: &'static str = "profiles";

    /// In the order of `FILES`.
    pub fn tables(&self) -> [Table<'_>; 3] {
        [self.of_viewers(), self.of_trials(), self.of_reliability()]
    }

    /// The text of each of `FILES`.
    pub fn files(&self) -> Result<[String; 4]> {
        let [viewers, trials, reliability] = self.tables().map(Table::csv);
        Ok([viewers?, trials?, reliability?, self.html()])
    }

    fn of_viewers(&self) -> Table<'_> {
        let rows =
            self.viewers.iter().map(|Viewer { subject, concerns, recording, traits, gain, .. }| {
                let mut row = vec![subject.into()];
                row.extend(traits.iter().chain([gain]).flat_map(|&figure| cells(figure)));
                let quality = recording.as_ref().map(|each| {
                    let [seconds, fixating, off] =
                        [each.seconds, each.in_fixations, each.off_picture].map(number);
                    [each.pictures.into(), each.fixations.into(), seconds, fixating, off]
                });
                row.extend(quality.unwrap_or_default());
                row.push((!concerns.is_empty()).then(|| concerns.join(" ")).into());
                row
            });
        let figures = Vec::from_iter(TRAITS.iter().map(|each| each.name).chain(["gain"]));
        let mut table = Table::new(&["subject"], &figures, rows);
        table.titles.extend(
            ["pictures", "fixations", "seconds", "in_fixations", "off_picture", "concerns"].map(Into::into),
        );
        table
    }

    fn of_trials(&self) -> Table<'_> {
        let rows = self.viewers.iter().flat_map(|Viewer { subject, trials, .. }| {
            trials.iter().map(move |(name, traits)| {
                let traits = traits.iter().map(|value| value.map_or(Value::Null, number));
                [subject.into(), name[..].into()].into_iter().chain(traits).collect()
            })
        });
        Table::new(&[&["subject", "name"], &TRAITS.map(|each| each.name)[..]].concat(), &[], rows)
    }

    fn of_reliability(&self) -> Table<'_> {
        let rows = TRAITS.iter().zip(self.reliabilities).filter_map(|(each, found)| {
            let found = found?;
            let row = [
                each.name.into(),
                number(found.pictures),
                number(found.at_ten_pictures().value.mean),
                found.pictures_needed().into(),
            ];
            Some(row.into_iter().chain(cells(Some(found.value))).collect())
        });
        Table::new(&["trait", "pictures", "at_ten_pictures", "pictures_needed"], &["reliability"], rows)
    }
}

fn number(value: f64) -> Value {
    rounded(value, PLACES).into()
}

fn cells(figure: Option<Interval>) -> [Value; 3] {
    Interval::cells(figure.map(|figure| figure.map(|value| rounded(value, PLACES))))
}
