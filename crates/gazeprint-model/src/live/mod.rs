//! Forecasts on one picture from the gaze so far.

mod exact;
mod noisy;
#[cfg(test)]
mod tests;

use anyhow::Result;
use gazeprint_core::gaze::{Detected, detect_fixations, estimate_jitter};
use gazeprint_core::live::{Forecast, GazeSoFar, Step};
use gazeprint_core::{Fixation, Viewing};
use rand::rngs::ChaCha8Rng;

use crate::Bits;
use crate::decode::Sampler;
use crate::history::PicturePredictor;
use crate::webcam::KnownWebcam;
use exact::Trail;
use noisy::Noisy;

/// A fixation that is under way is expected to last at least this long.
const LEAST_EXPECTED_MS: f64 = 200.0;

/// Who is looking, and what has been seen of it.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub tilt: &'a [f32],
    pub viewing: Viewing,
    pub gaze: &'a GazeSoFar,
    /// `None` takes the gaze as it stands.
    pub webcam: Option<&'a KnownWebcam>,
}

/// Every answer depends on the situation alone. What it keeps only spares work when the next one is much the same.
pub struct Forecaster {
    predictor: PicturePredictor,
    trail: Trail,
    noisy: Noisy,
}

impl Forecaster {
    pub(crate) fn new(predictor: PicturePredictor) -> Self {
        Self { predictor, trail: Trail::default(), noisy: Noisy::default() }
    }

    /// Where the eye goes when it next moves.
    pub fn forecast(&mut self, situation: Situation) -> Result<Forecast> {
        if let Some(webcam) = situation.webcam {
            return self.noisy.forecast(&self.predictor, situation, webcam);
        }
        let (viewing, fixations) = self.until_now(situation);
        self.trail.follow(&self.predictor, situation.tilt, viewing, &fixations);
        self.predictor.forecast(&self.trail.history(&self.predictor, fixations.len()), situation.tilt)
    }

    /// Where the eye is now, as far as the gaze shows.
    pub fn eye(&self, situation: Situation) -> Option<[f64; 2]> {
        if let Some(webcam) = situation.webcam {
            return webcam.eye(situation.gaze, self.predictor.picture());
        }
        let (viewing, fixations) = self.until_now(situation);
        fixations.last().map(|at| [at.x, at.y]).or(viewing.start)
    }

    /// Draws of all the fixations that are still to come. One that stops at once is empty.
    pub fn continuations(
        &mut self,
        situation: Situation,
        count: usize,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<Vec<Fixation>>> {
        let histories = match situation.webcam {
            Some(webcam) => self.noisy.histories(&self.predictor, situation, webcam)?,
            None => {
                let (viewing, fixations) = self.until_now(situation);
                self.trail.follow(&self.predictor, situation.tilt, viewing, &fixations);
                vec![self.trail.history(&self.predictor, fixations.len())]
            }
        };
        self.predictor.draw_from(
            &histories,
            &[situation.tilt],
            situation.viewing,
            Sampler::Sample,
            count,
            random,
        )
    }

    /// Of the finished fixations on the picture, under the viewer and under the average viewer. `has_ended` adds the
    /// decision to stop. A webcam's gaze is scored for its places alone.
    pub fn likelihood(&mut self, situation: Situation, has_ended: bool) -> Result<[Bits; 2]> {
        if let Some(webcam) = situation.webcam {
            return self.noisy.likelihood(&self.predictor, situation, webcam);
        }
        let (viewing, fixations) = self.finished(situation);
        self.trail.follow(&self.predictor, situation.tilt, viewing, &fixations);
        // Samples end with the picture, which is no decision of the viewer's.
        self.trail.likelihood(&self.predictor, has_ended && matches!(situation.gaze, GazeSoFar::Fixations(_)))
    }

    /// Each fixation that `likelihood` scores, with the forecast that it is scored by.
    pub fn steps(&mut self, situation: Situation) -> Result<Vec<Step>> {
        if let Some(webcam) = situation.webcam {
            return self.noisy.steps(&self.predictor, situation, webcam);
        }
        let (viewing, fixations) = self.finished(situation);
        self.trail.follow(&self.predictor, situation.tilt, viewing, &fixations);
        let step = |(count, fixation)| {
            let forecast =
                self.predictor.forecast(&self.trail.history(&self.predictor, count), situation.tilt)?;
            Ok(Step { forecast, fixation })
        };
        fixations.into_iter().enumerate().map(step).collect()
    }

    /// With the fixation that is under way.
    fn until_now(&self, situation: Situation) -> (Viewing, Vec<Fixation>) {
        let (viewing, mut fixations, under_way) = fixations_in(&situation.gaze.recent(), situation.viewing);
        fixations.extend(under_way.map(|at| Fixation { ms: at.ms.max(LEAST_EXPECTED_MS), ..at }));
        fixations.retain(|at| self.predictor.picture().contains(at));
        (viewing, fixations)
    }

    fn finished(&self, situation: Situation) -> (Viewing, Vec<Fixation>) {
        let (viewing, mut fixations, _) = fixations_in(situation.gaze, situation.viewing);
        fixations.retain(|at| self.predictor.picture().contains(at));
        (viewing, fixations)
    }
}

/// The viewing from the first fixation in samples, the finished ones after it, and any that is under way.
fn fixations_in(gaze: &GazeSoFar, viewing: Viewing) -> (Viewing, Vec<Fixation>, Option<Fixation>) {
    let samples = match gaze {
        GazeSoFar::Fixations(fixations) => return (viewing, fixations.clone(), None),
        GazeSoFar::Samples(samples) => samples,
    };
    let found =
        estimate_jitter([&samples[..]]).map_or(Vec::new(), |jitter| detect_fixations(samples, jitter));
    let Some((Detected { fixation: start, onset_ms }, rest)) = found.split_first() else {
        return (viewing, Vec::new(), None);
    };
    let mut fixations = Vec::from_iter(rest.iter().map(|each| each.fixation));
    let under_way = fixations.pop();
    (
        from_start(viewing, start, rest.first().map_or(onset_ms + start.ms, |next| next.onset_ms)),
        fixations,
        under_way,
    )
}

/// The rest of a viewing, as one that begins at `start`. The next fixation begins at `next_ms`.
fn from_start(viewing: Viewing, start: &Fixation, next_ms: f64) -> Viewing {
    let late = (next_ms / 1000.0 - Viewing::LATENCY_SECONDS).max(0.0);
    Viewing { start: Some([start.x, start.y]), seconds: viewing.seconds - late, ..viewing }
}
