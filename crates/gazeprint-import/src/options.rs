//! What a user can say about a file that does not say it itself.

use anyhow::{Context, Result};
use gazeprint_core::{Problem, Remedy};
use serde::{Deserialize, Serialize};

use crate::strings::normalised;

/// A setting whose value is one of a few words.
pub trait Choice: Copy + PartialEq + 'static {
    const ALL: &'static [(Self, &'static str)];

    fn word(self) -> &'static str {
        Self::ALL.iter().find(|(choice, _)| *choice == self).map_or("", |(_, word)| word)
    }

    fn parse(text: &str) -> Result<Self> {
        let typed = normalised(text).replace("center", "centre");
        let found = Self::ALL.iter().find(|(_, word)| normalised(word) == typed);
        found.map(|(choice, _)| *choice).with_context(|| {
            format!("expected one of {}", Vec::from_iter(Self::ALL.iter().map(|(_, word)| *word)).join(", "))
        })
    }
}

macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum $name { $($(#[$note])* $variant),+ }

        impl Choice for $name {
            const ALL: &'static [(Self, &'static str)] = &[$((Self::$variant, $word)),+];
        }
    };
}

choice! {
    /// What a column holds.
    Role {
        Name = "name",
        Subject = "subject",
        /// A change of it ends a trial.
        Trial = "trial",
        X = "x",
        Y = "y",
        Duration = "duration",
        /// The row's timestamp. It is a fixation's onset if there is no `Onset`.
        Time = "time",
        Onset = "onset",
        End = "end",
        /// Whether a row is a fixation, a saccade or a blink.
        Event = "event",
        /// Consecutive rows that share it are one fixation.
        Id = "id",
        Eye = "eye",
        Valid = "valid",
        Seconds = "seconds",
        Split = "split",
        Task = "task",
        /// A webcam's quality.
        Webcam = "webcam",
        TargetImage = "target-image",
        /// From 0 to 1.
        Confidence = "confidence",
        /// Whether the row is in a blink, or the blink's id.
        Blink = "blink",
        /// What the experiment logged at the row's time.
        Message = "message",
        /// When the picture appeared, on the rows' clock.
        Shown = "shown",
        /// When it disappeared.
        Hidden = "hidden",
        /// This and the next three are the picture's place on the screen.
        Left = "left",
        Top = "top",
        Width = "width",
        Height = "height",
        /// As WIDTHxHEIGHT.
        Screen = "screen",
        ScreenWidth = "screen-width",
        ScreenHeight = "screen-height",
        Scroll = "scroll",
        /// A part of a trial, such as one of its screens. A change of it ends a trial.
        Section = "section",
        /// The time of `Shown`'s clock at which the rows' own is 0.
        TrialStart = "trial-start",
    }
}

choice! {
    Units {
        Pixels = "pixels",
        Fractions = "fractions",
        Percent = "percent",
        /// PsychoPy's: the screen's height on both axes, from its centre.
        Height = "height",
        /// PsychoPy's `norm`: from -1 to 1 on each axis.
        PsychopyNorm = "psychopy-norm",
    }
}

choice! {
    /// Where (0, 0) is. From the centre, y grows upwards unless it says "down".
    Origin { TopLeft = "top-left", BottomLeft = "bottom-left", Centre = "centre", CentreDown = "centre-down" }
}

choice! { TimeUnit { Seconds = "s", Milliseconds = "ms", Microseconds = "us", Nanoseconds = "ns" } }

choice! { Eye { Left = "left", Right = "right", Both = "both" } }

impl Role {
    /// The remedy of naming this role's column.
    pub(crate) fn remedy(self) -> Remedy {
        Remedy::Column(self.word().into())
    }
}

impl Units {
    /// The pixels in one unit on each axis, where the whole is `width` by `height` pixels.
    pub(crate) fn in_pixels(self, [width, height]: [f64; 2]) -> [f64; 2] {
        match self {
            Self::Pixels => [1.0; 2],
            Self::Fractions => [width, height],
            Self::Percent => [width / 100.0, height / 100.0],
            Self::Height => [height; 2],
            Self::PsychopyNorm => [width / 2.0, height / 2.0],
        }
    }

    pub(crate) fn is_from_centre(self) -> bool {
        matches!(self, Self::Height | Self::PsychopyNorm)
    }
}

impl TimeUnit {
    pub(crate) fn in_ms(self, value: f64) -> f64 {
        match self {
            Self::Seconds => value * 1e3,
            Self::Milliseconds => value,
            Self::Microseconds => value / 1e3,
            Self::Nanoseconds => value / 1e6,
        }
    }
}

impl Eye {
    /// From "L", "RIGHT", "Fixation R" or "cyclopean".
    pub(crate) fn named(text: &str) -> Option<Self> {
        let word = text.rsplit(' ').next()?;
        let is = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
        let eyes = [
            (Self::Left, &["l", "left"][..]),
            (Self::Right, &["r", "right"]),
            (Self::Both, &["b", "both", "binocular", "cyclopean"]),
        ];
        eyes.into_iter().find(|(_, words)| is(words)).map(|(eye, _)| eye)
    }
}

/// Each value that is set overrides what the file says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// Each role's column title. An empty one means that there is no such column.
    pub columns: Vec<(Role, String)>,
    /// The picture of every trial.
    pub stimulus: Option<String>,
    pub units: Option<Units>,
    pub origin: Option<Origin>,
    /// It also applies to durations whose unit nothing else gives.
    pub time_unit: Option<TimeUnit>,
    pub duration_unit: Option<TimeUnit>,
    pub eye: Option<Eye>,
    /// The samples' standard deviation within a fixation, on each axis.
    pub jitter: Option<f64>,
    /// Words of the message that is sent as each picture appears.
    pub onset_message: Option<String>,
    /// The same as it disappears.
    pub offset_message: Option<String>,
}

/// A part of `Options` that some files have no use for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Setting {
    Column(Role),
    TimeUnit,
    DurationUnit,
    Eye,
    Jitter,
    OnsetMessage,
    OffsetMessage,
}

impl Options {
    pub fn parse_jitter(text: &str) -> Result<f64> {
        let pixels = text.trim().parse().ok().filter(|&pixels| pixels > 0.0 && pixels <= 1e6);
        pixels.context("expected a number of pixels above 0")
    }

    pub fn column(&self, role: Role) -> Option<&str> {
        self.columns.iter().rfind(|(mapped, _)| *mapped == role).map(|(_, title)| title.trim())
    }

    /// Without the remedies that the user has already tried.
    pub(crate) fn problem(&self, cause: &str, remedies: impl IntoIterator<Item = Remedy>) -> Problem {
        let is_given = |remedy: &Remedy| match remedy {
            Remedy::TimeUnit => self.time_unit.is_some(),
            Remedy::DurationUnit => self.duration_unit.is_some(),
            Remedy::Units => self.units.is_some(),
            _ => false,
        };
        let (given, others): (Vec<_>, Vec<_>) = remedies.into_iter().partition(is_given);
        Problem::new(
            if given.is_empty() { cause.into() } else { format!("in the unit that was given, {cause}") },
            others,
        )
    }
}
