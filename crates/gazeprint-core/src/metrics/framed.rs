use super::multimatch::{self, MultiMatch};
use super::rules::Rules;
use super::scanmatch::{self, ScanMatch};
use crate::{Fixation, Size};

/// A scanpath scaled to the scoring frame, and padded to three fixations.
#[derive(Clone, Debug)]
pub struct Framed {
    frame: [f64; 2],
    fixations: Vec<Fixation>,
    visits: Vec<scanmatch::Visit>,
    regions: Vec<i64>,
}

impl Framed {
    /// By OSIE's rules.
    pub fn new(fixations: &[Fixation], picture: Size) -> Self {
        Self::by(Rules::Osie, fixations, picture)
    }

    pub fn by(rules: Rules, fixations: &[Fixation], picture: Size) -> Self {
        let frame @ [width, height] = rules.frame();
        let mut framed: Vec<_> = fixations
            .iter()
            .map(|fixation| Fixation {
                x: fixation.x * width / f64::from(picture.width),
                y: fixation.y * height / f64::from(picture.height),
                ms: fixation.ms,
            })
            .collect();
        framed.resize(framed.len().max(3), Fixation { x: 1.0, y: 1.0, ms: 1.0 });
        // On COCO only MultiMatch sees the padding.
        let aligned = if rules == Rules::Coco { &framed[..fixations.len()] } else { &framed };
        Self {
            frame,
            visits: aligned.iter().map(|fixation| scanmatch::Visit::new(fixation, frame)).collect(),
            regions: aligned.iter().map(|fixation| region(fixation, frame)).collect(),
            fixations: framed,
        }
    }

    pub fn scanmatch(&self, other: &Self) -> ScanMatch {
        ScanMatch { untimed: self.untimed_scanmatch(other), timed: self.timed_scanmatch(other) }
    }

    pub(super) fn untimed_scanmatch(&self, other: &Self) -> f64 {
        scanmatch::align(&self.visits, &other.visits, |_| 1)
    }

    pub(super) fn timed_scanmatch(&self, other: &Self) -> f64 {
        scanmatch::align(&self.visits, &other.visits, |visit| visit.time_bins)
    }

    pub fn multimatch(&self, other: &Self) -> MultiMatch {
        multimatch::compare(&self.fixations, &other.fixations, self.frame)
    }

    pub fn edit_distance(&self, other: &Self) -> usize {
        strsim::generic_levenshtein(&self.regions, &other.regions)
    }
}

/// The region for edit distance. The paper's 5×5 are rounded down, so a row's last pixels spill into the next.
fn region(fixation: &Fixation, frame: [f64; 2]) -> i64 {
    let [width, height] = frame.map(|side| (side / 5.0).floor());
    ((fixation.x / width).floor() + 5.0 * (fixation.y / height).floor()) as i64
}
