//! Flags that say how to read a file of gaze. Each overrides the file.

use anyhow::{Context, Result};
use gazeprint::engine::Reading;
use gazeprint_core::Size;
use gazeprint_import::{Choice, Eye, Fit, Options, Origin, Placement, Role, TimeUnit, Units};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading gaze")]
pub struct ReadingFlags {
    /// The column for name, subject, trial, x, y, duration, time, onset, end, event, id, eye, valid, confidence, blink,
    /// message, shown, hidden, seconds, split, task or target-image. Repeat it for each. `ROLE=` ignores one
    #[arg(long, value_name = "ROLE=TITLE", value_parser = column)]
    column: Vec<(Role, String)>,
    /// The picture of every trial
    #[arg(long, value_name = "PICTURE")]
    stimulus: Option<String>,
    /// The screen's size in pixels
    #[arg(long, value_name = "WxH")]
    screen: Option<Size>,
    /// How pictures were put on the screen: `centre` or `top-left` at their own size, `contain`, `cover`, `stretch`,
    /// or LEFT,TOP,WIDTH,HEIGHT
    #[arg(long, allow_hyphen_values = true)]
    fit: Option<Fit>,
    /// Of x and y: `pixels`, `fractions`, `percent`, or PsychoPy's `height` or `psychopy-norm`
    #[arg(long, value_parser = Units::parse)]
    units: Option<Units>,
    /// Where 0,0 is: `top-left`, `bottom-left`, `centre` (y grows upwards) or `centre-down`
    #[arg(long, value_parser = Origin::parse)]
    origin: Option<Origin>,
    /// `s`, `ms`, `us` or `ns`. It also holds for durations whose unit nothing else gives
    #[arg(long, value_name = "UNIT", value_parser = TimeUnit::parse)]
    time_unit: Option<TimeUnit>,
    #[arg(long, value_name = "UNIT", value_parser = TimeUnit::parse)]
    duration_unit: Option<TimeUnit>,
    /// `left`, `right` or `both`, where a trial has several [default: the one with the most fixations]
    #[arg(long, value_parser = Eye::parse)]
    eye: Option<Eye>,
    /// For gaze samples: their standard deviation within a fixation, on each axis [default: estimated for each viewer]
    #[arg(long, value_name = "PIXELS", value_parser = Options::parse_jitter)]
    jitter: Option<f64>,
    /// Words of the message that the experiment sends as each picture appears
    #[arg(long, value_name = "WORDS", value_parser = words)]
    onset_message: Option<String>,
    /// The same as it disappears
    #[arg(long, value_name = "WORDS", value_parser = words)]
    offset_message: Option<String>,
    /// Leave out the trials whose picture is missing or unreadable, such as instructions
    #[arg(long)]
    skip_missing: bool,
}

impl ReadingFlags {
    pub fn get(&self) -> Reading {
        let Self { screen, fit, units, origin, time_unit, duration_unit, eye, jitter, .. } = *self;
        Reading {
            options: Options {
                columns: self.column.clone(),
                stimulus: self.stimulus.clone(),
                onset_message: self.onset_message.clone(),
                offset_message: self.offset_message.clone(),
                units,
                origin,
                time_unit,
                duration_unit,
                eye,
                jitter,
            },
            placement: Placement { screen, fit },
            skips_missing: self.skip_missing,
        }
    }
}

fn column(text: &str) -> Result<(Role, String)> {
    let (role, title) = text.split_once('=').context("expected ROLE=TITLE, such as x=GazeX")?;
    Ok((Role::parse(role)?, title.into()))
}

fn words(text: &str) -> Result<String> {
    Some(text.trim().to_owned()).filter(|words| !words.is_empty()).context("expected some words")
}
