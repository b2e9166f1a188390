//! Scanpath similarity as *Few-shot Personalized Scanpath Prediction* computes it on OSIE.

mod edit_distance;
mod multimatch;
mod scanmatch;
mod score;
#[cfg(test)]
mod tests;
mod typical;

pub use multimatch::MultiMatch;
pub use scanmatch::ScanMatch;
pub use score::{Scores, score};
pub use typical::most_typical;

use crate::{Fixation, Size};

const FRAME_WIDTH: f64 = 512.0;
const FRAME_HEIGHT: f64 = 384.0;

/// A scanpath scaled to the 512×384 scoring frame, and padded to three fixations.
#[derive(Clone, Debug)]
pub struct Framed {
    fixations: Vec<Fixation>,
    visits: Vec<scanmatch::Visit>,
    regions: Vec<i64>,
}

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
        Self {
            visits: framed.iter().map(scanmatch::Visit::new).collect(),
            regions: framed.iter().map(edit_distance::region).collect(),
            fixations: framed,
        }
    }

    pub fn scanmatch(&self, other: &Self) -> ScanMatch {
        ScanMatch { untimed: self.untimed_scanmatch(other), timed: self.timed_scanmatch(other) }
    }

    fn untimed_scanmatch(&self, other: &Self) -> f64 {
        scanmatch::align(&self.visits, &other.visits, |_| 1)
    }

    fn timed_scanmatch(&self, other: &Self) -> f64 {
        scanmatch::align(&self.visits, &other.visits, |visit| visit.time_bins)
    }

    pub fn multimatch(&self, other: &Self) -> MultiMatch {
        multimatch::compare(&self.fixations, &other.fixations)
    }

    pub fn edit_distance(&self, other: &Self) -> usize {
        strsim::generic_levenshtein(&self.regions, &other.regions)
    }
}
