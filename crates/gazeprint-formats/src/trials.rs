//! A plain table of gaze samples or of fixations, as scanpaths and back.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use gazeprint_core::gaze::{Sample, detect_fixations, estimate_jitter, interval_ms};
use gazeprint_core::{Fixation, Scanpath, Subject};

use crate::scanpaths::{MAX_COORDINATE, MAX_TOTAL_MS, check_fixations};
use crate::spreadsheet::as_text;
use crate::table::{Column, Row, Table};

pub const COLUMNS: [Column; 7] =
    [Column::Name, Column::Subject, Column::Trial, Column::Time, Column::X, Column::Y, Column::Duration];

/// No tracker is faster, so shorter intervals are seconds.
const SHORTEST_INTERVAL_MS: f64 = 0.25;
/// A fixation takes several samples.
const LONGEST_INTERVAL_MS: f64 = 200.0;

/// One viewer's rows on one picture, up to their next picture or `trial`.
struct Trial<T> {
    name: String,
    mark: String,
    subject: Subject,
    rows: Vec<T>,
}

/// The scanpaths, and notes on how they were found. Without `jitter`, each viewer's is estimated.
pub fn read(table: &Table, jitter: Option<f64>) -> Result<(Vec<Scanpath>, Vec<String>)> {
    ensure!(
        table.has(Column::Name) && (table.has(Column::Duration) || table.has(Column::Time)),
        "a table needs the columns name, subject, time, x and y for samples, or name, subject, x, y and duration for fixations"
    );
    if table.has(Column::Duration) {
        Ok((from_fixations(table)?, Vec::new()))
    } else {
        from_samples(table, jitter)
    }
}

pub fn write_fixations_csv(scanpaths: &[Scanpath]) -> Result<String> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(["name", "subject", "trial", "x", "y", "duration"])?;
    for (trial, Scanpath { name, subject, fixations, .. }) in (1..).zip(scanpaths) {
        for Fixation { x, y, ms } in fixations {
            table.serialize((as_text(name), as_text(subject), trial, x, y, ms))?;
        }
    }
    Ok(String::from_utf8(table.into_inner()?)?)
}

fn from_fixations(table: &Table) -> Result<Vec<Scanpath>> {
    let trials = trials(table, |row, _| {
        Ok(Fixation {
            x: row.required(Column::X)?,
            y: row.required(Column::Y)?,
            ms: row.required(Column::Duration)?,
        })
    })?;
    trials.iter().map(|trial| trial.scanpath(trial.rows.clone())).collect()
}

