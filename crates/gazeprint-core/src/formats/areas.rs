//! Tables of the attention that areas of interest get.

use std::collections::HashMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::table::Table;
use crate::{Area, Attention, Change, Interval, Subject};

/// One viewer's attention to one area.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AreaResult {
    pub image: String,
    #[serde(flatten)]
    pub area: Area,
    pub subject: Subject,
    pub seconds: f64,
    /// What was searched for: its words, or its picture's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(flatten)]
    pub attention: Attention,
}

/// An area on a later picture, and its namesake on the first.
pub struct AreaChange<'a> {
    pub result: &'a AreaResult,
    pub baseline: &'a AreaResult,
    pub change: Change,
}

impl AreaResult {
    /// Each later picture against the first. Several areas of one name are paired in their order.
    pub fn changes(results: &[Self]) -> Vec<AreaChange<'_>> {
        let mut namesakes = HashMap::<_, usize>::new();
        let mut baselines = HashMap::new();
        let mut changes = Vec::new();
        for result @ Self { image, area, subject, attention, .. } in results {
            let count = namesakes.entry((image, &area.name, subject)).or_default();
            *count += 1;
            let key = (&area.name, subject, *count);
            if *image == results[0].image {
                baselines.insert(key, result);
            } else if let Some(&baseline) = baselines.get(&key) {
                changes.push(AreaChange { result, baseline, change: attention.minus(&baseline.attention) });
            }
        }
        changes
    }

    pub fn table(results: &[Self]) -> Table<'_> {
        let rows = results.iter().map(|Self { image, area, subject, seconds, attention, .. }| {
            let mut row = vec![image[..].into(), area.name[..].into()];
            row.extend([area.x, area.y, area.width, area.height].map(Value::from));
            row.extend([subject.into(), (*seconds).into()]);
            let Attention { seen, first_look_ms, dwell_share, until_seen_ms, seen_first, .. } = *attention;
            let figures = [Some(seen), first_look_ms, dwell_share, until_seen_ms, Some(seen_first)];
            row.extend(figures.into_iter().flat_map(Interval::cells));
            row
        });
        Table::new(
            &["image", "name", "x", "y", "width", "height", "subject", "seconds"],
            &["seen", "first_look_ms", "dwell_share", "until_seen_ms", "seen_first"],
            rows,
        )
        .of_search(results)
    }

    pub fn table_over_time(results: &[Self]) -> Table<'_> {
        let rows = results.iter().flat_map(|Self { image, area, subject, attention, .. }| {
            attention.seen_by.iter().map(move |by| {
                let row = [image[..].into(), area.name[..].into(), subject.into(), by.seconds.into()];
                row.into_iter().chain(Interval::cells(Some(by.seen))).collect()
            })
        });
        Table::new(&["image", "name", "subject", "seconds"], &["seen"], rows).of_search(results)
    }

    pub fn table_of_changes(results: &[Self]) -> Table<'_> {
        let rows = Self::changes(results).into_iter().map(|AreaChange { result, baseline, change }| {
            let mut row =
                [&result.image, &baseline.image, &result.area.name].map(|name| name[..].into()).to_vec();
            row.push(Value::from(&result.subject));
            let figures =
                [Some(change.seen), change.until_seen_ms, Some(change.seen_first), change.dwell_share];
            row.extend(figures.into_iter().flat_map(Interval::cells));
            row
        });
        Table::new(
            &["image", "baseline", "name", "subject"],
            &["seen", "until_seen_ms", "seen_first", "dwell_share"],
            rows,
        )
        .of_search(results)
    }
}

impl Table<'_> {
    /// The figures of a search get a last column, so that they cannot pass for free viewing.
    fn of_search(mut self, results: &[AreaResult]) -> Self {
        if let Some(target) = results.first().and_then(|first| first.target.clone()) {
            self.titles.push("target".into());
            self.rows = Box::new(self.rows.map(move |row| [row, vec![target[..].into()]].concat()));
        }
        self
    }
}

pub fn write_areas_json(results: &[AreaResult]) -> Result<String> {
    Ok(serde_json::to_string_pretty(results)? + "\n")
}
