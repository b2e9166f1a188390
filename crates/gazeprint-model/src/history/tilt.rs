//! Which weight of a tilt is which. Models' priors and profiles are stored in this layout, and the
//! choices size their features by it.

use std::ops::Range;

use anyhow::{Result, ensure};
use gazeprint_core::{Problem, Remedy};

/// What `layout` was for the models whose `model.json` states none. It never changes.
const UNSTATED_LAYOUT: &str = "cell@0=32+26+6+6 subcell@70=2 duration@72=8+7 stop@87=4";

pub const CONTENT_MAPS: usize = 32;
pub const BASIS_MAPS: usize = 26;
pub const BASIS_INTERACTIONS: usize = 6;
pub const SALIENCY_WEIGHTS: usize = 6;
pub const SUBCELL_WEIGHTS: usize = 2;
pub const DURATION_SLOPES: usize = 8;
pub const DURATION_CURVES: usize = 7;
pub const STOP_WEIGHTS: usize = 4;

/// Each choice's part of a tilt.
pub const CELL: Range<usize> = 0..CONTENT_MAPS + BASIS_MAPS + BASIS_INTERACTIONS + SALIENCY_WEIGHTS;
pub const SUBCELL: Range<usize> = CELL.end..CELL.end + SUBCELL_WEIGHTS;
pub const DURATION: Range<usize> = SUBCELL.end..SUBCELL.end + DURATION_SLOPES + DURATION_CURVES;
pub const STOP: Range<usize> = DURATION.end..DURATION.end + STOP_WEIGHTS;
/// The length of a tilt. All zeros is the average viewer.
pub const TILT_WEIGHTS: usize = STOP.end;
/// The weights on the network's content maps, whose basis is arbitrary.
pub const CONTENT_WEIGHTS: Range<usize> = 0..CONTENT_MAPS;
/// The weights that lengthen every fixation, and that make every stop likelier.
pub const TEMPO_WEIGHTS: [usize; 2] = [DURATION.start, STOP.start];

/// Each choice's offset and the sizes of its groups of features. Whoever reorders or redefines features
/// without changing a size must mark that here too.
pub fn layout() -> String {
    let [cell, subcell, duration, stop] = [CELL, SUBCELL, DURATION, STOP].map(|part| part.start);
    format!(
        "cell@{cell}={CONTENT_MAPS}+{BASIS_MAPS}+{BASIS_INTERACTIONS}+{SALIENCY_WEIGHTS} \
         subcell@{subcell}={SUBCELL_WEIGHTS} duration@{duration}={DURATION_SLOPES}+{DURATION_CURVES} \
         stop@{stop}={STOP_WEIGHTS}"
    )
}

pub fn check_layout(stated: Option<&str>) -> Result<()> {
    let stated = stated.unwrap_or(UNSTATED_LAYOUT);
    let cause = format!("its tilt_layout is {stated:?}, and this Gazeprint reads {:?}", layout());
    ensure!(stated == layout(), Problem::new(cause, [Remedy::Model]));
    Ok(())
}