fn from_samples(table: &Table, jitter: Option<f64>) -> Result<(Vec<Scanpath>, Vec<String>)> {
    // Until their trial's length is known, lost samples are kept, at no place.
    let mut trials = trials(table, |row, earlier: &[Sample]| {
        let ms = row.required(Column::Time)?;
        let [x, y] = [row.number(Column::X)?, row.number(Column::Y)?].map(|place| place.unwrap_or(f64::NAN));
        ensure!(
            earlier.last().is_none_or(|last| ms >= last.ms),
            "line {}: time goes backwards; sort each picture's rows by time",
            row.line()
        );
        ensure!(
            earlier.first().is_none_or(|first| ms - first.ms < MAX_TOTAL_MS - LONGEST_INTERVAL_MS),
            "line {}: the picture has been shown for ten minutes; give time in milliseconds",
            row.line()
        );
        ensure!(
            ![x, y].iter().any(|place| place.abs() > MAX_COORDINATE),
            "line {}: x and y must be in the picture's pixels",
            row.line()
        );
        Ok(Sample { ms, x, y })
    })?;
    let mut seconds = Vec::new();
    for trial in &mut trials {
        let (start, end) = (trial.rows[0].ms, trial.rows[trial.rows.len() - 1].ms);
        let interval = interval_ms(&trial.rows).unwrap_or(SHORTEST_INTERVAL_MS);
        ensure!(
            (SHORTEST_INTERVAL_MS..=LONGEST_INTERVAL_MS).contains(&interval),
            "{}: its samples are {interval:.3} apart; give time in milliseconds, at 5 samples a second or more",
            trial.label()
        );
        seconds.push(((end - start + interval) / 10.0).round() / 100.0);
        trial.rows.retain(|sample| sample.x.is_finite() && sample.y.is_finite());
        trial.rows.iter_mut().for_each(|sample| sample.ms -= start);
    }

    let mut by_viewer: HashMap<_, Vec<_>> = HashMap::new();
    trials.iter().for_each(|trial| by_viewer.entry(&trial.subject).or_default().push(&trial.rows[..]));
    let jitters: HashMap<_, _> = by_viewer
        .into_iter()
        .filter_map(|(viewer, own)| Some((viewer, jitter.or_else(|| estimate_jitter(own))?)))
        .collect();
    let (mut scanpaths, mut empty) = (Vec::new(), Vec::new());
    for (trial, seconds) in trials.iter().zip(seconds) {
        let found =
            jitters.get(&trial.subject).map_or(Vec::new(), |&jitter| detect_fixations(&trial.rows, jitter));
        if found.is_empty() {
            empty.push(trial);
            continue;
        }
        let mut scanpath = trial.scanpath(found.iter().map(|each| each.fixation).collect())?;
        (scanpath.seconds, scanpath.onsets) =
            (Some(seconds), Some(found.iter().map(|each| each.onset_ms).collect()));
        scanpaths.push(scanpath);
    }
    ensure!(!scanpaths.is_empty(), "no fixation could be found in its samples");

    let count = scanpaths.iter().map(|path| path.fixations.len()).sum::<usize>();
    let [least, most] = [f64::min, f64::max].map(|pick| jitters.values().copied().fold(f64::NAN, pick));
    let range = if least == most { format!("{least:.1}") } else { format!("{least:.1} to {most:.1}") };
    let mut notes = vec![format!(
        "found {count} fixations in {} trials, taking the jitter as {range} px",
        scanpaths.len()
    )];
    notes.extend(
        empty.first().map(|first| {
            format!("left out {} trials with no fixation, such as {}", empty.len(), first.label())
        }),
    );
    Ok((scanpaths, notes))
}

/// `read` also gets what it made of the trial's earlier rows.
fn trials<T>(table: &Table, read: impl Fn(&Row, &[T]) -> Result<T>) -> Result<Vec<Trial<T>>> {
    let (mut trials, mut latest) = (Vec::<Trial<T>>::new(), HashMap::<String, usize>::new());
    for row in table.rows() {
        let row = row?;
        let (name, id) = (
            row.text(Column::Name),
            if table.has(Column::Subject) { row.text(Column::Subject) } else { "unnamed" },
        );
        ensure!(
            !name.is_empty() && !id.is_empty(),
            "line {} has no name or no subject; complete or remove it",
            row.line()
        );
        let mark = row.text(Column::Trial);
        let index = latest
            .get(id)
            .copied()
            .filter(|&index| trials[index].name == name && trials[index].mark == mark)
            .unwrap_or_else(|| {
                let number = id.parse().ok().filter(|number: &i64| number.to_string() == id);
                trials.push(Trial {
                    name: name.into(),
                    mark: mark.into(),
                    subject: number.map_or(id.into(), Subject::Number),
                    rows: Vec::new(),
                });
                latest.insert(id.into(), trials.len() - 1);
                trials.len() - 1
            });
        let value = read(&row, &trials[index].rows)?;
        trials[index].rows.push(value);
    }
    ensure!(!trials.is_empty(), "it has a header and no rows");
    Ok(trials)
}

impl<T> Trial<T> {
    fn label(&self) -> String {
        format!("viewer {} on {}", self.subject, self.name)
    }

    fn scanpath(&self, fixations: Vec<Fixation>) -> Result<Scanpath> {
        check_fixations(&fixations).with_context(|| self.label())?;
        Ok(Scanpath::new(&self.name, self.subject.clone(), fixations))
    }
}
