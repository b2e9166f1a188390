//! Flags that say what a file of scanpaths may not.

use anyhow::{Context, Result};
use gazeprint_core::{Recording, Scanpath};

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
}

#[derive(clap::Args)]
pub struct DetectionFlags {
    /// For gaze samples: their standard deviation within a fixation, on each axis [default: estimated for each viewer]
    #[arg(long, value_name = "PIXELS", value_parser = jitter)]
    jitter: Option<f64>,
}

impl DetectionFlags {
    /// Says what it found, if `bytes` are samples.
    pub fn read(&self, bytes: &[u8]) -> Result<Vec<Scanpath>> {
        let (scanpaths, notes) = gazeprint_formats::read_gaze(bytes, self.jitter)?;
        notes.iter().for_each(|note| eprintln!("note: {note}"));
        Ok(scanpaths)
    }
}

fn jitter(text: &str) -> Result<f64> {
    text.trim()
        .parse()
        .ok()
        .filter(|&pixels| pixels > 0.0 && pixels <= 1e6)
        .context("expected a number of pixels above 0")
}

pub fn seconds(text: &str) -> Result<f64> {
    let seconds = text.trim().parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= 600.0);
    seconds.context("expected seconds, not milliseconds: a number above 0 and at most 600")
}
