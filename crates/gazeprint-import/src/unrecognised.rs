//! The error for a file that is in no known format.

use gazeprint_core::Problem;

/// No gaze was recognised in the file. Among several files, such a file is skipped with a note.
#[derive(Debug)]
pub struct Unrecognised(pub Problem);

impl std::fmt::Display for Unrecognised {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for Unrecognised {}
