//! What a user can say about a file that does not say it itself.

use anyhow::{Context, Result};
use gazeprint_core::Remedy;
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
        /// Only rows where it begins with "fix" are fixations.
        Event = "event",
        /// Consecutive rows that share it are one fixation.
        Id = "id",
        Eye = "eye",
        Valid = "valid",
        Seconds = "seconds",
        Split = "split",
        Task = "task",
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
    }
}

choice! { Units { Pixels = "pixels", Fractions = "fractions" } }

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
}

impl Options {
    pub fn column(&self, role: Role) -> Option<&str> {
        self.columns.iter().rfind(|(mapped, _)| *mapped == role).map(|(_, title)| title.trim())
    }
}
