use serde::{Deserialize, Serialize};

/// One pause of the eye: a place in pixels from the picture's top left, and its duration.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fixation {
    pub x: f64,
    pub y: f64,
    pub ms: f64,
}
