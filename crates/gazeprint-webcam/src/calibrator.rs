//! The dots: first to fit an estimator, then others to validate it.

use crate::estimator::{Estimator, Target};
use crate::{Advice, Check, Face, Point, Validation, Window};

const GRID: [f64; 5] = [0.06, 0.28, 0.5, 0.72, 0.94];
/// Cells of that grid, from the centre. No two in a row are neighbours, so that slow drift is not confounded
/// with position.
const ORDER: [usize; 25] =
    [12, 0, 18, 6, 24, 2, 15, 9, 21, 4, 11, 23, 5, 14, 20, 8, 17, 1, 19, 10, 3, 22, 7, 16, 13];
/// Between the grid's lines.
const VALIDATION: [Point; 9] = [
    [0.39, 0.39],
    [0.83, 0.83],
    [0.17, 0.17],
    [0.83, 0.39],
    [0.17, 0.83],
    [0.61, 0.17],
    [0.39, 0.83],
    [0.83, 0.17],
    [0.17, 0.61],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Calibration,
    Validation,
    /// Before a picture.
    Start,
}

#[derive(Default)]
pub struct Calibrator {
    targets: Vec<Target>,
    estimator: Option<Estimator>,
    checks: Vec<Check>,
    validation: Option<Validation>,
}

impl Calibrator {
    /// The next dot. `None` once there is a verdict.
    pub fn dot(&self, window: Window) -> Option<(Point, Purpose)> {
        match (&self.estimator, &self.validation) {
            (_, Some(_)) => None,
            (Some(_), None) => Some((window.at(VALIDATION[self.checks.len()]), Purpose::Validation)),
            (None, None) => {
                let cell = ORDER[self.targets.len()];
                Some((window.at([GRID[cell % 5], GRID[cell / 5]]), Purpose::Calibration))
            }
        }
    }

    /// `faces` are those seen in `ms` of looking at that dot.
    pub fn add(&mut self, window: Window, faces: Vec<Face>, ms: f64, positioning: Option<Advice>) {
        let Some((place, _)) = self.dot(window) else { return };
        if let Some(estimator) = &self.estimator {
            let samples: Vec<_> = faces.iter().filter_map(|face| estimator.gaze(face)).collect();
            self.checks.push(Check::new(place, &samples, ms));
        } else {
            self.targets.push(Target { place, faces });
            if self.targets.len() < ORDER.len() {
                return;
            }
            self.estimator = Estimator::fit(&std::mem::take(&mut self.targets));
        }
        if self.estimator.is_none() || self.checks.len() == VALIDATION.len() {
            self.validation = Some(Validation::new(window, std::mem::take(&mut self.checks), positioning));
        }
    }

    /// Requires a new validation, as the window or camera has moved. An unfinished calibration starts over.
    pub fn invalidate(&mut self) {
        *self = Self { estimator: self.estimator.take(), ..Self::default() };
    }

    /// `None` until a validation has accepted it.
    pub fn estimator(&self) -> Option<&Estimator> {
        self.validation.as_ref()?.quality().and(self.estimator.as_ref())
    }

    pub fn validation(&self) -> Option<&Validation> {
        self.validation.as_ref()
    }
}
