//! Signs that scanpaths are not what they claim to be.

use anyhow::{Result, ensure};
use gazeprint_core::{Problem, Remedy, Scanpath, Size, Viewing};
use gazeprint_model::ModelConfig;

/// Counts over the scanpaths that a model is given.
#[derive(Default)]
pub struct ScanpathChecks {
    fixations: usize,
    off_picture: usize,
    in_pixels: bool,
    overlong: usize,
    searches: usize,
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
        self.searches += usize::from(scanpath.has_pictured_target());
        self.last_picture = Some(picture);
        picture.shows(scanpath)
    }

    /// An error if they cannot be right, and otherwise any warnings.
    pub fn finish(&self, model: &ModelConfig) -> Result<Vec<Problem>> {
        let Self { fixations, off_picture, in_pixels, overlong, searches, last_picture } = *self;
        let Some(picture) = last_picture else { return Ok(Vec::new()) };
        let misplaced = |cause: String| Problem::new(cause, [Remedy::ScreenAndFit]);
        ensure!(
            off_picture < fixations,
            misplaced(format!("no fixation lies on the {picture} picture, so X and Y are not in its pixels"))
        );
        ensure!(
            in_pixels,
            Problem::new("every X and Y is about 1 or less, which looks like fractions", [Remedy::Units])
        );
        let stray = format!("{off_picture} of {fixations} fixations lie off their pictures");
        ensure!(
            2 * off_picture <= fixations,
            misplaced(format!("{stray}, and X and Y must be in the picture's pixels, not the screen's"))
        );
        let warnings = [
            (off_picture > 0).then(|| format!("{stray} and were left out").into()),
            (overlong > 0 && model.reads_time()).then(|| {
                Problem::new(
                    format!("{overlong} scanpaths last longer than their viewing time"),
                    [Remedy::Seconds],
                )
            }),
            (searches > 0 && !model.tasks.is_search()).then(|| {
                let cause =
                    format!("{searches} scanpaths are searches, which {} reads as free viewing", model.name);
                Problem::new(cause, [Remedy::Model])
            }),
        ];
        Ok(warnings.into_iter().flatten().collect())
    }
}
