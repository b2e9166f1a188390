//! Areas of interest.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{Fixation, Viewport};

/// A rectangle in the picture's pixels. Its right and bottom edges belong to its neighbours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Area {
    pub name: String,
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    /// The site and the command line draw this many scanpaths for each viewer, and so agree.
    pub const DRAWS: usize = 512;

    pub fn contains(&self, Fixation { x, y, .. }: &Fixation) -> bool {
        (self.x..self.x + self.width).contains(x) && (self.y..self.y + self.height).contains(y)
    }

    /// How many of its pixels are in `viewport`.
    pub fn pixels_in(&self, Viewport { top, size }: Viewport) -> f64 {
        let overlap = |from: f64, length: f64, start: u32, extent: u32| {
            ((from + length).min(f64::from(start + extent)) - from.max(f64::from(start))).max(0.0)
        };
        overlap(self.x, self.width, 0, size.width) * overlap(self.y, self.height, top, size.height)
    }

    /// Which of a page's `screenfuls` its figures come from: the first that holds the most of it.
    pub fn screenful(&self, screenfuls: &[Viewport]) -> usize {
        let pixels = |index: &usize| self.pixels_in(screenfuls[*index]);
        (0..screenfuls.len()).min_by(|a, b| pixels(b).total_cmp(&pixels(a))).unwrap_or(0)
    }

    pub fn overlaps(&self, viewport: Viewport) -> bool {
        self.pixels_in(viewport) > 0.0
    }

    pub fn check_on(&self, viewport: Viewport) -> Result<()> {
        ensure!(self.overlaps(viewport), "{} lies off the picture, which is {}", self.name, viewport.size);
        Ok(())
    }
}
