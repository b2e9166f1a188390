//! String-edit distance between the regions that two scanpaths visit.

use crate::Fixation;

/// The paper's 5×5 regions are rounded down, so the frame's last pixels spill into the next row.
fn region(fixation: &Fixation) -> f64 {
    (fixation.x / 102.0).floor() + 5.0 * (fixation.y / 76.0).floor()
}

pub(super) fn compare(a: &[Fixation], b: &[Fixation]) -> usize {
    let regions = |path: &[Fixation]| path.iter().map(region).collect::<Vec<_>>();
    strsim::generic_levenshtein(&regions(a), &regions(b))
}
