//! Whether the scanpath ends here.

use std::ops::Range;

use super::choice::Choice;
use super::fixation_history::FixationHistory;
use super::tilt::{STOP, STOP_WEIGHTS};

pub const CONTINUES: usize = 0;
pub const STOPS: usize = 1;

pub struct StopChoice<'a> {
    pub history: &'a FixationHistory,
    pub logit: f32,
}

impl Choice for StopChoice<'_> {
    const PART: Range<usize> = STOP;

    fn average_logits(&self) -> Vec<f32> {
        vec![0.0, self.logit]
    }

    fn add_tilt(&self, logits: &mut [f32], weights: &[f32]) {
        let features: [f32; STOP_WEIGHTS] = [
            1.0,
            self.logit.clamp(-4.0, 4.0) / 2.0,
            1.0 - self.history.time_ramp(1.0),
            self.history.mean_duration(),
        ];
        logits[STOPS] += features.iter().zip(weights).map(|(feature, weight)| feature * weight).sum::<f32>();
    }
}
