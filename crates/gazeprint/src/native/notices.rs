//! What long jobs have to tell while they run. A front may listen, and words it its own way.

use std::path::Path;
use std::sync::OnceLock;

use gazeprint_core::Problem;
use gazeprint_import::Study;

pub enum Notice<'a> {
    /// What was understood of a file of gaze.
    Read(&'a Path, &'a Study),
    /// How far a job has come.
    Status(&'a str),
    Warning(&'a Problem),
}

static LISTENER: OnceLock<fn(Notice)> = OnceLock::new();

/// The first listener stays.
pub fn listen(listener: fn(Notice)) {
    LISTENER.get_or_init(|| listener);
}

pub fn notify(notice: Notice) {
    if let Some(listener) = LISTENER.get() {
        listener(notice);
    }
}

pub fn warn(problem: impl Into<Problem>) {
    notify(Notice::Warning(&problem.into()));
}
