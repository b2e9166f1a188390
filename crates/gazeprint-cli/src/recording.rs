//! Flags that say what a file of scanpaths may not.

use gazeprint_core::Setup;
use gazeprint_core::gaze::Quality;

#[derive(clap::Args)]
pub struct RecordingFlags {
    /// How long each picture was shown [default: the records' `seconds`, else as the scanpaths show]
    #[arg(long, value_name = "S", value_parser = Setup::parse_seconds)]
    seconds: Option<f64>,
    #[command(flatten)]
    start: StartFlag,
    /// The places are right as they stand: look for no webcam's noise, offset or wrong geometry
    #[arg(long)]
    trust_tracker: bool,
}

#[derive(clap::Args)]
pub struct CalibrationFlags {
    #[command(flatten)]
    recording: RecordingFlags,
    /// The gaze comes from a webcam of this quality: `good`, `typical` or `poor`, for errors of
    /// about 4, 8 or 15% of the screen's diagonal [default: as the file or its samples show]
    #[arg(long, value_name = "QUALITY")]
    webcam: Option<Quality>,
}

impl CalibrationFlags {
    pub fn setup(&self) -> Setup {
        Setup { webcam: self.webcam, ..self.recording.setup() }
    }
}

#[derive(clap::Args)]
pub struct StartFlag {
    /// Each scanpath begins with the fixation that was under way when the picture appeared [default: as the
    /// onsets or the places show]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub starting_fixation: Option<bool>,
}

impl RecordingFlags {
    pub fn setup(&self) -> Setup {
        Setup {
            seconds: self.seconds,
            starting_fixation: self.start.starting_fixation,
            trusts_tracker: self.trust_tracker,
            ..Setup::default()
        }
    }
}
