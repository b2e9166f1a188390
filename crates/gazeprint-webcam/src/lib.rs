//! Eyes to gaze, and the recording procedure as a state machine. It knows nothing of Burn, files or the DOM.
//!
//! Places on the screen are CSS pixels from the window's top left, and times are milliseconds on the page's clock.

mod advice;
mod calibrator;
mod estimator;
mod export;
mod face;
mod procedure;
mod recording;
#[cfg(test)]
mod tests;
mod validation;
mod watch;
mod window;

pub use advice::Advice;
pub use face::{Face, Head, Observation};
pub use procedure::{Procedure, Purpose, Screen};
pub use recording::{Recording, Source, Stimulus, Trial};
pub use validation::{Check, Geometry, Validation, Verdict};
pub use watch::Interruption;
pub use window::{Placement, Point, Window};

/// The lower one of an even number. `None` of none.
fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}
