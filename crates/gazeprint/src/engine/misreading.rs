//! The usual ways in which a file's places are not its pictures' pixels.

use gazeprint_core::{Problem, Remedy, Size};
use gazeprint_import::{Choice, Fit, Placement};

const SCREENS: [[u32; 2]; 14] = [
    [1024, 768],
    [1280, 720],
    [1280, 800],
    [1280, 1024],
    [1366, 768],
    [1440, 900],
    [1536, 864],
    [1600, 900],
    [1600, 1200],
    [1680, 1050],
    [1920, 1080],
    [1920, 1200],
    [2560, 1440],
    [3840, 2160],
];
/// Sizes are tried in steps of this power of 2, from a sixth of the picture's to six times it.
const SIZE_STEP: f64 = 1.0 / 32.0;
/// The estimate is a few percent off, so a size within `NEAR` of one of these or its inverse is taken for it.
const USUAL_SIZES: [f64; 5] = [1.25, 1.5, 2.0, 3.0, 4.0];
const NEAR: f64 = 0.03;

#[derive(Clone, Copy)]
pub enum Misreading {
    Upwards,
    Percent,
    OnScreen(Size, Fit),
    /// The pictures were shown at this multiple of their size.
    Resized(f64),
}

impl Misreading {
    pub fn all() -> impl Iterator<Item = Self> {
        let screens = SCREENS.into_iter().flat_map(|[width, height]| {
            [Fit::Centre, Fit::Stretch, Fit::Contain].map(|fit| Self::OnScreen(Size::new(width, height), fit))
        });
        // Those near 1 are a tracker's scale.
        let sizes = (-83..=83).filter(|step: &i32| step.abs() > 6);
        let sizes = sizes.map(|step| {
            let size = (f64::from(step) * SIZE_STEP).exp2();
            let mut usual = USUAL_SIZES.into_iter().flat_map(|usual| [usual, 1.0 / usual]);
            Self::Resized(usual.find(|usual| (size / usual - 1.0).abs() < NEAR).unwrap_or(size))
        });
        [Self::Upwards, Self::Percent].into_iter().chain(screens).chain(sizes)
    }

    /// In nats. So many sizes are tried that one of them comes near any other reading.
    pub fn penalty(self) -> f64 {
        if matches!(self, Self::Resized(_)) { 2.0 } else { 0.0 }
    }

    /// A recorded place in the picture's pixels.
    pub fn undo(self, [x, y]: [f64; 2], picture: Size) -> [f64; 2] {
        let [width, height] = picture.sides();
        match self {
            Self::Upwards => [x, height - y],
            Self::Percent => [x * width / 100.0, y * height / 100.0],
            Self::Resized(size) => [x / size, y / size],
            Self::OnScreen(screen, fit) => {
                match (Placement { screen: Some(screen), fit: Some(fit) }).onto(picture) {
                    Ok((scale, shift)) => [x * scale[0] + shift[0], y * scale[1] + shift[1]],
                    Err(_) => [x, y],
                }
            }
        }
    }

    /// `picture` is the size of every picture, if they share one.
    pub fn problem(self, picture: Option<Size>, is_converted: bool) -> Problem {
        let shown_on = |screen: Option<Size>, fit: Fit| match screen.filter(|_| !is_converted) {
            Some(screen) => Remedy::ShownOn(screen, fit.word().into()),
            None => Remedy::ScreenAndFit,
        };
        let (reading, remedy) = match self {
            Self::Upwards => {
                let remedy = if is_converted { Remedy::Origin } else { Remedy::BottomLeft };
                ("y counts upwards from the bottom".into(), remedy)
            }
            Self::Percent => ("the places are percentages".into(), Remedy::Units),
            Self::OnScreen(screen, fit) => {
                let how = if fit == Fit::Centre { "at its centre" } else { "at another size, to fill it" };
                (
                    format!("the places are the pixels of a {screen} screen, with the pictures {how}"),
                    shown_on(Some(screen), fit),
                )
            }
            Self::Resized(size) => {
                let shown = picture.map(|picture| picture.sides().map(|side| (side * size).round() as u32));
                let shown = shown.map(|[width, height]| Size::new(width, height));
                (
                    format!("they were shown at another size, about {size:.2} times their own"),
                    shown_on(shown, Fit::Stretch),
                )
            }
        };
        Problem::new(format!("the gaze fits its pictures only if {reading}"), [remedy])
    }
}
