//! The part of a picture that is on the screen. A long page is looked at one screenful at a time.

use serde::{Deserialize, Serialize};

use crate::Size;

/// Height over width. No photograph or phone's screen is taller.
const TALLEST_PICTURE: f64 = 2.4;
/// A long page that is narrower than this was laid out for a phone.
const NARROWEST_DESKTOP: u32 = 700;
/// A very narrow picture gets taller viewports, so that there are at most this many.
const MAX_SCREENS: u32 = 200;

/// The picture's whole width, and `size.height` rows from `top`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Viewport {
    pub top: u32,
    pub size: Size,
}

impl From<Size> for Viewport {
    fn from(size: Size) -> Self {
        Self { top: 0, size }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Screenful {
    Whole,
    Desktop,
    Phone,
}

impl Screenful {
    pub fn usual_for(Size { width, height }: Size) -> Self {
        match width {
            _ if f64::from(height) <= TALLEST_PICTURE * f64::from(width) => Self::Whole,
            NARROWEST_DESKTOP.. => Self::Desktop,
            _ => Self::Phone,
        }
    }

    /// From the top. The last ends with the picture, as scrolling does, and so may overlap the one before.
    pub fn viewports(self, picture: Size) -> Vec<Viewport> {
        let height = match self {
            Self::Whole => picture.height,
            Self::Desktop => picture.width * 10 / 16,
            Self::Phone => picture.width * 2,
        };
        let height = height.clamp(picture.height.div_ceil(MAX_SCREENS), picture.height);
        let size = Size::new(picture.width, height);
        let tops = (0..picture.height).step_by(height as usize);
        tops.map(|top| Viewport { top: top.min(picture.height - height), size }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_pages_are_split_and_no_row_is_lost() {
        let tops = |width, height| {
            let size = Size::new(width, height);
            Vec::from_iter(Screenful::usual_for(size).viewports(size).iter().map(|viewport| viewport.top))
        };
        assert_eq!(tops(1170, 2532), [0]);
        assert_eq!(tops(1280, 3300), [0, 800, 1600, 2400, 2500]);
        assert_eq!(tops(400, 1600), [0, 800]);
        assert_eq!(tops(1, 1_000_000).len(), 200);
        assert_eq!(Screenful::Desktop.viewports(Size::new(1, 1)), [Size::new(1, 1).into()]);
    }
}
