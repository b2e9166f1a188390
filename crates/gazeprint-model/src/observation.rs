use gazeprint_core::Fixation;

use crate::history::{Replay, WebcamScore};

/// What inferring a viewer needs of one real scanpath.
pub struct Observation {
    pub embedding: Vec<f32>,
    /// The fixations that lie on the picture.
    pub fixations: Vec<Fixation>,
    /// SE-Net's attention to each of those that it read.
    pub weights: Vec<f32>,
    /// `None` under the paper's predictors.
    pub replay: Option<Replay>,
    /// For a webcam's scanpath.
    pub webcam_score: Option<WebcamScore>,
}
