//! The regions between which string-edit distance is counted.

use crate::Fixation;

/// The paper's 5×5 regions are rounded down, so the frame's last pixels spill into the next row.
pub(super) fn region(fixation: &Fixation) -> i64 {
    ((fixation.x / 102.0).floor() + 5.0 * (fixation.y / 76.0).floor()) as i64
}
