//! The calls that take real gaze.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use gazeprint::engine::{Calibrated, Reading, Scoring, Support, Supports};
use gazeprint::native::{Format, Output, StudyFolder, open_study, place, support_in, supports_in};
use gazeprint_core::{Problem, Profile, fixation_table, text};
use gazeprint_import::{Source, Study};
use pollster::block_on;
use pyo3::prelude::*;

use crate::call::{plainly, table_json, warn, with_engine};
use crate::given::{Content, GivenImages, Images, Settings, profiles};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Recordings {
    gaze: Content,
    images: GivenImages,
    targets: Option<GivenImages>,
    settings: Settings,
}

/// A profile's JSON, and whether no trial was left out of it.
type Made = (String, bool);
type Lines = Vec<(&'static str, String)>;

fn open(gaze: &Content, reading: &Reading) -> Result<Study> {
    let study = match gaze {
        Content::Path(path) => open_study(path, reading)?,
        Content::Bytes(bytes) => gazeprint_import::read(&[Source::from_bytes("", bytes)], &reading.options)
            .inspect(|study| study.notes().iter().cloned().for_each(warn))?,
    };
    ensure!(!study.is_empty(), "there are no scanpaths in it");
    Ok(study)
}

#[pyfunction]
pub fn read(py: Python, gaze: Content, images: Option<GivenImages>, settings: Settings) -> PyResult<String> {
    plainly(py, || {
        let reading = settings.reading()?;
        let study = open(&gaze, &reading)?;
        let placed = match images {
            Some(images) => place(study, &reading, &Images::from(images))?,
            None => study
                .place(reading.placement, None)
                .inspect(|placed| placed.notes.iter().cloned().for_each(warn))?,
        };
        table_json(fixation_table(&placed.scanpaths))
    })
}

#[pyfunction]
pub fn calibrate(py: Python, recordings: Recordings, subject: Option<String>) -> PyResult<Made> {
    let Recordings { gaze, images, targets, settings } = recordings;
    with_engine(py, None, |engine, watcher| {
        let [images, targets] = Images::with_targets(images, targets);
        let (reading, setup, subject) = (settings.reading()?, settings.setup()?, subject.as_deref());
        let support = match &gaze {
            Content::Path(path) => support_in(path, subject, &reading, setup, &images)?,
            bytes => block_on(Support::of_viewer(open(bytes, &reading)?, subject, &reading, setup, &images))?,
        };
        let pipeline = block_on(engine.pipeline_for(&settings.model(), &support))?;
        let made = block_on(pipeline.calibrate(support, [&images, &targets], watcher.progress()))?;
        made.warnings.into_iter().for_each(warn);
        Ok((made.profile.write()?, made.is_whole))
    })
}

/// Also returns the three tables, and the report.
#[pyfunction]
pub fn study(
    py: Python,
    recordings: Recordings,
    output: Option<PathBuf>,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<(Vec<Made>, [String; 3], String)> {
    let Recordings { gaze, images, targets, settings } = recordings;
    with_engine(py, on_progress, |engine, watcher| {
        let [images, targets] = Images::with_targets(images, targets);
        let (reading, setup) = (settings.reading()?, settings.setup()?);
        let supports = match &gaze {
            Content::Path(path) => supports_in(path, &reading, setup, &images)?,
            bytes => block_on(Supports::of_readable(open(bytes, &reading)?, &reading, setup, &images))?,
        };
        let folder = output.map(|folder| StudyFolder::new(&folder, &supports.viewers)).transpose()?;
        let subjects = Vec::from_iter(supports.viewers.iter().map(|support| support.subject.clone()));
        let mut told = HashSet::new();
        let mut warn_once =
            |problem: &Problem| _ = told.insert(problem.cause.clone()).then(|| warn(problem.clone()));
        supports
            .unreadable
            .iter()
            .chain(&supports.missing)
            .chain(&supports.warnings)
            .for_each(&mut warn_once);
        let mut all = Vec::new();
        let take = |index: usize, made: Result<Calibrated, Problem>| {
            let kept = made.map_err(anyhow::Error::new).and_then(|made| {
                made.warnings.iter().for_each(&mut warn_once);
                all.push((made.profile.write()?, made.is_whole));
                folder
                    .iter()
                    .try_for_each(|folder| folder.profiles[index].write_profile(&made.profile, made.is_whole))
            });
            if let Err(error) = kept {
                warn(Problem::of(&error.context(format!("viewer {}", subjects[index]))));
            }
        };
        let findings = block_on(engine.study(
            &settings.model(),
            supports,
            [&images, &targets],
            watcher.progress(),
            take,
        ))?;
        folder.iter().try_for_each(|folder| folder.write(&findings))?;
        let [viewers, trials, reliability] = findings.tables().map(table_json);
        Ok((all, [viewers?, trials?, reliability?], findings.html()))
    })
}

/// A table of fixations, or else of viewers under profiles.
#[pyfunction]
pub fn likelihood(py: Python, recordings: Recordings, viewers: Vec<String>, each: bool) -> PyResult<String> {
    let Recordings { gaze, images, targets, settings } = recordings;
    with_engine(py, None, |engine, watcher| {
        let [images, targets] = Images::with_targets(images, targets);
        let reading = settings.reading()?;
        let scanpaths = place(open(&gaze, &reading)?, &reading, &images)?.for_a_model()?;
        let scoring =
            Scoring { profiles: &profiles(&viewers)?, setup: settings.setup()?, keeps_fixations: each };
        let scored = block_on(engine.likelihood(
            &settings.model(),
            scoring,
            scanpaths,
            [&images, &targets],
            watcher.progress(),
        ))?;
        scored.warnings.iter().cloned().for_each(warn);
        table_json(if each { scored.of_fixations() } else { scored.of_pairings() })
    })
}

/// Its text, its viewing time, and what people read about it as labelled lines.
#[pyfunction]
pub fn describe_profile(py: Python, bytes: &[u8]) -> PyResult<(String, f64, Lines)> {
    plainly(py, || {
        let profile = Profile::read(bytes)?;
        let mut lines = profile.setup_summary();
        if let Some(report) = &profile.report {
            lines.push(("Compared with", report.reference()));
            lines.extend(report.describe_traits());
            lines.push(("Verdict", report.verdict()));
        }
        Ok((text(bytes).into_owned(), profile.seconds(), lines))
    })
}

#[pyfunction]
pub fn save_profile(py: Python, json: &str, is_whole: bool, file: PathBuf) -> PyResult<()> {
    plainly(py, || Output::new(Some(&file), &[Format::Json])?.write_profile(&Profile::parse(json)?, is_whole))
}

/// The text of a profile, or of each in a folder.
#[pyfunction]
pub fn read_profiles(py: Python, path: PathBuf) -> PyResult<Vec<String>> {
    plainly(py, || gazeprint::native::read_profiles(&[path])?.iter().map(Profile::write).collect())
}
