//! A row of RealEye's raw gazes, which holds a whole trial.

use anyhow::{Context, Result};
use serde_json::Value;

use super::row::Row;
use crate::builder::StudyBuilder;
use crate::options::Role;
use crate::space::Space;
use crate::timeline::Display;
use crate::validity::gaze_point;

pub fn add(row: &Row, builder: &mut StudyBuilder) -> Result<()> {
    row.check_shape()?;
    let samples: Vec<Vec<Value>> = serde_json::from_str(row.given(Role::X).unwrap_or("[]")).context(
        "its test_raw_data is cut short or damaged; a spreadsheet cuts long cells, so use RealEye's own file",
    )?;
    let space = Space { screen: row.screen()?, ..row.format.units.space };
    let mut recording =
        builder.open(row.given(Role::Subject), row.given(Role::Name), row.text(Role::Trial), space)?;
    recording.zero_ms = Some(0.0);
    for sample in samples {
        let [x, y, ms, scroll] = [0, 1, 2, 3].map(|index| sample.get(index).and_then(Value::as_f64));
        let place = gaze_point(x, y, &space).map(|[x, y]| [x, y + scroll.unwrap_or(0.0)]);
        builder.add_sample(&mut recording, ms.context("a sample has no time")?, place, Vec::new)?;
    }
    builder.close(recording, &[Display::default()])
}
