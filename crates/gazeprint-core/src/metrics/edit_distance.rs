//! The regions between which string-edit distance is counted.

use crate::Fixation;

/// The paper's 5×5 regions are rounded down, so the frame's last pixels spill into the next row.
pub(super) fn region(fixation: &Fixation, frame: [f64; 2]) -> i64 {
    let [width, height] = frame.map(|side| (side / 5.0).floor());
    ((fixation.x / width).floor() + 5.0 * (fixation.y / height).floor()) as i64
}
