//! The part of a picture that is on the screen. A long page is looked at one screenful at a time.

use std::str::FromStr;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::Size;

/// Height over width. No photograph or phone's screen is taller.
const TALLEST_PICTURE: f64 = 2.4;
/// The same for a picture as wide as a desktop's window. Most upright photographs are 3:2 at most.
const TALLEST_WINDOW: f64 = 1.55;
/// Browsers' usual windows. A page's screenshot is as wide as one, less any scroll bar.
const WINDOW_WIDTHS: [u32; 18] = [
    800, 1000, 1024, 1200, 1280, 1360, 1366, 1400, 1440, 1512, 1536, 1600, 1680, 1728, 1920, 2560, 2880, 3840,
];
const SCROLL_BARS: [u32; 3] = [0, 15, 17];
/// A long page that is narrower than this was laid out for a phone.
const NARROWEST_DESKTOP: u32 = 700;
/// So was one as wide as a phone's screen.
const PHONE_WIDTHS: [u32; 13] = [720, 750, 828, 1080, 1125, 1170, 1179, 1206, 1242, 1260, 1284, 1290, 1320];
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

impl Viewport {
    /// From its top to the bottom of a later one.
    pub fn through(self, last: Self) -> Self {
        Self { size: Size::new(self.size.width, last.top + last.size.height - self.top), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Screenful {
    Whole,
    Desktop,
    Phone,
    /// In the shape of this window, which the picture's width fills.
    Window(Size),
}

impl FromStr for Screenful {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().as_str() {
            "whole" => Ok(Self::Whole),
            size => size
                .parse()
                .map(Self::Window)
                .ok()
                .context("expected `whole`, or WIDTHxHEIGHT such as 1280x800"),
        }
    }
}

impl Screenful {
    pub fn usual_for(Size { width, height }: Size) -> Self {
        let shape = f64::from(height) / f64::from(width);
        let is_window = SCROLL_BARS.iter().any(|&bar| WINDOW_WIDTHS.contains(&width.saturating_add(bar)));
        // Phones' screens and photographs come in these widths too, or are resized to them.
        let may_be_phone = width.is_multiple_of(100) || [1280, 1440].contains(&width);
        let is_phone = may_be_phone && (2.0..=2.24).contains(&shape) || (shape - 16.0 / 9.0).abs() < 0.005;
        match width {
            _ if shape <= if is_window && !is_phone { TALLEST_WINDOW } else { TALLEST_PICTURE } => {
                Self::Whole
            }
            NARROWEST_DESKTOP.. if !PHONE_WIDTHS.contains(&width) => Self::Desktop,
            _ => Self::Phone,
        }
    }

    /// From the top. The last ends with the picture, as scrolling does, and so may overlap the one before.
    pub fn viewports(self, picture: Size) -> Vec<Viewport> {
        let height = match self {
            Self::Whole => picture.height,
            Self::Desktop => picture.width * 10 / 16,
            Self::Phone => picture.width * 2,
            Self::Window(Size { width, height }) => {
                (f64::from(picture.width) * f64::from(height) / f64::from(width)).round() as u32
            }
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
        for [width, height] in
            [[1170, 2532], [1440, 3120], [1080, 1920], [1440, 2560], [1200, 1800], [900, 1500]]
        {
            assert_eq!(tops(width, height), [0], "{width}x{height}");
        }
        assert_eq!(tops(1280, 2400), [0, 800, 1600]);
        assert_eq!(tops(1349, 2304), [0, 843, 1461]);
        assert_eq!(tops(1280, 3300), [0, 800, 1600, 2400, 2500]);
        assert_eq!(tops(400, 1600), [0, 800]);
        assert_eq!(tops(1170, 9000), [0, 2340, 4680, 6660]);
        assert_eq!(tops(1, 1_000_000).len(), 200);
        let window: Screenful = "640 x 300".parse().unwrap();
        assert_eq!(
            window.viewports(Size::new(1280, 1800))[2],
            Viewport { top: 1200, size: Size::new(1280, 600) }
        );
        assert_eq!(Screenful::Desktop.viewports(Size::new(1, 1)), [Size::new(1, 1).into()]);
    }
}
