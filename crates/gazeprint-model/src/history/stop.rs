//! Whether the scanpath ends here.

use std::ops::Range;

use super::choice::Choice;
use super::gaze::Gaze;

pub const GOES_ON: usize = 0;
pub const STOPS: usize = 1;
pub const WEIGHTS: usize = 4;

pub struct Stop<'a> {
    pub gaze: &'a Gaze,
    pub logit: f32,
}

impl Choice for Stop<'_> {
    const PART: Range<usize> = super::STOP;

    fn outcomes(&self) -> usize {
        2
    }

    fn average(&self) -> Vec<f32> {
        vec![0.0, self.logit]
    }

    fn lean(&self, logits: &mut [f32], weights: &[f32]) {
        let features: [f32; WEIGHTS] = [
            1.0,
            self.logit.clamp(-4.0, 4.0) / 2.0,
            1.0 - self.gaze.is_nearing(1.0),
            self.gaze.mean_duration(),
        ];
        logits[STOPS] += features.iter().zip(weights).map(|(feature, weight)| feature * weight).sum::<f32>();
    }
}
