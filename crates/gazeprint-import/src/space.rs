//! The coordinate system of a file's places.

use gazeprint_core::{MAX_COORDINATE, Size};
use serde::{Deserialize, Serialize};

use crate::options::{Choice, Options, Origin, Units};

/// The frame of reference of a file's places.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Frame {
    Picture,
    /// The screen, a browser's window or a marked surface.
    Screen,
    /// Taken as the picture, unless the user gives a screen or a fit.
    Unspecified,
}

/// Where a file says that the picture was, in pixels from the screen's top left.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum PicturePosition {
    /// Left, top, width and height.
    Rectangle([f64; 4]),
    /// As large as it fits in this rectangle, at its centre.
    Within([f64; 4]),
    CentredOn([f64; 2]),
    TopLeftAt([f64; 2]),
    FullScreen,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Space {
    pub frame: Frame,
    pub units: Units,
    pub origin: Origin,
    pub screen: Option<Size>,
    pub position: Option<PicturePosition>,
}

impl Space {
    pub const fn pixels(frame: Frame) -> Self {
        Self { frame, units: Units::Pixels, origin: Origin::TopLeft, screen: None, position: None }
    }

    /// PsychoPy's units bring their origin, and are the screen's.
    pub fn in_units(self, units: Units) -> Self {
        match units.is_from_centre() {
            true => Self { units, origin: Origin::Centre, frame: Frame::Screen, ..self },
            false => Self { units, ..self },
        }
    }

    /// As the user has corrected it.
    pub fn with(self, options: &Options) -> Self {
        let space = options.units.map_or(self, |units| self.in_units(units));
        Self { origin: options.origin.unwrap_or(space.origin), ..space }
    }

    pub fn describe(self) -> String {
        let of = match (self.frame, self.screen) {
            (Frame::Picture, _) => " of the picture".into(),
            (Frame::Screen, Some(size)) => format!(" of a {size} screen"),
            (Frame::Screen, None) => " of the screen".into(),
            (Frame::Unspecified, _) => String::new(),
        };
        let placed = if self.position.is_some() { ", with the picture's place on it" } else { "" };
        format!("{}{of}, from the {}{placed}", self.units.word(), self.origin.word())
    }
}

/// Whether a left, top, width and height are usable.
pub fn is_rectangle(sides @ [_, _, width, height]: [f64; 4]) -> bool {
    width >= 1.0 && height >= 1.0 && sides.iter().all(|side| side.abs() <= MAX_COORDINATE)
}

/// Rounds to thousandths, which removes the floating-point error of a change of unit.
pub fn rounded(value: f64) -> f64 {
    (value * 1e3).round() / 1e3
}
