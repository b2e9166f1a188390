//! The browser's window, and where things go in it.

use gazeprint_core::Size;
use gazeprint_core::gaze::screen_diagonal;
use serde::Serialize;

pub type Point = [f64; 2];

pub(crate) fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Window {
    pub width: f64,
    pub height: f64,
}

/// A picture's top left in the window, and the window's pixels for each of its own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Placement {
    pub origin: Point,
    pub scale: f64,
}

impl Window {
    pub fn diagonal(self) -> f64 {
        self.width.hypot(self.height)
    }

    /// Centres the picture, as large as fits.
    pub fn place(self, picture: Size) -> Placement {
        let (width, height) = (f64::from(picture.width), f64::from(picture.height));
        let scale = (self.width / width).min(self.height / height);
        let origin = [(self.width - scale * width) / 2.0, (self.height - scale * height) / 2.0];
        Placement { origin, scale }
    }

    pub(crate) fn at(self, [across, down]: Point) -> Point {
        [across * self.width, down * self.height]
    }

    /// The length that errors are measured against. A narrow or very wide window shows a picture smaller than
    /// its diagonal suggests, which makes the same error matter more.
    pub(crate) fn reference_length(self) -> f64 {
        const USUAL_PICTURE: Size = Size::new(800, 600);
        self.diagonal().min(self.place(USUAL_PICTURE).scale * screen_diagonal(USUAL_PICTURE))
    }
}

impl Placement {
    pub fn to_picture(self, place: Point) -> Point {
        [0, 1].map(|axis| (place[axis] - self.origin[axis]) / self.scale)
    }
}
