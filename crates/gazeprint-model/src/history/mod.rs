//! The history-aware predictor: each fixation depends on the ones before it.
//!
//! A step is four choices among finitely many outcomes, so every probability is exact: whether to
//! stop, the cell, the spot within it, and the duration's bin. The network gives the average
//! viewer's logits and never sees who is looking. A viewer is a tilt: weights on features of each
//! outcome, added to those logits.

mod cell;
mod cell_evidence;
mod choice;
mod dwell;
mod gaze;
mod goal;
mod layout;
mod network;
mod objective;
mod prior;
mod replay;
mod rollout;
mod shapes;
mod spot;
mod stop;
mod stored;
#[cfg(test)]
mod tests;
mod view;
mod walk;
mod webcam;

use std::ops::Range;

pub use cell::CONTENT_WEIGHTS;
pub use choice::Evidence;
pub(crate) use layout::bell;
pub use network::{HistoryConfig, Network};
pub use prior::{Halves, Prior};
pub use replay::Replay;
pub use stored::StoredPrior;
pub use view::View;
pub use walk::Walk;
pub use webcam::{Baseline, Reading, WebcamNoise};

/// Each choice's part of a tilt.
const CELL: Range<usize> = 0..cell::WEIGHTS;
const SPOT: Range<usize> = CELL.end..CELL.end + spot::WEIGHTS;
const DWELL: Range<usize> = SPOT.end..SPOT.end + dwell::WEIGHTS;
const STOP: Range<usize> = DWELL.end..DWELL.end + stop::WEIGHTS;
/// The length of a tilt. All zeros is the average viewer.
pub const TILT_WEIGHTS: usize = STOP.end;
/// The weights that lengthen every fixation, and that make every stop likelier.
pub const TEMPO_WEIGHTS: [usize; 2] = [DWELL.start, STOP.start];
