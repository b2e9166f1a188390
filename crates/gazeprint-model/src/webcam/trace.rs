//! One picture's gaze, as samples if there are any and otherwise as fixations.

use gazeprint_core::gaze::{Sample, to_screen};
use gazeprint_core::{Fixation, Scanpath, Size, Viewing};

/// A look is the mean gaze of this long.
pub const LOOK_MS: f64 = 200.0;
/// Fixations are laid out as samples this far apart.
const STEP_MS: f64 = 50.0;

#[derive(Clone)]
pub struct Trace {
    pub samples: Vec<Sample>,
    /// Without samples: the start and then each fixation, lasting until the next.
    pub fixations: Vec<Fixation>,
    pub ms: f64,
}

impl Trace {
    pub fn of(scanpath: &Scanpath, picture: Size, uses_samples: bool) -> Self {
        let ms = 1000.0 * Viewing::of(scanpath).seconds;
        if uses_samples {
            return Self::of_samples(&scanpath.samples, picture, ms);
        }
        let usual = Viewing::timeline(&scanpath.fixations).map(|(_, seconds)| 1000.0 * seconds.start);
        let onsets = scanpath.onsets.clone().unwrap_or_else(|| usual.collect());
        let places = scanpath.fixations.iter().map(|at| [at.x, at.y]);
        let places = [scanpath.start.unwrap_or(picture.centre())].into_iter().chain(places);
        let mut clock = 0.0;
        let fixations = places.zip(onsets.into_iter().chain([ms])).map(|(place, end)| {
            let [x, y] = to_screen(place, picture);
            let duration = (end.min(ms) - clock).max(0.0);
            clock += duration;
            Fixation { x, y, ms: duration }
        });
        Self { samples: Vec::new(), fixations: fixations.collect(), ms }
    }

    /// `samples` are in the picture's pixels.
    pub fn of_samples(samples: &[Sample], picture: Size, ms: f64) -> Self {
        let shown = samples.iter().filter(|sample| (0.0..ms).contains(&sample.ms));
        let samples = shown.map(|sample| sample.moved(|place| to_screen(place, picture))).collect();
        Self { samples, fixations: Vec::new(), ms }
    }

    pub fn looks(&self) -> Vec<Sample> {
        let mut samples = self.samples.clone();
        let mut end = 0.0;
        for &Fixation { x, y, ms } in &self.fixations {
            end += ms;
            while (samples.len() as f64) < end / STEP_MS {
                samples.push(Sample { ms: STEP_MS * samples.len() as f64, x, y });
            }
        }
        Sample::means_over(&samples, LOOK_MS)
    }

    pub fn move_gaze(&mut self, to: impl Fn([f64; 2]) -> [f64; 2]) {
        self.samples.iter_mut().for_each(|sample| *sample = sample.moved(&to));
        self.fixations.iter_mut().for_each(|at| [at.x, at.y] = to([at.x, at.y]));
    }
}
