//! Scanpath similarity as *Few-shot Personalized Scanpath Prediction* computes it on OSIE.

mod edit_distance;
mod multimatch;
mod scanmatch;
mod score;
#[cfg(test)]
mod tests;

pub use multimatch::MultiMatch;
pub use scanmatch::ScanMatch;
pub use score::{Scores, score};

use crate::{Fixation, Size};

const FRAME_WIDTH: f64 = 512.0;
const FRAME_HEIGHT: f64 = 384.0;

/// A scanpath scaled to the 512×384 scoring frame, and padded to three fixations.
#[derive(Clone, Debug)]
pub struct Framed(Vec<Fixation>);

impl Framed {
    pub fn new(fixations: &[Fixation], picture: Size) -> Self {
        let mut framed: Vec<_> = fixations
            .iter()
            .map(|fixation| Fixation {
                x: fixation.x * FRAME_WIDTH / f64::from(picture.width),
                y: fixation.y * FRAME_HEIGHT / f64::from(picture.height),
                ms: fixation.ms,
            })
            .collect();
        framed.resize(framed.len().max(3), Fixation { x: 1.0, y: 1.0, ms: 1.0 });
        Self(framed)
    }

    pub fn scanmatch(&self, other: &Self) -> ScanMatch {
        scanmatch::compare(&self.0, &other.0)
    }

    pub fn multimatch(&self, other: &Self) -> MultiMatch {
        multimatch::compare(&self.0, &other.0)
    }

    pub fn edit_distance(&self, other: &Self) -> usize {
        edit_distance::compare(&self.0, &other.0)
    }
}
