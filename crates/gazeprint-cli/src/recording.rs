//! Flags that say what a file of scanpaths may not.

use anyhow::{Context, Result};
use gazeprint_core::Recording;
use gazeprint_import::Study;

#[derive(clap::Args)]
pub struct RecordingFlags {
    /// How long each picture was shown [default: the records' `seconds`, else 3]
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<f64>,
    /// Each scanpath begins with the fixation that was under way when the picture appeared
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    starting_fixation: Option<bool>,
}

impl RecordingFlags {
    /// `usual` holds for whatever the flags do not say.
    pub fn over(&self, usual: Recording) -> Recording {
        Recording {
            seconds: self.seconds.or(usual.seconds),
            starting_fixation: self.starting_fixation.unwrap_or(usual.starting_fixation),
        }
    }

    pub fn warn_of_starting_fixations(&self, study: &Study) {
        if self.starting_fixation.is_none() && study.has_starting_fixations() {
            eprintln!(
                "warning: most trials begin with a fixation that was already under way; give --starting-fixation, or --starting-fixation=false if the viewer chose it"
            );
        }
    }
}

pub fn seconds(text: &str) -> Result<f64> {
    let seconds = text.trim().parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= 600.0);
    seconds.context("expected seconds, not milliseconds: a number above 0 and at most 600")
}
