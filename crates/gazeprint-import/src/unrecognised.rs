//! The error for a file in which there is no gaze on a picture.

use gazeprint_core::Problem;

/// Among several files, such a file is skipped with a note.
#[derive(Debug)]
pub enum Unrecognised {
    Format(Problem),
    /// Exports of mapped gaze come with the gaze that they were mapped from.
    SceneCamera(Problem),
}

impl From<Unrecognised> for Problem {
    fn from((Unrecognised::Format(problem) | Unrecognised::SceneCamera(problem)): Unrecognised) -> Self {
        problem
    }
}

impl std::fmt::Display for Unrecognised {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Self::Format(problem) | Self::SceneCamera(problem)) = self;
        problem.fmt(formatter)
    }
}

impl std::error::Error for Unrecognised {}

/// The name of such a file, as an error's context.
#[derive(Debug)]
pub struct WithoutGaze(pub String);

impl std::fmt::Display for WithoutGaze {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}
