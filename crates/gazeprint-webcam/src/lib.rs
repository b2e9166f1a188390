//! Eyes to gaze, and the recording procedure as a state machine. It uses no Burn, files or DOM.
//!
//! Places on the screen are CSS pixels from the window's top left, and times are milliseconds on the page's clock.

mod advice;
mod calibrator;
mod estimator;
mod export;
mod face;
mod interruption;
mod median;
mod procedure;
mod recording;
#[cfg(test)]
mod tests;
mod validation;
mod window;

pub use advice::Advice;
pub use calibrator::Purpose;
pub use estimator::Estimator;
pub use face::{Face, Head, Observation};
pub use interruption::Interruption;
pub use procedure::{Procedure, ROUND, Screen};
pub use recording::{Recording, Source, Stimulus, Trial};
pub use validation::{Check, Geometry, Validation, Verdict};
pub use window::{Placement, Point, Window};
