//! One call of the engine: without the interpreter's lock, open to Ctrl-C, and with Python's errors and warnings.

use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail};
use burn::prelude::Device;
use gazeprint::engine::Engine;
use gazeprint::native::{Native, Notice, Sources, listen};
use gazeprint_core::{Problem, Table};
use pyo3::prelude::*;

use crate::remedies::argument;

pyo3::import_exception!(gazeprint._errors, GazeprintError);

/// It keeps the models loaded. Calls take turns, since each uses every core.
static ENGINE: Mutex<Option<Engine<Native>>> = Mutex::new(None);

thread_local! {
    static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub fn warn(problem: impl Into<Problem>) {
    WARNINGS.with_borrow_mut(|all| all.push(problem.into().message(argument)));
}

fn hear(notice: Notice) {
    match notice {
        Notice::Read(_, study) => study.notes().iter().cloned().for_each(warn),
        Notice::Warning(problem) => warn(problem.clone()),
        Notice::Status(_) => {}
    }
}

/// Python's side of a long job.
#[derive(Default)]
pub struct Watcher {
    on_progress: Option<Py<PyAny>>,
    raised: RefCell<Option<PyErr>>,
}

impl Watcher {
    /// Once Python has raised an exception, every later report fails too.
    pub fn progress(&self) -> impl AsyncFn(f64) -> Result<()> {
        async |share| {
            let tell = |py: Python| {
                py.check_signals()?;
                self.on_progress.iter().try_for_each(|function| function.call1(py, (share,)).map(drop))
            };
            let earlier = self.raised.take();
            if let Some(error) = earlier.or_else(|| Python::attach(tell).err()) {
                self.raised.replace(Some(error));
                bail!("cancelled");
            }
            Ok(())
        }
    }
}

/// For work that needs no model.
pub fn plainly<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    listen(hear);
    let result = py.detach(work);
    let warnings = WARNINGS.take();
    if !warnings.is_empty() {
        py.import("gazeprint._errors")?.call_method1("warn_all", (warnings,))?;
    }
    result.map_err(|error| match error.downcast() {
        Ok(raised) => raised,
        Err(error) => GazeprintError::new_err(Problem::of(&error).message(argument)),
    })
}

pub fn with_engine<T: Send>(
    py: Python,
    on_progress: Option<Py<PyAny>>,
    work: impl FnOnce(&mut Engine<Native>, &Watcher) -> Result<T> + Send,
) -> PyResult<T> {
    plainly(py, || {
        let mut kept = ENGINE.lock().unwrap_or_else(PoisonError::into_inner);
        let engine = match kept.take() {
            Some(engine) => engine,
            None => Sources::from_environment().engine(&Device::flex())?,
        };
        let watcher = Watcher { on_progress, ..Watcher::default() };
        let result = work(kept.insert(engine), &watcher);
        watcher.raised.take().map_or(result, |raised| Err(raised.into()))
    })
}

/// A JSON list of its titles and then its rows.
pub fn table_json(Table { titles, rows }: Table) -> Result<String> {
    let mut json = b"[".to_vec();
    serde_json::to_writer(&mut json, &titles)?;
    for row in rows {
        json.push(b',');
        serde_json::to_writer(&mut json, &row)?;
    }
    json.push(b']');
    Ok(String::from_utf8(json)?)
}
