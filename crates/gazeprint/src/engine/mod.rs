//! Every decision about a user's data, for every front. The command, the worker and evaluation only
//! adapt it. Whatever may wait for a download or a GPU is `async`, since a browser cannot block.
//!
//! A `progress` argument hears the share of the work that is done, and may fail in order to cancel it.

mod alignment;
mod audience;
mod calibration;
mod checks;
mod designs;
mod encoder;
mod examples;
mod host;
mod learner;
mod likelihood;
mod misreading;
mod models;
mod page;
mod pipeline;
mod placing;
mod prediction;
mod recalibration;
mod report;
mod scored;
mod setup;
mod study;
mod support;
#[cfg(all(test, feature = "native"))]
mod tests;
mod traits;
mod vision;
mod watch;
mod webcam;

pub use audience::{Audience, Population, Wanted};
pub use calibration::Calibrated;
pub use checks::ScanpathChecks;
pub use designs::Comparison;
pub use encoder::{Encoded, Encoder, SearchTarget};
pub use host::{Host, ModelSource, PictureFile, Pictures, TextEmbedding, unreported};
pub use learner::{Beginning, Learner};
pub use likelihood::Scoring;
pub use models::{Engine, ModelChoice};
pub use page::Page;
pub use pipeline::Pipeline;
pub use placing::Reading;
pub use prediction::{Draws, Stimulus};
pub use scored::{Likelihood, Pairing};
pub use setup::SetupFinder;
pub use support::{Support, Supports};
pub use vision::Vision;
pub use watch::{Watch, webcam_behind};
pub use webcam::WebcamReading;
