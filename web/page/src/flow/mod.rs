//! Calibrating a visitor with their webcam, or with the pointer in its place. The site and the package's
//! element both show it.

mod accuracy;
mod dialog;
mod guide;
mod intro;
mod picture_set;
mod profile;
mod progress;
mod recorder;
mod review;
mod ruler;
mod sensor;
mod stage;
mod state;
mod thumbnail;
mod ways_out;

pub use dialog::{FlowDialog, RecorderDialog};
pub use picture_set::CALIBRATION_FOLDER;
pub use profile::Calibration;
pub use progress::ProgressView;
pub use recorder::{Recorded, Recorder};
pub use review::ProfileStatus;
pub use state::{Flow, FlowOptions};
pub use thumbnail::scanpath_thumbnail;

/// The site links these files instead.
pub const STYLES: &str = concat!(include_str!("../../theme.css"), include_str!("../../flow.css"));
