//! Signs that scanpaths are not what they claim to be.

use anyhow::{Result, ensure};
use gazeprint_core::{Scanpath, Size, Viewing};

/// Counts over the scanpaths that a model is given.
#[derive(Default)]
pub struct ScanpathChecks {
    fixations: usize,
    off_picture: usize,
    in_pixels: bool,
    overlong: usize,
    last_picture: Option<Size>,
}

impl ScanpathChecks {
    /// Returns whether the scanpath is of use, which takes a fixation on the picture.
    pub fn add(&mut self, scanpath: &Scanpath, picture: Size) -> bool {
        let fixations = &scanpath.fixations;
        self.fixations += fixations.len();
        self.off_picture += fixations.iter().filter(|fixation| !picture.contains(fixation)).count();
        self.in_pixels |= fixations.iter().any(|fixation| fixation.x > 1.5 || fixation.y > 1.5);
        self.overlong += usize::from(Viewing::of(scanpath).is_too_short_for(fixations));
        self.last_picture = Some(picture);
        picture.shows(scanpath)
    }

    /// An error if they cannot be right, and otherwise any warnings.
    pub fn finish(&self, model_reads_time: bool) -> Result<Vec<String>> {
        let Self { fixations, off_picture, in_pixels, overlong, last_picture } = *self;
        let Some(picture) = last_picture else { return Ok(Vec::new()) };
        ensure!(
            off_picture < fixations,
            "no fixation lies on the {picture} picture; X and Y must be in its pixels, from the top left, or --screen and --fit must place it"
        );
        ensure!(
            in_pixels,
            "every X and Y is about 1 or less, which looks like fractions; give the picture's pixels"
        );
        let stray = format!("{off_picture} of {fixations} fixations lie off their pictures");
        ensure!(
            2 * off_picture <= fixations,
            "{stray}; X and Y must be in the picture's pixels, not the screen's, or --screen and --fit must place it"
        );
        let warnings = [
            (off_picture > 0).then(|| format!("{stray} and were left out")),
            (overlong > 0 && model_reads_time).then(|| {
                format!("{overlong} scanpaths last longer than their viewing time, which is 3 unless given; give the true seconds")
            }),
        ];
        Ok(warnings.into_iter().flatten().collect())
    }
}
