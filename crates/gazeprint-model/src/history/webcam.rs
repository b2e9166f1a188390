//! A tilt from a webcam's scanpaths, whose errors are as large as a saccade.
//!
//! Such a scanpath has a large score (the gradient of its log-likelihood) whoever made it. So the mean score
//! of simulated recordings on the same picture is subtracted. The difference is modelled as Gaussian: a linear
//! response to the viewer's tilt, plus their tracker's bias, plus a residual.

use anyhow::{Context, Result};
use gazeprint_core::gaze::{Quality, Tracker};
use gazeprint_core::{Fixation, Scanpath, Viewing};
use nalgebra::{DMatrix, DVector};
use rand::rngs::ChaCha8Rng;

use super::picture_predictor::PicturePredictor;
use super::prior::{DAMAGED, Prior};
use super::tilt::TILT_WEIGHTS;
use crate::decode::Sampler;
use crate::random::random_for;

/// The simulated recordings of the average viewer on each picture.
const BASELINE_DRAWS: usize = 48;
/// Each feature's residual variance is raised by this share of itself. Many features are nearly collinear,
/// and their small differences are where real people depart from the simulation.
const RIDGE: f64 = 0.05;
/// Real people vary more from picture to picture than simulated ones. Chosen on validation pictures.
const RESIDUAL_INFLATION: f64 = 2.0;

/// The linear model of the score of a three-second recording of one quality. All are `[TILT_WEIGHTS, TILT_WEIGHTS]`.
#[derive(Clone)]
pub struct WebcamNoise {
    /// Its slope in the tilt.
    pub response: DMatrix<f64>,
    /// The covariance of what a tracker adds to all of its recordings. It is a difference of
    /// estimates, and may be slightly indefinite.
    pub bias: DMatrix<f64>,
    /// The covariance of the rest.
    pub residual: DMatrix<f64>,
}

/// The average viewer on one picture, as recorded by simulated webcams of one quality.
pub struct Baseline {
    seconds: f64,
    mean_score: DVector<f64>,
    /// The same trackers in the same order on every picture. `None` where one found nothing.
    pub recordings: Vec<Option<Scanpath>>,
}

/// One webcam scanpath's score, relative to a `Baseline`.
pub struct WebcamScore {
    /// `[TILT_WEIGHTS]`
    excess: DVector<f64>,
    seconds: f64,
}

impl Baseline {
    pub(crate) fn subtract_from(&self, score: DVector<f64>) -> WebcamScore {
        WebcamScore { excess: score - &self.mean_score, seconds: self.seconds }
    }
}

impl PicturePredictor<'_> {
    /// Scanpaths of the average viewer, from the centre.
    pub fn draw_average(
        &self,
        seconds: f64,
        count: usize,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<Vec<Fixation>>> {
        self.draw(&[0.0; TILT_WEIGHTS], Viewing::lasting(seconds), Sampler::Sample, count, random)
    }

    /// `tracker`'s recording of a scanpath, and the recording's score. `None` if it finds no fixation on the picture.
    pub fn simulate_recording(
        &self,
        fixations: &[Fixation],
        seconds: f64,
        tracker: &Tracker,
        random: &mut ChaCha8Rng,
    ) -> Result<Option<(Scanpath, DVector<f64>)>> {
        let picture = self.content.geometry.picture;
        let mut real = Scanpath::new("", "".into(), fixations.to_vec());
        real.seconds = Some(seconds);
        let Some(mut recorded) = tracker.scanpath(&real, picture, random) else { return Ok(None) };
        recorded.fixations.retain(|fixation| picture.contains(fixation));
        let score = self.replay(&recorded.fixations, Viewing::of(&recorded))?.webcam_score();
        Ok(Some((recorded, score)))
    }

    pub(crate) fn baseline(
        &self,
        quality: Quality,
        seconds: f64,
        random: &mut ChaCha8Rng,
    ) -> Result<Baseline> {
        let mut recordings = Vec::new();
        let mut sum = DVector::zeros(TILT_WEIGHTS);
        for (index, drawn) in self.draw_average(seconds, BASELINE_DRAWS, random)?.iter().enumerate() {
            let tracker = Tracker::draw(quality, &mut random_for(0, "baseline tracker", index));
            let recorded = self.simulate_recording(drawn, seconds, &tracker, random)?;
            recorded.iter().for_each(|(_, score)| sum += score);
            recordings.push(recorded.map(|(scanpath, _)| scanpath));
        }
        let mean_score = sum / recordings.iter().flatten().count().max(1) as f64;
        Ok(Baseline { seconds, mean_score, recordings })
    }
}

impl WebcamNoise {
    /// The posterior mean of the tilt.
    pub fn infer(&self, prior: &Prior, scores: &[&WebcamScore]) -> Result<Vec<f32>> {
        if scores.is_empty() {
            return Ok(vec![0.0; TILT_WEIGHTS]);
        }
        let count = scores.iter().map(|score| score.seconds).sum::<f64>() / Viewing::default().seconds;
        let excess = scores.iter().map(|score| &score.excess).sum::<DVector<f64>>() / count;

        // In this basis the residual is white and the bias's covariance diagonal, so the axes are independent.
        let ridge = DMatrix::from_diagonal(&self.residual.diagonal().map(|variance| RIDGE * variance + 1e-3));
        let whitening = (&self.residual + ridge)
            .cholesky()
            .and_then(|residual| residual.l().try_inverse())
            .context(DAMAGED)?;
        let bias = (&whitening * &self.bias * whitening.transpose()).symmetric_eigen();
        let inverse_deviations =
            bias.eigenvalues.map(|bias| (bias.max(0.0) + RESIDUAL_INFLATION / count).powf(-0.5));
        let axes = DMatrix::from_diagonal(&inverse_deviations) * bias.eigenvectors.transpose() * whitening;

        let response = &axes * &self.response;
        let posterior_precision =
            (response.tr_mul(&response) + &prior.precision).cholesky().context(DAMAGED)?;
        Ok(posterior_precision.solve(&response.tr_mul(&(axes * excess))).cast().data.into())
    }
}
